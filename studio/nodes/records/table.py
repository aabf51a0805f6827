"""Reads CSV text as spreadsheets and people save it, and refuses what could be read in two ways."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from studio.errors import StepError
from studio.nodes.records.numbers import number_in

MAX_TITLE_ROWS = 20
MAX_COLUMNS = 2000

_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
_TOTAL = re.compile(r"(?i)(grand )?totals?:?|sum(me|a)?:?|gesamt:?|totale:?|totaal:?")
_NO_SEPARATOR = "\x1f"


class _Row(NamedTuple):
    line: int
    cells: list[str]
    used: int
    """The number of cells up to the last one that holds anything."""
    after_gap: bool


@dataclass
class _Reading:
    """The text as one separator divides it."""

    separator: str
    rows: list[_Row]
    """From the header on, without the empty ones."""
    title: _Row | None
    """The last row above the header."""
    broken_at: int | None
    """The line of a row whose quotation marks make no sense."""

    @property
    def width(self) -> int:
        return len(self.rows[0].cells) if self.rows else 0

    @property
    def ragged(self) -> list[_Row]:
        # A header that ends in a separator does not oblige the rows to.
        least, most = self.rows[0].used, self.width
        return [row for row in self.rows if len(row.cells) < least or row.used > most]

    @property
    def merit(self) -> tuple[int, bool, int]:
        ragged = len(self.ragged)
        return len(self.rows) - ragged, not (ragged or self.broken_at), -self.rows[0].line


def records_in(text: str) -> list[dict[str, str]]:
    """One record for each row below the header. Cells stay text."""
    if "\0" in text:
        raise _unreadable("it is not plain text", "Save it as CSV in UTF-8.")
    # The module's own limit is for the whole process, and smaller than a long cell.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    if declared := re.match(r'(?i)"?sep=([^"\r\n])"?[,;\t]*(?=[\r\n]|$)', text):
        reading = _read(text[declared.end() :], declared[1])
    else:
        reading = _likeliest(text)
    if reading.broken_at:
        raise _unreadable(
            f"a quotation mark in the row at line {reading.broken_at} is not closed at the end of its cell",
            'Close it, and write a quotation mark inside a cell twice ("").',
        )
    if not reading.rows:
        raise _unreadable("it is empty", "Give it a header row that names the columns.")
    if reading.width > MAX_COLUMNS:
        raise _unreadable(f"it has more than {MAX_COLUMNS:,} columns", "Remove those that are not needed.")
    header, *body = reading.rows
    if ragged := reading.ragged:
        count = len(ragged[0].cells)
        raise _unreadable(
            f"line {ragged[0].line} has {count} cell{'s' * (count != 1)}, "
            f"but the header at line {header.line} has {reading.width}",
            f"Put quotation marks around cells that hold {_name_of(reading.separator)}."
            if count > reading.width
            else "Add the missing cells, or remove that line.",
        )
    if body and _is_second_header(header, body):
        raise _unreadable(
            f"lines {header.line} and {body[0].line} both look like headers", "Keep one row of column names."
        )
    if len(body) > 2 and _is_total(body[-1], body[:-1]):
        body.pop()
    columns = _columns(header, body)
    return [{name: row.cells[at] if at < len(row.cells) else "" for name, at in columns} for row in body]


def _likeliest(text: str) -> _Reading:
    readings = [_read(text, separator) for separator in _SEPARATORS if separator in text]
    tables = sorted((each for each in readings if each.width > 1), key=lambda each: each.merit, reverse=True)
    if not tables:
        return _read(text, _NO_SEPARATOR)
    best = tables[0]
    # Tabs hardly ever stand in a cell, so they settle a draw.
    if len(tables) > 1 and tables[1].merit == best.merit and best.separator != "\t":
        raise _unreadable(
            f"both {_name_of(best.separator)} and {_name_of(tables[1].separator)} could separate its columns",
            f"Say which in a first line, such as sep={best.separator}",
        )
    header = best.rows[0]
    if best.title and len(best.title.cells) == 1 and not header.after_gap and _may_be_one_cell(best, text):
        raise _unreadable(
            f"line {best.title.line} could be a title, or the header of a single column whose cells hold "
            f"{_name_of(best.separator)}",
            "Remove the title, or put quotation marks around the cells.",
        )
    return best


def _may_be_one_cell(reading: _Reading, text: str) -> bool:
    """Like "Smith, Ann" or "1,50"."""
    cells = reading.rows[0].cells
    as_prose = f"{reading.separator} ".join(cells) in text
    return reading.separator != "\t" and (as_prose or all(map(_is_number, cells)))


def _read(text: str, separator: str) -> _Reading:
    source = io.StringIO(text, newline=None)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=separator != " ", strict=True)
    rows: list[_Row] = []
    line, after_gap, broken_at = 1, False, None
    try:
        for written in reader:
            cells = [cell.strip() for cell in written]
            used = len(cells)
            while used and not cells[used - 1]:
                used -= 1
            if used:
                rows.append(_Row(line, cells, used, after_gap))
            line, after_gap = reader.line_num + 1, not used
    except csv.Error:
        broken_at = line
    start = _header_among(rows)
    return _Reading(separator, rows[start:], rows[start - 1] if start else None, broken_at)


def _header_among(rows: list[_Row]) -> int:
    """Titles are narrower than the table: single cells, or anything that an empty row sets apart."""
    top = rows[: MAX_TITLE_ROWS + 1]
    sample = rows[: 10 * MAX_TITLE_ROWS]
    lengths = Counter(len(row.cells) for row in sample if row.used > 1)
    if not lengths:
        return _header_of_one_column(top)
    usual = max(lengths, key=lambda length: (lengths[length], length))
    widest = max(row.used for row in sample if len(row.cells) == usual)
    first = next((at for at, row in enumerate(top) if row.used > 1), 0)
    wide = next((at for at, row in enumerate(top) if row.used >= widest), first)
    if first < wide and top[wide].after_gap and not any(map(_is_number, top[wide].cells)):
        gaps_below = any(row.after_gap for row in sample[wide + 1 : wide + 2])
        return first if gaps_below else wide
    if first and sum(len(row.cells) == 1 for row in sample[first:]) * 2 >= len(sample) - first:
        return 0  # One column, and a few of its cells hold the separator.
    # A header whose second column has no name looks like a title, but no header has a number there.
    if first == 1 and len(top[0].cells) == widest == 2 and not top[1].after_gap:
        return 0 if _is_number(top[1].cells[1]) else 1
    return first


def _header_of_one_column(top: list[_Row]) -> int:
    """An empty row may also be an empty cell, so only one right below the first row marks a title."""
    remarks = next((at for at, row in enumerate(top) if not row.cells[0].startswith("# ")), 0)
    return remarks or int(len(top) > 2 and top[1].after_gap and not top[2].after_gap)


def _is_second_header(header: _Row, body: list[_Row]) -> bool:
    """Whether the header only groups the columns, and the next row names those that hold numbers."""
    names, below = body[0].cells, body[1:MAX_TITLE_ROWS]
    if header.cells.count("") < 2 or not below or not all(names) or any(map(_is_number, names)):
        return False
    return any(all(at < row.used and _is_number(row.cells[at]) for row in below) for at in range(len(names)))


def _is_total(last: _Row, above: list[_Row]) -> bool:
    """The word alone might be somebody's name, so a column must also add up."""
    if not _TOTAL.fullmatch(next(filter(None, last.cells))):
        return False
    for at, total in enumerate(map(number_in, last.cells)):
        cells = (number_in(row.cells[at]) for row in above if total and at < row.used)
        numbers = list(filter(None, cells))
        for mark in ("point", "comma"):
            if total and numbers and sum(number.under(mark) for number in numbers) == total.under(mark):
                return True
    return False


def _columns(header: _Row, body: list[_Row]) -> list[tuple[str, int]]:
    """Each column's name and place. One with neither a name nor a value is left out."""
    names = [" ".join(cell.split()) for cell in header.cells]
    written, columns = set(names), dict[str, int]()
    for at, name in enumerate(names):
        if not name and not any(at < row.used and row.cells[at] for row in body):
            continue
        stem = unique = name or f"column_{at + 1}"
        count = 1
        while unique in columns or (unique != name and unique in written):
            count += 1
            unique = f"{stem}_{count}"
        columns[unique] = at
    return list(columns.items())


def _is_number(cell: str) -> bool:
    return re.fullmatch(r"[-+]?\d[\d.,]*", cell) is not None


def _name_of(separator: str) -> str:
    return _SEPARATORS.get(separator, f"'{separator}'")


def _unreadable(why: str, remedy: str) -> StepError:
    return StepError("not_a_list", f"could not read the table, because {why}. {remedy}")
