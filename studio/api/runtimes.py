"""The runtime that a program's runs share: one for each home, made at first use and closed at exit."""

import atexit
import os
import sys
import threading
import warnings

from studio.nodes.imported import places
from studio.runtime.event_loop import allow_open_files
from studio.runtime.home import Home
from studio.runtime.observing import observe
from studio.runtime.runs import Runtime

_OPEN_FILES = 10_240
"""Each run at work holds two, and the usual limit of 1,024 would stop a program at 500 runs."""
_OBSERVING = ("JSON_LOG", "OTEL", "OTEL_CONTENT")

_open: dict[tuple[Home, str | None], Runtime] = {}
_of_the_parent: list[Runtime] = []
_lock = threading.Lock()


def runtime_of(home: Home, on: str | None) -> Runtime:
    with _lock:
        if (home, on) not in _open:
            allow_open_files(_OPEN_FILES)
            _open[home, on] = _observed(Runtime(home, on))
        return _open[home, on]


def _observed(runtime: Runtime) -> Runtime:
    """By the same variables as the command."""
    log, otel, content = (os.environ.get(f"STUDIO_{name}", "").strip() for name in _OBSERVING)
    return observe(runtime, log, otel, content.lower() in ("1", "true", "yes", "on"), warnings.warn)


def is_open(runtime: Runtime) -> bool:
    return _open.get((runtime.home, runtime.on)) is runtime


@atexit.register
def close_runtimes() -> None:
    """Unfinished runs stay as they are, to be resumed."""
    with _lock:
        closing = list(_open.values())
        _open.clear()
    for runtime in closing:
        runtime.close()


def _after_fork() -> None:
    """Their threads are gone, and closing their sockets and event loops would disturb the parent's."""
    global _lock
    _lock = threading.Lock()
    _of_the_parent.extend(_open.values())
    _open.clear()
    places.SHARED = type(places.SHARED)()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)
