"""llama.cpp's own server as an outside peer, installed from conda-forge on first use."""

import contextlib
import shutil
import socket
import subprocess
from pathlib import Path

import httpx
from filelock import FileLock

from tests.support.real_model import small_model
from tests.support.teams import until

VERSION = "9222"
KEY = "llama-test-key"
_FOLDER = Path(__file__).parents[2] / ".tools" / f"llama.cpp-{VERSION}"


def program() -> Path:
    _FOLDER.parent.mkdir(exist_ok=True)
    installed = _FOLDER / "installed"
    with FileLock(f"{_FOLDER}.lock"):
        if not installed.exists():
            assert shutil.which("micromamba"), "Install micromamba: these tests get llama.cpp with it."
            shutil.rmtree(_FOLDER, ignore_errors=True)
            command = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(_FOLDER)]
            channel = ["--override-channels", "--channel", "conda-forge"]
            subprocess.run([*command, *channel, f"llama.cpp={VERSION}=cpu*"], check=True)
            installed.touch()
    return next(_FOLDER.glob("**/bin/llama-server*"))


@contextlib.contextmanager
def llama_server(log: Path, *options: str):
    """Yields its address. It serves the small model as `small`, to those who send KEY."""
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        port = spare.getsockname()[1]
    command = [program(), "--model", small_model(), "--alias", "small", "--api-key", KEY, "--no-webui"]
    command += ["--host", "127.0.0.1", "--port", str(port), "--parallel", "1", "--cache-ram", "0"]
    command += ["--threads", "1", "--temp", "0", *options]
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)

    def is_ready():
        assert process.poll() is None, log.read_text(errors="replace")[-2000:]
        # Until it has the port, that may be another program's.
        if b"listening on" not in log.read_bytes():
            return False
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False, timeout=60).is_success

    try:
        until(is_ready)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        process.kill()
        process.wait()
