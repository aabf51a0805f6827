"""A condition as rows of field, comparison and value, and the expression that stands for them."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from studio.project.expressions import PATH, STRING, Path, read_path, read_text, write_path, write_text

Value = str | int | float | None

MOST_ROWS = 30
_LONGEST = 20_000
_TOKEN = re.compile(
    rf"(?P<path>{PATH})|(?P<text>{STRING})(?P<lowered>\s*\|\s*lower\b)?"
    r"|(?P<number>-?\d{1,18}(?:\.\d+)?(?:e[-+]?\d{1,3})?(?![\w.]))|\w+|[=!<>]=|\S",
    re.DOTALL,
)
# Without this, a field that was not found would be the text "none", which contains "no".
_OR_NOTHING = "{field} | default('', true)"
_ITEMS = "{field} | default([], true) | map('trim') | map('lower')"


class Comparison(NamedTuple):
    words: str
    takes: Literal["nothing", "loose text", "text", "number", "any"]
    """Loose text is compared whatever its case."""
    form: str
    also: tuple[str, ...] = ()
    """What people write by hand for it."""


def _loose(words: str, form: str, *also: str) -> Comparison:
    return Comparison(words, "loose text", form, also)


def _plain(words: str, form: str, *also: str) -> Comparison:
    return Comparison(words, "nothing", form, also)


def _cleaned(test: str) -> list[str]:
    return [f"{{field}} | {filters} {test}" for filters in ("trim | lower", "lower | trim", "lower")]


def _end(words: str, test: str) -> Comparison:
    return _loose(words, f"{_OR_NOTHING} | trim | lower {test}({{value}})", *_cleaned(f"{test}({{value}})"))


def _length(words: str, sign: str) -> Comparison:
    form = f"{_OR_NOTHING} | length {sign} {{value}}"
    return Comparison(words, "number", form, (f"{{field}} | length {sign} {{value}}",))


# The first that fits an expression is taken.
COMPARISONS = {
    "empty": _plain(
        "is empty",
        f"{_OR_NOTHING} | trim == ''",
        "{field} == ''",
        "{field} | trim == ''",
        "{field} == []",
        "{field} | length == 0",
    ),
    "filled": _plain(
        "is not empty",
        f"{_OR_NOTHING} | trim != ''",
        "{field} != ''",
        "{field} | trim != ''",
        "{field} != []",
    ),
    "yes": _plain("is yes", "{field}", "{field} == true", "{field} is true"),
    "no": _plain("is no", "not {field}", "{field} == false", "{field} is false"),
    "number": _plain("is given", "{field} is number"),
    "no_number": _plain("is not given", "{field} is not number"),
    "exists": _plain("exists", "{field} is defined"),
    "missing": _plain("does not exist", "{field} is not defined", "{field} is undefined"),
    "is": _loose("is", *_cleaned("== {value}")),
    "is_not": _loose("is not", *_cleaned("!= {value}")),
    "contains": _loose("contains", f"{{value}} in {_OR_NOTHING} | lower", "{value} in {field} | lower"),
    "lacks": _loose(
        "does not contain", f"{{value}} not in {_OR_NOTHING} | lower", "{value} not in {field} | lower"
    ),
    "starts": _end("starts with", "is startingwith"),
    "starts_not": _end("does not start with", "is not startingwith"),
    "ends": _end("ends with", "is endingwith"),
    "includes": _loose("includes", f"{{value}} in {_ITEMS}"),
    "excludes": _loose("does not include", f"{{value}} not in {_ITEMS}"),
    "equals": Comparison("is", "any", "{field} == {value}"),
    "differs": Comparison("is not", "any", "{field} != {value}"),
    "has": Comparison("contains", "any", "{value} in {field}"),
    "has_not": Comparison("does not contain", "any", "{value} not in {field}"),
    "only": Comparison("is only", "text", "{field} == [{value}]"),
    "not_only": Comparison("is not only", "text", "{field} != [{value}]"),
    "more": Comparison("is more than", "number", "{field} > {value}"),
    "less": Comparison("is less than", "number", "{field} < {value}"),
    "at_least": Comparison("is at least", "number", "{field} >= {value}"),
    "at_most": Comparison("is at most", "number", "{field} <= {value}"),
    "after": Comparison("is after", "text", "{field} > {value}"),
    "before": Comparison("is before", "text", "{field} < {value}"),
    "from": Comparison("is on or after", "text", "{field} >= {value}"),
    "until": Comparison("is on or before", "text", "{field} <= {value}"),
    "longer": _length("is longer than", ">"),
    "shorter": _length("is shorter than", "<"),
}

_ORDER = ("more", "less", "at_least", "at_most")
_PRESENCE = ("empty", "filled")
_OF_TEXT = ("is", "is_not", "contains", "lacks", "starts", "starts_not", "ends", *_PRESENCE)
_OFFERED = {
    "text": (*_OF_TEXT, "equals", "longer", "shorter"),
    "any": (*_OF_TEXT, *_ORDER, "equals", "longer", "shorter"),
    "number": (*_ORDER, "equals", "differs", "number", "no_number"),
    "date": ("before", "after", "until", "from", "equals", "differs", *_PRESENCE),
    "choice": ("equals", "differs", *_PRESENCE),
    "yes_no": ("yes", "no"),
    "list": ("includes", "excludes", *_PRESENCE, "longer", "shorter"),
    "choices": ("has", "has_not", "only", "not_only", *_PRESENCE, "longer", "shorter"),
    "records": ("filled", "empty", "longer", "shorter"),
}
_FOR_TEXT = {
    "equals": "is exactly",
    "differs": "is not exactly",
    "has": "contains exactly",
    "has_not": "does not contain exactly",
    "longer": "has more characters than",
    "shorter": "has fewer characters than",
}
_FOR_LISTS = {"longer": "has more items than", "shorter": "has fewer items than"}
_SAID_OF = {
    "text": _FOR_TEXT,
    "any": _FOR_TEXT | {name: COMPARISONS[name].words for name in _FOR_LISTS},
    "list": _FOR_LISTS | {"has": "includes exactly", "has_not": "does not include exactly"},
    "choices": _FOR_LISTS | {"has": "includes", "has_not": "does not include"},
    "records": _FOR_LISTS,
}


def comparisons_for(type_: str, has_choices: bool, *also: str) -> dict[str, str]:
    """Those that suit a field, the likeliest first, each with its words."""
    type_ = "choices" if type_ == "list" and has_choices else type_
    names = (*_OFFERED.get(type_, _OFFERED["any"]), *also)
    return {name: _SAID_OF.get(type_, {}).get(name, COMPARISONS[name].words) for name in names}


@dataclass(frozen=True)
class Row:
    path: Path
    comparison: str
    value: Value = None
    written: str = field(default="", compare=False)
    """As it was read. A row that nobody changes is written back like this, and so keeps its meaning."""

    @property
    def is_complete(self) -> bool:
        takes = COMPARISONS[self.comparison].takes
        if takes == "nothing":
            return True
        if isinstance(self.value, str):
            return takes != "number" and bool(self.value.strip())
        return self.value is not None and takes in ("number", "any") and math.isfinite(self.value)

    @property
    def expression(self) -> str:
        if self.written:
            return self.written
        comparison, value = COMPARISONS[self.comparison], self.value
        if not isinstance(value, str):
            literal = repr(value)
        elif comparison.takes == "loose text":
            # Blank space around it is meant only where it can match: within a longer text.
            value = value if self.comparison in ("contains", "lacks") else value.strip()
            literal = write_text(value) + " | lower" * (value != value.lower())
        else:
            literal = write_text(value)
        # Alone, a whole result would be read back as asking whether there is one.
        is_spelt_out = self.comparison in ("yes", "no") and _is_whole(self.path)
        return (comparison.also[0] if is_spelt_out else comparison.form).format(
            field=write_path(self.path), value=literal
        )


@dataclass(frozen=True)
class Condition:
    rows: tuple[Row, ...] = ()
    join: Literal["and", "or"] = "and"

    @property
    def expression(self) -> str:
        """Rows that are not filled in yet are left out."""
        return f" {self.join} ".join(row.expression for row in self.rows if row.is_complete)


class _Token(NamedTuple):
    kind: str
    value: Path | Value


@lru_cache(maxsize=4096)
def read_condition(expression: str) -> Condition | None:
    """None if rows cannot say it."""
    text = expression.strip()
    if text.startswith("{{") and text.endswith("}}"):
        text = text[2:-2].strip() or text
    if not text:
        return Condition()
    if len(text) > _LONGEST:
        return None
    joins = [found for found in _TOKEN.finditer(text) if found[0] in ("and", "or")]
    if len({found[0] for found in joins}) > 1 or len(joins) >= MOST_ROWS:
        return None
    cuts = [0, *(end for found in joins for end in found.span()), len(text)]
    rows = [_read_row(text[start:end].strip()) for start, end in zip(cuts[::2], cuts[1::2], strict=True)]
    if None in rows:
        return None
    return Condition(tuple(filter(None, rows)), "or" if joins and joins[0][0] == "or" else "and")


def _tokens(text: str) -> Iterator[_Token]:
    for found in _TOKEN.finditer(text):
        if found["path"]:
            yield _Token("path", read_path(found[0]))
        elif found["text"]:
            yield _Token("lowered" if found["lowered"] else "text", read_text(found["text"]))
        elif number := found["number"]:
            yield _Token("number", int(number) if number.lstrip("-").isdigit() else float(number))
        else:
            yield _Token("word", found[0])


@cache
def _forms() -> list[tuple[str, list[_Token]]]:
    return [
        (name, list(_tokens(form.format(field="FIELD", value="VALUE"))))
        for name, comparison in COMPARISONS.items()
        for form in (comparison.form, *comparison.also)
    ]


def _read_row(text: str) -> Row | None:
    tokens = list(_tokens(text[1:-1] if text.startswith("(") and text.endswith(")") else text))
    for name, form in _forms():
        if len(form) != len(tokens):
            continue
        slots = {want.value: got for want, got in zip(form, tokens, strict=True) if _is_slot(want)}
        if any(want != got and not _is_slot(want) for want, got in zip(form, tokens, strict=True)):
            continue
        path, (kind, value) = slots["FIELD"].value, slots.get("VALUE", _Token("nothing", None))
        if not isinstance(path, tuple) or isinstance(value, tuple) or not _fits(name, kind, value):
            continue
        # Of a whole result, which is seldom a yes or a no, people mean to ask whether there is one.
        if name in ("yes", "no") and len(tokens) < 3 and _is_whole(path):
            return Row(path, "filled" if name == "yes" else "empty", written=text)
        if (row := Row(path, name, value, text)).is_complete:
            return row
    return None


def _is_whole(path: Path) -> bool:
    return len(path) == 1 + (path[0] == "results")


def _is_slot(token: _Token) -> bool:
    return token.kind == "word" and token.value in ("FIELD", "VALUE")


def _fits(comparison: str, kind: str, value: Value) -> bool:
    match COMPARISONS[comparison].takes:
        case "loose text":
            return isinstance(value, str) and (kind == "lowered" or (kind, value) == ("text", value.lower()))
        case "any":
            return kind in ("text", "number")
        case takes:
            return kind == takes
