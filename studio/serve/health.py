"""`GET /health`: whether the server can take a run."""

import asyncio
import math
import time

from starlette.requests import Request
from starlette.responses import Response

from studio.errors import StudioError
from studio.runtime.runs import Runtime
from studio.serve.refusals import as_json, refusal

SECONDS_TO_WAIT = 3
"""Less than the container's check waits."""
SECONDS_FRESH = 1
"""Anybody may ask, so that must not become as many requests to Temporal."""


class Health:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._look: asyncio.Task[bool] | None = None
        self._looked_at = -math.inf

    async def answer(self, _: Request) -> Response:
        if self._runtime.on and not await self._reaches(self._runtime.on):
            # It needs no token, so it does not give the address away.
            message = "The server cannot use Temporal, so it can start no run. Check that Temporal runs."
            return refusal(StudioError("temporal_unreachable", message))
        return as_json({"status": "ok"})

    async def _reaches(self, address: str) -> bool:
        if self._look is None or (self._look.done() and time.monotonic() - self._looked_at >= SECONDS_FRESH):
            self._look = asyncio.create_task(self._ask(address))
        done, _ = await asyncio.wait([look := self._look], timeout=SECONDS_TO_WAIT)
        return bool(done) and look.result()

    async def _ask(self, address: str) -> bool:
        try:
            await asyncio.wrap_future(self._runtime.courier.ping(address))
        except StudioError:
            return False
        finally:
            self._looked_at = time.monotonic()
        return True
