"""The SQL functions that SQLite lacks, and those of its own that would give a wrong figure unnoticed."""

import decimal
import math
import re
import sqlite3
from array import array
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from typing import Any, NoReturn

from studio.extensions.tables.dialect import CHECKED, EXACT

MOST_HELD = 5_000_000
"""Values that a median, percentile or standard deviation keeps."""
_ROOMY = decimal.Context(prec=60, rounding=decimal.ROUND_HALF_UP)
_DATE = re.compile(r"(\d{4})-(\d\d)")
Number = int | float


def exact(number: Number) -> Decimal:
    """To fifteen digits, as in a spreadsheet. The rest is noise from arithmetic in binary."""
    return Decimal(number if isinstance(number, int) else f"{number:.15g}")


def percentile(ordered: Sequence[Number], percent: float) -> float:
    """Between the two nearest values, like a spreadsheet's PERCENTILE.INC."""
    at, share = divmod(exact(percent) * (len(ordered) - 1), 100)
    below, above = exact(ordered[int(at)]), exact(ordered[min(int(at) + 1, len(ordered) - 1)])
    return float(below + (above - below) * share / 100)


def deviation(numbers: Sequence[Number], *, of_sample: bool = True) -> float | None:
    if len(numbers) <= of_sample:
        return None
    if min(numbers) == max(numbers):
        return 0.0
    mean = math.fsum(numbers) / len(numbers)
    return math.sqrt(math.fsum((number - mean) ** 2 for number in numbers) / (len(numbers) - of_sample))


class Functions:
    """Those of one connection."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.complaint = ""
        """Why one refused. SQLite passes on only that it did."""
        # Never create_window_function: in Python 3.11, a window that begins empty crashes the process.
        aggregate: Callable[..., None] = connection.create_aggregate
        for name in ("sum", "avg"):
            aggregate(EXACT + name, 1, partial(_Sum, self, name))
        for name in ("median", "stddev", "stdev", "stddev_samp", "stddev_pop"):
            aggregate(name, 1, partial(_Spread, self, name))
        aggregate("percentile", 2, partial(_Spread, self, "percentile"))
        plain = partial(connection.create_function, deterministic=True)
        plain(CHECKED, 1, lambda value: None if value is None else self.number("sum", value))
        for count in (1, 2):
            plain("round", count, self._round)
        for name in ("year", "quarter", "month"):
            plain(name, 1, partial(self._part_of_date, name))
        # SQLite's own know only the letters of English.
        plain("lower", 1, lambda text: None if text is None else str(text).lower())
        plain("upper", 1, lambda text: None if text is None else str(text).upper())

    def refuse(self, why: str) -> NoReturn:
        self.complaint = self.complaint or why
        raise ValueError(why)

    def number(self, name: str, value: Any) -> Number:
        if not isinstance(value, int | float):
            self.refuse(
                f"{name}() was given the text '{str(value)[:60]}', but needs numbers. "
                'Give it a column of numbers, whose name goes in "double quotes".'
            )
        return value

    def _round(self, value: Any, places: Any = 0) -> float | None:
        """Halves go away from zero, so 2.675 gives 2.68."""
        if value is None or places is None:
            return None
        number, digits = exact(self.number("round", value)), int(self.number("round", places))
        if not number.is_finite() or number.adjusted() + digits > 40:
            return float(number)
        return float(_ROOMY.quantize(number, Decimal(1).scaleb(-max(digits, -400))))

    def _part_of_date(self, name: str, value: Any) -> int | None:
        if value is None:
            return None
        if not (parts := _DATE.match(str(value))):
            self.refuse(f"{name}() was given '{str(value)[:60]}', but needs a date like 2024-01-31.")
        return {"year": int(parts[1]), "quarter": (int(parts[2]) + 2) // 3, "month": int(parts[2])}[name]


class _Sum:
    """SQLite's own takes text for 0, and adds up the noise of binary fractions."""

    def __init__(self, functions: Functions, name: str) -> None:
        self._functions, self._name = functions, name
        self._whole, self._rest, self._count = 0, Decimal(0), 0

    def step(self, value: Any) -> None:
        if value is None:
            return
        self._count += 1
        if type(value) is int:
            self._whole += value
        else:
            self._rest = _ROOMY.add(self._rest, exact(self._functions.number(self._name, value)))

    def finalize(self) -> Number | None:
        if not self._count:
            return None
        total = _ROOMY.add(self._rest, self._whole)
        if self._name == "avg":
            return float(_ROOMY.divide(total, self._count))
        return self._whole if not self._rest and abs(self._whole) < 2**63 else float(total)


class _Spread:
    def __init__(self, functions: Functions, name: str) -> None:
        self._functions, self._name = functions, name
        self._values = array("d")
        self._percent = 50.0

    def step(self, value: Any, percent: Any = 50) -> None:
        if not isinstance(percent, int | float) or not (percent == 0 or 1 <= percent <= 100):
            self._functions.refuse(f"percentile() takes 0, or 1 to 100, not {percent}. The median is 50.")
        if len(self._values) == MOST_HELD:
            self._functions.refuse(f"{self._name}() takes at most {MOST_HELD:,} values. Check the joins.")
        self._percent = percent
        if value is not None:
            self._values.append(self._functions.number(self._name, value))

    def finalize(self) -> float | None:
        if self._name.startswith("std"):
            return deviation(self._values, of_sample=self._name != "stddev_pop")
        return percentile(sorted(self._values), self._percent) if self._values else None
