"""Makes a team's input from what a caller sent. Unlike the person at this computer, it may name no file."""

import contextlib
import json
import math
import re
from collections.abc import Sequence

from studio import originals
from studio.errors import StudioError
from studio.project.fields import Field
from studio.project.forms import filled_in
from studio.values import Json

MAX_DEPTH = 32
"""The core takes 64 levels. The rest is room for the steps that wrap a value in another."""
MAX_ITEMS = 100_000
_WHOLE_NUMBERS = range(-(2**63), 2**64)
"""The core would round any other."""
_HALF_A_PAIR = re.compile("[\ud800-\udfff]")
_STORED_PICTURE = re.compile("picture:[0-9a-f]{32}")
"""Less than a whole mark, whose parts could be sent as neighbours in a list."""
_FILE = '{"name": "notes.txt", "text": "…"}'


def check_value(value: Json, *, shown: str = "") -> None:
    """Refuses what a run could not carry unchanged, or would look for on this computer.

    An edit may keep the files and pictures that are named in what was `shown`.
    """
    known = {found[0] for mark in (_STORED_PICTURE, originals.ID) for found in mark.finditer(shown)}
    level, count = [value], 1
    for _ in range(MAX_DEPTH + 1):
        inner: list[Json] = []
        for item in level:
            if isinstance(item, dict):
                for key in item:
                    _check_plain(key, known)
                inner += item.values()
            elif isinstance(item, list):
                inner += item
            else:
                _check_plain(item, known)
        if not (level := inner):
            return
        if (count := count + len(inner)) > MAX_ITEMS:
            raise _unfit(f"has more than {MAX_ITEMS:,} items. Split it up.")
    raise _unfit(f"is nested more than {MAX_DEPTH} levels deep. Flatten it, or send it as text.")


def _check_plain(item: Json, known: set[str]) -> None:
    match item:
        case str() if _HALF_A_PAIR.search(item):
            raise _unfit("has half of a character (a lone surrogate). Cut text only between characters.")
        case str() if any(found[0] not in known for found in _STORED_PICTURE.finditer(item)):
            raise _unfit(
                "names a picture that is stored on the server, which a caller may not. Leave it out."
            )
        case str() if any(found[0] not in known for found in originals.ID.finditer(item)):
            raise _unfit(
                "names a file that is stored on the server, which a caller may not. Leave its id out."
            )
        case int() if item not in _WHOLE_NUMBERS:
            raise _unfit("has a whole number that is too large to keep exactly. Send it as text.")
        case float() if not math.isfinite(item):
            raise _unfit("has a number that is too large. Send it as text.")


def _unfit(why: str) -> StudioError:
    return StudioError("bad_input", f"The input {why}")


def fitted_to(fields: Sequence[Field], value: Json) -> Json:
    """With fields, a record fills them by name, and any other value fills the first."""
    if not fields:
        return value
    try:
        record = filled_in(fields, value if isinstance(value, dict) else {fields[0].name: value})
    except StudioError as error:
        # A caller sees no form, and would otherwise learn of them one at a time.
        names = ", ".join(field.name for field in fields)
        more = "" if names in error.message else f" The fields are: {names}."
        raise StudioError(error.code, error.message + more) from None
    for field in fields:
        if field.type in ("file", "folder") and record[field.name] is not None:
            record[field.name] = _files(field, record[field.name])
    return record


def _files(field: Field, written: str) -> Json:
    """`filled_in` has made text of whatever was sent."""
    with contextlib.suppress(ValueError, RecursionError):
        check_value(sent := json.loads(written))
        if field.type == "file":
            return _file(sent)
        if isinstance(sent, list):
            return list(map(_file, sent))
    shape = _FILE if field.type == "file" else f"[{_FILE}]"
    message = f"The server opens no {field.type} for a caller. Send the field '{field.name}' as {shape}."
    raise StudioError("bad_field", message)


def _file(sent: Json) -> Json:
    match sent:
        case {"name": str(name), "text": str(text)}:
            # A step may trust the path of a field, since a person chose it. So a caller's is dropped.
            return {"name": name, "path": "", "text": text}
    raise ValueError
