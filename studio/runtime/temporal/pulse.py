"""The file by which a worker shows that it is at work, so that a container can check it without a port."""

import contextlib
import time
from pathlib import Path

from studio.runtime.home import Home

SECONDS_BETWEEN = 5
_SECONDS_FRESH = 30


def beat(home: Home) -> None:
    home.write(_file(home), b"")


def end(home: Home) -> None:
    with contextlib.suppress(OSError):
        _file(home).unlink()


def is_alive(home: Home) -> bool:
    try:
        return time.time() - _file(home).stat().st_mtime < _SECONDS_FRESH
    except OSError:
        return False


def _file(home: Home) -> Path:
    import socket

    # Machines may share a home.
    return home.worker / f"{socket.gethostname()}.alive"
