"""Writes text files in the granted folder, so that nothing is lost and nothing else is touched."""

import codecs
import contextlib
import os
import re
import stat
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from studio import pictures
from studio.extensions.desk import Desk
from studio.extensions.folder import inside
from studio.extensions.kind import Answer, Arguments, ToolError
from studio.files import decoded, reason, write_atomically
from studio.redaction import HIDDEN
from studio.values import well_formed

MAX_MEGABYTES = 25
_NOT_TEXT = r"(?i)\.(pdf|docx?|xls[xm]?|pptx?|od[tsp]|zip)"
# The longer marks begin like the shorter ones.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_ONE_AT_A_TIME = threading.Lock()
"""Two calls that add to one file at once would each keep only their own lines."""


def write_file(desk: Desk[Any], folder: Path, arguments: Arguments) -> Answer:
    given, text = arguments["path"], well_formed(arguments["text"])
    with _opened(desk, folder, given) as (path, old):
        if old is None:
            _save(path, text.encode(), given)
            return Answer(f"Created {given}.", files=[path])
        if HIDDEN in text and HIDDEN.encode() not in old:
            raise ToolError(
                f"{HIDDEN} stands for a key that was hidden from you, and would replace it in '{given}'. "
                "Write to another file."
            )
        # Excel reads a table's accents rightly only in its own old encoding, or after a mark.
        mark = _mark_of(old) or codecs.BOM_UTF8 * (old.decode(errors="ignore").encode() != old)
        encoding = _MARKS.get(mark, "utf-8")
        new = mark + _with_line_ends_of(old.decode(encoding, "replace"), text).encode(encoding)
        if new == old:
            return Answer(f"{given} holds this text already.", files=[path])
        copy = desk.new_file(f"{path.stem[:40]} (before){path.suffix}")
        try:
            write_atomically(copy, old)
            _save(path, new, given)
        except (OSError, ToolError):
            if path.read_bytes() == old:
                copy.unlink()
            raise
    return Answer(f"Replaced {given}. A copy of what it held is kept with the run.", files=[path, copy])


def append_to_file(desk: Desk[Any], folder: Path, arguments: Arguments) -> Answer:
    given, text = arguments["path"], well_formed(arguments["text"])
    with _opened(desk, folder, given) as (path, old):
        encoding = _encoding_of(old or b"", given)
        before = (old or b"").decode(encoding).lstrip("\ufeff")
        start = "\n" if before and not before.endswith(("\n", "\r")) else ""
        lines = _with_line_ends_of(before, start + text + "\n" * (not text.endswith("\n")))
        try:
            _save(path, (old or b"") + lines.encode(encoding), given)
        except UnicodeEncodeError as error:
            raise ToolError(
                f"'{given}' is saved in an old encoding that has no '{lines[error.start]}'. "
                "Leave that character out, or write to another file."
            ) from None
    return Answer(f"Created {given}." if old is None else f"Added to {given}.", files=[path])


@contextlib.contextmanager
def _opened(desk: Desk[Any], folder: Path, given: str) -> Iterator[tuple[Path, bytes | None]]:
    """The file, and what it holds if it exists."""
    try:
        with _ONE_AT_A_TIME:
            if desk.stopped.is_set():
                raise ToolError("The run was stopped, so nothing was written.")
            path = inside(folder, given)
            _require_writable(desk, path, given)
            yield path, _old_content(path, given) if path.exists() else None
    except OSError as error:
        raise ToolError(
            f"'{given}' cannot be written: {reason(error)}. "
            "If another program has it open, close it there. Or choose another name."
        ) from None


def _require_writable(desk: Desk[Any], path: Path, given: str) -> None:
    if path.is_dir() or given.endswith(("/", "\\")):
        raise ToolError(f"'{given}' is a folder. Add a file's name, such as notes.txt.")
    if re.fullmatch(_NOT_TEXT, path.suffix) or path.suffix.lower() in pictures.SUFFIXES:
        raise ToolError(f"Text alone makes no {path.suffix} file. Use an ending such as .txt, .md or .csv.")
    if any(_is_same(place, desk.pictures.parent) for place in path.parents):
        raise ToolError(f"'{given}' is among the app's own data, which cannot be changed. Choose another.")
    if desk.file and _is_same(path, desk.file):
        raise ToolError(f"'{given}' is this project's own file, which cannot be changed. Choose another.")


def _is_same(one: Path, other: Path) -> bool:
    """The system is asked, because it may ignore case or know one folder by two names."""
    try:
        return one.samefile(other)
    except OSError:
        return one == Path(os.path.realpath(other))


def _old_content(path: Path, given: str) -> bytes:
    status = path.stat()
    if status.st_nlink > 1:
        raise ToolError(f"'{given}' is a hard link, so it is also a file elsewhere. Choose another name.")
    # Replacing a file needs only the right to its folder, which would overrule this.
    if not (status.st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise ToolError(f"'{given}' is read-only. Choose another name.")
    if status.st_size > MAX_MEGABYTES << 20:
        raise _too_large(given)
    if decoded(content := path.read_bytes()) is None:
        raise ToolError(f"'{given}' is not text in a known encoding. Choose another name.")
    return content


def _mark_of(content: bytes) -> bytes:
    return next((mark for mark in _MARKS if content.startswith(mark)), b"")


def _encoding_of(content: bytes, given: str) -> str:
    mark = _mark_of(content)
    for encoding in [_MARKS[mark]] if mark else ["utf-8", "cp1252"]:
        with contextlib.suppress(UnicodeDecodeError):
            if "\0" not in content.decode(encoding):
                return encoding
    raise ToolError(f"'{given}' has an encoding that cannot be added to. Write to another file.")


def _with_line_ends_of(old: str, text: str) -> str:
    return re.sub(r"\r?\n", "\r\n", text) if "\r\n" in old else text


def _save(path: Path, content: bytes, given: str) -> None:
    if len(content) > MAX_MEGABYTES << 20:
        raise _too_large(given)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content)


def _too_large(given: str) -> ToolError:
    return ToolError(f"'{given}' would be larger than {MAX_MEGABYTES} MB. Write to a new file.")
