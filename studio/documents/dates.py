"""Reads dates as people write them: 2024-01-31, 31/01/2024, 31.1.24 or Jan 31, 2024, each with a time."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from studio.errors import StepError
from studio.values import Json

DateOrder = Literal["auto", "day_first", "month_first"]

_LONGEST = 60
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:length]: at for at, name in enumerate(_MONTHS.split(), 1) for length in (3, 4, 9)}
_TIME = (
    r"(?:(?:t|,? )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>am|pm)?"
    r" ?(?P<zone>z|utc|[-+]\d\d(?::?\d\d)?)?)?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_EITHER_WAY = re.compile(rf"(?P<day>\d\d?)[-/](?P<month>\d\d?)[-/]{_YEAR}{_TIME}")
_FORMS = (
    re.compile(rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?){_TIME}"),
    _EITHER_WAY,
    re.compile(rf"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}{_TIME}"),
    re.compile(rf"{_DAY}\.?[- ](?P<month>[a-z]+)\.?,?[- ]{_YEAR}{_TIME}"),
    re.compile(rf"(?P<month>[a-z]+)\.? {_DAY},? {_YEAR}{_TIME}"),
)


class Date(NamedTuple):
    """What a cell means with the day first, and with the month first. At least one is known."""

    day_first: datetime | None
    month_first: datetime | None
    has_time: bool
    has_zone: bool
    written: str

    def under(self, order: DateOrder) -> datetime:
        if self.day_first is None or self.month_first is None or self.day_first == self.month_first:
            return self.day_first or self.month_first or datetime.min
        if order == "auto":
            raise StepError(
                "ambiguous_date",
                f"cannot tell whether '{self.written}' begins with the day or the month. "
                "Choose the order of its dates (date_order).",
            )
        return self.day_first if order == "day_first" else self.month_first


def date_in(value: Json) -> Date | None:
    if not isinstance(value, str) or len(value) > _LONGEST:
        return None
    text = " ".join(value.lower().split())
    if not (parts := next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)):
        return None
    day = int(parts["day"])
    month = int(parts["month"]) if parts["month"].isdigit() else _MONTH_NUMBERS.get(parts["month"], 0)
    day_first = _moment(parts, day, month)
    month_first = _moment(parts, month, day) if parts.re is _EITHER_WAY else day_first
    if not (day_first or month_first):
        return None
    return Date(day_first, month_first, parts["hour"] is not None, parts["zone"] is not None, value.strip())


def _moment(parts: re.Match[str], day: int, month: int) -> datetime | None:
    """A time without a zone counts as UTC, so that a run gives the same result anywhere."""
    year, hour = int(parts["year"]), int(parts["hour"] or 0)
    if len(parts["year"]) == 2:
        year += 2000 if year < 69 else 1900
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    zone = parts["zone"] if (parts["zone"] or "z")[0] in "+-" else ""
    time = f"{hour:02}:{parts['minute'] or '00'}:{parts['second'] or '00'}{zone}"
    try:
        moment = datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}T{time}")
    except ValueError:
        return None
    return moment if zone else moment.replace(tzinfo=UTC)


def order_among(dates: Iterable[Date]) -> DateOrder:
    """The order, if those dates that can be read in only one way agree on it."""
    orders: set[DateOrder] = {
        "day_first" if date.day_first else "month_first"
        for date in dates
        if not (date.day_first and date.month_first)
    }
    return orders.pop() if len(orders) == 1 else "auto"
