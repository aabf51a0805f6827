"""One request to a server: its time limit, and its turn where a question could not be traced to it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterator
from contextvars import ContextVar

from studio.extensions.desk import Desk
from studio.extensions.mcp.settings import McpSettings


class Call:
    def __init__(
        self, desk: Desk[McpSettings], *, changes_world: bool = False, may_ask: bool = False
    ) -> None:
        self.desk = desk
        self.changes_world = changes_world
        self.may_ask = may_ask
        self.status: int | None = None
        """Of the last HTTP answer to it."""
        self.retry_after: float | None = None
        self.accepted = False
        """A web server has taken a part of it."""
        self.was_flooded = False
        """A web server sent more for one message than is read."""
        self.spoilt = False
        """A question that may have been its own was turned away."""
        self.over = asyncio.Event()
        self._limit: asyncio.Timeout | None = None
        self._left = desk.settings.timeout
        self._pauses = 0

    @contextlib.asynccontextmanager
    async def timed(self) -> AsyncIterator[None]:
        """Raises TimeoutError."""
        token = CURRENT.set(self)
        try:
            async with asyncio.timeout(None if self._pauses else self._left) as self._limit:
                yield
        finally:
            self._limit = None
            self.over.set()
            CURRENT.reset(token)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """A person's time does not count."""
        now = asyncio.get_running_loop().time
        self._pauses += 1
        if self._limit and not self._limit.expired() and (deadline := self._limit.when()) is not None:
            self._left = deadline - now()
            self._limit.reschedule(None)
        try:
            yield
        finally:
            self._pauses -= 1
            if self._limit and not self._limit.expired() and not self._pauses:
                self._limit.reschedule(now() + self._left)


CURRENT: ContextVar[Call | None] = ContextVar("mcp_call", default=None)
"""The SDK carries it into a request's HTTP traffic, and into the questions that it can trace to one."""


def current_call() -> Call | None:
    """Tasks that a call started may outlast it."""
    call = CURRENT.get()
    return call if call and not call.over.is_set() else None


class Turns:
    """Before 2026-07-28, a server's question need not say which call it belongs to.

    So a call that changes something runs alone, apart from those that wait for a person. Calls that only
    read run together until the server first asks anything; if several were running then, they are repeated.
    """

    def __init__(self) -> None:
        self._running: list[Call] = []
        self._parked: list[Call] = []
        self._has_asked = False
        self._queue = asyncio.Lock()
        self._left = asyncio.Event()

    async def take(self, call: Call) -> None:
        with call.paused():
            async with self._queue:
                while self._running and not self._may_join(call):
                    self._left.clear()
                    await self._left.wait()
                if not call.over.is_set() and call not in self._running:
                    self._running.append(call)

    def _may_join(self, call: Call) -> bool:
        shares = not self._has_asked and not any(one.changes_world for one in (call, *self._running))
        return shares or call in self._running or call.over.is_set()

    def leave(self, call: Call) -> None:
        self._running = [one for one in self._running if one is not call]
        self._left.set()

    def asker(self) -> Call | None:
        """Whose the question is that has just come."""
        self._has_asked = True
        if len(self._running) > 1:
            for call in self._running:
                call.spoilt = True
        candidates = set(self._running or self._parked)
        return next((call for call in candidates if not call.spoilt and len(candidates) == 1), None)

    @contextlib.asynccontextmanager
    async def stepping_aside(self, call: Call) -> AsyncIterator[None]:
        """The step shows no question before its other calls have ended or asked, so they must go on."""
        self.leave(call)
        self._parked.append(call)
        try:
            yield
            await self.take(call)
        finally:
            self._parked.remove(call)
