"""The stored copies of projects. Each is named by its hash, and all runs of that project share it."""

import contextlib
import hashlib

from studio.errors import StudioError
from studio.files import patiently
from studio.project.file import loads
from studio.project.format import Project
from studio.runtime.home import Home


def keep_snapshot(home: Home, name: str, data: bytes) -> None:
    """A damaged one is replaced, or it would strand every later run of the project too."""
    file = home.snapshots / f"{name}.json"
    with contextlib.suppress(OSError):
        if file.read_bytes() == data:
            return
    home.write(file, data)


def snapshot_for(home: Home, run_id: str, name: str) -> Project:
    """Damage that leaves it a sound project is the worst: the run would go on with other settings."""
    fate = "gone"
    with contextlib.suppress(OSError, StudioError):
        data = patiently((home.snapshots / f"{name}.json").read_bytes)
        fate = "damaged"
        if hashlib.sha256(data).hexdigest() == name:
            return loads(data.decode())
    message = f"Run {run_id} cannot go on: its stored copy of the project is {fate}. Start a new run."
    raise StudioError("snapshot_missing", message)
