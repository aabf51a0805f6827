"""A stored batch: one SQLite file with its project, its table and how each row stands."""

import contextlib
import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import TypeAdapter

from studio import databases
from studio.errors import StudioError
from studio.runtime.home import Home
from studio.runtime.trace import Summary
from studio.values import Json, encode

VERSION = 1
State = Literal["pending", "running", "waiting", "completed", "failed", "cancelled", "skipped"]
OPEN: tuple[State, ...] = ("pending", "running", "waiting")
TO_RETRY: tuple[State, ...] = ("failed", "cancelled")
_STATES: dict[str, State] = {
    "completed": "completed",
    "failed": "failed",
    "cancelled": "cancelled",
    "waiting": "waiting",
    "paused": "waiting",
}
LONGEST_WARNING = 1000
_PAGE = 256
_HINDERED = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE parts (name TEXT PRIMARY KEY, data BLOB);
CREATE TABLE rows (
    key TEXT NOT NULL UNIQUE, place INTEGER, line INTEGER, state TEXT, run_id TEXT, parent TEXT,
    tries INTEGER DEFAULT 0, cost REAL DEFAULT 0, spent REAL DEFAULT 0, changed INTEGER DEFAULT 0,
    error TEXT DEFAULT '', warning TEXT DEFAULT '', typed TEXT, output TEXT DEFAULT 'null'
);
CREATE INDEX by_place ON rows (place);
CREATE INDEX by_state ON rows (state, place, cost, spent);
CREATE INDEX by_change ON rows (changed);
PRAGMA user_version = {VERSION};
COMMIT;
"""
_NEXT_CHANGE = "changed = (SELECT max(changed) + 1 FROM rows)"


class Layout(NamedTuple):
    """Where the table stands in its file. It is stored, so results land on the lines that they came from."""

    kind: Literal["folder", "text", "workbook"]
    columns: Sequence[str]
    sheet: str = ""
    separator: str = ""
    first: int = 1
    header: int = 0
    """The line of the columns' names, if they have any."""


@dataclass(frozen=True)
class About:
    name: str
    """The project's."""
    file: str | None
    team: str
    snapshot: str
    rehearsal: bool
    source: str
    layout: Layout
    columns: dict[str, str]
    same: dict[str, str]
    read: str
    """A stamp of the files that the project reads."""
    started: int
    at_once: int
    max_cost: float | None = None


class Row(NamedTuple):
    key: str
    place: int
    line: int
    state: State
    run_id: str | None
    parent: str | None
    """The run that `run_id` retries, in case that one never begins."""
    cost: float | None
    changed: int
    error: str
    """For a row that has not failed, what else its run has to say."""
    warning: str
    """About its files."""
    typed: str
    output: str
    """Both are JSON."""


_COLUMNS = ", ".join(Row._fields).replace("cost", "cost + spent")


@dataclass(frozen=True)
class Tally:
    counts: dict[State, int]
    cost: float
    is_cost_known: bool
    dearest: float
    """The most that one run has cost."""

    def of(self, *states: State) -> int:
        return sum(self.counts.get(state, 0) for state in states)

    @property
    def total(self) -> int:
        return sum(self.counts.values())


class Ledger:
    """For one thread. Any number may read a batch at once; the one that drives it holds its lock."""

    def __init__(self, home: Home, batch_id: str, *, create: bool = False) -> None:
        self.id, self.home, self._is_new = batch_id, home, create
        self.file = home.batches / batch_id / "batch.sqlite"
        self._hindrance: StudioError | None = None
        """Why it is open only for reading."""
        try:
            version = self._open("mode=rwc" if create else "mode=rw", _SCHEMA * create)
        except StudioError as error:
            # SQLite makes two files even to read one that has a log. Without them, all is in this one.
            if create or error.code != "home_unwritable" or _size(Path(f"{self.file}-wal")):
                raise
            version, self._hindrance = self._open("immutable=1"), error
        if version > VERSION:
            self.close()
            raise StudioError(
                "batch_too_new", f"Batch {batch_id} is of a newer version of the app. Update it."
            )

    def _open(self, manner: str, script: str = "") -> int:
        """Returns the file's version."""
        address = f"{self.file.absolute().as_uri()}?{manner}".replace("file://", "file:////", self._is_remote)
        with self._sound(), contextlib.ExitStack() as failing:
            store = databases.connect(address, uri=True, timeout=30)
            failing.callback(store.close)
            store.executescript(script)
            (version,) = store.execute("PRAGMA user_version").fetchone()
            failing.pop_all()
        self._store = store
        return int(version)

    @property
    def _is_remote(self) -> bool:
        """SQLite takes a Windows share only without an authority in its address."""
        return self.file.drive.startswith("\\\\")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    @contextlib.contextmanager
    def _sound(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, ValueError) as error:
            raise self._explained(getattr(error, "sqlite_errorcode", 0) & 0xFF) from None

    def _explained(self, code: int) -> StudioError:
        """Only real damage may send the user to a new batch, which does every row again."""
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            message = f"Another program holds {self.file}. Close it, then resume the batch."
            return StudioError("batch_busy", message)
        is_there = os.path.exists(self.file.parent if self._is_new else self.file)  # noqa: PTH110
        if code in _HINDERED and is_there:
            places = (self.file.parent, *self.file.parent.glob(f"{self.file.name}*"))
            is_locked = not all(os.access(place, os.W_OK) for place in places)
            remedy = "It or its folder is read-only. Change that" if is_locked else "Free some disk space"
            message = f"{self.file} cannot be written. {remedy}, then resume the batch."
            return self._hindrance or StudioError("home_unwritable", message)
        message = f"The record of batch {self.id} is damaged or gone. Run its table as a new batch."
        return StudioError("batch_damaged", message)

    def _ask(self, query: str, *values: object) -> list[Json]:
        if self._hindrance and not self._store.in_transaction:
            # What was opened as unchanging would never show what a driver writes once there is room.
            with contextlib.suppress(StudioError):
                self._open("mode=rw")
                self._hindrance = None
        with self._sound():
            return self._store.execute(query, values).fetchall()

    def commit(self) -> None:
        """What was noted is on the disk when this returns."""
        with self._sound():
            self._store.commit()

    @contextlib.contextmanager
    def unchanging(self) -> Iterator[None]:
        """Within it, all is read as it was at its start, though a driver may go on."""
        self._ask("BEGIN")
        try:
            yield
        finally:
            self._store.rollback()

    def part(self, name: Literal["about", "project", "table"]) -> bytes:
        with self._sound():
            [(data,)] = self._ask("SELECT data FROM parts WHERE name = ?", name)
            return bytes(data)

    @cached_property
    def about(self) -> About:
        with self._sound():
            return _ABOUT.validate_json(self.part("about"))

    @property
    def updated(self) -> int:
        """When a row last changed."""
        return self._number("updated") or self.about.started

    @property
    def filled(self) -> int:
        """How often it has been given its rows."""
        return self._number("filled")

    def _number(self, name: str) -> int:
        found = self._ask("SELECT data FROM parts WHERE name = ?", name)
        return found[0][0] if found and isinstance(found[0][0], int) else 0

    def _keep(self, name: str, data: bytes | int) -> None:
        self._ask("INSERT OR REPLACE INTO parts VALUES (?, ?)", name, data)

    def describe(self, about: About) -> None:
        self._keep("about", _ABOUT.dump_json(about))
        self.about = about

    def fill(
        self, about: About, project: bytes, table: bytes, entries: Iterable[tuple[int, str, Json, bool]]
    ) -> None:
        """A row that was there before keeps its result. So does one that has left, in case it comes back."""
        self.describe(about)
        self._keep("project", project)
        self._keep("table", table)
        self._keep("filled", self.filled + 1)
        self._ask("UPDATE rows SET place = NULL")
        with self._sound():
            self._store.executemany(
                "INSERT INTO rows (key, place, line, state, typed) VALUES (?, ?, ?, ?, ?) "
                "ON CONFLICT (key) DO UPDATE SET place = excluded.place, line = excluded.line",
                (
                    (key, place, line, "skipped" if is_empty else "pending", encode(typed).decode())
                    for place, (line, key, typed, is_empty) in enumerate(entries)
                ),
            )
        self.commit()

    def tally(self) -> Tally:
        found = self._ask(
            "SELECT state, count(place), total(cost) + total(spent), count(cost + spent) = count(*), "
            "ifnull(max(cost), 0) "
            "FROM rows GROUP BY state"
        )
        counts = {state: count for state, count, *_ in found if count}
        dearest = max((one[4] for one in found), default=0)
        return Tally(counts, sum(one[2] for one in found), all(one[3] for one in found), dearest)

    def rows(self, state: State | None = None) -> Iterator[Row]:
        """In the table's order, a page at a time, so that rows may be changed meanwhile."""
        which, after = ("state = ? AND " if state else ""), -1
        query = f"SELECT {_COLUMNS} FROM rows WHERE {which}place > ? ORDER BY place LIMIT {_PAGE}"
        while page := [Row(*one) for one in self._ask(query, *filter(None, [state]), after)]:
            yield from page
            after = page[-1].place

    def row(self, place: int) -> Row | None:
        found = self._ask(f"SELECT {_COLUMNS} FROM rows WHERE place = ?", place)
        return Row(*found[0]) if found else None

    def cost_of(self, row: Row) -> float:
        """What has been noted of its present run."""
        return float(self._ask("SELECT cost FROM rows WHERE key = ?", row.key)[0][0] or 0)

    def places_to_retry(self) -> list[int]:
        """Those tried least often come first, so that hopeless rows cannot keep others from their turn."""
        query = "SELECT place FROM rows WHERE state IN (?, ?) AND place IS NOT NULL ORDER BY tries, place"
        return [place for (place,) in self._ask(query, *TO_RETRY)]

    def changed_since(self, change: int) -> Iterator[Row]:
        query = f"SELECT {_COLUMNS} FROM rows WHERE changed > ? AND +place IS NOT NULL"
        with self._sound():
            yield from map(Row._make, self._store.execute(query, [change]))

    def abandoned(self) -> list[Row]:
        """The unfinished runs of rows that are no longer in the table."""
        query = f"SELECT {_COLUMNS} FROM rows WHERE place IS NULL AND state IN ('running', 'waiting')"
        return [Row(*one) for one in self._ask(query)]

    def note_start(self, row: Row, run_id: str, parent: str | None, warning: str) -> Row:
        self._ask(
            "UPDATE rows SET state = 'running', run_id = ?, parent = ?, warning = ?, error = '', "
            f"spent = spent + cost, cost = 0, tries = tries + 1, {_NEXT_CHANGE} WHERE key = ?",
            *(run_id, parent, warning, row.key),
        )
        return row._replace(state="running", run_id=run_id, parent=parent, warning=warning)

    def note_state(self, row: Row, state: State, error: str = "") -> None:
        self._ask(
            f"UPDATE rows SET state = ?, error = ?, {_NEXT_CHANGE} WHERE key = ?", state, error, row.key
        )

    def note_run(self, row: Row, summary: Summary) -> State:
        """How the row's run stands. It is safe without the lock, since only the journal's word is copied."""
        state = state_of(summary)
        remarks = " ".join([summary["note"] or "", *dict.fromkeys(summary["warnings"])]).strip()
        error = summary["error"]["message"] if summary["error"] else remarks[:LONGEST_WARNING]
        if state == "waiting":
            error = f"{summary['asks'][0]['title']} waits for you." if summary["asks"] else "It is paused."
        self._ask(
            f"UPDATE rows SET state = ?, output = ?, error = ?, cost = ?, {_NEXT_CHANGE} "
            "WHERE key = ? AND run_id = ? AND state != 'completed'",
            *(state, encode(summary["output"]).decode(), error, summary["cost"], row.key, row.run_id),
        )
        self._keep("updated", round(time.time() * 1000))
        return state


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except OSError:
        return 0


def state_of(summary: Summary) -> State:
    return _STATES.get(summary["status"], "running")


def output_of(row: Row) -> Json:
    return json.loads(row.output)


_ABOUT = TypeAdapter(About)
