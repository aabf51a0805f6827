"""Finds the table among rows of cells: titles above it, its header, its total and notes below it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from studio.documents.dates import date_in
from studio.documents.document import Block, Cell
from studio.documents.numbers import number_in

MAX_TITLE_ROWS = 20

_LONGEST_LABEL = 100
_MISSING = re.compile(r"(?i)n/?a|n\.a\.|null|none|nan|\\N|[-–\u2014?.]|--+|#[A-Z/0]+[!?]|#N/A")
_TOTAL = re.compile(
    r"(?i)((grand |sub-? ?)?total(s|e|t)?|totaal|(gesamt|zwischen)?sum(me|a|ma)?|(ins)?gesamt)\b[^,;]{0,30}"
)


class Row(NamedTuple):
    line: int
    cells: list[str]
    used: int
    """The number of cells up to the last one that holds anything."""
    after_gap: bool
    values: Sequence[Cell] = ()
    """What the cells mean, where the file says so, as a workbook does."""

    @property
    def filled(self) -> list[str]:
        return list(filter(None, self.cells))

    def cell(self, at: int) -> str:
        return self.cells[at] if at < self.used else ""


@dataclass
class Grid:
    above: list[Row]
    header: list[Row]
    """No row, one, or two of which the first groups the columns or the second gives units."""
    body: list[Row]
    total: list[Row]
    """At most one row."""
    below: list[Row]
    columns: list[tuple[str, int]]
    """Each column's name and its place in a row."""

    def blocks(self, place: str) -> Iterator[Block]:
        """`place` is what stands before a row's number."""
        for row in self.above if self.body else [*self.above, *self.header]:
            yield Block("text", " ".join(row.filled), None, f"{place}{row.line}")
        names = self.columns if self.header else []
        for row in (*self.body, *self.total):
            yield Block("row", as_record(names, row), None, f"{place}{row.line}")
        for row in self.below:
            yield Block("text", " ".join(row.filled), None, f"{place}{row.line}")


def as_record(columns: Sequence[tuple[str, int]], row: Row) -> str:
    if not columns:
        return " | ".join(row.filled)
    cells, used = row.cells, row.used
    return "; ".join(
        [f"{name[:_LONGEST_LABEL]}: {cells[at]}" for name, at in columns if at < used and cells[at]]
    )


def rows_of(lines: Iterable[list[str]]) -> list[Row]:
    """Numbered from 1, without the empty ones."""
    rows: list[Row] = []
    for line, cells in enumerate(lines, 1):
        if used := used_in(cells):
            rows.append(Row(line, cells, used, line > (rows[-1].line + 1 if rows else 1)))
    return rows


def used_in(cells: list[str]) -> int:
    used = len(cells)
    while used and not cells[used - 1]:
        used -= 1
    return used


def grid_of(rows: list[Row], start: int | None = None) -> Grid:
    """`rows` is not empty. `start` is the header's place among them, if that is known."""
    start = header_among(rows) if start is None else start
    above, first, body = rows[:start], rows[start], rows[start + 1 :]
    below = _notes(first, body)
    del body[len(body) - len(below) :]
    header = [first]
    if body and (_is_second_header(first, body) or _gives_units(first, body)):
        header.append(body.pop(0))
    elif body and _is_data(first, body):
        body.insert(0, header.pop())
    if header and first.used > 1:
        # Printed reports and files joined end to end say their header again.
        body = [row for row in body if row.cells != header[-1].cells]
    total = [body.pop()] if len(body) > 2 and _is_total(body[-1], body[:-1]) else []
    return Grid(above, header, body, total, below, columns_of(header, body + total))


def stacked(rows: list[Row]) -> Iterator[list[Row]]:
    """Divides a sheet where, after an empty row, names stand in columns that have held numbers or dates."""
    start, has_header = 0, False
    for at, row in enumerate(rows):
        head = at + (len(row.filled) == 1) if row.after_gap else len(rows)
        if has_header and head + 1 < len(rows) and _is_names(rows[head]):
            named = [place for place, cell in enumerate(rows[head].cells) if cell and not is_missing(cell)]
            before = rows[max(start, at - MAX_TITLE_ROWS) : at]
            if all(
                any(_is_value(each.cell(place)) for each in near for place in named)
                for near in (before, [rows[head + 1]])
            ):
                yield rows[start:at]
                start, has_header = at, False
        # Lines such as "Year: 2024" above a table are no table themselves.
        has_header = has_header or (at - start <= MAX_TITLE_ROWS and _is_names(row) and not _is_remark(row))
    yield rows[start:]


def _is_names(row: Row) -> bool:
    return len(row.filled) > 1 and all(_is_year(cell) or not _is_value(cell) for cell in row.cells)


def header_among(rows: list[Row]) -> int:
    """Titles are narrower than the table: single cells, labelled values, or what an empty row sets apart."""
    top = rows[: MAX_TITLE_ROWS + 1]
    sample = rows[: 10 * MAX_TITLE_ROWS]
    lengths = Counter(len(row.cells) for row in sample if row.used > 1)
    if not lengths:
        return _header_of_one_column(top)
    usual = max(lengths, key=lambda length: (lengths[length], length))
    # A remark in the margin or a stray cell does not widen the table.
    widths = sorted(row.used for row in sample if len(row.cells) == usual and len(row.filled) > 1) or [usual]
    widest = widths[len(widths) * 3 // 4]
    # Of two columns, the first may have no name. Of more, one cell alone is a title wherever it stands.
    first = next((at for at, row in enumerate(top) if (len(row.filled) if widest > 2 else row.used) > 1), 0)
    wide = next((at for at, row in enumerate(top) if at >= first and row.used >= widest), first)
    is_fuller = first < wide and len(top[wide].filled) >= len(top[first].filled)
    if is_fuller and not any(is_number(cell) and not _is_year(cell) for cell in top[wide].cells):
        gaps_below = any(row.after_gap for row in sample[wide + 1 : wide + 2])
        if top[wide].after_gap:
            return first if gaps_below else wide
        if all(map(_is_remark, top[first:wide])):
            return wide
    if first and sum(len(row.cells) == 1 for row in sample[first:]) * 2 >= len(sample) - first:
        return 0  # One column, and a few of its cells hold the separator.
    # A header whose second column has no name looks like a title, but no header has a number there.
    if first == 1 and len(top[0].cells) == widest == 2 and not top[1].after_gap:
        return 0 if is_number(top[1].cells[1]) else 1
    labelled = next((at for at, row in enumerate(top) if at > first and row.after_gap), 0)
    if labelled and all(row.cells[0].endswith(":") for row in top[first:labelled]):
        return labelled
    return first


def _header_of_one_column(top: list[Row]) -> int:
    """An empty row may also be an empty cell, so only one right below the first row marks a title."""
    remarks = next((at for at, row in enumerate(top) if not row.cells[0].startswith("# ")), 0)
    return remarks or int(len(top) > 2 and top[1].after_gap and not top[2].after_gap)


def _is_remark(row: Row) -> bool:
    first, *more = row.filled
    if more and not all(row.cells[row.cells.index(first) : row.used]) and not first.endswith(":"):
        return False  # Cells that stand apart may each head a group of columns.
    return (
        not more or first.endswith(":") or first.startswith("# ") or (len(more) == 1 and _is_value(more[0]))
    )


def _notes(header: Row, body: list[Row]) -> list[Row]:
    """Single cells that an empty row sets apart at the end, unless they could be records."""
    start = len(body)
    while start and len(body[start - 1].filled) == 1:
        start -= 1
    start = next((at for at in range(start, len(body)) if body[at].after_gap), len(body))
    notes = body[start:]
    if header.used < 2 or not start or not notes:
        return []
    words = notes[0].filled[0]
    usual = max(body[at].filled[0].count(" ") for at in range(min(start, 200)))
    is_prose = len(notes[0].cells) == 1 or words.count(" ") > usual + 1 or ": " in words or words[0] in "*#©"
    return notes if is_prose or notes[0].used > header.used else []


def _numeric_columns(rows: list[Row]) -> list[int]:
    columns = ([row.cell(at) for row in rows if row.cell(at)] for at in range(max(row.used for row in rows)))
    return [at for at, cells in enumerate(columns) if cells and all(map(number_in, cells))]


def _is_second_header(header: Row, body: list[Row]) -> bool:
    """Whether the header only groups the columns, and the next row names those that hold numbers."""
    names, below = body[0], body[1:MAX_TITLE_ROWS]
    gaps = [at for at in range(names.used) if header.cell(at) in ("", at and header.cell(at - 1))]
    if not below or not gaps or not all(names.cell(at) for at in gaps) or any(map(_is_value, names.cells)):
        return False
    # A lone gap at the start is the unnamed column of row labels.
    return gaps != [0] and any(names.cell(at) for at in _numeric_columns(below))


def _gives_units(header: Row, body: list[Row]) -> bool:
    """Whether the next row has nothing but a short word or sign above some columns of numbers."""
    units, below = body[0], body[1:MAX_TITLE_ROWS]
    if len(below) < 2 or header.used < 2 or any(len(cell) > 12 or _is_value(cell) for cell in units.cells):
        return False
    numeric = _numeric_columns(below)
    places = [at for at, cell in enumerate(units.cells) if cell and not is_missing(cell)]
    return bool(places) and all(at in numeric and header.cell(at) for at in places)


def _is_data(first: Row, body: list[Row]) -> bool:
    """Whether the header is missing. Years, or rising whole numbers beside a word, do name columns."""
    cells = [first.cell(at) for at in _numeric_columns(body[:MAX_TITLE_ROWS])]
    if not cells or not all(map(number_in, cells)) or all(map(_is_year, cells)):
        return False
    if 1 < len(cells) < len(first.cells) and all(cell.isdecimal() for cell in cells):
        return not all(int(left) < int(right) for left, right in pairwise(cells))
    return True


def is_called_total(row: Row) -> bool:
    return _TOTAL.fullmatch(next(filter(None, row.cells))) is not None


def _is_total(last: Row, above: list[Row]) -> bool:
    """The word alone might be somebody's name, so a column must also add up."""
    if not is_called_total(last):
        return False
    above = [row for row in above if not is_called_total(row)]
    for at, total in enumerate(map(number_in, last.cells)):
        numbers = list(filter(None, (number_in(row.cell(at)) for row in above))) if total else []
        for mark in ("point", "comma"):
            if total and numbers:
                # Each figure may have been rounded after the total was worked out.
                places = int(total.under(mark).as_tuple().exponent)
                slack = Decimal(10) ** max(places, -6) * min(len(numbers), 10) / 2 if places < 0 else 0
                if abs(sum(number.under(mark) for number in numbers) - total.under(mark)) <= slack:
                    return True
    return False


def columns_of(header: list[Row], body: list[Row]) -> list[tuple[str, int]]:
    """Each column's name and place. One with neither a name nor a value is left out."""
    width = max(row.used for row in (*header, *body))
    names = [header[-1].cell(at) if header else "" for at in range(width)]
    if len(header) == 2:
        group = ""
        for at, name in enumerate("" if is_missing(name) else name for name in list(names)):
            group = header[0].cell(at) or (group if name else "")
            names[at] = name if name == group else f"{group} {name}"
            group = group if name and name != group else ""
    names = [" ".join(name.split()) for name in names]
    written, columns, counts = set(names), dict[str, int](), Counter[str]()
    for at, name in enumerate(names):
        if not name and not any(row.cell(at) for row in body):
            continue
        stem = unique = name or f"column_{at + 1}"
        while unique in columns or (unique != name and unique in written):
            counts[stem] += 1
            unique = f"{stem}_{counts[stem] + 1}"
        columns[unique] = at
    return list(columns.items())


def is_number(cell: str) -> bool:
    return re.fullmatch(r"[-+]?\d[\d.,]*", cell) is not None


def is_missing(cell: str) -> bool:
    """Whether it is what people and programs write where there is no value."""
    return _MISSING.fullmatch(cell) is not None


def _is_year(cell: str) -> bool:
    return re.fullmatch(r"(19|20)\d\d", cell) is not None


def _is_value(cell: str) -> bool:
    return bool(cell and (number_in(cell) or date_in(cell)))
