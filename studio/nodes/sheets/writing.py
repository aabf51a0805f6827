"""Carries a write out: waits its turn, works out the new file, and puts it in place of the old one."""

import asyncio
import os
import stat
import sys
from pathlib import Path
from weakref import WeakValueDictionary

import filelock

from studio.documents.refusal import Refusal
from studio.errors import StudioError
from studio.extensions.changes_made import change_noted, note_change
from studio.extensions.desk import Workplace
from studio.files import put_in_place, reason, remedy
from studio.nodes.sheets.backups import FOLDER, Backups, drafted
from studio.nodes.sheets.changes import Changes, changes_for
from studio.nodes.sheets.opening import content_of_file, naming, opened
from studio.nodes.sheets.others import is_sharing_error, reason_to_wait
from studio.nodes.sheets.separated import SeparatedFile
from studio.values import Json

_PAUSE = 0.25
_MOST_REFUSALS = 20
_turns = WeakValueDictionary[tuple[asyncio.AbstractEventLoop, Path], asyncio.Lock]()


class _NotNow(Exception):
    """Somebody else has the file, or has just changed it. Nothing was written."""


async def write(place: Workplace, request: Json) -> Json:
    """It waits here and not on a thread, of which a Map's many steps would leave none for other work."""
    path = await asyncio.to_thread(lambda: place.path(request["file"]).resolve())
    turn = _turns.setdefault((asyncio.get_running_loop(), path), asyncio.Lock())
    shown, refusals = "", 0
    while True:
        async with turn:
            if not (why := await asyncio.to_thread(reason_to_wait, path)):
                if shown:
                    place.progress(shown := "")
                try:
                    return await asyncio.to_thread(_attempt, place, path, request)
                except (_NotNow, filelock.Timeout):
                    pass
                except OSError as error:
                    # Windows also says "access denied" of a file that something is only reading.
                    refusals += not is_sharing_error(error)
                    may_pass = sys.platform == "win32" and isinstance(error, PermissionError)
                    if not (is_sharing_error(error) or (may_pass and refusals < _MOST_REFUSALS)):
                        message = f"{path} was not changed: {reason(error)}. {remedy(error)}."
                        raise StudioError("file_unwritable", message) from None
                    why = f"Waiting for {path.name} to be closed in the program that has it open."
        if why:
            # Again and again, since any other work of the run that ends takes it off the screen.
            place.progress(shown := why)
        await asyncio.sleep(_PAUSE)


def _attempt(place: Workplace, path: Path, request: Json) -> Json:
    data = content_of_file(path)
    with naming(path, "changed"):
        changes, new = changed(path, data, request)
        done: Json = {"added": len(changes.added), "updated": len(changes.changed)}
        done |= {"unchanged": changes.unchanged, "backup": "", "path": str(path)}
        if new is None:
            done = change_noted(place) or done
        else:
            if not (path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP) and os.access(path, os.W_OK)):
                raise Refusal(
                    "it is read-only", "Allow changes to it, or choose another file.", "file_unwritable"
                )
            done = _replace(place, path, data, new, done)
    place.warnings.extend(f"{path.name}: {warning}" for warning in changes.warnings)
    return done


def changed(path: Path, data: bytes, request: Json) -> tuple[Changes, bytes | None]:
    """The file's new content, unless nothing changes."""
    wanted = [*request["key"], *request["when"]]
    used = {*wanted, *(name for row in request["rows"] for name in row)}
    if (book := opened(path, data, request, wanted, used)) is None:
        raise Refusal(
            "only Excel's .xlsx and .xlsm files and CSV files can be written without losing anything",
            "Save it in one of those formats, and choose that file.",
            "format_unsupported",
        )
    changes = changes_for(book, request)
    if not (changes.added or changes.changed):
        return changes, None
    new = book.saved(changes)
    if isinstance(book, SeparatedFile):
        # CSV does not say how it is laid out, and odd text can make it look like another layout.
        again = opened(path, new, request, wanted, used)
        if again is None or len(again.layout.records) != len(book.layout.records) + len(changes.added):
            why = "the new rows would not be read back as rows"
            raise Refusal(why, "Keep this table in an Excel file instead.", "format_unsupported")
    return changes, new


def _replace(place: Workplace, path: Path, old: bytes, new: bytes, done: Json) -> Json:
    """The lock lies beside the file, so that it holds for every user and every copy of the app."""
    folder = path.with_name(FOLDER)
    if folder.is_symlink():
        raise Refusal(f"the folder '{FOLDER}' beside it is a link", "Remove that link.", "folder_is_link")
    folder.mkdir(exist_ok=True)
    with filelock.FileLock(folder / f".{path.name}.lock", timeout=_PAUSE):
        if content_of_file(path) != old:
            raise _NotNow
        backups = Backups(path, place.store, place.made.parent.name)
        done = done | {"backup": str(backups.keep(old))}
        with drafted(path, new) as draft:
            # As late as can be, since other programs do not take our lock.
            if place.stopped.is_set() or reason_to_wait(path) or content_of_file(path) != old:
                raise _NotNow
            note_change(place, done)
            put_in_place(draft, path)
        backups.note(new)
    return done
