"""Makes a team's input from a program's values. Only a `Path` is opened: text never names a file."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from pydantic_core import to_jsonable_python

from studio.errors import StudioError
from studio.project.fields import Field
from studio.project.file import is_deeper
from studio.runtime.home import Home
from studio.runtime.intake import Onlooker, read_for_input, take_in, with_attachments
from studio.values import Json, as_text, encode

Paths = Iterable[str | os.PathLike[str]] | str | os.PathLike[str]
MAX_DEPTH = 32
"""The core takes 64 levels. The rest is room for the steps that wrap a value in another."""
_OPENED = ("file", "folder")


def as_json(value: object, what: str) -> Json:
    """A copy. Dataclasses, pydantic models, dates and the like become what pydantic makes of them."""
    if isinstance(value, str) or (type(value) is int and value.bit_length() < 64):
        return value
    try:
        plain = json.loads(encode(to_jsonable_python(value, fallback=_plain)), parse_int=_whole_number)
        if is_deeper(plain, MAX_DEPTH):
            raise ValueError(f"it is nested more than {MAX_DEPTH} levels deep")
    except (ValueError, TypeError, RecursionError) as error:
        why = str(error).rstrip(".")[:200]
        message = f"{what} cannot be stored as JSON: {why}. Give text, numbers, lists and records."
        raise StudioError("bad_input", message) from None
    return plain


def _whole_number(digits: str) -> int:
    if (number := int(digits)) not in range(-(2**63), 2**64):
        raise ValueError("it has a whole number that is too large to keep exactly")
    return number


def _plain(value: object) -> Json:
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"it holds an object of the class {type(value).__name__}")


def paths_in(attach: Paths) -> list[Path]:
    return [Path(attach)] if isinstance(attach, str | os.PathLike) else list(map(Path, attach))


def reads_files(fields: Sequence[Field], value: object, attached: Sequence[Path]) -> bool:
    return bool(attached) or isinstance(value, os.PathLike) or any(one.type in _OPENED for one in fields)


def input_from(
    fields: Sequence[Field], value: object, attached: Sequence[Path], home: Home, rehearsal: bool
) -> tuple[Json, list[str]]:
    """The input, and a warning for each part of a file that was left out or read by OCR."""
    onlooker, warnings = Onlooker(rehearsal=rehearsal), list[str]()
    if isinstance(value, os.PathLike):
        if takes_path := next((field.name for field in fields if field.type in _OPENED), None):
            value = {takes_path: value}
        else:
            value, warnings = read_for_input(Path(value), home.pictures, onlooker)
    plain = as_json(value, "The input")
    if attached:
        if fields and isinstance(plain, dict):
            message = "Files are attached to text. With a record, give each Path in its field."
            raise StudioError("bad_input", message)
        plain, more = with_attachments(as_text(plain), attached, home.pictures, onlooker)
        warnings += more
    if not fields:
        return plain, warnings
    typed = plain if isinstance(plain, dict) else {fields[0].name: plain}
    opened = {field.name.casefold(): field for field in fields if field.type in _OPENED}
    for name, given in typed.items():
        if (field := opened.get(name.strip().casefold())) and given not in (None, ""):
            original = value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)
            if not isinstance(original, os.PathLike):
                _refuse_text(field)
    record, more = take_in(fields, typed, onlooker)
    return record, warnings + more


def _refuse_text(field: Field) -> NoReturn:
    """Otherwise a program that passes its users' words on would let them read its disk."""
    message = (
        f"The field '{field.name}' takes a {field.type}. Give a pathlib.Path, since text is never opened."
    )
    raise StudioError("bad_field", message)
