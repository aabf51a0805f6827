"""What a served team must know after a restart: its unfinished runs, and which key started which run."""

import contextlib
import hashlib
import json
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from studio import databases
from studio.errors import StudioError
from studio.files import reason, remove_file
from studio.runtime.home import Home
from studio.runtime.job import Job
from studio.values import Json

FORMAT = 1
KEY_HOURS = 24
_TABLES = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS unfinished (run_id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS keys (key TEXT PRIMARY KEY, request TEXT, run_id TEXT, at REAL, has_begun INTEGER);
CREATE INDEX IF NOT EXISTS keys_by_age ON keys (at);
"""


class Key(NamedTuple):
    """Hashes, so that the ledger holds nothing that a caller wrote."""

    key: str
    request: str

    @classmethod
    def of(cls, owner: str, key: str, request: Json) -> "Key":
        return cls(_hash([owner, key]), _hash(request))


class Claim(NamedTuple):
    run_id: str
    has_begun: bool


class Ledger:
    """Any thread may call it, and it blocks. Servers of the same team in the same home share it."""

    def __init__(self, home: Home, job: Job, file: Path | None, tell: Callable[[str], None]) -> None:
        """A project without a file cannot be known again, so nothing of it is stored."""
        self._home, self._tell = home, tell
        self._folder = file and home.folder / "served" / _hash([str(file), job.team, job.rehearsal])[:16]
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.Lock()
        self._turns = {digit: threading.Lock() for digit in "0123456789abcdef"}

    def unfinished(self) -> list[str]:
        return [str(row[0]) for row in self._do("SELECT run_id FROM unfinished ORDER BY run_id")]

    def add(self, run_id: str) -> None:
        self._do("INSERT OR IGNORE INTO unfinished VALUES (?)", run_id)

    def remove(self, run_id: str) -> None:
        # If it stays, the next start finds that the run has ended.
        with contextlib.suppress(StudioError):
            self._do("DELETE FROM unfinished WHERE run_id = ?", run_id)

    def claim_of(self, key: Key) -> Claim | None:
        query = "SELECT request, run_id, has_begun FROM keys WHERE key = ? AND at > ?"
        for request, run_id, has_begun in self._do(query, key.key, _oldest()):
            if request != key.request:
                message = "This idempotency key was used for another request. Give each request its own key."
                raise StudioError("key_reused", message)
            return Claim(run_id, bool(has_begun))
        return None

    def claim(self, key: Key, run_id: str, *, has_begun: bool = False) -> None:
        """Before the run starts, so that a crash between the two neither loses nor doubles it."""
        self._do("DELETE FROM keys WHERE at <= ?", _oldest())
        self._do("INSERT OR REPLACE INTO keys VALUES (?, ?, ?, ?, ?)", *key, run_id, time.time(), has_begun)

    def confirm(self, key: Key) -> None:
        """From here on, a run that is missing has been deleted, and is not started again."""
        with contextlib.suppress(StudioError):
            self._do("UPDATE keys SET has_begun = 1 WHERE key = ?", key.key)

    @contextlib.contextmanager
    def turn_for(self, key: Key) -> Iterator[None]:
        """Keeps out every other thread and process that has the same key."""
        with self._turns[digit := key.key[0]], contextlib.ExitStack() as held:
            if self._folder:
                self._home.make(self._folder)
                try:
                    held.enter_context(filelock.FileLock(self._folder / f"{digit}.lock").acquire(60, 0.005))
                except OSError as error:
                    raise self._unwritable(reason(error)) from None
            yield

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    def _do(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            try:
                try:
                    return self._connected().execute(statement, values).fetchall()
                except sqlite3.DatabaseError as error:
                    if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                        raise
                    self._begin_anew()
                    return self._connected().execute(statement, values).fetchall()
            except (sqlite3.Error, OSError) as error:
                self._disconnect()
                raise self._unwritable(str(error)) from None

    def _connected(self) -> sqlite3.Connection:
        if self._connection is None:
            if self._folder:
                self._home.make(self._folder)
            file = self._folder / f"ledger-{FORMAT}.sqlite" if self._folder else ":memory:"
            self._connection = databases.connect(file, 10, isolation_level=None, check_same_thread=False)
            self._connection.executescript(_TABLES)
        return self._connection

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _begin_anew(self) -> None:
        self._disconnect()
        for file in self._folder.glob(f"ledger-{FORMAT}.sqlite*") if self._folder else ():
            remove_file(file)
        self._tell(
            "warning: The server's list of runs and idempotency keys was damaged, and is begun anew. "
            "'studio runs' shows any run that is left interrupted."
        )

    def _unwritable(self, why: str) -> StudioError:
        message = f"The server cannot keep its list of runs: {why}. Check the disk's space, and STUDIO_HOME."
        return StudioError("home_unwritable", message)


def _oldest() -> float:
    return time.time() - KEY_HOURS * 3600


def _hash(value: Json) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
