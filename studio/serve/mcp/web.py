"""`/mcp`, as streamable HTTP. The SDK is slow to import, so it waits for the first request."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from studio.serve.body import bytes_in
from studio.serve.callers import caller_of
from studio.serve.site import Site

if TYPE_CHECKING:
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager


def mount(site: Site) -> None:
    endpoint = _Endpoint(site)
    site.routes.append(Route("/mcp", endpoint, methods=["GET", "POST", "DELETE"]))
    site.lifespans.append(endpoint.lifespan)


class _Endpoint:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._keeper: asyncio.Task[None] | None = None
        self._sessions: asyncio.Future[StreamableHTTPSessionManager]

    @contextlib.asynccontextmanager
    async def lifespan(self) -> AsyncIterator[None]:
        self._sessions = asyncio.get_running_loop().create_future()
        try:
            yield
        finally:
            if self._keeper:
                self._keeper.cancel()
                await asyncio.wait([self._keeper])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        caller_of(scope, "mcp")
        # Read here, so that it is refused as any other body is if it is too large or too slow.
        unread: list[Message] = [{"type": "http.request", "body": await bytes_in(Request(scope, receive))}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        self._keeper = self._keeper or asyncio.create_task(self._keep_sessions())
        sessions = await asyncio.shield(self._sessions)
        with contextlib.nullcontext() if scope["method"] != "GET" else self._site.load.one_more_stream():
            await sessions.handle_request(scope, receive_again, send)

    async def _keep_sessions(self) -> None:
        """In a task of its own, since the SDK must be left by the task that entered it."""
        try:
            sessions = await asyncio.to_thread(self._new_sessions)
        except Exception as error:
            self._sessions.set_exception(error)
            return
        async with sessions.run():
            self._sessions.set_result(sessions)
            await asyncio.Event().wait()

    def _new_sessions(self) -> "StreamableHTTPSessionManager":
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

        from studio.serve.mcp.server import Teams

        teams = Teams(self._site.services, "on the team's web page or in the Inbox of Supervisor Studio")
        # The gate has checked Host and Origin.
        return StreamableHTTPSessionManager(
            teams.server, max_request_body_size=self._site.load.limits.megabytes << 20
        )
