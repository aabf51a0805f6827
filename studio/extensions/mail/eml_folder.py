"""A folder of .eml files as a mailbox, for trying without an account. The folders in it are its folders."""

import os
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Sequence
from pathlib import Path

from studio.documents.mail import parse
from studio.errors import StudioError
from studio.extensions.mail.mailbox import INBOX, LABELS, START_BYTES, Head, Query, Role, Uid, head_of
from studio.file_names import portable
from studio.files import patiently, remove_file, write_atomically

MOST_FILES = 2000


class FolderMailbox:
    """It follows no link, since only the folder itself has been allowed."""

    def __init__(self, root: Path) -> None:
        if not os.path.isdir(root):  # noqa: PTH112
            raise StudioError("file_missing", f"There is no folder {root}. Choose one that holds .eml files.")
        self._root = root
        self._heads: dict[tuple[Path, int, int], Head] = {}

    def _path(self, folder: str) -> Path:
        return self._root if folder == INBOX else self._root / folder

    def folders(self) -> list[str]:
        inner = [path for path in self._root.iterdir() if _is_folder(path)]
        if self._root / LABELS in inner:
            inner += filter(_is_folder, (self._root / LABELS).iterdir())
        return [INBOX, *sorted(path.relative_to(self._root).as_posix() for path in inner)]

    def _own_folder(self, name: str, create: bool) -> str | None:
        found = next((one for one in self.folders() if one.casefold() == name.casefold()), None)
        if found or not create:
            return found
        if (parent := name.rpartition("/")[0]) and parent not in self.folders():
            (self._root / parent).mkdir()
        (self._root / name).mkdir()
        return name

    def special(self, role: Role, *, create: bool) -> str | None:
        return self._own_folder(role, create)

    def label_folder(self, label: str, *, create: bool) -> str | None:
        return self._own_folder(f"{LABELS}/{portable(re.sub('[./]', '_', label))}", create)

    def numbering(self, folder: str) -> None:
        return None

    def search(self, folder: str, query: Query) -> list[Uid]:
        """Every message counts as unread and as recent, so that samples do not grow too old."""
        with os.scandir(self._path(folder)) as entries:
            names = [one.name for one in entries if one.is_file(follow_symlinks=False) and _is_mail(one.name)]
        if len(names) > MOST_FILES:
            message = f"{self._path(folder)} holds more than {MOST_FILES:,} messages. Move some elsewhere."
            raise StudioError("file_too_large", message)
        heads = sorted(self.heads(folder, names), key=lambda head: (head.received, head.uid))
        return [head.uid for head in heads if not query.words or self._holds(head, query.words)]

    def _holds(self, head: Head, words: Sequence[str]) -> bool:
        letter = parse(self.fetch(head, START_BYTES) or b"")
        text = " ".join(
            [letter.sender, letter.sender_name, *letter.to, letter.subject, letter.text]
        ).casefold()
        return all(word.casefold() in text for word in words)

    def heads(self, folder: str, uids: Sequence[Uid]) -> Iterator[Head]:
        for uid in uids:
            path = self._path(folder) / str(uid)
            try:
                about = path.stat()
            except FileNotFoundError:
                continue
            if (key := (path, about.st_mtime_ns, about.st_size)) not in self._heads:
                self._heads[key] = _head(folder, path, about)
            if about.st_size:
                yield self._heads[key]

    def fetch(self, head: Head, most: int | None = None) -> bytes | None:
        return _read(self._path(head.folder) / str(head.uid), most)

    def tag(self, heads: Sequence[Head], label: str) -> bool:
        return False

    def mark_answered(self, head: Head) -> None:
        """A file has no flags."""

    def copy(self, head: Head, folder: str) -> None:
        self._write(folder, Path(str(head.uid)).stem, self.fetch(head) or b"")

    def add(self, folder: str, data: bytes, role: Role) -> str:
        stem = re.sub(r'[<>:"/\\|?*]', "", parse(data).subject)[:50].strip(" .")
        # Outlook opens a file with this header as a mail to finish and send.
        return str(self._write(folder, stem or "Mail", b"X-Unsent: 1\r\n" * (role == "Drafts") + data))

    def _write(self, folder: str, stem: str, data: bytes) -> Path:
        path, number = self._path(folder) / portable(f"{stem}.eml"), 1
        while os.path.lexists(path):
            path = path.with_name(portable(f"{stem} {(number := number + 1)}.eml"))
        write_atomically(path, data)
        return path

    def path_of(self, head: Head) -> str:
        return str(self._path(head.folder) / str(head.uid))

    def remove(self, head: Head) -> None:
        remove_file(self._path(head.folder) / str(head.uid))


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink() and not path.name.startswith(".")


def _is_mail(name: str) -> bool:
    return name.lower().endswith(".eml") and not name.startswith((".", "~$"))


def _read(path: Path, most: int | None) -> bytes | None:
    try:
        with patiently(lambda: path.open("rb")) as file:
            data = file.read(most or -1)
    except FileNotFoundError:
        return None
    # Notepad and PowerShell can save a mail as UTF-16.
    return (
        data.decode("utf-16", "replace").encode() if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else data
    )


def _head(folder: str, path: Path, about: os.stat_result) -> Head:
    start = _read(path, START_BYTES) or b""
    header = re.split(rb"\r?\n\r?\n", start.lstrip(), maxsplit=1)[0]
    head = head_of(folder, path.name, header, about.st_mtime, about.st_size, lambda: start)
    return head._replace(received=head.letter.date.timestamp()) if head.letter.date else head
