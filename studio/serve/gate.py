"""What every request passes before any route, so that a new route is closed unless it is opened here."""

import asyncio
import contextlib
import time
from dataclasses import replace
from http import HTTPMethod

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.routing import Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from studio.errors import StudioError
from studio.runtime.history import RUN_ID
from studio.serve.body import bytes_in
from studio.serve.callers import IN_SCOPE, REQUEST_ID, Caller, new_request_id, traceparent_in
from studio.serve.limits import Limits
from studio.serve.refusals import refusal
from studio.serve.service import stopping
from studio.serve.site import Finished, Site
from studio.serve.webhook import PATH, SIGNATURE

_ALWAYS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]
_SECONDS_TO_LINGER = 5
_CALLER_LEFT = 499


class Gate:
    """It also turns every error into a refusal, and tells the site's onlookers of every request."""

    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app, self._site = app, site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Many clients are given `/mcp/`, and would not follow a redirect with their body and token.
        if scope["path"] != "//":
            scope["path"] = scope["path"].removesuffix("/") or "/"
        began, headers = time.perf_counter(), Headers(scope=scope)
        caller = scope[IN_SCOPE] = self._stranger(scope, headers)
        exchange = _Exchange(receive, send, caller.request_id, self._site.load.limits)
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "OTHER"
        route = self._route_of(scope)
        try:
            await self._check(scope, headers, exchange)
            await self._app(scope, exchange.receive, exchange.send)
        except ClientDisconnect:
            pass
        except asyncio.CancelledError:
            await exchange.refuse(stopping(), linger=False)
            raise
        except Exception as error:
            told = error if isinstance(error, StudioError) else self._site.service.note_fault(error)
            self._site.audit.note_refusal(told, scope[IN_SCOPE], tried=f"{method} {route or '?'}")
            await exchange.refuse(told)
        finally:
            took = ((exchange.refused_at or time.perf_counter()) - began) * 1000
            named = scope.get("path_params", {}).get("run_id", "")
            run_id = named if RUN_ID.fullmatch(named) else None
            self._tell_onlookers(
                Finished(scope[IN_SCOPE], method, route, exchange.status or _CALLER_LEFT, took, run_id)
            )

    def _stranger(self, scope: Scope, headers: Headers) -> Caller:
        given = headers.get("x-request-id", "")
        is_harmless = REQUEST_ID.fullmatch(given) and not self._site.access.is_secret(given)
        return Caller(
            "http",
            scope["client"][0] if scope.get("client") else "",
            given if is_harmless else new_request_id(),
            traceparent_in(headers.get("traceparent", "")),
        )

    def _route_of(self, scope: Scope) -> str:
        found = (route for route in self._site.routes if route.matches(scope)[0] != Match.NONE)
        return getattr(next(found, None), "path", "")

    async def _check(self, scope: Scope, headers: Headers, exchange: "_Exchange") -> None:
        access, asked = self._site.access, (scope["method"], scope["path"])
        size = int(headers.get("content-length", 0))
        if asked in (("GET", "/"), ("HEAD", "/")) or scope["path"] == "/health":
            name = ""
        elif asked == ("POST", PATH) and access.takes_signatures and SIGNATURE in headers:
            self._site.load.limits.check_body(size)
            exchange.unread = await bytes_in(Request(scope, exchange.receive))
            name = access.check_signature(headers[SIGNATURE], exchange.unread)
        else:
            name = access.check_token(headers.get("authorization", ""))
        scope[IN_SCOPE] = replace(scope[IN_SCOPE], name=name)
        # Only HTTP/1.0 may leave it out, as some health checks do and no browser does.
        host = headers.get("host", "localhost")
        access.check_host(host)
        access.check_origin(headers.get("origin"), host)
        if name:
            self._site.load.count_request(name)
        self._site.load.limits.check_body(size)

    def _tell_onlookers(self, finished: Finished) -> None:
        for onlooker in self._site.onlookers:
            try:
                onlooker(finished)
            except Exception as error:
                self._site.service.note_fault(error)


class _Exchange:
    def __init__(self, receive: Receive, send: Send, request_id: str, limits: Limits) -> None:
        self._receive, self._send, self._limits = receive, send, limits
        self._headers = [*_ALWAYS, (b"x-request-id", request_id.encode())]
        self._is_read, self._size = False, 0
        self.status: int | None = None
        self.refused_at: float | None = None
        self.unread: bytes | None = None
        """A body that the gate had to read, and the route has yet to."""

    async def receive(self) -> Message:
        if (body := self.unread) is not None:
            self.unread = None
            return {"type": "http.request", "body": body}
        message = await self._next()
        self._size += len(message.get("body", b""))
        self._limits.check_body(self._size)
        return message

    async def _next(self) -> Message:
        message = await self._receive()
        self._is_read = not message.get("more_body")
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            message = {**message, "headers": [*message.get("headers", ()), *self._headers]}
        await self._send(message)

    async def refuse(self, error: StudioError, *, linger: bool = True) -> None:
        if self.status:
            return
        response = refusal(error)
        start = {"status": response.status_code, "headers": response.raw_headers}
        await self.send({"type": "http.response.start", **start})
        await self.send({"type": "http.response.body", "body": response.body, "more_body": True})
        self.refused_at = time.perf_counter()
        # Many clients read only once they have sent everything. Closing now would show them a broken pipe.
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_TO_LINGER):
                while linger and not self._is_read:
                    await self._next()
        await self.send({"type": "http.response.body"})
