"""Rewrites a query where SQLite would give a wrong figure instead of an error.

It takes a misspelt "column" for text, which it never does between backticks. It has 7 / 2 be 3, and its
sums take text for 0.
"""

import re
from itertools import pairwise
from typing import NamedTuple

_TOKEN = re.compile(
    r"""'(?:[^']|'')*+'|"(?:[^"]|"")*+"|`(?:[^`]|``)*+`|\[[^\]\[]*\]|--.*|/\*(?s:.*?)(?:\*/|\Z)|\w+|(?s:.)"""
)
_FENCED = re.compile(r"(?is)```(?:sql(?:ite)?\b)?(.*)```")
EXACT, CHECKED = "exactly_", "only_number"
"""The prefix of the sums that replace SQLite's, and the function that keeps text from those that remain."""
# All that is added is odd enough to be found again in the name that SQLite gives a result's column.
_DIVIDED, _END_OF_CHECK = "*1.000e0/", "/*checked*/)"
_ADDED = re.compile(rf"(?i)\b{EXACT}(?=sum|avg)|\b{CHECKED}\(|{re.escape(_END_OF_CHECK)}")


class Rewritten(NamedTuple):
    sql: str
    is_noisy: bool
    """It subtracts or keeps a running sum, whose noise reaches into the first fifteen digits."""
    divides_by_whole_number: bool


def rewritten(written: str) -> Rewritten:
    fenced = _FENCED.fullmatch(written.strip())
    tokens = _TOKEN.findall(fenced[1] if fenced else written)
    places = [at for at, token in enumerate(tokens) if token.strip() and token[:2] not in ("--", "/*")]
    words = [tokens[at].lower() for at in places] + ["", ""]
    tokens, closing = list(map(_safe, tokens)), _closing_brackets(words)
    for at, word in enumerate(words):
        end = closing.get(at + 1) if word in ("sum", "avg", "total") else None
        # In WITH total(n) AS (...), it is a table's name.
        if end and words[end + 1 : end + 3] != ["as", "("]:
            last = closing.get(end + 2, end) if words[end + 1] == "filter" else end
            if words[last + 1] != "over" and word != "total":
                tokens[places[at]] = EXACT + tokens[places[at]]
            else:
                tokens[places[at + 1]] += f"{CHECKED}("
                tokens[places[end]] = _END_OF_CHECK + tokens[places[end]]
    divides = any(word == "/" and following.isdecimal() for word, following in pairwise(words))
    return Rewritten("".join(tokens).rstrip("; \n\t"), not {"-", "over", "total"}.isdisjoint(words), divides)


def _closing_brackets(words: list[str]) -> dict[int, int]:
    closing, opened = {}, []
    for at, word in enumerate(words):
        if word == "(":
            opened.append(at)
        elif word == ")" and opened:
            closing[opened.pop()] = at
    return closing


def _safe(token: str) -> str:
    if token.startswith('"') and len(token) > 1:
        return "`" + token[1:-1].replace('""', '"').replace("`", "``") + "`"
    return _DIVIDED if token == "/" else token


def as_written(text: str) -> str:
    """Undoes the rewriting in a column's name."""
    return re.sub(r"`([^`]*)`", r'"\1"', _ADDED.sub("", text).replace(_DIVIDED, "/"))


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
