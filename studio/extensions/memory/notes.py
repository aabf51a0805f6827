"""The lasting notes of all notebooks, in one SQLite file."""

import contextlib
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from studio import databases
from studio.errors import StudioError
from studio.files import make_private_folder

FORMAT = 1
LONGEST_NOTE = 1000
MOST_NOTES = 200
"""In one notebook. An agent reads them all, so there must be a bound."""


class Note(NamedTuple):
    id: int
    notebook: str
    text: str
    at: int
    """Milliseconds since the Unix epoch."""


class Notes:
    def __init__(self, folder: Path) -> None:
        self._file = folder / "notes.sqlite"

    def of(self, notebook: str | None) -> list[Note]:
        """Oldest first. None is every notebook."""
        if not self._file.exists():
            return []
        with self._open() as store:
            query = (
                "SELECT id, notebook, text, at FROM notes WHERE notebook = coalesce(?, notebook) ORDER BY id"
            )
            return [Note._make(row) for row in store.execute(query, [notebook])]

    def add(self, notebook: str, text: str) -> int:
        """Its number. A note that is there already is not added again."""
        text = " ".join(text.split())
        if not 0 < len(text) <= LONGEST_NOTE:
            raise StudioError(
                "bad_note", f"A note has 1 to {LONGEST_NOTE:,} characters. Keep it to one fact."
            )
        with self._open() as store:
            known: dict[str, int] = dict(
                store.execute("SELECT text, id FROM notes WHERE notebook = ?", [notebook])
            )
            if text in known:
                return known[text]
            if len(known) >= MOST_NOTES:
                raise StudioError(
                    "notebook_full", f"The notebook is full, with {MOST_NOTES} notes. Delete one."
                )
            row = (notebook, text, time.time_ns() // 10**6)
            return (
                store.execute("INSERT INTO notes (notebook, text, at) VALUES (?, ?, ?)", row).lastrowid or 0
            )

    def forget(self, notebook: str | None, number: int | None) -> int:
        """How many went. None stands for any."""
        if not self._file.exists():
            return 0
        with self._open() as store:
            query = "DELETE FROM notes WHERE notebook = coalesce(?, notebook) AND id = coalesce(?, id)"
            return store.execute(query, [notebook, number]).rowcount

    @contextlib.contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """One transaction. The file is the only copy, so a damaged one is left alone."""
        try:
            make_private_folder(self._file.parent)
            with contextlib.closing(databases.connect(self._file, timeout=30)) as store, store:
                store.execute("PRAGMA secure_delete = ON")
                store.execute("BEGIN IMMEDIATE")
                version = store.execute("PRAGMA user_version").fetchone()[0]
                if version > FORMAT:
                    raise StudioError(
                        "newer_format", "The notes are from a newer Supervisor Studio. Update it."
                    )
                if version < FORMAT:
                    store.execute(
                        "CREATE TABLE notes "
                        "(id INTEGER PRIMARY KEY AUTOINCREMENT, notebook TEXT, text TEXT, at INTEGER)"
                    )
                    store.execute(f"PRAGMA user_version = {FORMAT}")
                yield store
        except (sqlite3.Error, OSError) as error:
            raise StudioError(
                "notes_unreadable",
                f"The notes in {self._file} cannot be used: {error}. "
                "Free some disk space, or move that file away.",
            ) from None
