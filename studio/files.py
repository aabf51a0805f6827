"""Reads text as people save it, and writes files so that a crash leaves the old or the new one."""

import codecs
import contextlib
import os
import re
import shutil
from pathlib import Path

from studio.errors import StudioError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_bytes(path: Path, *, max_megabytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read((max_megabytes << 20) + 1)
    except FileNotFoundError:
        raise StudioError("file_missing", f"There is no file {path}. Check its name and folder.") from None
    except OSError as error:
        raise StudioError("file_unreadable", f"{path} cannot be read: {reason(error)}.") from None
    if len(data) > max_megabytes << 20:
        raise StudioError("file_too_large", f"{path} is larger than {max_megabytes} MB. Split it up.")
    return data


def read_text(path: Path, *, max_megabytes: int) -> str:
    text = decoded(read_bytes(path, max_megabytes=max_megabytes))
    if text is None or text.startswith("%PDF-"):
        raise StudioError("not_text", f"{path} is not text in a known encoding. Save it as UTF-8 plain text.")
    return text


def decoded(data: bytes) -> str | None:
    """None for what is not text, or could be read as the wrong letters."""
    text = _decode(data)
    return None if text is None or "\0" in text else tidy_text(text)


def tidy_text(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _decode(data: bytes) -> str | None:
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    head = data[:400]
    if encoding is None and head.count(0) * 3 > len(head):
        encoding = "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
        # Any small numbers in binary look like this, but they come out as control characters.
        if re.search("[\x01-\x08\x0e-\x1a]", head.decode(encoding, "replace")):
            return None
    with contextlib.suppress(UnicodeDecodeError):
        return data.decode(encoding or "utf-8")
    # Western European Windows text has accents here and there. Long runs of high bytes mean another
    # script, and well-formed UTF-8 among them means a mixture; either would come out as wrong letters.
    if encoding is None and not re.search(rb"[\x80-\xff]{4}|[\xc2\xc3][\x80-\xbf]", data):
        with contextlib.suppress(UnicodeDecodeError):
            return data.decode("cp1252")
    return None


def write_atomically(path: Path, data: bytes) -> None:
    """Keeps a link a link, and the file's permissions. Raises OSError."""
    path = path.resolve()
    draft = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    # The new name is safe once its folder is synced. Windows cannot open a folder, and does not need to.
    with contextlib.suppress(OSError):
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def make_private_folder(folder: Path) -> None:
    """Whatever is created keeps other users out, parents included, which `mkdir` alone would leave open."""
    for missing in reversed([path for path in (folder, *folder.parents) if not path.is_dir()]):
        missing.mkdir(mode=0o700, exist_ok=True)


def reason(error: OSError) -> str:
    return (error.strerror or str(error)).lower()
