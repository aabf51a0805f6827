"""A server on the web: its two transports, through the system's proxy and with its certificates."""

import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx
import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from studio.extensions.mcp.calls import current_call
from studio.extensions.mcp.server import Server
from studio.extensions.mcp.streams import Streams
from studio.providers.network import proxy_for, retry_after, trust

LARGEST_EVENT = 64 * 2**20
_TIMEOUT = httpx2.Timeout(None, connect=30)
"""The rest is up to each call's own time limit."""
# Common servers close an idle connection after five seconds, and a call lost to that would be in doubt.
_LIMITS = httpx2.Limits(max_connections=None, keepalive_expiry=2)


class _Bounded(httpx2.AsyncByteStream):
    """The SDK reads a plain answer of any length. A stream of events may go on, but no line of it."""

    def __init__(self, response: httpx2.Response) -> None:
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        self._stream = response.stream
        kind = response.headers.get("content-type", "").lower()
        self._has_events = response.is_success and kind.startswith("text/event-stream")

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size = len(chunk) + (0 if self._has_events and (b"\n" in chunk or b"\r" in chunk) else size)
            if size > LARGEST_EVENT:
                if call := current_call():
                    call.was_flooded = True
                raise httpx2.ReadError("too much for one message")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


class _Routes(httpx2.AsyncBaseTransport):
    """Like that of `providers.network`, which the SDK cannot use since it is built on httpx2."""

    def __init__(self) -> None:
        self._routes: dict[tuple[str, bytes], httpx2.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        origin = (request.url.scheme, request.url.netloc)
        if origin not in self._routes:
            self._routes[origin] = self._open(httpx.URL(str(request.url)))
        response = await self._routes[origin].handle_async_request(request)
        response.stream = _Bounded(response)
        return response

    @staticmethod
    def _open(url: httpx.URL) -> httpx2.AsyncHTTPTransport:
        try:
            trusted = trust() if url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        except OSError as error:
            raise httpx2.ConnectError("unreadable certificates") from ssl.SSLCertVerificationError(error)
        try:
            return httpx2.AsyncHTTPTransport(verify=trusted, proxy=proxy_for(url), limits=_LIMITS)
        except (ImportError, ValueError, httpx2.InvalidURL) as error:
            raise httpx2.ProxyError("unusable proxy setting") from error

    async def aclose(self) -> None:
        for route in self._routes.values():
            await route.aclose()


def plain_client() -> httpx2.AsyncClient:
    """It sends none of a server's headers."""
    return httpx2.AsyncClient(transport=_Routes(), timeout=_TIMEOUT, trust_env=False)


def _client(server: Server, auth: httpx2.Auth | None) -> httpx2.AsyncClient:
    client = plain_client()
    client.headers.update(server.headers)
    client.event_hooks["response"].append(_note_status)
    if auth:
        client.auth = auth
    return client


async def _note_status(response: httpx2.Response) -> None:
    """The SDK's errors do not tell it, and it says whether the request can have had any effect."""
    if (call := current_call()) and response.request.method == "POST":
        call.status, call.retry_after = response.status_code, retry_after(response.headers)
        call.accepted |= response.is_success


@asynccontextmanager
async def streamable(server: Server, auth: httpx2.Auth | None) -> AsyncIterator[Streams]:
    async with (
        _client(server, auth) as client,
        streamable_http_client(
            server.url, http_client=client, max_sse_event_size=LARGEST_EVENT, keep_open_on_network_error=True
        ) as streams,
    ):
        yield streams


@asynccontextmanager
async def old_sse(server: Server, auth: httpx2.Auth | None) -> AsyncIterator[Streams]:
    async with sse_client(
        server.url,
        httpx_client_factory=lambda *_, **__: _client(server, auth),
        max_sse_event_size=LARGEST_EVENT,
    ) as streams:
        yield streams
