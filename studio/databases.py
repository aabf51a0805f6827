"""Opens the app's own SQLite files, so that all damage to them raises `sqlite3.DatabaseError`."""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any


def connect(file: Path | str, timeout: float = 5, **options: Any) -> sqlite3.Connection:
    return sqlite3.connect(file, timeout=timeout, factory=_Connection, **options)


class _Connection(sqlite3.Connection):
    def execute(self, *given: Any) -> sqlite3.Cursor:
        return _carried_out(super().execute, given)

    def executemany(self, *given: Any) -> sqlite3.Cursor:
        return _carried_out(super().executemany, given)

    def executescript(self, *given: Any) -> sqlite3.Cursor:
        return _carried_out(super().executescript, given)


def _carried_out(method: Callable[..., sqlite3.Cursor], given: tuple[Any, ...]) -> sqlite3.Cursor:
    try:
        return method(*given)
    except UnicodeDecodeError:
        # SQLite's complaint quotes the damaged schema, and Python fails to make text of it.
        error = sqlite3.DatabaseError("database disk image is malformed")
        error.sqlite_errorcode, error.sqlite_errorname = sqlite3.SQLITE_CORRUPT, "SQLITE_CORRUPT"
        raise error from None
