"""Chooses a file's reader. Whatever cannot be read raises a `StudioError` that names the file."""

from pathlib import Path

from studio.documents.document import Block, Document, Table
from studio.files import read_text

SUFFIXES = frozenset({".txt", ".md"})
"""The endings worth reading when a whole folder is given."""
VERSION = 1
"""Grows when a file would be read differently, so that an index knows to read it again."""
MAX_MEGABYTES = 100


def read_document(path: Path, *, max_megabytes: int = MAX_MEGABYTES) -> Document:
    text = read_text(path, max_megabytes=max_megabytes)
    return Document(text, tuple(Block("text", part) for part in text.split("\n\n") if part.strip()))


def read_download(data: bytes, address: str, content_type: str) -> Document:
    """What a server sent. `content_type` is the whole header."""
    raise NotImplementedError


def read_tables(path: Path, *, max_megabytes: int = MAX_MEGABYTES) -> list[Table]:
    raise NotImplementedError
