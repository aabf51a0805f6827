"""Reads numbers as people write them: 1,234.50, 1 234,5, (12), $7 or 15 kg."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import Literal, NamedTuple

from studio.errors import StepError
from studio.values import Json

Mark = Literal["auto", "point", "comma"]

_LONGEST = 80
_PLAIN = re.compile(r"-?[0-9]+(\.(?:[0-9]{1,2}|[0-9]{4,}))?")
"""Most numbers in a large table, which can be read in only one way and at once."""
_WRITTEN = re.compile(
    r"(?P<sign>[-+]?)(?P<before>[$€£¥₹]|(?:USD|EUR|GBP|CHF) )? ?(?P<inner>-?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?)(?P<power>[eE][-+]?\d{1,3})?(?P<trailing>-?)"
    r"(?P<after> ?[$€£¥₹%]| [^\W\d_]{1,3})?"
)
_FORMS = {
    "point": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{2,3})*[,' ]\d{3})(?:\.\d+)?"),
    "comma": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?"),
}


class Number(NamedTuple):
    """What a cell means with a decimal point, and with a decimal comma. At least one is known."""

    point: Decimal | None
    comma: Decimal | None
    unit: str
    written: str

    def under(self, mark: Mark) -> Decimal:
        if self.point is None or self.comma is None or self.point == self.comma:
            return self.point or self.comma or Decimal(0)
        if mark == "auto" and "," in self.written:
            raise StepError(
                "ambiguous_number",
                f"cannot tell whether '{self.written}' means {self.point} or {self.comma}. "
                "Choose its decimal mark (decimal_mark).",
            )
        return self.comma if mark == "comma" else self.point


def number_in(value: Json) -> Number | None:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Number(Decimal(str(value)), Decimal(str(value)), "", "")
    if not isinstance(value, str) or len(value) > _LONGEST:
        return None
    if plain := _PLAIN.fullmatch(value):
        return Number(amount := Decimal(value), None if plain[1] else amount, "", value)
    text = unicodedata.normalize("NFKC", value).strip().replace("−", "-").replace("’", "'")
    if text.startswith("(") and text.endswith(")"):
        text = f"-{text[1:-1]}"
    if not (parts := _WRITTEN.fullmatch(text)):
        return None
    sign = "-" * ("-" in (parts["sign"], parts["inner"], parts["trailing"]))

    def meaning(form: str, mark: str) -> Decimal | None:
        if not _FORMS[form].fullmatch(parts["digits"]):
            return None
        whole, _, fraction = parts["digits"].partition(mark)
        digits = "".join(filter(str.isdigit, whole)) + f".{fraction}"
        return Decimal(sign + digits + (parts["power"] or ""))

    point, comma = meaning("point", "."), meaning("comma", ",")
    unit = (parts["before"] or parts["after"] or "").strip()
    return None if point is None and comma is None else Number(point, comma, unit, value.strip())


def mark_among(numbers: Iterable[Number]) -> Mark:
    """The decimal mark, if those numbers that can be read in only one way agree on it."""
    marks: set[Mark] = {
        "comma" if number.point is None else "point"
        for number in numbers
        if number.point is None or number.comma is None
    }
    return marks.pop() if len(marks) == 1 else "auto"
