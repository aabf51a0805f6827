"""Reads the cells of one column of a table of test cases."""

import contextlib
import re
import string
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from studio.documents.grid import is_missing
from studio.documents.numbers import Mark, mark_among, number_in
from studio.errors import StepError, StudioError
from studio.project.forms import YES_NO
from studio.runtime.batch.mapping import cell_reader
from studio.runtime.batch.source import Record, Source
from studio.runtime.bench.check_kinds import quoted
from studio.runtime.bench.sheet_headings import Heading

_SAYS_YES = YES_NO | dict.fromkeys(("x", "✓", "✔", "approve", "approved", "ja", "wahr", "oui", "vrai"), True)
_SAYS_YES |= dict.fromkeys(("reject", "rejected", "nein", "falsch", "non", "faux"), False)
_UNITS = {
    "cost": dict.fromkeys(("", "$", "usd", "dollars"), 1.0),
    "time": dict.fromkeys(("", "s", "sec", "secs", "second", "seconds"), 1.0)
    | dict.fromkeys(("min", "mins", "minute", "minutes"), 60.0)
    | {"ms": 0.001},
}
_FORMULA_ERROR = re.compile(r"#(N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!)")
_LARGEST = 1e150
"""The product of two is still finite."""
_PLUS_MINUS = re.compile(r"±|\+ ?/? ?-")


def refusal(message: str) -> StudioError:
    return StudioError("bad_sheet", message)


@dataclass
class Column:
    source: Source
    at: int
    heading: Heading
    beside: "Column | None" = None
    """A number's tolerance, a rubric's good answer, or a good answer's rubric."""

    @property
    def name(self) -> str:
        return self.source.layout.columns[self.at]

    def text(self, record: Record) -> str:
        """Empty where a check's cell only says that there is nothing to check."""
        text, kind = record.cells[self.at], self.heading.kind
        if _FORMULA_ERROR.fullmatch(text) and (record.values or kind != "input"):
            raise refusal(f"Its formula gives {text}. Correct it, or empty the cell.")
        if kind in ("input", "name"):
            return text
        may_be_meant = kind in ("expected", "equals", "contains", "lacks", "pattern")
        is_blank = not text.strip("-–\u2014") if may_be_meant else is_missing(text)
        return (
            ""
            if is_blank or (self.heading.type in ("number", "date", "yes_no") and is_missing(text))
            else text
        )

    def typed(self, record: Record) -> str:
        """A number or a date as its field takes it."""
        return self.text(record) and self._reader(record)

    @cached_property
    def _reader(self) -> Callable[[Record], str]:
        return cell_reader(self.source, self.at, self.heading.type)

    @cached_property
    def is_yes_or_no(self) -> bool:
        cells = [one.cells[self.at].casefold() for one in self.source.records]
        return all(not cell or is_missing(cell) or cell in _SAYS_YES for cell in cells)

    @cached_property
    def has_numbers(self) -> bool:
        return any(number_in(one.cells[self.at]) for one in self.source.records)

    def says_yes(self, record: Record) -> bool | None:
        """None if it says neither."""
        return _SAYS_YES.get(self.text(record).casefold())

    def yes_or_no(self, record: Record) -> bool:
        if (said := self.says_yes(record)) is None:
            raise refusal(f"{quoted(self.text(record))} is neither yes nor no. Write one of these.")
        return said

    @cached_property
    def _mark(self) -> Mark:
        texts = (one.cells[self.at] for one in self.source.records if self._value(one) is None)
        return mark_among(
            filter(None, (number_in(part) for text in texts for part in _PLUS_MINUS.split(text)))
        )

    def _value(self, record: Record) -> float | None:
        value = record.values[self.at] if record.values else None
        return value if isinstance(value, int | float) and not isinstance(value, bool) else None

    def _number(self, text: str, record: Record) -> tuple[float, str]:
        """With its unit. 15% is 15, as an answer would say it."""
        number, unit = self._any_number(text, record)
        if not abs(number) < _LARGEST:
            raise refusal(f"{quoted(text)} is too large a number. Write a smaller one.")
        return number, unit

    def _any_number(self, text: str, record: Record) -> tuple[float, str]:
        if (value := self._value(record)) is not None:
            written = number_in(text)
            return (
                (_tidy(value * 100), "%") if "%" in text else (_tidy(value), written.unit if written else "")
            )
        digits = text.strip().rstrip(string.ascii_letters) if self.heading.kind in _UNITS else text.strip()
        unit = text.strip()[len(digits) :]
        if (number := number_in(digits)) is None:
            raise refusal(f"{quoted(text)} is no number. Write one such as 12 or 3.5.")
        with contextlib.suppress(StepError):
            exact = number.under(self._mark)
            return int(exact) if abs(exact) < 1e18 and exact == int(exact) else float(
                exact
            ), unit or number.unit
        raise refusal(f"{quoted(text)} could mean two things. Write {number.point} or {number.comma}.")

    def limit(self, record: Record) -> float:
        """In US dollars or in seconds."""
        amount, unit = self._number(self.text(record), record)
        factor = _UNITS[self.heading.kind].get((unit or self.heading.unit).lower())
        if factor is None or amount < 0:
            wanted = "US dollars, such as 0.05" if self.heading.kind == "cost" else "seconds, such as 30"
            raise refusal(f"{quoted(self.text(record))} cannot be the limit. Write it in {wanted}.")
        return _tidy(amount * factor)

    def number(self, record: Record) -> tuple[float, float]:
        """With its tolerance, from the same cell or from the column beside it."""
        first, *margin = _PLUS_MINUS.split(self.text(record), maxsplit=1)
        value, unit = self._number(first, record)
        if margin:
            tolerance, its_unit = self._number(margin[0], record)
        elif self.beside and (text := self.beside.text(record)):
            tolerance, its_unit = self.beside._number(_PLUS_MINUS.sub("", text), record)
        else:
            return value, 0
        return value, _tidy(abs(tolerance * value / 100 if its_unit == "%" != unit else tolerance))

    def has_tolerance(self, record: Record) -> bool:
        first, *margin = _PLUS_MINUS.split(self.text(record), maxsplit=1)
        return bool((margin and number_in(first)) or (self.beside and self.beside.text(record)))


def _tidy(number: float) -> float:
    """Without what binary fractions leave behind."""
    if isinstance(number, float):
        number = float(f"{number:.15g}")
    return int(number) if abs(number) < 1e15 and number == int(number) else number
