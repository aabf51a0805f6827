"""Reads what a person typed into fields."""

import contextlib
import math
import re
import time
from collections.abc import Mapping, Sequence
from datetime import date

from studio.errors import StudioError
from studio.project.fields import Field
from studio.project.problem import suggest
from studio.values import Json, as_text

YES_NO = dict.fromkeys(("yes", "y", "true", "1"), True) | dict.fromkeys(("no", "n", "false", "0"), False)
_DATE_FORMS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")


def filled_in(fields: Sequence[Field], typed: Mapping[str, Json]) -> dict[str, Json]:
    """A record with every field, null where one was left empty. Files and folders stay paths."""
    by_name = {field.name.casefold(): field.name for field in fields} | {f.name: f.name for f in fields}
    given = {}
    for name, value in typed.items():
        if (known := by_name.get(name) or by_name.get(name.strip().casefold())) is None:
            names = [field.name for field in fields]
            remedy = suggest(name, names, f"The fields are: {', '.join(names) or 'none'}.")
            raise StudioError("bad_field", f"There is no field '{name}'. {remedy}")
        given[known] = value
    return {field.name: read(field, given.get(field.name)) for field in fields}


def read(field: Field, value: Json) -> Json:
    if value is None or (isinstance(value, str) and not value.strip()):
        if field.required:
            raise StudioError("bad_field", f"The field '{field.name}' is required. Fill it in.")
        return None
    text = as_text(value).strip()
    try:
        match field.type:
            case "number":
                return number_in(text)
            case "date":
                return _date(text)
            case "choice":
                return _one_of({choice: choice for choice in field.choices if choice}, text)
            case "yes_no":
                return _one_of(YES_NO, text, "yes, no")
            case "list":
                lines = (line.strip() for line in text.splitlines())
                return value if isinstance(value, list) else list(filter(None, lines))
    except ValueError as error:
        raise StudioError(
            "bad_field", f"'{text[:60]}' does not fit the field '{field.name}'. {error}"
        ) from None
    return as_text(value)


def _one_of(options: Mapping[str, Json], text: str, listed: str = "") -> Json:
    loosely = {name.strip().casefold(): value for name, value in options.items()}
    if text not in options and text.casefold() not in loosely:
        raise ValueError(f"Enter one of: {listed or ', '.join(options)}.")
    return options[text] if text in options else loosely[text.casefold()]


def number_in(text: str) -> float:
    digits = re.sub(r"(?<=\d)[\s'’](?=\d{3}(?!\d))", "", text.replace("−", "-"))
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", digits):
        one, other = digits.replace(",", ""), digits.replace(",", ".")
        raise ValueError(f"It could mean two things. Write {one} or {other}.")
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", digits):
        digits = digits.replace(",", "")
    elif re.fullmatch(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+|\.\d{3})|[-+]?\d+,\d+", digits):
        digits = digits.replace(".", "").replace(",", ".")
    if re.fullmatch(r"[-+]?\d{1,18}", digits):
        return int(digits)
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", digits[:400]) and math.isfinite(float(digits)):
        return float(digits)
    raise ValueError("Enter a number, such as 12 or 3.5.")


def _date(text: str) -> str:
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text[:60])))
    readings = set()
    for form in _DATE_FORMS:
        # Nobody writes the month first with dots.
        with contextlib.suppress(ValueError):
            if not (form == "%m %d %Y" and "." in text):
                readings.add(date(*time.strptime(words, form)[:3]).isoformat())
    if len(readings) > 1:
        raise ValueError(f"It could mean two days. Write {' or '.join(sorted(readings))}.")
    if not readings:
        raise ValueError("Enter a date, such as 2030-01-31.")
    return readings.pop()
