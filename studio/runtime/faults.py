"""Keeps the trail of an unexpected error in a file, so that no traceback reaches a user."""

import contextlib
import errno
import faulthandler
import logging
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Self

from studio.errors import StudioError
from studio.files import reason, remedy
from studio.redaction import Redactor
from studio.runtime import logs
from studio.runtime.home import Home

CRASHES = "crashes.log"
"""Where a dying process writes. The next start moves that to the faults."""
_HOW_TO_REPORT = "Please report it, with what Help › Report a problem or 'studio doctor' gives."
_OWN_WORDS = "studio.diagnosis"
"""The logger whose messages are written for the log. Of any other, only the place is kept."""
_MOST_FRAMES, _MOST_CAUSES, _MOST_NOTED = 30, 5, 300
# Windows also tells of exceptions that its own libraries raise and catch, whose codes begin with 8.
_FATAL = re.compile(r"Fatal Python error|Windows fatal exception: (?!code 0x8)")


def record_fault(home: Home, error: BaseException) -> str:
    """Returns what to tell the user."""
    logs.append(home, logs.FAULTS, trail_of(error))
    return _with_advice(error)


def in_words(error: BaseException) -> str:
    if isinstance(error, StudioError):
        return error.message
    return _of_the_disk(error) or f"Something unexpected went wrong ({type(error).__name__})."


def _with_advice(error: BaseException) -> str:
    return _of_the_disk(error) or f"{in_words(error)} {_HOW_TO_REPORT}"


def _of_the_disk(error: BaseException) -> str:
    """Any write can meet these, wherever it stands, and they are no fault of the app."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EROFS):
        return f"A file could not be written: {reason(error)}. {remedy(error)}, then try again."
    return ""


def trail_of(error: BaseException) -> str:
    """The error's own text is left out, because it might quote a key or a prompt."""
    lines: list[str] = []
    for one, _ in zip(_with_causes(error), range(_MOST_CAUSES), strict=False):
        lines.append(f"{'caused by ' if lines else ''}{type(one).__name__}{_harmless_detail(one)}")
        for frame, line in list(traceback.walk_tb(one.__traceback__))[-_MOST_FRAMES:]:
            lines.append(f"  {_short(frame.f_code.co_filename)}:{line} in {frame.f_code.co_name}")
    return "\n".join(lines)


def _with_causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        within = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else None
        error = within or error.__cause__ or error.__context__


def _harmless_detail(error: BaseException) -> str:
    match error:
        case OSError(errno=int(number)) if number in errno.errorcode:
            return f" ({errno.errorcode[number]})"
        case ImportError(name=str(name)) | StudioError(code=name):
            return f" ({name})"
    return ""


def _short(file: str) -> str:
    """As it is imported, which is the same on every computer."""
    path = Path(file)
    roots = [root for root in (Path(__file__).parents[2], *map(Path, sys.path)) if root in path.parents]
    return min((path.relative_to(root).as_posix() for root in roots), key=len, default=path.name)


class Catcher(logging.Handler):
    """While it is entered, whatever no other code catches is logged and told, from any thread."""

    def __init__(self, say: Callable[[str], object]) -> None:
        super().__init__(logging.WARNING)
        self.on_fault: Callable[[BaseException, bool], object] = lambda error, is_new: (
            is_new and say(f"error: {_with_advice(error)}")
        )
        """Is told whether the fault is new. It may be called on any thread, and between any two lines."""
        self.keys: Callable[[], Redactor] = Redactor
        """Gives those that the process has handled."""
        self.has_crashed = False
        """Whether the app did, since it was last started."""
        self._home: Home | None = None
        self._seen: set[str] = set()
        self._noted: set[str] = set()
        self._undo = contextlib.ExitStack()

    def __enter__(self) -> Self:
        for owner, name, hook in (
            (sys, "excepthook", lambda _, error, __: self.caught(error)),
            (sys, "unraisablehook", lambda told: self.caught(told.exc_value)),
            (threading, "excepthook", lambda told: self.caught(told.exc_value)),
        ):
            self._undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, hook)
        # Where asyncio tells of a task that failed unseen, and any library of its troubles.
        logging.root.addHandler(self)
        self._undo.callback(logging.root.removeHandler, self)
        with contextlib.suppress(StudioError, RuntimeError):
            self._home = Home.find()
        self.catch_crashes()
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def catch_crashes(self) -> None:
        """Only once the data folder exists, which a command that merely looks must not bring about."""
        if self._home is None or faulthandler.is_enabled():
            return
        path = self._home.folder / CRASHES
        with contextlib.suppress(OSError):
            if left := logs.recent(self._home, CRASHES, logs.MOST_BYTES):
                if fatal := _FATAL.search(left):
                    self.has_crashed = True
                    trail = re.sub(
                        r'File "(.*)", line (\d+)',
                        lambda at: f"{_short(at[1])}:{at[2]}",
                        left[fatal.start() :].partition("\nExtension modules")[0],
                    )
                    logs.append(self._home, logs.FAULTS, trail, path.stat().st_mtime)
                path.write_bytes(b"")
            # Appending, since every process of the app has this one file open.
            faulthandler.enable(self._undo.enter_context(path.open("ab")))
            self._undo.callback(faulthandler.disable)

    def record(self, error: BaseException) -> str:
        """Returns what to tell the user."""
        return record_fault(self._home, error) if self._home else _with_advice(error)

    def caught(self, error: BaseException | None) -> None:
        if error is None or isinstance(error, SystemExit | KeyboardInterrupt):
            return
        # A fault in a timer comes again many times a second.
        if is_new := (trail := trail_of(error)) not in self._seen:
            self._seen.add(trail)
            self.record(error)
        self.on_fault(error, is_new)

    def note(self, source: str, text: str) -> None:
        """Logs what a library has said, once."""
        if len(self._noted) < _MOST_NOTED:
            self._note(f"{source}: {logs.without_particulars(self.keys().hidden_in(text)[:4000])}")

    def _note(self, entry: str) -> None:
        if self._home and entry not in self._noted and len(self._noted) < _MOST_NOTED:
            self._noted.add(entry)
            logs.append(self._home, logs.MESSAGES, entry)

    def createLock(self) -> None:
        """The logs have one, and a finaliser that logs could take the two in the other order."""
        self.lock = logs.WRITING

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if record.name == _OWN_WORDS:
            self.note("App", record.getMessage())
        # A peer that hangs up is no fault of the app.
        elif record.name == "asyncio" and error and not isinstance(error, ConnectionError):
            self.caught(error)
        else:
            place = f"{record.levelname.lower()} at {_short(record.pathname)}:{record.lineno}"
            self._note(f"{place}: {trail_of(error)}" if error else place)
