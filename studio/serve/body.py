"""Reads the JSON that a request carries, within limits."""

import asyncio
import json
from typing import NoReturn

from starlette.requests import Request

from studio.errors import StudioError
from studio.values import Json

MAX_MEGABYTES = 4
SECONDS_TO_SEND = 60
_EXAMPLE = 'Send, for example: {"input": "Hello"}'


async def json_in(request: Request) -> Json:
    media_type = request.headers.get("content-type", "application/json").partition(";")[0]
    is_packed = request.headers.get("content-encoding", "identity").lower() != "identity"
    if media_type.strip().lower() != "application/json" or is_packed:
        message = "The body must be uncompressed JSON. Send the header 'Content-Type: application/json'."
        raise StudioError("bad_content_type", message)
    return _parsed(await _read(request))


def input_in(body: Json) -> Json:
    """Other keys are refused, so that none can take on a meaning later that its sender never intended."""
    if not isinstance(body, dict) or "input" not in body:
        raise StudioError("bad_request", f"The body must be an object with the key 'input'. {_EXAMPLE}")
    for key in body:
        if key != "input":
            message = f"The body has the unknown key '{key[:60]}'. Remove it, or put it inside 'input'."
            raise StudioError("bad_request", message)
    return body["input"]


async def _read(request: Request) -> bytearray:
    _check_size(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async with asyncio.timeout(SECONDS_TO_SEND):
            async for piece in request.stream():
                body += piece
                _check_size(len(body))
    except TimeoutError:
        message = f"The body did not arrive within {SECONDS_TO_SEND} seconds. Send the request again."
        raise StudioError("too_slow", message) from None
    return body


def _check_size(size: int) -> None:
    if size > MAX_MEGABYTES << 20:
        raise StudioError("too_large", f"The body is larger than {MAX_MEGABYTES} MB. Split the input up.")


def _parsed(body: bytearray) -> Json:
    try:
        return json.loads(body.decode("utf-8-sig"), parse_constant=_no_number)
    except UnicodeDecodeError:
        message = "The body is not UTF-8. Encode it so, and send it again."
    except json.JSONDecodeError as error:
        message = f"The body is not valid JSON at line {error.lineno}, column {error.colno}. {_EXAMPLE}"
    except RecursionError:
        message = "The body is nested too deeply. Flatten it, or send it as text."
    except ValueError:
        message = "The body has a number with thousands of digits. Send it as text."
    raise StudioError("bad_json", message)


def _no_number(word: str) -> NoReturn:
    raise StudioError(
        "bad_json", f"The body has {word}, which JSON does not allow. Send null or text instead."
    )
