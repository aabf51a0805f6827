"""Holds the tables in SQLite, in memory, and loads each version of a file once."""

import itertools
import re
import sqlite3
import threading
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePath

from studio.documents.document import Table
from studio.errors import StudioError
from studio.extensions.kind import ToolError
from studio.extensions.tables.columns import Column, typed_columns
from studio.extensions.tables.dialect import quoted
from studio.extensions.tables.functions import Functions
from studio.extensions.tables.sources import Source

MOST_COLUMNS = 1000
MOST_TABLES = 500
_UNNAMED = re.compile(r"(?i)(sheet|tabelle|feuil(le)?|hoja|foglio|blad|planilha|folha|arkusz|ark|лист) ?\d*")
_FINDING = threading.Lock()


@dataclass
class Held:
    name: str
    """In SQL."""
    title: str
    """The sheet's."""
    columns: list[Column]
    rows: int
    longest_row: int
    """At most so many bytes."""
    warnings: list[str]
    origin: str = ""


@dataclass
class Loaded:
    tables: list[Held] = field(default_factory=list)
    failure: str = ""


class Database:
    """Use it through `opened`."""

    def __init__(self) -> None:
        # A statement that is kept would not pass the authorizer again.
        self.connection = sqlite3.connect(
            ":memory:", check_same_thread=False, isolation_level=None, cached_statements=0
        )
        # So that a large sort spills to disk, and does not fill the memory.
        self.connection.execute("PRAGMA temp_store = FILE")
        self.connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        self.functions = Functions(self.connection)
        self.lock = threading.Lock()
        self.tables: list[Held] = []
        self.loaded: dict[Hashable, Loaded] = {}
        self._serials = itertools.count()

    def hold(self, sources: Sequence[Source], stopped: threading.Event) -> None:
        """Afterwards it has the tables of exactly these."""
        wanted = {source.version: source for source in sources}
        for version in [one for one, loaded in self.loaded.items() if one not in wanted]:
            for held in self.loaded.pop(version).tables:
                self.connection.execute(f"DROP TABLE {quoted(held.name)}")
        for version, source in wanted.items():
            if stopped.is_set():
                raise ToolError("It was stopped.")
            # What failed is tried again, since another program may have had the file open.
            if version not in self.loaded or self.loaded[version].failure:
                self.loaded[version] = self._load(source)
        self._name([(source, self.loaded[version].tables) for version, source in wanted.items()])

    def _load(self, source: Source) -> Loaded:
        try:
            tables = source.read()
        except StudioError as error:
            return Loaded(failure=error.message)
        if len(tables) > MOST_TABLES or any(len(table.columns) > MOST_COLUMNS for table in tables):
            limits = f"{MOST_TABLES} tables or {MOST_COLUMNS:,} columns"
            return Loaded(failure=f"{source.name} has more than {limits}. Remove those that are not needed.")
        return Loaded([self._create(table) for table in tables])

    def _create(self, table: Table) -> Held:
        columns, warnings = typed_columns(table)
        name = f"unnamed {next(self._serials)}"
        declared = ", ".join(f"{quoted(column.name)} {column.declared}" for column in columns)
        with self.connection:
            self.connection.execute("BEGIN")
            self.connection.execute(f"CREATE TABLE {quoted(name)} ({declared})")
            insert = f"INSERT INTO {quoted(name)} VALUES ({', '.join('?' * len(columns))})"
            self.connection.executemany(insert, zip(*columns.values(), strict=True))
        longest = sum(
            4 * max((len(cell) for cell in cells if isinstance(cell, str)), default=0) + 16
            for cells in columns.values()
        )
        return Held(name, table.name, list(columns), len(table.rows), longest, [*table.warnings, *warnings])

    def _name(self, files: Sequence[tuple[Source, list[Held]]]) -> None:
        """Each goes by its sheet's name, or the file's if the sheet was never named.

        So adding a sheet to a workbook breaks no saved query.
        """
        names: dict[str, Held] = {}
        titles = Counter(held.title.lower() for _, tables in files for held in tables)
        for source, tables in files:
            stem = PurePath(source.name).stem
            for held in tables:
                held.origin = source.name + f", sheet {held.title}" * (len(tables) > 1)
                if held.title == stem:
                    wishes = [stem]
                elif _UNNAMED.fullmatch(held.title):
                    wishes = [stem, f"{stem} {held.title}"]
                else:
                    wishes = [f"{stem} {held.title}" if titles[held.title.lower()] > 1 else held.title]
                numbered = (f"{wishes[-1]} {number}" for number in itertools.count(2))
                plain = map(self._plain, itertools.chain(wishes, numbered))
                names[next(name for name in plain if name not in names)] = held
        moving = {name: held for name, held in names.items() if held.name != name}
        # In two rounds, because one may want the name that another still has.
        for held in moving.values():
            if held.name in names:
                self._rename(held, f"unnamed {next(self._serials)}")
        for name, held in moving.items():
            self._rename(held, name)
        self.tables = list(names.values())

    def _rename(self, held: Held, name: str) -> None:
        self.connection.execute(f"ALTER TABLE {quoted(held.name)} RENAME TO {quoted(name)}")
        held.name = name

    def _plain(self, title: str) -> str:
        """A name that needs no quotation marks."""
        name = "_".join(re.findall(r"[^\W_]+", title.lower())) or "data"
        try:
            self.connection.execute(f"WITH {name} AS (SELECT 1) SELECT * FROM {name}")
        except sqlite3.OperationalError:
            return f"table_{name}"
        return f"table_{name}" if name.startswith("sqlite_") else name


@lru_cache(maxsize=4)
def _database(key: Hashable) -> Database:
    return Database()


@contextmanager
def opened(key: Hashable, sources: Sequence[Source], stopped: threading.Event) -> Iterator[Database]:
    """For one thread at a time. Those with the same `key` share what has been loaded."""
    with _FINDING:
        database = _database(key)
    with database.lock:
        database.hold(sources, stopped)
        yield database
