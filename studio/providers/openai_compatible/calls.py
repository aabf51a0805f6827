"""One attempt at a chat completion or at the list of models. Retrying is the engine's job."""

import json
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import httpx

from studio.providers.chat import ChatRequest, OnFragment, Reply
from studio.providers.openai_compatible import failures
from studio.providers.openai_compatible.endpoint import Endpoint
from studio.providers.openai_compatible.events import EventReader
from studio.providers.openai_compatible.reply import Assembler
from studio.providers.openai_compatible.request import body_of

MAX_RESPONSE_BYTES = 64 * 2**20
"""A streamed token takes about 300 bytes, so this is room for some 200,000."""
_MAX_ERROR_BYTES = 2**16
_CONNECT_SECONDS = 15
_OLLAMA_WINDOW = 4096
_GAVE_UP_WAITING = (504, 524)
"""A gateway answers so while the model behind it may be working, and billing."""
_KEPT_ALIVE = 3
"""Keep-alives show that a server is working, so they stretch the timeout, but only by this factor."""


async def chat(
    client: httpx.AsyncClient,
    endpoint: Endpoint,
    request: ChatRequest,
    on_fragment: OnFragment,
    *,
    extra: Mapping[str, Any] | None = None,
) -> Reply:
    """`extra` adds fields to the request that only this server knows."""
    body = {**body_of(endpoint, request), **(extra or {})}
    assembler = Assembler(on_fragment, turn=len(request["messages"]))
    async with _exchange(client, endpoint, "/chat/completions", body) as response:
        try:
            await _read_answer(endpoint, response, assembler)
        except httpx.TransportError:
            # After the finish reason only the token count can be lost, which is not worth a second call.
            if assembler.finish_reason is None:
                raise
    if assembler.finish_reason == "content_filter":
        raise failures.filtered(endpoint)
    if assembler.finish_reason == "error":
        raise failures.of_error_chunk(endpoint, {})
    reply = assembler.reply()
    if assembler.fingerprint == "fp_ollama" and reply["usage"]:
        _refuse_shortened_prompt(endpoint, body, reply["usage"]["input_tokens"])
    return reply


async def list_models(client: httpx.AsyncClient, endpoint: Endpoint) -> list[str]:
    async with _exchange(client, endpoint, "/models", None) as response:
        content = await _read_up_to(response, MAX_RESPONSE_BYTES)
    if len(content) > MAX_RESPONSE_BYTES:
        raise failures.flooded(endpoint, MAX_RESPONSE_BYTES)
    try:
        listing = json.loads(content)
        models = listing if isinstance(listing, list) else listing["data"] or []
        return sorted({str(model["id"]) for model in models})
    except (ValueError, KeyError, TypeError, RecursionError):
        raise failures.not_a_model_server(endpoint) from None


@asynccontextmanager
async def _exchange(
    client: httpx.AsyncClient, endpoint: Endpoint, route: str, body: dict[str, Any] | None
) -> AsyncIterator[httpx.Response]:
    """A successful response. Leaving the block, by cancellation too, closes its connection."""
    try:
        async with client.stream(
            "GET" if body is None else "POST",
            endpoint.url(route),
            content=None if body is None else json.dumps(body).encode(),
            # A compressed answer could unpack to far more than the limit in a single read.
            headers={"Content-Type": "application/json", "Accept-Encoding": "identity", **endpoint.headers()},
            timeout=httpx.Timeout(endpoint.timeout, connect=min(endpoint.timeout, _CONNECT_SECONDS)),
        ) as response:
            if not response.is_success:
                refusal = failures.of_status(
                    endpoint, response, await _read_up_to(response, _MAX_ERROR_BYTES)
                )
                refusal.before_work = response.status_code not in _GAVE_UP_WAITING
                raise refusal
            yield response
    except httpx.RequestError as error:
        failure = failures.of_transport(endpoint, error)
        failure.before_work = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError)
        raise failure from None


async def _read_up_to(response: httpx.Response, limit: int) -> bytes:
    content = bytearray()
    async for data in response.aiter_bytes():
        content += data
        if len(content) > limit:
            break
    return bytes(content)


async def _read_answer(endpoint: Endpoint, response: httpx.Response, assembler: Assembler) -> None:
    reader, size, done = EventReader(), 0, False
    last_event = time.monotonic()
    async for data in response.aiter_bytes():
        size += len(data)
        if size > MAX_RESPONSE_BYTES:
            raise failures.flooded(endpoint, MAX_RESPONSE_BYTES)
        for payload in reader.feed(data):
            last_event = time.monotonic()
            if done := payload == b"[DONE]":
                break
            if not _add(endpoint, assembler, payload):
                raise failures.not_a_model_server(endpoint)
        if done:
            break
        if time.monotonic() - last_event > _KEPT_ALIVE * endpoint.timeout:
            raise httpx.ReadTimeout("only keep-alives", request=response.request)
    else:
        for payload in reader.finish():
            done |= payload == b"[DONE]"
            # A last line that cannot be read was cut short, which the checks below report.
            _add(endpoint, assembler, payload)
    if assembler.finish_reason or (assembler.has_choices and (done or not reader.is_stream)):
        return
    if reader.is_stream or "text/event-stream" in response.headers.get("content-type", ""):
        raise failures.cut_off(endpoint)
    raise failures.not_a_model_server(endpoint)


def _add(endpoint: Endpoint, assembler: Assembler, payload: bytes) -> bool:
    """Whether the payload was a chunk of a chat completion."""
    try:
        chunk = json.loads(payload.decode(errors="replace"), strict=False)
        if chunk.get("error"):
            raise failures.of_error_chunk(endpoint, chunk)
        assembler.add(chunk)
    except (ValueError, TypeError, AttributeError, RecursionError):
        return False
    return True


def _refuse_shortened_prompt(endpoint: Endpoint, body: dict[str, Any], tokens_read: int) -> None:
    """Ollama drops what exceeds its window and answers anyway. Only its token count gives that away."""
    words = [word for message in body["messages"] for word in (message["content"] or "").split()]
    # A word is at least one token. The floor spares short prompts, whose count a cache may lower.
    fewer_tokens_than_words = len(words) > max(tokens_read, _OLLAMA_WINDOW * 3 // 4)
    window_is_full = _OLLAMA_WINDOW - 1 <= tokens_read <= _OLLAMA_WINDOW
    if fewer_tokens_than_words or (window_is_full and sum(map(len, words)) > 4 * tokens_read):
        raise failures.shortened_by_ollama(endpoint, tokens_read)
