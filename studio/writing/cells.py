"""Reads the numbers and dates in a table's cells. What a number would spoil, or is in doubt, stays text."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

_NUMBER = re.compile(
    r"(?P<open>\(?)(?P<sign>[-+]?)(?P<before>[$€£¥₹] ?|(?:USD|EUR|GBP|CHF) )?(?P<inner>-?)"
    r"(?P<digits>[0-9](?:[0-9.,' ]{0,30}[0-9])?)(?P<after> ?[$€£¥₹%]| (?:USD|EUR|GBP|CHF))?(?P<close>\)?)"
)
_FORMS = {
    ".": re.compile(r"(0|[1-9]\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+)(?:\.(\d+))?"),
    ",": re.compile(r"(0|[1-9]\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,(\d+))?"),
}
_CODE = re.compile(r"0\d[\d ]*|\+\d[\d ]{7,}|\d{16,}")
"""Postcodes, telephone and account numbers."""
_DATES = {
    "%Y-%m-%d": "yyyy-mm-dd",
    "%Y-%m-%d %H:%M": "yyyy-mm-dd hh:mm",
    "%Y-%m-%d %H:%M:%S": "yyyy-mm-dd hh:mm:ss",
    "%Y-%m-%dT%H:%M:%S": "yyyy-mm-dd hh:mm:ss",
    "%d.%m.%Y": r"dd\.mm\.yyyy",
    "%d %B %Y": "d mmmm yyyy",
    "%d %b %Y": "d mmm yyyy",
    "%B %d, %Y": "mmmm d, yyyy",
    "%b %d, %Y": "mmm d, yyyy",
}
_MAY_BE_DATE = re.compile(r"\d{4}-\d\d-\d\d.{0,9}|.{5,14}[ .]\d{4}")
_SIGNS = str.maketrans({"\xa0": " ", "\u202f": " ", "−": "-", "’": "'"})


class Typed(NamedTuple):
    value: float | datetime
    format: str
    """Excel's, which shows it as it was written."""


def marks_among(cells: Iterable[str]) -> set[str]:
    """The decimal marks of those numbers that can be read in only one way."""
    marks: set[str] = set()
    for cell in cells:
        if parts := _NUMBER.fullmatch(cell.translate(_SIGNS)):
            fitting = [mark for mark, form in _FORMS.items() if form.fullmatch(parts["digits"])]
            marks.update(fitting if len(fitting) == 1 else ())
    return marks


def typed_column(cells: Sequence[str], usual: set[str]) -> list[Typed | None]:
    """`usual` are the marks of the whole report. They settle 1,234 where its own column does not."""
    if any(map(_CODE.fullmatch, cells)):
        return [None] * len(cells)
    marks = marks_among(cells) or usual or {"."}
    return [_number(cell.translate(_SIGNS), marks) or _date(cell) for cell in cells]


def _number(cell: str, marks: set[str]) -> Typed | None:
    if not (parts := _NUMBER.fullmatch(cell)) or len(parts["open"]) != len(parts["close"]):
        return None
    readings = {found.groups("") for mark in marks if (found := _FORMS[mark].fullmatch(parts["digits"]))}
    signs = parts["open"] + parts["sign"] + parts["inner"]
    if len(readings) != 1 or len(signs) > 1:
        return None
    [(whole, fraction)] = readings
    digits = re.sub(r"\D", "", whole)
    if len((digits + fraction).lstrip("0")) > 15:
        return None
    before, after = parts["before"] or "", parts["after"] or ""
    amount = Decimal(f"{'-' * (signs in ('(', '-'))}{digits}.{fraction}") / (100 if "%" in after else 1)
    shape = ("0" if whole == digits else "#,##0") + f".{'0' * len(fraction)}" * bool(fraction)
    shape = f'"{before}"' * bool(before) + shape + (after if "%" in after else f'"{after}"' * bool(after))
    return Typed(float(amount), {"(": f"{shape};({shape})", "+": f"+{shape};-{shape}"}.get(signs, shape))


def _date(cell: str) -> Typed | None:
    for written, shape in _DATES.items() if _MAY_BE_DATE.fullmatch(cell) else ():
        try:
            moment = datetime.strptime(cell, written)
        except ValueError:
            continue
        # Before March 1900, spreadsheet programs disagree.
        return Typed(moment, shape) if moment >= datetime(1900, 3, 1) else None
    return None
