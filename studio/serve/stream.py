"""A run's events as server-sent events."""

import asyncio
import json
import time

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from studio.runtime.events import Event
from studio.serve.refusals import was_left
from studio.serve.service import Service

SECONDS_BETWEEN_KEEP_ALIVES = 15
_HEADERS = [(b"content-type", b"text/event-stream; charset=utf-8"), (b"x-accel-buffering", b"no")]


class EventStream(Response):
    """It ends with the result. If the server stops first it ends without, so that its reader comes back."""

    def __init__(self, service: Service, run_id: str, after: int) -> None:
        super().__init__()
        self._service, self._run_id, self._after = service, run_id, after

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def write(data: bytes, *, more: bool = True) -> None:
            await send({"type": "http.response.body", "body": data, "more_body": more})

        async def until_it_leaves() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass

        async with self._service.watching(self._run_id, self._after) as batches:
            await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
            left, written = asyncio.create_task(until_it_leaves()), time.monotonic()
            try:
                async for batch in batches:
                    if left.done() or scope["method"] == "HEAD":
                        break
                    if (
                        batch
                        and self._service.is_stopping
                        and batch[-1]["type"] == "result"
                        and was_left(batch[-1])
                    ):
                        batch.pop()
                    if batch or time.monotonic() - written >= SECONDS_BETWEEN_KEEP_ALIVES:
                        await write(b"".join(map(_framed, batch)) or b": keep-alive\n\n")
                        written = time.monotonic()
                await write(b"", more=False)
            finally:
                left.cancel()


def _framed(event: Event) -> bytes:
    number = f"id: {event['id']}\n" if event["type"] == "log" else ""
    # In ASCII, since some readers also break lines at U+2028.
    return f"event: {event['type']}\n{number}data: {json.dumps(event, separators=(',', ':'))}\n\n".encode()
