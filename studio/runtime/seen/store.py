"""The one SQLite file of all Only new steps."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from studio import databases
from studio.errors import StudioError
from studio.files import make_private_folder
from studio.runtime.home import Home

FORMAT = 1
_SECONDS_TO_WAIT = 60
_TABLES = (
    # The file of a project that was never saved is empty text.
    "CREATE TABLE projects (id INTEGER PRIMARY KEY AUTOINCREMENT, file TEXT UNIQUE NOT NULL)",
    # A run stays with its project when the file is saved or moved elsewhere.
    "CREATE TABLE runs (run TEXT PRIMARY KEY, file TEXT, project INTEGER) WITHOUT ROWID",
    # A list has a name, or else belongs to a node, which `outline` helps to find after a renaming.
    "CREATE TABLE lists (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, "
    "project INTEGER, team TEXT, node TEXT, outline TEXT)",
    "CREATE TABLE seen (list INTEGER, key TEXT, caption TEXT, at INTEGER, run TEXT, step TEXT, "
    "PRIMARY KEY (list, key)) WITHOUT ROWID",
    "CREATE INDEX seen_by_time ON seen (list, at)",
    "CREATE TABLE holds (list INTEGER, key TEXT, caption TEXT, run TEXT, step TEXT, "
    "PRIMARY KEY (list, key)) WITHOUT ROWID",
    "CREATE INDEX holds_by_step ON holds (run, step)",
    # What an interrupted run must leave alone when it is resumed.
    "CREATE TABLE withdrawn (run TEXT, scope TEXT, taker TEXT, PRIMARY KEY (run, scope)) WITHOUT ROWID",
    # Keys that a run had in hand and did not finish. `map` is the step in which they failed as items, if any.
    "CREATE TABLE dropped (list INTEGER, key TEXT, run TEXT, step TEXT, map TEXT, "
    "PRIMARY KEY (list, key, run, step)) WITHOUT ROWID",
)


def file_in(home: Home) -> Path:
    return home.folder / "seen.sqlite"


class Store:
    """One thread's connection, which stays open until `close` because closing costs a checkpoint."""

    def __init__(self, home: Home) -> None:
        self._file = file_in(home)
        self._connection: sqlite3.Connection | None = None

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """One at a time across all processes. The file is the only copy, so a damaged one is left alone."""
        try:
            store = self._connection = self._connection or self._connect()
            with store:
                store.execute("BEGIN IMMEDIATE")
                version = store.execute("PRAGMA user_version").fetchone()[0]
                if version > FORMAT:
                    message = "What has been handled was noted by a newer Supervisor Studio. Update the app."
                    raise StudioError("newer_format", message)
                if version < FORMAT:
                    for table in _TABLES:
                        store.execute(table)
                    store.execute(f"PRAGMA user_version = {FORMAT}")
                yield store
        except (sqlite3.Error, OSError) as error:
            self.close()
            raise self._unusable(error) from None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _connect(self) -> sqlite3.Connection:
        import filelock

        make_private_folder(self._file.parent)
        with contextlib.ExitStack() as failing:
            store = databases.connect(self._file, timeout=_SECONDS_TO_WAIT)
            failing.callback(store.close)
            # With a log, a search holds up no run. SQLite does not wait its turn to switch to one.
            with filelock.FileLock(self._file.with_suffix(".lock"), _SECONDS_TO_WAIT):
                store.execute("PRAGMA journal_mode = WAL")
            store.execute("PRAGMA synchronous = FULL")
            store.execute("PRAGMA secure_delete = ON")
            failing.pop_all()
        return store

    def _unusable(self, error: Exception) -> StudioError:
        is_damage = getattr(error, "sqlite_errorname", "") in ("SQLITE_NOTADB", "SQLITE_CORRUPT")
        remedy = (
            "Restore that file from a backup, or move it away, after which everything counts as new."
            if is_damage
            else "See that the disk has room and that no other program holds the file, then try again."
        )
        message = f"The list of what has been handled, {self._file}, cannot be used: {error}. {remedy}"
        return StudioError("seen_unusable", message)


@contextlib.contextmanager
def transaction(home: Home) -> Iterator[sqlite3.Connection]:
    with contextlib.closing(Store(home)) as store, store.transaction() as connection:
        yield connection
