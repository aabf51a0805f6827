"""Reads the JSON that a request carries, within limits."""

import asyncio
import json
from collections.abc import Collection
from typing import NoReturn

from starlette.requests import Request

from studio.errors import StudioError
from studio.serve.inputs import MAX_DEPTH
from studio.values import Json

SECONDS_TO_SEND = 60
OTHER_FACES = "MCP is at /mcp, by streamable HTTP, and A2A at /a2a."
_EXAMPLE = 'Send, for example: {"input": "Hello"}'


async def json_in(request: Request) -> Json:
    return parsed(await _json_bytes(request))


async def record_in(request: Request, *keys: str) -> dict[str, Json]:
    """For a route whose body may be left out."""
    body = await _json_bytes(request) if _has_body(request) else b""
    record = parsed(body) if body else {}
    if not isinstance(record, dict):
        raise StudioError("bad_request", f"The body is no object. Send one with the keys: {', '.join(keys)}.")
    _refuse_others(record, keys, f"The keys are: {', '.join(keys)}.")
    return record


def input_in(body: Json) -> tuple[Json, str | None]:
    """And the run that it comes after."""
    if isinstance(body, dict) and "jsonrpc" in body:
        raise StudioError("bad_request", f"This address takes no JSON-RPC. {OTHER_FACES}")
    if not isinstance(body, dict) or "input" not in body:
        remedy = f'{_EXAMPLE} or, for a team with fields, {{"input": {{"NAME": "VALUE"}}}}'
        raise StudioError("bad_request", f"The body must be an object with the key 'input'. {remedy}")
    _refuse_others(body, ("input", "after"), "Remove it, or put it inside 'input'.")
    return body["input"], text_in(body, "after")


def text_in(record: dict[str, Json], key: str) -> str | None:
    if not isinstance(text := record.get(key), str | None):
        raise StudioError("bad_request", f"'{key}' is not text. Put it in quotes, or leave it out.")
    return text


def _refuse_others(record: dict[str, Json], keys: Collection[str], remedy: str) -> None:
    """So that no key can take on a meaning later that its sender never intended."""
    for key in record:
        if key not in keys:
            raise StudioError("bad_request", f"The body has the unknown key '{key[:60]}'. {remedy}")


def _has_body(request: Request) -> bool:
    return request.headers.get("content-length", "0") != "0" or "transfer-encoding" in request.headers


def is_packed(request: Request) -> bool:
    return request.headers.get("content-encoding", "identity").lower() != "identity"


async def _json_bytes(request: Request) -> bytes:
    media_type = request.headers.get("content-type", "application/json").partition(";")[0]
    if media_type.strip().lower() != "application/json" or is_packed(request):
        message = "The body must be uncompressed JSON. Send the header 'Content-Type: application/json'."
        raise StudioError("bad_content_type", message)
    return await bytes_in(request)


async def bytes_in(request: Request) -> bytes:
    """The gate limits their number."""
    try:
        async with asyncio.timeout(SECONDS_TO_SEND):
            return await request.body()
    except TimeoutError:
        message = f"The body did not arrive within {SECONDS_TO_SEND} seconds. Send the request again."
        raise StudioError("too_slow", message) from None


def parsed(body: bytes) -> Json:
    try:
        return json.loads(body.decode("utf-8-sig"), parse_constant=_no_number)
    except UnicodeDecodeError:
        message = "The body is not UTF-8. Encode it so, and send it again."
    except json.JSONDecodeError as error:
        message = f"The body is not valid JSON at line {error.lineno}, column {error.colno}. {_EXAMPLE}"
    except RecursionError:
        message = f"The body is nested more than {MAX_DEPTH} levels deep. Flatten it, or send it as text."
    except ValueError:
        message = "The body has a number with thousands of digits. Send it as text."
    raise StudioError("bad_json", message)


def _no_number(word: str) -> NoReturn:
    raise StudioError(
        "bad_json", f"The body has {word}, which JSON does not allow. Send null or text instead."
    )
