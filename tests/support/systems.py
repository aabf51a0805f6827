"""What differs between the systems that the tests run on."""

import os
import sys
from types import SimpleNamespace

import pytest

_IS = {"linux": sys.platform == "linux", "posix": os.name == "posix"}
DENIED = "another program has it open, or permission is denied" if os.name == "nt" else "permission denied"


def only_on(system, why):
    """The one reason for which a test may be skipped. None is on Linux."""
    return pytest.mark.skipif(not _IS[system], reason=f"only on {system}: {why}")


def pretend(monkeypatch, platform, *modules, **more):
    """Only these modules believe it, so the libraries beneath them still work."""
    for module in modules:
        monkeypatch.setattr(module, "sys", SimpleNamespace(**vars(sys) | {"platform": platform} | more))


def make_pipe(path):
    """Whether it did. Windows keeps its pipes outside the folders."""
    if os.name == "posix":
        os.mkfifo(path)
    return os.name == "posix"


def lock(file):
    """As the core locks a run, until the file is closed."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX)
