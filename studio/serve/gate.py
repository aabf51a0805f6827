"""What every request passes before any route, so that a new route is closed unless it is opened here."""

import asyncio
import contextlib
from collections.abc import Callable

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from studio.errors import StudioError
from studio.serve.access import Access
from studio.serve.refusals import refusal
from studio.serve.service import stopping

_ALWAYS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]
_SECONDS_TO_LINGER = 5


class Gate:
    """It also turns every error into a refusal. `on_fault` notes an unexpected one, and words it."""

    def __init__(self, app: ASGIApp, access: Access, on_fault: Callable[[Exception], StudioError]) -> None:
        self._app = app
        self._access = access
        self._on_fault = on_fault

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = _Exchange(receive, send)
        try:
            self._check(scope)
            await self._app(scope, exchange.receive, exchange.send)
        except ClientDisconnect:
            pass
        except StudioError as error:
            await exchange.refuse(error)
        except asyncio.CancelledError:
            await exchange.refuse(stopping(), linger=False)
            raise
        except Exception as error:
            await exchange.refuse(self._on_fault(error))

    def _check(self, scope: Scope) -> None:
        headers = Headers(scope=scope)
        is_page = scope["path"] == "/" and scope["method"] in ("GET", "HEAD")
        if not is_page and scope["path"] != "/health":
            self._access.check_token(headers.get("authorization", ""))
        # Only HTTP/1.0 may leave it out, as some health checks do and no browser does.
        host = headers.get("host", "localhost")
        self._access.check_host(host)
        self._access.check_origin(headers.get("origin"), host)


class _Exchange:
    def __init__(self, receive: Receive, send: Send) -> None:
        self._receive, self._send = receive, send
        self._is_read = self._is_answered = False

    async def receive(self) -> Message:
        message = await self._receive()
        self._is_read = not message.get("more_body")
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self._is_answered = True
            message = {**message, "headers": [*message["headers"], *_ALWAYS]}
        await self._send(message)

    async def refuse(self, error: StudioError, *, linger: bool = True) -> None:
        if self._is_answered:
            return
        response = refusal(error)
        start = {"status": response.status_code, "headers": response.raw_headers}
        await self.send({"type": "http.response.start", **start})
        await self.send({"type": "http.response.body", "body": response.body, "more_body": True})
        # Many clients read only once they have sent everything. Closing now would show them a broken pipe.
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_TO_LINGER):
                while linger and not self._is_read:
                    await self.receive()
        await self.send({"type": "http.response.body"})
