"""Finds the words in which two texts differ."""

import re
from difflib import SequenceMatcher
from os.path import commonprefix

_MOST_WORDS = 600
"""Matching takes time by the square. Between the first and last change of longer texts, all counts."""

Pieces = list[tuple[str, bool]]
"""Stretches of a text, each with whether the other text lacks it."""


def differing(before: str, after: str) -> tuple[Pieces, Pieces]:
    old, new = (re.findall(r"\w+\s*|\W\s*", text) for text in (before, after))
    head = len(commonprefix([old, new]))  # noqa: RUF071
    tail = len(commonprefix([old[head:][::-1], new[head:][::-1]]))  # noqa: RUF071
    middles = [words[head : len(words) - tail] for words in (old, new)]
    is_short = max(map(len, middles)) <= _MOST_WORDS
    bare = [[word.strip() for word in words] for words in middles]
    same = SequenceMatcher(None, bare[0], bare[1], autojunk=False).get_matching_blocks() if is_short else []
    sides = []
    for side, words in enumerate((old, new)):
        pieces, done = [("".join(words[:head]), False)], head
        for block in same:
            start = head + block[side]
            pieces += [
                ("".join(words[done:start]), True),
                ("".join(words[start : start + block.size]), False),
            ]
            done = start + block.size
        end = len(words) - tail
        pieces += [("".join(words[done:end]), True), ("".join(words[end:]), False)]
        sides.append([piece for piece in pieces if piece[0]])
    return sides[0], sides[1]
