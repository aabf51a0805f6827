"""Keeps a path that a model chose inside the folder that it was granted."""

import os
import re
import stat
import sys
import unicodedata
from pathlib import Path

from studio.extensions.kind import ToolError
from studio.file_names import DEVICE
from studio.files import reason

LONGEST_PATH = 1000
_UNSHOWABLE = "[\x00-\x1f\x7f\ud800-\udfff]"
# Drives and streams, wildcards, what Windows would strip or take for a device, and what reverses a name.
_NOT_PORTABLE = f'(?i)[<>:"|?*\u202a-\u202e\u2066-\u2069]|[ .]$|^{DEVICE.pattern}'


def inside(folder: Path, given: str) -> Path:
    """The real path of `given`, which is free of links. It need not exist, and if empty is the folder.

    Raises `ToolError` unless it lies in the folder, is not hidden, and is no pipe or device.
    """
    if len(given) > LONGEST_PATH or re.search(_UNSHOWABLE, given):
        raise ToolError(f"That is not a file's name. Give one line of at most {LONGEST_PATH:,} characters.")
    root = Path(os.path.realpath(folder))
    try:
        if not root.is_dir():
            raise ToolError(f"The folder '{folder.name}' does not exist. Choose another in the settings.")
        path = root
        for name in _names(folder, root, given):
            path = _entered(root, path, name, given)
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise ToolError(f"'{given}' is a pipe or a device, not a file. Choose another.")
    except OSError as error:
        raise ToolError(f"'{given}' cannot be reached: {reason(error)}.") from None
    return path


def is_hidden(path: Path) -> bool:
    """By its own name, or by the flag that Windows and macOS have for it."""
    if path.name.startswith("."):
        return True
    try:
        status = path.lstat()
    except OSError:
        return False
    flagged = getattr(status, "st_flags", 0) & stat.UF_HIDDEN
    return bool(flagged or getattr(status, "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN)


def _names(folder: Path, root: Path, given: str) -> list[str]:
    text = given.replace("\\", "/")
    # People paste whole paths, which is fine as long as they begin with the folder's own.
    for start in (folder.absolute(), root):
        prefix = f"{start.as_posix().rstrip('/')}/"
        if os.path.normcase(f"{text}/"[: len(prefix)]) == os.path.normcase(prefix):
            text = text[len(prefix) :]
            break
    names = [name for name in text.split("/") if name not in ("", ".")]
    if re.match(r"/|~/|[A-Za-z]:/", text) or ".." in names:
        raise _outside(given)
    return names


def _entered(root: Path, parent: Path, name: str, given: str) -> Path:
    if name.startswith("."):
        raise _hidden(given)
    is_odd = re.search(_NOT_PORTABLE, name)
    # Windows is not even asked about such a name. Elsewhere a file may already have it.
    found = None if is_odd and sys.platform == "win32" else _existing(parent, name)
    if found is None:
        if is_odd:
            raise ToolError(
                f"'{name}' cannot be a file's name on every system. "
                'Leave out < > : " | ? *, a final dot or space, and device names such as CON or NUL.'
            )
        return parent / name
    real = Path(os.path.realpath(found))
    # The same words for both, so that nothing is learnt about what exists outside.
    if not real.is_relative_to(root) or not real.exists():
        raise ToolError(f"'{given}' is a link that leads to nothing inside the folder. Choose another file.")
    if any(map(is_hidden, [real, *real.parents][: len(real.parts) - len(root.parts)])):
        raise _hidden(given)
    return real


def _existing(parent: Path, name: str) -> Path | None:
    """An accent can be stored with its letter or after it, and a model cannot see which."""
    spellings = (name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name))
    return next((parent / one for one in spellings if os.path.lexists(parent / one)), None)


def _outside(given: str) -> ToolError:
    return ToolError(
        f"'{given}' is not a path inside the folder. Give one such as notes/plan.txt, "
        "without .. or a slash at its start. The folder itself is '.'."
    )


def _hidden(given: str) -> ToolError:
    return ToolError(f"'{given}' is hidden, and hidden files and folders are out of reach. Choose another.")
