"""Makes a team's input from the parts of a message."""

import base64
import contextlib
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from studio.documents import formats
from studio.errors import StudioError
from studio.nodes.headings import ATTACHED_FILE
from studio.project.fields import Field
from studio.serve.a2a.requests import Part
from studio.serve.inputs import check_value
from studio.values import Json, as_text, decode, one_line

INPUT_MODES = ["text/plain", "application/json", "text/markdown", "text/csv"]
_MAY_BE_TEXT = re.compile(
    r"|text/.*|application/(.*\+|x-)?(json|ndjson|xml|yaml|csv|octet-stream|vnd\.ms-excel)"
)
"""Windows calls a CSV file Excel's."""
_LARGEST_EXACT = 2**53


class Content(NamedTuple):
    text: str
    data: list[Json]
    files: list[Json]


def content_of(parts: Sequence[Part]) -> Content:
    texts, data, files = [], [], []
    for part in parts:
        if part.url is not None:
            raise _unsupported("The server fetches no address for a caller. Send the file's content.")
        if not _MAY_BE_TEXT.fullmatch(kind := part.media_type.partition(";")[0].strip().lower()):
            raise _unsupported(f"A part has the type {one_line(kind)}. Send text, data or a text file.")
        if part.data is not None:
            check_value(part.data)
            data.append(_with_whole_numbers(part.data))
        elif part.text is not None and not part.filename:
            texts.append(part.text)
        else:
            name = one_line(re.split(r"[/\\]", part.filename)[-1]) or "file"
            files.append({"name": name, "text": _text_in(part, name) if part.text is None else part.text})
    return Content("\n\n".join(texts), data, files)


def _unsupported(message: str) -> StudioError:
    return StudioError("bad_content_type", message)


def _text_in(part: Part, name: str) -> str:
    try:
        # Either alphabet, with or without padding.
        letters = "".join((part.raw or "").split()).rstrip("=")
        data = base64.b64decode(letters + "=" * (-len(letters) % 4), b"-_", validate=True)
    except ValueError:
        raise StudioError("bad_request", f"The content of {name} is not Base64. Encode it so.") from None
    charset = re.search(r"""charset=["']?([\w-]+)""", part.media_type, re.IGNORECASE)
    text = formats.decoded_as(data, charset[1] if charset else "")
    if text is None or formats.is_pdf(data, "") or formats.is_picture(data):
        raise _unsupported(f"{name} is not a text file. Send its text instead.")
    return text


def _with_whole_numbers(value: Json) -> Json:
    """Protocol Buffers have one kind of number, so clients send 2 as 2.0."""
    match value:
        case dict():
            return {key: _with_whole_numbers(one) for key, one in value.items()}
        case list():
            return list(map(_with_whole_numbers, value))
        case float() if value.is_integer() and abs(value) <= _LARGEST_EXACT:
            return int(value)
    return value


def record_in(text: str, names: Collection[str]) -> dict[str, Json] | None:
    """For clients that send only text. JSON that has none of the names is somebody's text."""
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(record := decode(text), dict) and record.keys() & set(names):
            return record
    return None


def input_of(content: Content, fields: Sequence[Field]) -> Json:
    """Nothing that was sent is dropped: it finds a place, or the message is refused."""
    if not fields:
        is_lone = len(content.data) == 1 and not content.text.strip() and not content.files
        return content.data[0] if is_lone else _as_one_text(content)
    text, data = content.text, content.data
    if named := record_in(text, [field.name for field in fields]):
        text, data = "", [*data, named]
    record: dict[str, Json] = {}
    for one in data:
        if isinstance(one, dict) and (twice := record.keys() & one.keys()):
            raise StudioError("bad_field", f"Two parts fill the field '{min(twice)[:60]}'. Send it once.")
        record |= one if isinstance(one, dict) else {}
    given = {name.strip().casefold() for name in record}
    files, free = list(content.files), [field for field in fields if field.name.casefold() not in given]
    for field in free:
        if files and field.type == "file":
            record[field.name] = files.pop(0)
        elif files and field.type == "folder":
            record[field.name], files = files, []
    rest = _as_one_text(Content(text, [one for one in data if not isinstance(one, dict)], files))
    if rest.strip():
        place = next((field for field in free if field.type not in ("file", "folder")), None)
        if place is None:
            names = ", ".join(field.name for field in fields)
            message = f"No field is left for the message's text or files. Send only what fills: {names}."
            raise StudioError("bad_field", message)
        record[place.name] = rest
    return record


def _as_one_text(content: Content) -> str:
    files = (f"{ATTACHED_FILE}{file['name']}\n\n{file['text'].rstrip()}" for file in content.files)
    return "\n\n".join(filter(None, (content.text, *map(as_text, content.data), *files)))
