"""The standard streams and signals, where Windows' differ from the others'."""

import contextlib
import errno
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from typing import TextIO

_SECONDS_BETWEEN_LOOKS = 0.05
_VIRTUAL_TERMINAL_PROCESSING = 4
_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGBREAK") if hasattr(signal, name)]


def is_terminal(stream: TextIO | None) -> bool:
    if stream is None or not stream.isatty():
        return False
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        # There NUL passes for a terminal too, and it is what a scheduled task reads from.
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
        return bool(ctypes.WinDLL("kernel32").GetConsoleMode(handle, ctypes.byref(ctypes.c_ulong())))
    return True


def takes_escapes(stream: TextIO | None) -> bool:
    """Whether it is a terminal whose cursor and colours can be set. On Windows, this switches that on."""
    if stream is None or not is_terminal(stream) or os.environ.get("TERM") == "dumb":
        return False
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        kernel, mode = ctypes.WinDLL("kernel32"), ctypes.c_ulong()
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
        kernel.GetConsoleMode(handle, ctypes.byref(mode))
        return bool(kernel.SetConsoleMode(handle, mode.value | _VIRTUAL_TERMINAL_PROCESSING))
    return bool(os.environ.get("TERM"))


def is_in_front(stream: TextIO) -> bool:
    """A job in the background must not draw over what its user is typing."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            return os.tcgetpgrp(stream.fileno()) == os.getpgrp()
    return True


def discard_typed() -> None:
    """Whatever was typed and has not been read yet."""
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)


def await_input(until: float) -> None:
    """Raises TimeoutError at that time. Windows cannot wait for a whole line, so its first key will do."""
    while not _has_input(min(max(until - time.time(), 0), 3600)):
        if time.time() >= until:
            raise TimeoutError


def _has_input(seconds: float) -> bool:
    if sys.platform == "win32":
        import msvcrt

        time.sleep(min(seconds, _SECONDS_BETWEEN_LOOKS))
        return bool(msvcrt.kbhit())
    import select

    return bool(select.select([sys.stdin], [], [], seconds)[0])


def is_closed_pipe(error: OSError) -> bool:
    return isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL)


@contextlib.contextmanager
def on_signals(stop: Callable[[], None]) -> Iterator[None]:
    before = {number: signal.signal(number, lambda *_: stop()) for number in _SIGNALS}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
