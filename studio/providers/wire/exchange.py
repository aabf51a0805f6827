"""One request to a model server, and the reading of its answer. Retrying is the engine's job."""

import json
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any, Protocol

import httpx

from studio.providers.wire import failures
from studio.providers.wire.endpoint import Endpoint
from studio.providers.wire.events import EventReader

MAX_RESPONSE_BYTES = 64 * 2**20
"""A streamed token takes about 300 bytes, so this is room for some 200,000."""
WRONG_SHAPE = (ValueError, TypeError, AttributeError, LookupError, RecursionError)
"""What reading JSON of another shape than the API's raises."""
_MAX_ERROR_BYTES = 2**16
_CONNECT_SECONDS = 15
_GAVE_UP_WAITING = (504, 524)
"""A gateway answers so while the model behind it may be working, and billing."""
_KEPT_ALIVE = 3
"""Keep-alives show that a server is working, so they stretch the timeout, but only by this factor."""


class Listener(Protocol):
    """Puts an API's events together."""

    @property
    def ended(self) -> bool:
        """The server has said why the answer ended."""

    @property
    def may_end(self) -> bool:
        """What has come would do as an answer, if the server closed it properly."""

    def add(self, event: dict[str, Any], /) -> None: ...


async def stream(
    client: httpx.AsyncClient, endpoint: Endpoint, route: str, body: dict[str, Any], listener: Listener
) -> None:
    """Returns once the listener has had a whole answer."""
    async with _exchange(client, endpoint, route, body) as response:
        try:
            await _read_answer(endpoint, response, listener)
        except httpx.TransportError:
            # After the answer's end only the token count can be lost, which is not worth a second call.
            if not listener.ended:
                raise


async def document(
    client: httpx.AsyncClient,
    endpoint: Endpoint,
    route: str,
    body: dict[str, Any] | None = None,
    query: Mapping[str, str] | None = None,
) -> Any:
    """The JSON that a route answers with. Without a body it is a GET."""
    async with _exchange(client, endpoint, route, body, query) as response:
        content = await _read_up_to(endpoint, response, MAX_RESPONSE_BYTES)
    if len(content) > MAX_RESPONSE_BYTES:
        raise failures.flooded(endpoint, MAX_RESPONSE_BYTES)
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        raise failures.not_a_model_server(endpoint) from None


@asynccontextmanager
async def _exchange(
    client: httpx.AsyncClient,
    endpoint: Endpoint,
    route: str,
    body: dict[str, Any] | None,
    query: Mapping[str, str] | None = None,
) -> AsyncIterator[httpx.Response]:
    """A successful response. Leaving the block, by cancellation too, closes its connection."""
    try:
        async with client.stream(
            "GET" if body is None else "POST",
            endpoint.url(route).copy_merge_params(query) if query else endpoint.url(route),
            content=None if body is None else json.dumps(body).encode(),
            # A compressed answer could unpack to far more than the limit in a single read.
            headers={"Content-Type": "application/json", "Accept-Encoding": "identity", **endpoint.headers()},
            timeout=httpx.Timeout(endpoint.timeout, connect=min(endpoint.timeout, _CONNECT_SECONDS)),
        ) as response:
            if not response.is_success:
                explanation = b""
                # The status says enough, if the rest never comes.
                with suppress(httpx.TransportError):
                    explanation = await _read_up_to(endpoint, response, _MAX_ERROR_BYTES)
                refusal = failures.of_status(endpoint, response, explanation)
                refusal.before_work = response.status_code not in _GAVE_UP_WAITING
                raise refusal
            yield response
    except httpx.RequestError as error:
        failure = failures.of_transport(endpoint, error)
        failure.before_work = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError)
        raise failure from None


async def _read_up_to(endpoint: Endpoint, response: httpx.Response, limit: int) -> bytes:
    content, deadline = bytearray(), time.monotonic() + _KEPT_ALIVE * endpoint.timeout
    async for data in response.aiter_bytes():
        content += data
        if len(content) > limit:
            break
        if time.monotonic() > deadline:
            raise httpx.ReadTimeout("only a trickle", request=response.request)
    return bytes(content)


async def _read_answer(endpoint: Endpoint, response: httpx.Response, listener: Listener) -> None:
    reader, size, done = EventReader(), 0, False
    last_event, last_payload = time.monotonic(), b""
    async for data in response.aiter_bytes():
        size += len(data)
        if size > MAX_RESPONSE_BYTES:
            raise failures.flooded(endpoint, MAX_RESPONSE_BYTES)
        for payload in reader.feed(data):
            if done := payload == b"[DONE]":
                break
            if (event := _passed_on(endpoint, listener, payload)) is None:
                raise failures.not_a_model_server(endpoint)
            # Some servers repeat an empty event as their keep-alive.
            if event.get("type") not in ("ping", "keepalive") and payload != last_payload:
                last_event, last_payload = time.monotonic(), payload
        if done:
            break
        if time.monotonic() - last_event > _KEPT_ALIVE * endpoint.timeout:
            raise httpx.ReadTimeout("only keep-alives", request=response.request)
    else:
        for payload in reader.finish():
            done |= payload == b"[DONE]"
            # A last line that cannot be read was cut short, which the checks below report.
            _passed_on(endpoint, listener, payload)
    if listener.ended or (listener.may_end and (done or not reader.is_stream)):
        return
    if reader.is_stream or "text/event-stream" in response.headers.get("content-type", ""):
        raise failures.cut_off(endpoint)
    raise failures.not_a_model_server(endpoint)


def _passed_on(endpoint: Endpoint, listener: Listener, payload: bytes) -> dict[str, Any] | None:
    """The event, or None if the payload was none of this API's."""
    try:
        event: dict[str, Any] = json.loads(payload.decode(errors="replace"), strict=False)
        if event.get("error") or event.get("type") == "error":
            raise failures.of_error_event(endpoint, event.get("error") or event)
        listener.add(event)
    except WRONG_SHAPE:
        return None
    return event
