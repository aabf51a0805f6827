"""Makes a team's input from whatever another service posts: JSON, a form or text."""

import codecs
import contextlib
import re
from collections.abc import Iterable, Sequence
from email.message import Message
from urllib.parse import parse_qsl

from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from studio.errors import StudioError
from studio.files import decoded
from studio.project.fields import Field
from studio.serve.body import bytes_in, is_packed, parsed
from studio.values import Json

PATH = "/workflow/webhook"
SIGNATURE = "x-hub-signature-256"
DELIVERY_HEADERS = ("Webhook-Id", "X-GitHub-Delivery")
"""Senders keep these when they deliver again."""
_MOST_FORM_FIELDS = 1000
_CHARSETS = re.compile("ascii|utf-(8|16|32)|iso|cp|koi8|mac-|shift_jis|euc_|gb|big5")
"""Python has other codecs too, of which some take quadratic time."""


async def posted_in(request: Request) -> Json:
    if is_packed(request):
        raise StudioError("bad_content_type", "The body is compressed. Send it as it is.")
    body, declared = await bytes_in(request), Message()
    declared["content-type"] = request.headers.get("content-type", "application/octet-stream")
    media_type = declared.get_content_type()
    if media_type == "application/json" or media_type.endswith("+json"):
        return parsed(body) if body else ""
    if (charset := declared.get_content_charset()) and not _is_charset(charset):
        raise StudioError("bad_content_type", "The body's charset is unknown. Send it in UTF-8.")
    if media_type == "multipart/form-data":
        return await _parts(request, len(body))
    if media_type != "application/x-www-form-urlencoded":
        return _text(body, charset)
    # curl and others call whatever they are given a form.
    if body.lstrip().startswith((b"{", b"[")):
        with contextlib.suppress(StudioError):
            return parsed(body)
    if "=" not in (text := _text(body, charset)):
        return text
    try:
        pairs = parse_qsl(text, True, False, charset or "utf-8", "strict", _MOST_FORM_FIELDS)
    except ValueError:
        message = f"The form is not in UTF-8, or has over {_MOST_FORM_FIELDS:,} fields. Send it as JSON."
        raise StudioError("bad_request", message) from None
    return _record(pairs)


def for_fields(fields: Sequence[Field], posted: Json) -> Json:
    """A sender has more to say than a team asks for. A record that names no field fills the first."""
    if not fields or not isinstance(posted, dict):
        return posted
    names = {field.name.casefold() for field in fields}
    named = {name: value for name, value in posted.items() if name.strip().casefold() in names}
    return named or {fields[0].name: posted}


async def _parts(request: Request, size: int) -> Json:
    parser = MultiPartParser(
        request.headers, request.stream(), max_fields=_MOST_FORM_FIELDS, max_part_size=size
    )
    # The body is in memory already, and nothing of it is to be left in a folder for temporary files.
    parser.spool_max_size = size
    try:
        form = await parser.parse()
    except (MultiPartException, ValueError, LookupError):
        message = "The body is no well-formed multipart form. Check its boundary, or send it as JSON."
        raise StudioError("bad_request", message) from None
    try:
        return _record([(name, await _part(part)) for name, part in form.multi_items()])
    finally:
        await form.close()


async def _part(part: UploadFile | str) -> Json:
    return part if isinstance(part, str) else {"name": part.filename or "", "text": _text(await part.read())}


def _record(pairs: Iterable[tuple[str, Json]]) -> Json:
    """A name that comes several times gives a list."""
    values: dict[str, list[Json]] = {}
    for name, value in pairs:
        values.setdefault(name, []).append(value)
    return {name: given if len(given) > 1 else given[0] for name, given in values.items()}


def _is_charset(name: str) -> bool:
    try:
        return bool(_CHARSETS.match(codecs.lookup(name).name))
    except (LookupError, ValueError):
        return False


def _text(data: bytes, charset: str | None = None) -> str:
    with contextlib.suppress(ValueError):
        if (text := data.decode(charset).removeprefix("\ufeff") if charset else decoded(data)) is not None:
            return text
    message = "What was sent is not text in a known encoding. Send JSON, a form or text, in UTF-8."
    raise StudioError("bad_content_type", message)
