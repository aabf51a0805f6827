"""On the path of `scripts/coverage` only: a measured process saves its counts before another one kills it.

Tests end their servers and workers by SIGKILL, as the product does its hosts, and no handler sees that.
"""

import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

_SAVE = signal.SIGRTMAX
_PATIENCE = 5


def _install(measurement, folder: Path) -> None:
    """A file named by a process's id says that it has counts to save. Its content tells a reused id."""
    send = os.kill

    def birth(pid: int) -> str:
        """Empty once it has ended."""
        with suppress(OSError):
            fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            return "" if fields[0] == "Z" else fields[19]
        return ""

    def has_counts(pid: int) -> bool:
        with suppress(OSError):
            return (folder / str(pid)).read_text() == birth(pid)
        return False

    def save(*_) -> None:
        measurement.save()
        (folder / str(os.getpid())).unlink(missing_ok=True)

    def after_saving(kill):
        def killing(pid: int, number: int) -> None:
            if number == signal.SIGKILL and has_counts(pid):
                send(pid, _SAVE)
                deadline = time.monotonic() + _PATIENCE
                while has_counts(pid) and time.monotonic() < deadline:
                    time.sleep(0.01)
            kill(pid, number)

        return killing

    folder.mkdir(exist_ok=True)
    signal.signal(_SAVE, save)
    os.kill, os.killpg = after_saving(os.kill), after_saving(os.killpg)
    (folder / str(os.getpid())).write_text(birth(os.getpid()))


if "coverage" in sys.modules and (current := sys.modules["coverage"].Coverage.current()):
    _install(current, Path(current.get_option("run:data_file")).with_name("processes"))
