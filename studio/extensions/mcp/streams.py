"""Tells when a transport has ended, which the SDK reveals only by failing the next request.

It also passes over a flood of requests from the server.
"""

import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any, Self, TypeAlias

import anyio
from mcp_types import JSONRPCRequest

Streams: TypeAlias = tuple[Any, Any]
Transport: TypeAlias = AbstractAsyncContextManager[Streams]

_MOST_REQUESTS, _WITHIN_SECONDS = 100, 10


@asynccontextmanager
async def watched(transport: Transport, on_end: Callable[[], None]) -> AsyncIterator[Streams]:
    async with transport as (incoming, outgoing):
        yield _Incoming(incoming, on_end), outgoing


class _Incoming:
    def __init__(self, stream: Any, on_end: Callable[[], None]) -> None:
        self._stream = stream
        self._on_end = on_end
        self._asked: deque[float] = deque(maxlen=_MOST_REQUESTS)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        try:
            while self._is_one_too_many(item := await self._stream.receive()):
                pass
            return item
        except (anyio.EndOfStream, anyio.ClosedResourceError):
            self._on_end()
            raise StopAsyncIteration from None

    def _is_one_too_many(self, item: Any) -> bool:
        """The SDK answers each request in a task of its own, however many the server has left unread."""
        message = getattr(item, "message", None)
        if not isinstance(message, JSONRPCRequest) or message.method == "elicitation/create":
            return False
        now = time.monotonic()
        if len(self._asked) == _MOST_REQUESTS and now - self._asked[0] < _WITHIN_SECONDS:
            return True
        self._asked.append(now)
        return False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stream.aclose()
