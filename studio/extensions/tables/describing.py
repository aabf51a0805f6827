"""Puts tables and results into words for a model: the briefing, statistics and rows."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from studio.extensions.tables.columns import Column, Stored
from studio.extensions.tables.database import Database, Held
from studio.extensions.tables.dialect import quoted
from studio.extensions.tables.functions import deviation, exact, percentile
from studio.extensions.tables.query import tidy
from studio.values import Json

LONGEST_BRIEFING = 8000
_SAMPLE_ROWS = 3
_MOST_CHOICES = 12
_LONGEST_SAMPLE = 60


def as_markdown(columns: Sequence[str], rows: Sequence[Sequence[Stored]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _cell(value: Stored) -> str:
    return "" if value is None else " ".join(str(value).splitlines()).replace("|", "\\|")


def _short(value: Stored) -> Stored:
    return f"{value[:_LONGEST_SAMPLE]}…" if isinstance(value, str) and value[_LONGEST_SAMPLE:] else value


def briefing(database: Database) -> str:
    parts = ["Work out every figure about these tables with query_tables. Samples show only a few rows."]
    brief = []
    for held in database.tables:
        if sum(map(len, parts)) + len(whole := _introduced(database, held)) <= LONGEST_BRIEFING:
            parts.append(whole)
        else:
            brief.append(f"{held.name} ({held.rows:,} rows)")
    if brief:
        parts.append(f"Further tables, whose columns describe_table gives: {', '.join(brief)}")
    return "\n\n".join(parts)


def _introduced(database: Database, held: Held) -> str:
    rows = database.connection.execute(f"SELECT * FROM {quoted(held.name)} LIMIT {_SAMPLE_ROWS}")
    sample = [[_short(tidy(cell)) for cell in row] for row in rows]
    lines = [
        f"Table {held.name} (from {held.origin}), {held.rows:,} row{'s' * (held.rows != 1)}:",
        *(f"- {quoted(one.name)}: {one.type}{_holding(database, held, one)}" for one in held.columns),
        *(f"Note: {warning}" for warning in held.warnings),
        as_markdown([column.name for column in held.columns], sample),
    ]
    return "\n".join(lines)


def _holding(database: Database, held: Held, column: Column) -> str:
    """What a filter must know: how the values are spelt, and which dates there are."""
    name, table = quoted(column.name), quoted(held.name)
    if column.type == "date":
        first, last = database.connection.execute(f"SELECT min({name}), max({name}) FROM {table}").fetchone()
        return f", from '{first}' to '{last}'"
    if column.type == "text":
        sql = f"SELECT DISTINCT {name} FROM {table} WHERE {name} NOT NULL LIMIT {_MOST_CHOICES + 1}"
        values = sorted(value for (value,) in database.connection.execute(sql))
        if 0 < len(values) <= _MOST_CHOICES and all(_short(value) == value for value in values):
            return f", one of {', '.join(map(repr, values))}"
    return ", as 1 or 0" if column.type == "yes/no" else ""


def statistics_of(database: Database, held: Held) -> list[Json]:
    """A record for each column."""
    records = []
    for column in held.columns:
        sql = f"SELECT {quoted(column.name)} FROM {quoted(held.name)} WHERE {quoted(column.name)} NOT NULL"
        values = sorted(value for (value,) in database.connection.execute(sql))
        counts = Counter(values)
        record: dict[str, Any] = {"table": held.name, "column": column.name, "type": column.type}
        record |= {"filled": len(values), "empty": held.rows - len(values), "distinct": len(counts)}
        if values and column.type in ("number", "date", "time"):
            record |= {"min": values[0], "max": values[-1]}
        if values and column.type == "number":
            total = sum(map(exact, values))
            record |= {"sum": int(total) if total == int(total) else float(total)}
            record |= {"mean": float(total / len(values)), "median": percentile(values, 50)}
            record |= {"stddev": deviation(values)}
        elif values and column.type in ("text", "yes/no"):
            record["commonest"] = ", ".join(
                f"{_short(one)} ({count})" for one, count in counts.most_common(3)
            )
        records.append({key: tidy(value) for key, value in record.items()})
    return records


def statistics_in_words(held: Held, records: Sequence[Json]) -> str:
    keys = [key for key in dict.fromkeys(key for record in records for key in record) if key != "table"]
    table = as_markdown(keys, [[record.get(key) for key in keys] for record in records])
    return f"Table {held.name}, {held.rows:,} row{'s' * (held.rows != 1)}:\n{table}"
