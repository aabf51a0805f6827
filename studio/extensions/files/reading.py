"""Lists, finds and reads the files of the granted folder."""

import contextlib
import difflib
import fnmatch
import os
import re
import time
import unicodedata
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from studio import pictures
from studio.documents.document import Document
from studio.errors import StudioError
from studio.extensions.desk import Desk
from studio.extensions.folder import inside, is_hidden
from studio.extensions.kind import Answer, Arguments, ToolError
from studio.extensions.parts import Recent, chosen_part
from studio.files import reason

MOST_SEARCHED = 200_000
MOST_LISTED = 5_000
MOST_PICTURE_MEGABYTES = 100
_RECENT = Recent()


class _Entry(NamedTuple):
    name: str
    """From the granted folder, with a slash at the end of a folder's."""
    path: Path


def list_files(desk: Desk[Any], folder: Path, arguments: Arguments) -> Answer:
    start = _subfolder(folder, arguments)
    try:
        entries = list(_entries(folder.resolve(), start))
    except OSError as error:
        raise ToolError(f"The folder cannot be read: {reason(error)}.") from None
    return _listing(desk, entries, arguments, [] if entries else ["The folder is empty."])


def find_files(desk: Desk[Any], folder: Path, arguments: Arguments) -> Answer:
    root, wanted = folder.resolve(), _comparable(arguments["name"].strip()).replace("\\", "/")
    waiting, found, notes, searched = deque([_subfolder(folder, arguments)]), [], [], 0
    unreadable = 0
    while waiting and not desk.stopped.is_set():
        if searched >= MOST_SEARCHED:
            notes.append(f"The search stopped after {searched:,} names. Search one subfolder at a time.")
            break
        try:
            for entry in _entries(root, waiting.popleft()):
                searched += 1
                if _matches(_comparable(entry.name).rstrip("/"), wanted):
                    found.append(entry)
                # A link leads to a folder that is searched anyway, and perhaps round in a circle.
                if entry.name.endswith("/") and entry.path.resolve() == entry.path:
                    waiting.append(entry.path)
        except OSError:
            unreadable += 1
    if unreadable:
        notes.append(f"Folders that could not be read: {unreadable:,}.")
    return _listing(desk, found, arguments, notes if found else ["No file has such a name.", *notes])


def _comparable(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _matches(path: str, wanted: str) -> bool:
    name = path if "/" in wanted else path.rpartition("/")[2]
    if re.search(r"[*?]", wanted):
        pattern = wanted.replace("[", "[[]").replace("**/", "*")
        return fnmatch.fnmatchcase(name, pattern)
    return all(word in name for word in wanted.split())


def _subfolder(folder: Path, arguments: Arguments) -> Path:
    given = arguments.get("folder", "")
    # To a model that knows only this folder, a lone slash is the folder.
    path = inside(folder, "" if given.strip() == "/" else given)
    if path.is_file():
        raise ToolError(f"'{given}' is a file, not a folder. Use read_file for it.")
    if not path.exists():
        raise _missing(folder, path, given)
    return path


def _entries(root: Path, directory: Path) -> Iterator[_Entry]:
    """Only what the other tools can reach."""
    start = "" if directory == root else f"{directory.relative_to(root).as_posix()}/"
    with os.scandir(directory) as children:
        for child in children:
            path = directory / child.name
            with contextlib.suppress(ToolError, OSError):
                # `inside` is slow, and a file with a plain name needs none of it.
                if not (child.is_file(follow_symlinks=False) and child.name.isprintable()):
                    inside(root, start + child.name)
                if not is_hidden(path):
                    yield _Entry(start + child.name + "/" * child.is_dir(), path)


def _listing(desk: Desk[Any], entries: list[_Entry], arguments: Arguments, notes: list[str]) -> Answer:
    entries.sort(key=lambda entry: (not entry.name.endswith("/"), entry.name.casefold(), entry.name))
    if len(entries) > MOST_LISTED:
        cut = f"the first {MOST_LISTED:,} of {len(entries):,}"
        notes.append(f"These are {cut}. Narrow them down with find_files.")
        desk.warnings.append(f"'{desk.name}' listed only {cut} files.")
        del entries[MOST_LISTED:]
    if not entries:
        return Answer(" ".join(notes), [])
    document = Document("\n".join(map(_line, entries)), (), tuple(notes))
    return Answer(chosen_part(document, arguments, desk.settings.part_length), [one.name for one in entries])


def _line(entry: _Entry) -> str:
    with contextlib.suppress(OSError, OverflowError, ValueError):
        if not entry.name.endswith("/"):
            status = entry.path.stat()
            changed = time.strftime("%Y-%m-%d %H:%M", time.localtime(status.st_mtime))
            return f"{entry.name} ({status.st_size:,} bytes, changed {changed})"
    return entry.name


def read_file(desk: Desk[Any], folder: Path, arguments: Arguments) -> str:
    from studio.documents.reader import read_document

    given = arguments["path"]
    path = inside(folder, given)
    if path.is_dir():
        raise ToolError(f"'{given}' is a folder. Use list_files to see what is in it.")
    if not path.exists():
        raise _missing(folder, path, given)
    try:
        status = path.stat()
        if not status.st_size:
            return "[The file is empty.]"
        if path.suffix.lower() in pictures.SUFFIXES:
            return _picture(desk, path, given)
        version = (path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        # Some disks tell time too coarsely to show a change, so a reading from the start is always fresh.
        goes_on = arguments.get("part", 1) > 1 or arguments.get("page", 1) > 1
        document = (goes_on and _RECENT.get(version)) or _RECENT.keep(version, read_document(path))
    except OSError as error:
        raise ToolError(f"'{given}' cannot be read: {reason(error)}.") from None
    except StudioError as error:
        raise ToolError(error.message.replace(str(path), given)) from None
    desk.warnings.extend(document.warnings)
    return chosen_part(document, arguments, desk.settings.part_length)


def _picture(desk: Desk[Any], path: Path, given: str) -> str:
    if path.stat().st_size > MOST_PICTURE_MEGABYTES << 20:
        raise ToolError(f"'{given}' is larger than {MOST_PICTURE_MEGABYTES} MB. Save a smaller copy.")
    try:
        return pictures.keep(desk.pictures, path.read_bytes(), path.name)
    except ValueError as error:
        raise ToolError(f"The picture '{given}' cannot be read: {error}.") from None


def _missing(folder: Path, path: Path, given: str) -> ToolError:
    names: dict[str, str] = {}
    with contextlib.suppress(OSError):
        for entry, _ in zip(_entries(folder.resolve(), path.parent), range(MOST_LISTED), strict=False):
            names[entry.path.name.lower()] = entry.name
    close = difflib.get_close_matches(path.name.lower(), names, n=1)
    remedy = f"Did you mean '{names[close[0]]}'?" if close else "Use list_files or find_files."
    return ToolError(f"There is no '{given}' in the folder. {remedy}")
