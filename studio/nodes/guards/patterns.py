"""The user's own patterns. RE2 matches them in time linear in the text, whatever they say."""

from collections.abc import Callable
from functools import lru_cache

import re2

from studio.nodes.guards.injection import plain

_MAX_PROGRAM = 10_000
"""In RE2's instructions, which bound the work for each character."""
_FIRST_UNSPACED = "\u0e00"
"""From Thai on, most scripts put no spaces between words."""


class BadPattern(Exception):
    """The text says why, without a full stop."""


@lru_cache(maxsize=1024)
def expression(source: str, *, any_case: bool = False) -> Callable[[str], object]:
    """A search, whose result is true if the expression occurs in the text."""
    options = re2.Options()
    options.log_errors, options.case_sensitive, options.never_capture = False, not any_case, True
    try:
        compiled = re2.compile(source, options)
    except re2.error as error:
        why = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        if why.startswith(("invalid perl operator", "invalid named capture", "invalid escape")):
            why += " (looking ahead, looking behind and back-references are not supported)"
        raise BadPattern(why) from None
    if compiled.programsize > _MAX_PROGRAM:
        raise BadPattern("it repeats too much to be checked quickly")
    search: Callable[[str], object] = compiled.search
    return search


def words(phrase: str) -> Callable[[str], object]:
    """Finds whole words in any letter case, with any space between them."""
    phrase = plain(phrase).strip()
    before, after = (
        edge if end.isalnum() and end < _FIRST_UNSPACED else ""
        for end, edge in ((phrase[:1], r"(?:^|[^\pL\pN])"), (phrase[-1:], r"(?:$|[^\pL\pN])"))
    )
    return expression(before + r"\s+".join(map(re2.escape, phrase.split())) + after, any_case=True)
