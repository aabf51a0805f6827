"""A run and its forks. What was sent or undone belongs to the world, so the newest of them knows it best."""

import contextlib
from collections.abc import Iterator

from studio import _core
from studio.errors import StudioError
from studio.files import remove_file, turn_at
from studio.runtime.history import RUN_ID
from studio.runtime.home import Home
from studio.runtime.playback import catch_up
from studio.runtime.sent import sent_from

_BEFORE = ".before"


@contextlib.contextmanager
def turn_to_fork(home: Home) -> Iterator[None]:
    """Two forks that did not know of each other could both repeat an action."""
    home.make(home.forks)
    with turn_at(home.forks):
        yield


@contextlib.contextmanager
def as_newest(home: Home, root: str, run_id: str, before: str) -> Iterator[None]:
    """Notes a fork before it starts, so that it cannot act unnoted. `before` counts if it never begins."""
    if before != root:
        home.write(home.forks / f"{root}{_BEFORE}", before.encode())
    home.write(home.forks / root, run_id.encode())
    try:
        yield
    except StudioError:
        if not (home.runs / run_id).exists():
            with contextlib.suppress(OSError):
                if before == root:
                    remove_file(home.forks / root)
                else:
                    (home.forks / f"{root}{_BEFORE}").replace(home.forks / root)
        raise


def newest_of(home: Home, root: str) -> str | None:
    """None if no fork has begun."""
    for name in (root, f"{root}{_BEFORE}"):
        with contextlib.suppress(OSError, ValueError):
            run_id = (home.forks / name).read_text(encoding="ascii")
            if RUN_ID.fullmatch(run_id) and _has_begun(home, run_id):
                return run_id
    return None


def still_running(run_id: str) -> StudioError:
    return StudioError("run_busy", f"Run {run_id} is still running. Wait for it, or stop it first.")


def _has_begun(home: Home, run_id: str) -> bool:
    folder = home.runs / run_id
    is_owned = _core.is_owned(folder)
    if sent_from(folder) or catch_up(_core.Trace(folder, skim=True), folder)["about"]:
        return True
    if is_owned:
        raise still_running(run_id)
    if (folder / "acted").exists():
        message = (
            f"The journal of run {run_id}, a later try, is damaged, and with it the record of an action. "
            "Check what that run has done, then start a new run."
        )
        raise StudioError("journal", message)
    return False
