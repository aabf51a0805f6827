"""Makes the performer's event loop, with what Windows and macOS need for it."""

import asyncio
import contextlib
import sys
import threading
from typing import Any

_OPEN_FILES = 10_240
"""The most that every macOS allows."""


def new_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "darwin":
        # An app there starts with 256. Each run holds two, and each call in progress up to three.
        allow_open_files(_OPEN_FILES)
    # Made on the main thread, a loop on Windows takes over the waking for Ctrl-C, and another thread that
    # closes it cannot give that back.
    made: list[asyncio.AbstractEventLoop] = []
    if sys.platform == "win32":
        maker = threading.Thread(target=lambda: made.append(asyncio.new_event_loop()))
        maker.start()
        maker.join()
    loop = made[0] if made else asyncio.new_event_loop()
    loop.set_exception_handler(_report)
    return loop


def _report(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    # On Windows, closing a connection that the server has dropped raises this where nobody can catch it.
    is_closing = "_call_connection_lost" in context.get("message", "")
    if not (is_closing and isinstance(context.get("exception"), OSError)):
        loop.default_exception_handler(context)


def allow_open_files(count: int) -> None:
    """As far as the system lets it. A higher limit stays."""
    if sys.platform != "win32":
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = count if most == resource.RLIM_INFINITY else min(most, count)
        if 0 <= allowed < wanted:
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
