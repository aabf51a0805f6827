"""The builders, as a user's own type checker sees them."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def test_a_users_program_passes_strict_mypy_and_its_mistakes_do_not():
    # The linters' own cache, since reading all that `studio` imports takes a quarter of a minute.
    options = ["--strict", "--cache-dir", f".mypy_cache/{sys.platform}"]
    command = [sys.executable, "-m", "mypy", *options, HERE / "typed_sample.py"]
    checked = subprocess.run(command, cwd=HERE.parents[2], capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr
