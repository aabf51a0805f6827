"""Makes a team's input from the flags that give text, fields and files."""

import contextlib
import json
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from studio.cli.arguments import Options
from studio.cli.output import say
from studio.errors import StudioError
from studio.files import decoded
from studio.nodes.input import input_fields
from studio.project.format import Team
from studio.runtime.home import Home
from studio.runtime.intake import MAX_MEGABYTES, Onlooker, read_for_input, take_in, with_attachments
from studio.runtime.job import Job
from studio.values import Json, decode

_STDIN = Path("-")
_FIELD_OF_REQUEST = re.compile(
    r""""[^"]*"|'[^']*'|(?<![\w.])request(?:\.([^\W\d]\w*)\b(?!\()|\[(["'])(.+?)\2\])"""
)
"""Quoted text matches too, with no field, so that nothing is found inside it."""


def pairs(items: Iterable[str], flag: str) -> dict[str, str]:
    if wrong := next((item for item in items if "=" not in item), None):
        raise StudioError("usage", f"{flag} takes NAME=VALUE, but '{wrong[:60]}' has no '='. Add the value.")
    return dict(item.split("=", 1) for item in items)


def input_for(job: Job, options: Options, before: Json = None) -> Json:
    """None if the team takes text and none was given. `before` has the fields that a fork leaves alone."""
    fields = input_fields(job.project.teams[job.team])
    typed: dict[str, Json] = pairs(options.fields, "--field")
    if typed and not fields:
        raise StudioError("bad_field", "The team's Input has no fields. Give it its text with --input.")
    text, onlooker = options.input, Onlooker(_progress(), job.project.rehearsal)
    takes_path = next((field.name for field in fields if field.type in ("file", "folder")), None)
    if options.input_file == _STDIN:
        text = _piped()
    elif options.input_file and takes_path:
        typed = {takes_path: str(options.input_file)} | typed
    elif options.input_file:
        text = _told(read_for_input(options.input_file, Home.find().pictures, onlooker))
    if options.attachments:
        text = _told(with_attachments(text or "", options.attachments, Home.find().pictures, onlooker))
    if not fields:
        return text and _as_conditions_read_it(text, job.project.teams[job.team])
    if text is not None:
        typed = (_record_in(text, [field.name for field in fields]) or {fields[0].name: text}) | typed
    given = {name.strip().casefold() for name in typed}
    kept = before if isinstance(before, dict) else {}
    wanted = [field for field in fields if field.name.casefold() in given or field.name not in kept]
    record = _told(take_in(wanted, typed, onlooker))
    return {field.name: (kept | record)[field.name] for field in fields}


def _piped() -> str:
    data = sys.stdin.buffer.read((MAX_MEGABYTES << 20) + 1) if sys.stdin else b""
    if len(data) > MAX_MEGABYTES << 20:
        raise StudioError("file_too_large", f"stdin holds more than {MAX_MEGABYTES} MB. Split it up.")
    if (text := decoded(data)) is None or text.startswith("%PDF-"):
        raise StudioError("not_text", "stdin is not text. Give a document or a picture by its path.")
    return text.removesuffix("\n")


def _as_conditions_read_it(text: str, team: Team) -> Json:
    """An Input without fields takes any record, and text has no field that a condition could find."""
    found = (match for edge in team.edges for match in _FIELD_OF_REQUEST.finditer(edge.when or ""))
    if not (names := list(dict.fromkeys(filter(None, (match[1] or match[3] for match in found))))):
        return text
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(record := decode(text), dict):
            return record
    say(
        f"warning: A condition reads request.{names[0]}, which text does not have. "
        f"Give a JSON record, such as {json.dumps(dict.fromkeys(names[:3], '...'), ensure_ascii=False)}"
    )
    return text


def _progress() -> Callable[[str], None]:
    """A line for each page that is recognised, and one for a download, whose figures follow a colon."""
    last = ""

    def tell(words: str) -> None:
        nonlocal last
        if (stage := words.partition(": ")[0]) not in ("", last):
            say(f"{(last := stage)}…")

    return tell


def _told(read: tuple[Json, list[str]]) -> Json:
    for warning in read[1]:
        say(f"warning: {warning}")
    return read[0]


def _record_in(text: str, names: list[str]) -> dict[str, Json] | None:
    """JSON that names none of the fields is somebody's text, such as a line of a log."""
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(record := decode(text), dict) and record.keys() & names:
            return record
    return None
