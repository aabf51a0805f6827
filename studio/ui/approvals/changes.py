"""Finds the words that an edit took out and put in."""

import re
from difflib import SequenceMatcher

Pieces = list[tuple[str, bool]]

_MOST_COMPARED = 1500


def compared(before: str, after: str) -> tuple[Pieces, Pieces]:
    """Each text in pieces, and whether the other lacks that piece. A very long change is one piece."""
    old, new = (re.findall(r"\w+|\W", text) for text in (before, after))
    start = _alike(old, new)
    end = _alike(old[start:][::-1], new[start:][::-1])
    middles = old[start : len(old) - end], new[start : len(new) - end]
    if max(map(len, middles)) > _MOST_COMPARED:
        changes = [(True, 0, len(middles[0]), 0, len(middles[1]))]
    else:
        codes = SequenceMatcher(None, *middles).get_opcodes()
        changes = [(tag != "equal", a, b, c, d) for tag, a, b, c, d in codes]
    head, tail = ("".join(old[:start]), False), ("".join(old[len(old) - end :]), False)
    return (
        [head, *(("".join(middles[0][a:b]), is_new) for is_new, a, b, _, _ in changes), tail],
        [head, *(("".join(middles[1][a:b]), is_new) for is_new, _, _, a, b in changes), tail],
    )


def _alike(one: list[str], other: list[str]) -> int:
    """How many pieces they begin with alike."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (mine, theirs) in pairs if mine != theirs), min(len(one), len(other)))
