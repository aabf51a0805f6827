"""Gives each column of a table one type, since SQL would rank any text above any number."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, time
from typing import Literal, NamedTuple

from studio.documents.document import Cell, Table
from studio.values import well_formed

Stored = str | int | float | None
Type = Literal["number", "date", "time", "yes/no", "text"]


class Column(NamedTuple):
    name: str
    type: Type

    @property
    def declared(self) -> str:
        # A date must be TEXT, or '2024' would be turned into a number before it is compared with one.
        return "NUMERIC" if self.type in ("number", "yes/no") else "TEXT"


def typed_columns(table: Table) -> tuple[dict[Column, list[Stored]], list[str]]:
    """The cells of each column, and warnings."""
    columns: dict[Column, list[Stored]] = {}
    warnings = []
    taken: set[str] = set()
    for at, written in enumerate(table.columns):
        name, cells = _free(well_formed(written), taken), [row[at] for row in table.rows]
        types = [_type_of(cell) for cell in cells]
        counts = Counter(filter(None, types))
        usual: Type = max(counts, key=lambda one: (counts[one], one != "text"), default="text")
        if usual == "text":
            columns[Column(name, "text")] = list(map(_as_text, cells))
            continue
        fitting = [cell if kind == usual else None for cell, kind in zip(cells, types, strict=True)]
        columns[Column(name, usual)] = _stored(fitting)
        if odd := counts.total() - counts[usual]:
            beside = _free(f"{name} (text)", taken)
            rest = [None if kind == usual else cell for cell, kind in zip(cells, types, strict=True)]
            columns[Column(beside, "text")] = list(map(_as_text, rest))
            warnings.append(
                f"What is no {usual} in '{name}' ({odd:,} of its cells) counts as empty, "
                f"and is kept in the column '{beside}'."
            )
    return columns, warnings


def _free(name: str, taken: set[str]) -> str:
    """To SQL, names that differ only in their capitals are the same."""
    free, number = name, 1
    while free.lower() in taken:
        free = f"{name}_{(number := number + 1)}"
    taken.add(free.lower())
    return free


def _type_of(cell: Cell) -> Type | None:
    if cell is None:
        return None
    if isinstance(cell, bool):
        return "yes/no"
    if isinstance(cell, int):
        return "number" if abs(cell) < 2**63 else "text"
    if isinstance(cell, float):
        return "number" if math.isfinite(cell) else "text"
    return "date" if isinstance(cell, date) else "time" if isinstance(cell, time) else "text"


def _stored(cells: Sequence[Cell]) -> list[Stored]:
    """Dates are compared as text, so all of a column are written alike."""
    moments = [cell for cell in cells if isinstance(cell, datetime)]
    if any(moment.time() != time() for moment in moments):
        cells = [datetime.combine(cell, time()) if type(cell) is date else cell for cell in cells]
    elif moments:
        cells = [cell.date() if isinstance(cell, datetime) else cell for cell in cells]
    return [str(cell) if isinstance(cell, date | time) else cell for cell in cells]


def _as_text(cell: Cell) -> Stored:
    return None if cell is None else well_formed(str(cell))
