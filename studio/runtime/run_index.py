"""Keeps a digest of every stored run at hand, and finds runs by their words.

Those of ended runs are cached in a file of their own, so that this work never holds up `studio runs`.
Whatever the file cannot give or take is read from the journals.
"""

import contextlib
import sqlite3
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from studio import _core, databases
from studio.runtime.digest import Digest, digest, packed, searched_text, skimmed, unpacked
from studio.runtime.history import Arrivals, batch_of, is_stored, purge
from studio.runtime.home import Home
from studio.runtime.sent import sent_from
from studio.runtime.trace import ENDED

_VERSION = 3
"""Raise it when a digest changes its shape or its meaning."""
_PATIENCE = 0.2
_REST = 5
"""A live run is read again only after so many times as long as its last reading took."""


@dataclass
class _Live:
    stamp: object = None
    not_before: float = 0


class RunIndex:
    """For one thread at a time."""

    def __init__(self, home: Home) -> None:
        self.digests: dict[str, Digest] = {}
        self.version = 0
        """Grows whenever `digests` changes."""
        self._home = home
        self._arrivals = Arrivals(home)
        self._unread: list[str] = []
        self._live: dict[str, _Live] = {}
        self._uncached: dict[str, str] = {}
        """The searched texts that are not in the file."""
        self._is_loaded = False
        self._with_batches = False

    @property
    def unread(self) -> int:
        return len(self._unread)

    def refresh(self, seconds: float = float("inf"), *, with_batches: bool = False) -> None:
        """Reads what is new, the newest first, and leaves for the next call what takes longer than this."""
        if with_batches != self._with_batches:
            self._with_batches, self._arrivals, self._is_loaded = with_batches, Arrivals(self._home), False
        if (run_ids := self._arrivals.look()) is not None:
            self._take_stock(set(run_ids))
        deadline = time.monotonic() + seconds
        ended = [run_id for run_id in list(self._live) if self._read(run_id)]
        while self._unread:
            if self._read(run_id := self._unread.pop()):
                ended.append(run_id)
            if time.monotonic() > deadline:
                break
        self._cache(ended)

    def matching(self, words: Sequence[str]) -> set[str]:
        """The runs that have all the words, in any case."""
        words = [word.replace("\0", " ").casefold() for word in words]
        found, searched = set(), set()
        with contextlib.suppress(sqlite3.Error), self._opened() as index:
            test = " AND ".join(["instr(words, ?)"] * len(words)) or "1"
            ids = "SELECT group_concat(run_id, ' ') FROM digests"
            both = index.execute(f"SELECT ({ids} WHERE {test}), ({ids})", words).fetchone()
            found, searched = (set((one or "").split()) for one in both)
        for run_id in self.digests.keys() - searched:
            if (text := self._uncached.get(run_id)) is None:
                text = self._uncached[run_id] = searched_text(*skimmed(self._home, run_id))
            if all(word in text for word in words):
                found.add(run_id)
        return found & self.digests.keys()

    def _take_stock(self, stored: set[str]) -> None:
        run_ids = {run_id for run_id in stored if self._with_batches or not batch_of(run_id)}
        if stored and not self._is_loaded:
            self._is_loaded = True
            self._load(run_ids, stored)
        for run_id in (self.digests.keys() | self._live.keys()) - run_ids:
            self._drop(run_id)
            self._live.pop(run_id, None)
        self._unread = sorted(run_ids - self.digests.keys() - self._live.keys())

    def _drop(self, run_id: str) -> None:
        self._uncached.pop(run_id, None)
        if self.digests.pop(run_id, None):
            self.version += 1

    def _load(self, run_ids: Collection[str], stored: set[str]) -> None:
        has_strays = False
        with contextlib.suppress(sqlite3.Error, ValueError), self._opened() as index:
            # In one piece, since each row by itself would have to win the interpreter back from the window.
            query = "SELECT group_concat(run_id, ' '), CAST(group_concat(digest) AS BLOB) FROM digests"
            cached, data = index.execute(f"{query} INDEXED BY listing").fetchone()
            has_strays = not stored.issuperset((cached or "").split())
            found = unpacked(data or b"")
            self.digests |= {
                one.run_id: one for one in found if one.run_id in run_ids and one.status in ENDED
            }
        self.version += 1
        if has_strays:
            # Somebody has removed a run's folder by hand, to be rid of it.
            with contextlib.suppress(OSError):
                forget_deleted(self._home)

    def _read(self, run_id: str) -> bool:
        """True if the run has ended."""
        live, began = self._live.setdefault(run_id, _Live()), time.monotonic()
        if began < live.not_before or (stamp := _stamp_of(self._home.runs / run_id)) == live.stamp:
            return False
        read = digest(self._home, run_id)
        took = time.monotonic() - began
        live.stamp, live.not_before = stamp, began + _REST * took if took > _PATIENCE else 0
        if read is None:
            self._drop(run_id)
            return False
        self.digests[run_id], self._uncached[run_id] = read
        self.version += 1
        if has_ended := read[0].status in ENDED:
            del self._live[run_id]
        return has_ended

    def _cache(self, run_ids: list[str]) -> None:
        if not run_ids:
            return
        with contextlib.suppress(sqlite3.Error), self._opened() as index:
            with index:
                index.execute("BEGIN IMMEDIATE")
                rows = [
                    (run_id, packed(self.digests[run_id]), self._uncached[run_id])
                    for run_id in run_ids
                    if is_stored(self._home, run_id)
                ]
                index.executemany("INSERT OR REPLACE INTO digests VALUES (?, ?, ?)", rows)
            for run_id in run_ids:
                del self._uncached[run_id]

    @contextlib.contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """A file that turns out to be damaged is removed, and begun anew at the next use."""
        try:
            with contextlib.closing(_connect(self._home)) as index:
                yield index
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF not in (
                sqlite3.SQLITE_BUSY,
                sqlite3.SQLITE_LOCKED,
            ):
                with contextlib.suppress(OSError):
                    _file(self._home).unlink()
            raise


def forget_deleted(home: Home) -> None:
    purge(home, _file(home), "digests", lambda: _connect(home))


def _file(home: Home) -> Path:
    return home.folder / "history.sqlite"


def _connect(home: Home) -> sqlite3.Connection:
    index = databases.connect(_file(home), timeout=_PATIENCE)
    try:
        if index.execute("PRAGMA user_version").fetchone() != (_VERSION,):
            index.executescript(
                "PRAGMA secure_delete = ON; BEGIN IMMEDIATE; DROP TABLE IF EXISTS digests; "
                "CREATE TABLE digests (run_id TEXT PRIMARY KEY, digest BLOB, words TEXT); "
                # By this copy, a listing need not go through all the words.
                "CREATE INDEX listing ON digests (run_id, digest); "
                f"PRAGMA user_version = {_VERSION}; COMMIT"
            )
    except sqlite3.Error:
        index.close()
        raise
    return index


def _stamp_of(folder: Path) -> object:
    """A run that loses its owner or its server is interrupted, though its journal stays as it is."""
    try:
        return (folder / "journal").stat().st_size, _core.is_owned(folder), sent_from(folder)
    except OSError:
        return -1, False
