"""Rewrites a query where SQLite would give a wrong figure instead of an error.

It takes a misspelt "column" for text, which it never does between backticks, and it has 7 / 2 be 3.
"""

import re
from typing import NamedTuple

_TOKEN = re.compile(
    r"""'(?:[^']|'')*+'|"(?:[^"]|"")*+"|`(?:[^`]|``)*+`|\[[^\]\[]*\]|--.*|/\*(?s:.*?)(?:\*/|\Z)|\w+|(?s:.)"""
)
_FENCED = re.compile(r"(?is)```(?:sql(?:ite)?\b)?(.*)```")
_DIVIDED = "*1.000e0/"
"""Odd enough to be found again in the name that SQLite gives a result's column."""


class Rewritten(NamedTuple):
    sql: str
    subtracts: bool
    divides_by_whole_number: bool


def rewritten(written: str) -> Rewritten:
    fenced = _FENCED.fullmatch(written.strip())
    tokens = _TOKEN.findall(fenced[1] if fenced else written)
    solid = [token for token in tokens if not token.isspace()]
    divisors = [solid[at + 1] for at, token in enumerate(solid[:-1]) if token == "/"]
    return Rewritten(
        "".join(map(_safe, tokens)).rstrip("; \n\t"), "-" in solid, any(map(str.isdecimal, divisors))
    )


def _safe(token: str) -> str:
    if token.startswith('"') and len(token) > 1:
        return "`" + token[1:-1].replace('""', '"').replace("`", "``") + "`"
    return _DIVIDED if token == "/" else token


def as_written(text: str) -> str:
    """Undoes the rewriting in a column's name."""
    return re.sub(r"`([^`]*)`", r'"\1"', text.replace(_DIVIDED, "/"))


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
