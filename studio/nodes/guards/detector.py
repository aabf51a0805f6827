"""Finds and removes sensitive text within a value.

Every detector is linear in the text: a repetition is bounded, or it is possessive and a look-behind
keeps it from starting again inside what it has passed over.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from studio.values import Json

WORDS = {
    "email": "a mail address",
    "phone": "a phone number",
    "card": "a card number",
    "iban": "a bank account number",
    "national_id": "a national id number",
    "api_key": "an access key",
    "private_key": "a private key",
    "password": "a password",
}

# Pasted text brings odd spaces and dashes. Each is replaced by one character, so places stay the same.
_PLAIN = str.maketrans(
    dict.fromkeys("\u00a0\u2007\u2009\u202f\u3000", " ")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
    | {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
)


class Detector(NamedTuple):
    name: str
    pattern: re.Pattern[str]
    """If it has a group `it`, only that is sensitive."""
    confirm: Callable[[re.Match[str]], int] = lambda found: len(found[0])
    """How many characters really are sensitive: all, none, or those before something that trails."""
    field: re.Pattern[str] | None = None
    """If set, it looks only at the values of a record's fields whose name this finds."""


def detector(
    name: str, pattern: str, holds: Callable[[str], object] = bool, *, field: str | None = None
) -> Detector:
    """For the usual case, in which `holds` judges what was found as a whole."""

    def confirm(found: re.Match[str]) -> int:
        text = found.groupdict().get("it") or found[0]
        return len(text) if holds(text) else 0

    return Detector(name, re.compile(pattern, re.ASCII), confirm, re.compile(field) if field else None)


class Redactor:
    """Remembers the names of what it has found, in order."""

    def __init__(self, detectors: Sequence[Detector]) -> None:
        self._detectors = detectors
        self.found: dict[str, None] = {}

    def value(self, value: Json, field: str = "") -> Json:
        if isinstance(value, str):
            return self.text(value, field)
        if isinstance(value, list):
            return [self.value(item, field) for item in value]
        if isinstance(value, dict):
            return self._record(value)
        if isinstance(value, int) and not isinstance(value, bool):
            cleaned = self.text(str(value), field)
            return value if cleaned == str(value) else cleaned
        return value

    def text(self, text: str, field: str = "") -> str:
        pieces, copied = [], 0
        for start, end, name in sorted(self._spans(text, field), key=lambda span: (span[0], -span[1])):
            if start >= copied:
                self.found[name] = None
                pieces += [text[copied:start], f"[{name.replace('_', ' ')} removed]"]
            copied = max(copied, end)
        return "".join(pieces) + text[copied:]

    def _record(self, record: dict[str, Json]) -> dict[str, Json]:
        cleaned: dict[str, Json] = {}
        for number, (name, value) in enumerate(record.items(), 1):
            shown = self.text(name)
            # Fields that are named after two people must stay two fields.
            cleaned[f"{shown} {number}" if shown in cleaned else shown] = self.value(value, name[-60:])
        return cleaned

    def _spans(self, text: str, field: str) -> Iterator[tuple[int, int, str]]:
        if len(text) < 4:
            return
        plain = text if text.isascii() else text.translate(_PLAIN)
        for each in self._detectors:
            if each.field and not each.field.search(field):
                continue
            group, at = "it" if "it" in each.pattern.groupindex else 0, 0
            while found := each.pattern.search(plain, at):
                start, at = found.start(group), found.end()
                if length := each.confirm(found):
                    at = start + length
                    yield start, at, each.name


def texts_in(value: Json, *, names: bool = False) -> Iterator[str]:
    """Every text and number in a value, and perhaps the names of its fields."""
    if isinstance(value, dict):
        yield from value if names else ()
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from texts_in(item, names=names)
    elif value is not None:
        yield str(value)
