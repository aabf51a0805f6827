"""Gives a table's cells their types. A column is judged as a whole, and what is in doubt stays text."""

import re
from collections.abc import Mapping, Sequence
from datetime import time
from decimal import Decimal
from itertools import filterfalse
from math import isfinite

from studio.documents.dates import Date, DateOrder, date_in, order_among
from studio.documents.document import Cell, Table
from studio.documents.grid import Grid, Row, is_called_total, is_missing
from studio.documents.numbers import Mark, Number, mark_among, number_in

_CODE = re.compile(r"0\d[\d ]*|\+\d[\d ]{7,}|\d{16,}")
"""Postcodes, telephone and account numbers, which a number would spoil."""
_VERSION = re.compile(r"([1-9]|1[0-2])\.[1-9]\d?\.\d\d")
_TIME = re.compile(r"(?i)([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))? ?(am|pm)?")
_ABOUT_DATES = re.compile(
    r"(?i)date|datum|fecha|[_ ](at|on)$|\b(day|time|when|born|joined|hired|created|due|start|end|since)\b"
)
_DIGIT = re.compile(r"\d")
_TRUTHS = {"true": True, "false": False}


def table_of(name: str, grid: Grid, warnings: Sequence[str] = (), unit: str = "row") -> Table:
    """`unit` is what the rows' numbers count: rows or lines."""
    columns = [_Column(title, at, grid.body) for title, at in grid.columns]
    # One file is written in one way, so other columns settle what a column's own cells do not.
    mark = mark_among(number for column in columns for number in column.numbers.values())
    order = order_among(date for column in columns for date in column.dates.values())
    cells = [column.typed(mark, order) for column in columns]
    for column, typed in zip(columns, cells, strict=True):
        column.check_for_day_counts(typed)
    rows = [row for row in zip(*cells, strict=True) if len(row) == 1 or row.count(None) < len(row)]
    found = [warning for column in columns for warning in column.warnings]
    return Table(
        name, tuple(title for title, _ in grid.columns), rows, (*warnings, *_layout(grid, unit), *found)
    )


def _layout(grid: Grid, unit: str) -> list[str]:
    def where(rows: list[Row]) -> str:
        more = f" and {len(rows) - 3:,} more" * (len(rows) > 3)
        return f"{unit}{'s' * (len(rows) > 1)} {', '.join(str(row.line) for row in rows[:3])}{more}"

    said = []
    if not grid.header:
        said.append(f"There is no header: {where(grid.body[:1])} holds numbers and is read as a record.")
    if len(grid.header) > 1:
        said.append(f"The columns' names are joined from {where(grid.header)}.")
    if grid.total:
        said.append(f"The total in {where(grid.total)} is left out, so that nothing is counted twice.")
    if totals := [row for row in grid.body if is_called_total(row)]:
        said.append(f"There may be a total among the records, in {where(totals)}. Leave it out of sums.")
    if grid.below:
        said.append(f"The note below the table, in {where(grid.below)}, is left out.")
    if grid.header and (short := [row for row in grid.body if len(row.cells) < grid.header[-1].used]):
        said.append(f"Cells are missing in {where(short)}. The last columns count as empty there.")
    return said


class _Column:
    def __init__(self, name: str, at: int, rows: list[Row]) -> None:
        self.name = name
        self.warnings: list[str] = []
        self.cells = [row.values[at] if row.values else row.cell(at) or None for row in rows]
        # A space that does not break looks like any other, but no search or comparison would find it.
        self.cells = [cell.replace("\xa0", " ") if isinstance(cell, str) else cell for cell in self.cells]
        texts = [cell for cell in dict.fromkeys(self.cells) if isinstance(cell, str)]
        self.missing = list(filter(is_missing, texts))
        self.texts = list(filterfalse(set(self.missing).__contains__, texts))
        self.has_values = any(cell is not None and not isinstance(cell, str) for cell in self.cells)
        self.has_codes = any(map(_CODE.fullmatch, self.texts))
        figures = [] if self.has_codes else list(filter(_DIGIT.search, self.texts))
        self.numbers = {text: number for text in figures if (number := number_in(text))}
        self.dates = {text: date for text in figures if text not in self.numbers and (date := date_in(text))}
        if not self._is_mostly(self.numbers):
            self.numbers = {}
        if not self._is_mostly(self.dates) or all(map(_VERSION.fullmatch, self.dates)):
            self.dates = {}

    def typed(self, mark: Mark, order: DateOrder) -> list[Cell]:
        meanings: Mapping[str, Cell] | None = {}
        if self.has_codes:
            return [str(cell) if type(cell) is int else cell for cell in self.cells]
        if self.numbers:
            meanings = self._as_numbers(mark)
        elif self.dates:
            meanings = self._as_dates(order)
        elif all(text.lower() in _TRUTHS for text in self.texts):
            meanings = {text: _TRUTHS[text.lower()] for text in self.texts}
        elif all(map(_TIME.fullmatch, self.texts)):
            meanings = {text: _time(text) for text in self.texts}
        if meanings is None or not (meanings or (self.has_values and self._is_mostly({}))):
            return self.cells
        if self.missing:
            self._warn(f"has '{self.missing[0]}' in place of a value. Such cells count as empty.")
        if odd := [text for text in self.texts if text not in meanings]:
            self._warn(f"has text among its values, such as '{odd[0][:60]}'. Those cells stay text.")
        known = {**meanings, **dict.fromkeys(self.missing)}
        return [known.get(cell, cell) if isinstance(cell, str) else cell for cell in self.cells]

    def check_for_day_counts(self, typed: list[Cell]) -> None:
        """A spreadsheet's dates turn into numbers when they lose their format."""
        filled = [cell for cell in typed if cell is not None] if _ABOUT_DATES.search(self.name) else []
        if filled and all(isinstance(cell, int | float) and 10_000 < cell < 73_000 for cell in filled):
            self._warn(
                f"has numbers such as {filled[0]}. If they are dates, they count days from 1899-12-30."
            )

    def _as_numbers(self, mark: Mark) -> Mapping[str, Cell] | None:
        numbers = self.numbers.values()
        units = sorted({number.unit for number in numbers if number.unit})
        if len(units) > 1:
            self._warn(f"stays text, because it has amounts in {units[0]} and in {units[1]}.")
            return None
        if any(number.point is None or number.comma is None for number in numbers):
            mark = mark_among(numbers)
        if mark == "auto" and (unsure := next(filter(_reads_two_ways, numbers), None)):
            self._warn(
                f"stays text, because '{unsure.written}' could mean {unsure.point} or {unsure.comma}. "
                "Write its numbers without a mark between the thousands, or with two or four decimals."
            )
            return None
        if units == ["%"]:
            self._warn("holds percentages, which are read as fractions: 50% is 0.5.")
        elif units:
            self._warn(f"is in {units[0]}, and is read as plain numbers.")
        amounts = {
            text: each.under(mark) / (100 if each.unit == "%" else 1) for text, each in self.numbers.items()
        }
        return {text: _plain(amount) for text, amount in amounts.items() if isfinite(amount)}

    def _as_dates(self, order: DateOrder) -> Mapping[str, Cell] | None:
        dates = self.dates.values()
        if any(date.day_first is None or date.month_first is None for date in dates):
            order = order_among(dates)
        if order == "auto" and (unsure := next(filter(_reads_two_ways, dates), None)):
            self._warn(
                f"stays text, because '{unsure.written}' could begin with the day or the month. "
                "Write its dates like 2024-01-31."
            )
            return None
        timed = any(date.has_time for date in dates)

        def meaning(date: Date) -> Cell:
            moment = date.under(order)
            return moment if date.has_zone else moment.replace(tzinfo=None) if timed else moment.date()

        return {text: meaning(date) for text, date in self.dates.items()}

    def _is_mostly(self, read: Mapping[str, object]) -> bool:
        others = {text for text in self.texts if text not in read}
        filled = len(self.cells) - self.cells.count(None)
        return not others or sum(map(others.__contains__, self.cells)) * 2 <= filled

    def _warn(self, what: str) -> None:
        self.warnings.append(f"The column '{self.name}' {what}")


def _reads_two_ways(reading: Number | Date) -> bool:
    one, other = reading[:2]
    return one is not None and other is not None and one != other


def _plain(amount: Decimal) -> int | float:
    return int(amount) if amount.as_tuple().exponent == 0 and abs(amount) < 2**63 else float(amount)


def _time(text: str) -> time:
    hour, minute, second, half = _TIME.findall(text.lower())[0]
    return time(int(hour) % 12 + 12 * (half == "pm") if half else int(hour), int(minute), int(second or 0))
