"""A real Temporal dev server, installed from conda-forge on first use, and real `studio worker` processes."""

import contextlib
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

from filelock import FileLock

from tests.support.node_peers import free_port
from tests.support.serving import ask_to_end, studio_that_can_be_ended
from tests.support.teams import until

VERSION = "1.7.0"
_FOLDER = Path(__file__).parents[2] / ".tools" / f"temporal-{VERSION}"


@cache
def program() -> Path:
    _FOLDER.parent.mkdir(exist_ok=True)
    installed = _FOLDER / "installed"
    with FileLock(f"{_FOLDER}.lock"):
        if not installed.exists():
            assert shutil.which("micromamba"), "Install micromamba: these tests get Temporal with it."
            shutil.rmtree(_FOLDER, ignore_errors=True)
            command = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(_FOLDER)]
            channel = ["--override-channels", "--channel", "conda-forge"]
            subprocess.run([*command, *channel, f"temporalio-cli={VERSION}"], check=True)
            installed.touch()
    return next(_FOLDER.glob("**/bin/temporal*"))


@contextlib.contextmanager
def dev_server(folder: Path, *options: str, port: int | None = None):
    """Yields `temporal://127.0.0.1:PORT`. Add `?queue=NAME` to keep tests and their workers apart."""
    port = port or free_port()
    log = folder / f"temporal-{os.urandom(3).hex()}.log"
    command = [program(), "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", str(port)]
    # It would otherwise ask its makers for a newer version.
    environment = os.environ | {"TEMPORAL_VERSION_CHECK_DISABLED": "1"}
    with log.open("wb") as output:
        process = subprocess.Popen(
            [*command, *options], stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment
        )
    try:
        _await_line(process, log, b"Metrics:")
        yield f"temporal://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


class Worker:
    """`studio worker`, with a home of its own in `folder`, as on another machine."""

    def __init__(self, address: str, folder: Path, *flags, env=None):
        self.home = folder / f"worker-{os.urandom(3).hex()}"
        self._log = self.home.with_suffix(".log")
        ending = self.home.with_suffix(".end")
        with self._log.open("wb") as output:
            self.process = subprocess.Popen(
                [*studio_that_can_be_ended(ending), "worker", "--on", address, *map(str, flags)],
                env=os.environ | {"STUDIO_HOME": str(self.home)} | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        self.process.ending = ending

    def ready(self):
        _await_line(self.process, self._log, b"Working for")
        return self

    @property
    def printed(self) -> str:
        return self._log.read_text(errors="replace")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """As SIGTERM does."""
        ask_to_end(self.process)
        assert (self.process.wait(), "Traceback" in self.printed) == (0, False), self.printed


@contextlib.contextmanager
def worker(address: str, folder: Path, *flags, env=None):
    """Yields a `Worker` that is ready, and kills it afterwards."""
    started = Worker(address, folder, *flags, env=env)
    try:
        yield started.ready()
    finally:
        started.kill()


def _await_line(process, log: Path, words: bytes):
    def is_there():
        assert process.poll() is None, log.read_text(errors="replace")[-2000:]
        return words in log.read_bytes()

    until(is_there)
