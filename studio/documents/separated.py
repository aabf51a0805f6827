"""Reads CSV text as spreadsheets and people save it, and refuses what could be read in two ways."""

import contextlib
import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from studio.documents.fences import unfenced
from studio.documents.grid import Grid, Row, grid_of, header_among, is_number, used_in
from studio.documents.refusal import MAX_CELLS, MAX_LINES, Refusal, check_lines, check_size, too_large

_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
_NO_SEPARATOR = "\x1f"
_SAMPLE_ROWS = 2000
"""How many rows decide on the separator."""
_AROUND = 100
"""More rows than titles, headers and notes take."""


@dataclass
class _Reading:
    """The text as one separator divides it."""

    separator: str
    rows: list[Row]
    """Without the empty ones."""
    start: int
    """The header's place among them."""
    broken_at: int | None
    """The line of a row whose quotation marks make no sense."""

    @property
    def header(self) -> Row:
        return self.rows[self.start]

    @property
    def width(self) -> int:
        return len(self.header.cells) if self.rows else 0

    def ragged(self, rows: list[Row]) -> list[Row]:
        # A header that ends in a separator does not oblige the rows to.
        least, most = self.header.used, self.width
        return [row for row in rows if len(row.cells) < least or row.used > most]

    @property
    def merit(self) -> tuple[int, bool, int]:
        rows = self.rows[self.start :]
        ragged = len(self.ragged(rows))
        return len(rows) - ragged, not (ragged or self.broken_at), -self.header.line


def records_in(text: str) -> list[dict[str, str]]:
    """One record for each row below the header. Cells stay text. Whatever needs a warning is refused."""
    grid = grid_in(text, short_rows=False)
    if len(grid.header) > 1:
        lines = " and ".join(str(row.line) for row in grid.header)
        raise Refusal(f"lines {lines} both look like headers", "Keep one row of column names.")
    return [{name: row.cell(at) for name, at in grid.columns} for row in grid.body]


def grid_in(text: str, *, short_rows: bool = True, most_rows: int = MAX_LINES) -> Grid:
    """`most_rows` refuses early what is clearly longer. Titles and notes may come on top of it."""
    check_lines(text)
    if "\0" in text:
        raise Refusal("it is not plain text", "Save it as CSV in UTF-8.")
    # The module's own limit is for the whole process, and smaller than a long cell.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    # Programs from the days of DOS mark the end of a file.
    text = unfenced(text.removesuffix("\x1a"))
    if declared := re.match(r'(?i)"?sep=([^"\r\n])"?[,;\t]*(?=[\r\n]|$)', text):
        text = text[declared.end() :]
    separator = declared[1] if declared else _likeliest(text)
    _check_count(text, separator, most_rows)
    reading = _read(text, separator)
    if reading.broken_at:
        raise Refusal(
            f"a quotation mark in the row at line {reading.broken_at} is not closed at the end of its cell",
            'Close it, and write a quotation mark inside a cell twice ("").',
        )
    if not reading.rows:
        raise Refusal("it is empty", "Give it a header row that names the columns.")
    check_size(len(reading.rows), reading.width)
    grid = grid_of(reading.rows, reading.start)
    for row in reading.ragged([*grid.header, *grid.body]):
        count = len(row.cells)
        if count > reading.width or not short_rows:
            raise Refusal(
                f"line {row.line} has {count} cell{'s' * (count != 1)}, "
                f"but the header at line {reading.header.line} has {reading.width}",
                f"Put quotation marks around cells that hold {_name_of(reading.separator)}."
                if count > reading.width
                else "Add the missing cells, or remove that line.",
            )
    return grid


def _likeliest(text: str) -> str:
    readings = [_read(text, separator, _SAMPLE_ROWS) for separator in _SEPARATORS if separator in text]
    tables = sorted((each for each in readings if each.width > 1), key=lambda each: each.merit, reverse=True)
    if not tables:
        return _NO_SEPARATOR
    best = tables[0]
    # Tabs hardly ever stand in a cell, so they settle a draw.
    if len(tables) > 1 and tables[1].merit == best.merit and best.separator != "\t":
        raise Refusal(
            f"both {_name_of(best.separator)} and {_name_of(tables[1].separator)} could separate its columns",
            f"Say which in a first line, such as sep={best.separator}",
        )
    title = best.rows[best.start - 1] if best.start else None
    if title and len(title.cells) == 1 and not best.header.after_gap and _may_be_one_cell(best, text):
        raise Refusal(
            f"line {title.line} could be a title, or the header of a single column whose cells hold "
            f"{_name_of(best.separator)}",
            "Remove the title, or put quotation marks around the cells.",
        )
    return best.separator


def _may_be_one_cell(reading: _Reading, text: str) -> bool:
    """Like "Smith, Ann" or "1,50"."""
    cells = reading.header.cells
    as_prose = f"{reading.separator} ".join(cells) in text
    return reading.separator != "\t" and (as_prose or all(map(is_number, cells)))


def _check_count(text: str, separator: str, most_rows: int) -> None:
    """Counting takes a tenth of the time of reading, and no memory."""
    lines = text.count("\n") + 1
    if lines <= most_rows and lines + text.count(separator) <= MAX_CELLS:
        return
    cells = 0
    with contextlib.suppress(csv.Error):
        for count, row in enumerate(filter(any, _reader(text, separator)), 1):
            if count > most_rows + _AROUND:
                raise too_large(f"it has more than {most_rows:,} rows")
            if (cells := cells + len(row) - row.count("")) > MAX_CELLS:
                check_size(cells, 1)


def _reader(text: str, separator: str) -> Any:
    lines = chain.from_iterable(io.StringIO(piece, newline=None) for piece in _pieces(text))
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=True)


def _pieces(text: str) -> Iterator[str]:
    """Whole lines. A `StringIO` of all of it would take four bytes for each letter."""
    start = 0
    while start < len(text):
        yield text[start : (start := text.find("\n", start + (1 << 20)) + 1 or len(text))]


def _read(text: str, separator: str, most: int | None = None) -> _Reading:
    reader = _reader(text, separator)
    rows: list[Row] = []
    line, after_gap, broken_at, widest = 1, False, None, 0
    try:
        for written in islice(reader, most):
            cells = list(map(str.strip, written))
            if used := used_in(cells):
                rows.append(Row(line, cells, used, after_gap))
                if most is None and (used > widest or not len(rows) % 1000):
                    check_size(len(rows), widest := max(widest, used))
            line, after_gap = reader.line_num + 1, not used
    except csv.Error:
        broken_at = line
    return _Reading(separator, rows, header_among(rows), broken_at)


def _name_of(separator: str) -> str:
    return _SEPARATORS.get(separator, f"'{separator}'")
