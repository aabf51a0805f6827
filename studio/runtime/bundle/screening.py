"""Lists the files beneath a path that may go into a bundle, and says why the others may not."""

import itertools
import os
import re
import stat
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from studio.extensions.folder import is_hidden
from studio.file_names import portable
from studio.files import reason
from studio.nodes.guards.secrets import has_key_shape
from studio.runtime.bundle import limits

_SEARCHED_BYTES = 256 << 10
_PACKED = (b"PK\3\4", b"%PDF-", b"\x89PNG", b"\xff\xd8\xff")
_KEY_FILE = re.compile(
    r"(?i)\.env(\..*|rc)?|.*\.(env|p12|pfx|jks|keystore|kdbx|ppk)|id_(rsa|dsa|ecdsa|ed25519)|[._]netrc"
    r"|\.(npmrc|pypirc|pgpass|git-credentials)|(credentials|secrets?|token|client_secret.*)\.(json|ya?ml|toml)"
)
_PASSWORD = r"(?:pass(?:word|wort|phrase|code)|passwd|pwd|kennwort|secret|api[ _-]?key|token)s?"
_NAMED = re.compile(
    # A value after its name that is no plain word, or the heading of a column in one of the first rows.
    rf"(?i)\b{_PASSWORD}[\"']?(?: is |[ \t]{{0,9}}[:=][ \t]{{0,9}})(?=\S{{6}})\S{{0,99}}[\d!@#$%&*]"
    rf"|\A(?:.{{0,2000}}\n){{0,4}}(?:.{{0,2000}}[,;\t]\"?{_PASSWORD}\"?(?:[,;\t\r\n])|\"?{_PASSWORD}\"?[,;\t])"
)
_PRIVATE_FOLDERS = frozenset({".git", ".ssh", ".aws", ".gnupg", ".kube"})
_CLUTTER = frozenset({"__pycache__", "__macosx", "node_modules", "thumbs.db", "desktop.ini"})


@dataclass(frozen=True)
class Item:
    name: str
    """Its path in the bundle."""
    path: Path
    size: int = 0
    refusal: str = ""
    """Why it can never go in."""
    doubt: str = ""
    """Why it stays out unless the user says otherwise."""


class Screen:
    def __init__(self, never: Mapping[Path, str], keys: Collection[str]) -> None:
        """`never` has the reason for each path that stays out. `keys` are those found in the project."""
        self._never = never
        self._keys = [key for key in keys if len(key) >= 8]

    def items(self, root: Path, place: str) -> list[Item]:
        """`root` has no links left in it. Of a folder with too many files, none is opened."""
        found = list(itertools.islice(self._walk(root, place), limits.MOST_FILES + 1))
        if len(found) > limits.MOST_FILES:
            return [Item(place, root, refusal=f"More than {limits.MOST_FILES:,} files")]
        return [item if item.refusal else self._searched(item) for item in found]

    def _walk(self, root: Path, place: str) -> Iterator[Item]:
        if _PRIVATE_FOLDERS.intersection(part.lower() for part in root.parts):
            yield Item(place, root, refusal="Private: keys or a repository's history")
        elif not root.is_dir():
            yield self._file(root, place)
        else:
            waiting = [(root, place)]
            while waiting:
                folder, name = waiting.pop()
                yield from self._folder(root, folder, name, waiting)

    def _folder(self, root: Path, folder: Path, name: str, waiting: list[tuple[Path, str]]) -> Iterator[Item]:
        try:
            if refusal := self._forbidden(folder):
                yield Item(name, folder, refusal=refusal)
                return
            entries = sorted(folder.iterdir())
        except OSError as error:
            yield Item(name, folder, refusal=f"Cannot be read: {reason(error)}")
            return
        for path in entries:
            inner = f"{name}/{portable(path.name)}".removeprefix("./")
            real = Path(os.path.realpath(path))
            if refusal := _refusal(root, path, real):
                yield Item(inner, path, refusal=refusal)
            elif os.path.isdir(real):  # noqa: PTH112
                waiting.append((real, inner))
            else:
                yield self._file(real, inner)

    def _forbidden(self, path: Path) -> str:
        return next((why for never, why in self._never.items() if path.is_relative_to(never)), "")

    def _file(self, path: Path, name: str) -> Item:
        if refusal := "A file for keys" if _KEY_FILE.fullmatch(path.name) else self._forbidden(path):
            return Item(name, path, refusal=refusal)
        if name.lower() == limits.PROJECT:
            return Item(name, path, refusal="The project has this name in the bundle")
        try:
            status = path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return Item(name, path, refusal="Not found")
        except OSError as error:
            return Item(name, path, refusal=f"Cannot be read: {reason(error)}")
        # Opening a pipe or a device would wait for ever.
        if not stat.S_ISREG(status.st_mode):
            return Item(name, path, refusal="Not an ordinary file")
        return Item(name, path, status.st_size)

    def _searched(self, item: Item) -> Item:
        try:
            with item.path.open("rb") as file:
                head = file.read(_SEARCHED_BYTES)
        except OSError as error:
            return replace(item, refusal=f"Cannot be read: {reason(error)}")
        # Keys are plain ASCII, so this finds them in UTF-16 too.
        text = "" if head.startswith(_PACKED) else head.replace(b"\0", b"").decode("latin-1")
        if re.search(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY", text):
            return replace(item, refusal="Holds a private key")
        has_key = has_key_shape(text) or bool(_NAMED.search(text)) or any(key in text for key in self._keys)
        return replace(item, doubt="Seems to hold a key or password" * has_key)


def _refusal(root: Path, path: Path, real: Path) -> str:
    if not real.is_relative_to(root):
        return "A link that leads outside"
    if _KEY_FILE.fullmatch(path.name):
        return "A file for keys"
    if is_hidden(path) or any(part.startswith(".") for part in real.relative_to(root).parts):
        return "Hidden"
    if path.name.lower() in _CLUTTER or path.name.startswith("~$"):
        return "Made by another program"
    return "A link to a folder" if real != path and os.path.isdir(real) else ""  # noqa: PTH112
