"""Spells out the characters that show as nothing, or that turn the text around them, and reads them back."""

import re
import unicodedata
from functools import cache

MARK = re.compile(r"«U\+(10[0-9A-F]{4}|[0-9A-F]{4,5})»")
_UNUSUAL = re.compile(rf"(?={MARK.pattern})«|[^\t\n -~«]")
# Letters and marks by their category, but blank on the screen.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc\U000e0100-\U000e01ef]"
)


@cache
def _spelt(character: str) -> str:
    is_unseen = unicodedata.category(character)[0] in "CZ" or _BLANK.match(character) or character == "«"
    return f"«U+{ord(character):04X}»" if is_unseen else character


def revealed(text: str) -> str:
    """What merely looks like one of these marks is spelt out too, so that `restored` is exact."""
    return _UNUSUAL.sub(lambda found: _spelt(found[0]), text)


def unturned(text: str) -> str:
    """Spells out only what would make the rest of a line read backwards."""
    return re.sub("[\u202a-\u202e\u2066-\u2069]", lambda found: _spelt(found[0]), text)


def restored(text: str) -> str:
    return MARK.sub(lambda found: chr(int(found[1], 16)), text)
