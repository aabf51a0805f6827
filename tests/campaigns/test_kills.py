"""The short form of `python -m tests.campaigns.kills`."""

import subprocess
import sys
from pathlib import Path

from tests.support.systems import only_on

pytestmark = only_on("linux", "it forks its victims, and starts Dovecot")


def test_nothing_is_lost_or_repeated_in_thirty_kills():
    examples = ["two-views", "weekly-digest"]
    command = [sys.executable, "-m", "tests.campaigns.kills", "--seed", "1", "--count", "30", *examples]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert {"30 kills", "4 in the window"} <= {line.strip() for line in done.stdout.splitlines()}
