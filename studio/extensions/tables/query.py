"""Runs one query that can only read, within limits, and words its errors so that a model can mend it."""

import difflib
import math
import re
import sqlite3
import threading
import time
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from studio.extensions.kind import ToolError
from studio.extensions.tables.columns import Stored
from studio.extensions.tables.database import Database, Held
from studio.extensions.tables.dialect import as_written, quoted, rewritten

LONGEST_QUERY = 20_000
MOST_ROWS = 10_000
MOST_CHARACTERS = 2_000_000
LONGEST_VALUE = 200_000
"""In bytes, of a text or a row that a query makes, unless the tables' own rows need more."""
_ONLY_READING = "The tables can only be read. Write one SELECT."
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE)
_UNSAFE_FUNCTIONS = ("load_extension", "fts3_tokenizer")


class Found(NamedTuple):
    columns: list[str]
    rows: list[tuple[Stored, ...]]
    is_cut: bool
    remark: str = ""


def run_query(database: Database, written: str, seconds: float, stopped: threading.Event) -> Found:
    if len(written) > LONGEST_QUERY:
        raise ToolError(f"The query is longer than {LONGEST_QUERY:,} characters. Shorten it.")
    sql, is_noisy, divides_by_whole_number = rewritten(written)
    connection, deadline = database.connection, time.monotonic() + seconds
    longest = max([LONGEST_VALUE, *(2 * held.longest_row for held in database.tables)])
    before = connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, min(longest, 10**9))
    connection.set_authorizer(_authorize)
    connection.set_progress_handler(lambda: stopped.is_set() or time.monotonic() > deadline, 200)
    database.functions.complaint = ""
    try:
        with closing(connection.execute(sql)) as cursor:
            if not cursor.description:
                raise ToolError("That is no query. Write one SELECT.")
            names = _names([as_written(column[0]) for column in cursor.description])
            rows, is_cut = _fetched(cursor, is_noisy)
    except (sqlite3.Error, ValueError, MemoryError) as error:
        raise ToolError(database.functions.complaint or _explained(error, database, seconds)) from None
    finally:
        connection.set_progress_handler(None, 0)
        connection.set_authorizer(None)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, before)
    remark = "(/ kept the fraction. To drop it, write CAST(a / b AS INTEGER).)" * divides_by_whole_number
    return Found(names, rows, is_cut, remark)


def _authorize(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    is_safe_function = action == sqlite3.SQLITE_FUNCTION and second not in _UNSAFE_FUNCTIONS
    return sqlite3.SQLITE_OK if action in _READING or is_safe_function else sqlite3.SQLITE_DENY


def _names(written: Sequence[str]) -> list[str]:
    """A record has room for each name once."""
    names: dict[str, None] = {}
    for name in written:
        free, number = name, 1
        while free in names:
            free = f"{name}_{(number := number + 1)}"
        names[free] = None
    return list(names)


def _fetched(cursor: sqlite3.Cursor, is_noisy: bool) -> tuple[list[tuple[Stored, ...]], bool]:
    rows: list[tuple[Stored, ...]] = []
    size = 0
    for row in cursor:
        size += sum(len(cell) if isinstance(cell, str | bytes) else 8 for cell in row)
        if len(rows) == MOST_ROWS or size > MOST_CHARACTERS:
            return rows, True
        rows.append(tuple(tidy(cell, is_noisy) for cell in row))
    return rows, False


def tidy(cell: Stored | bytes, is_noisy: bool = False) -> Stored:
    if isinstance(cell, bytes):
        return cell.hex()
    if not isinstance(cell, float):
        return cell
    if not math.isfinite(cell):
        raise ToolError("A result is too large to be a number. Check the arithmetic.")
    # 1000.1 - 1000 leaves its noise well within fifteen digits.
    if is_noisy and (cents := round(cell, 2)) and abs(cell - cents) < 1e-7:
        cell = cents
    cell = float(f"{cell:.15g}")
    return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell


def _explained(error: Exception, database: Database, seconds: float) -> str:
    said, tables = str(error), database.tables
    code = getattr(error, "sqlite_errorname", "")
    if code == "SQLITE_INTERRUPT":
        return f"The query was stopped after {seconds:g} s. Check that each JOIN has an ON, or simplify it."
    if code in ("SQLITE_TOOBIG", "SQLITE_FULL") or isinstance(error, MemoryError):
        return "The query makes a text or a result that is too large. Ask for less at a time."
    if code == "SQLITE_AUTH" or re.search("not authorized|may not be modified|cannot VACUUM", said):
        return _ONLY_READING
    if "one statement at a time" in said:
        return "That is more than one statement. Write one SELECT at a time."
    if "may not be used as a window function" in said:
        return f"{said}. Work it out in a subquery with GROUP BY, and join that."
    if missing := re.fullmatch(r"(?s)no such table: (.*)", said):
        return no_such_table(missing[1], tables)
    if missing := re.fullmatch(r"(?s)no such column: (.*)", said):
        names = {column.name.lower(): column.name for held in tables for column in held.columns}
        close = difflib.get_close_matches(missing[1].rpartition(".")[2].lower(), names, n=1)
        hint = f"Did you mean {quoted(names[close[0]])}?" if close else "A text goes in 'single quotes'."
        return f"There is no column {quoted(missing[1])} there. {hint} {_listed(tables)}"
    advice = 'Use SQLite\'s SQL, with "double quotes" around names that have spaces.'
    return f"The query failed: {as_written(said)}. {advice} {_listed(tables)}"


def no_such_table(name: str, tables: Sequence[Held]) -> str:
    return f"There is no table '{name}'. {_listed(tables)}"


def _listed(tables: Sequence[Held]) -> str:
    listed = "; ".join(
        f"{held.name}({', '.join(quoted(one.name) for one in held.columns)})" for held in tables
    )
    if len(listed) > 2000:
        return (
            f"The tables are {', '.join(held.name for held in tables)}. describe_table gives their columns."
        )
    return f"The tables are: {listed}."
