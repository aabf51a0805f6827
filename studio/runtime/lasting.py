"""Holds what outlasts a step, such as a connection to a server, until the app ends."""

import asyncio
import contextlib
from collections.abc import Callable, Hashable
from contextlib import AbstractAsyncContextManager
from typing import Any, NamedTuple

from studio.errors import StepError

_SECONDS_TO_CLOSE = 6


class _Held(NamedTuple):
    opened: "asyncio.Future[Any]"
    unwanted: asyncio.Event
    task: "asyncio.Task[None]"


class Lasting:
    def __init__(self) -> None:
        self._held: dict[Hashable, _Held] = {}

    async def get(self, key: Hashable, opener: Callable[[], AbstractAsyncContextManager[Any]]) -> Any:
        if key not in self._held or self._held[key].task.done():
            opened, unwanted = asyncio.get_running_loop().create_future(), asyncio.Event()
            # Nobody may be left to hear of a failure.
            opened.add_done_callback(asyncio.Future.exception)
            self._held[key] = _Held(opened, unwanted, asyncio.create_task(_hold(opener, opened, unwanted)))
        return await asyncio.shield(self._held[key].opened)

    async def drop(self, key: Hashable) -> None:
        if held := self._held.pop(key, None):
            held.unwanted.set()
            if held.opened.done():
                await asyncio.wait([held.task], timeout=_SECONDS_TO_CLOSE)
            held.task.cancel()
            await asyncio.wait([held.task], timeout=_SECONDS_TO_CLOSE)

    async def close(self) -> None:
        await asyncio.gather(*map(self.drop, list(self._held)))


async def _hold(
    opener: Callable[[], AbstractAsyncContextManager[Any]],
    opened: "asyncio.Future[Any]",
    unwanted: asyncio.Event,
) -> None:
    failure: Exception = StepError("connection_closed", "lost its connection. Try again.", retryable=True)
    try:
        async with opener() as thing:
            opened.set_result(thing)
            await unwanted.wait()
    except Exception as error:
        failure = error
    finally:
        with contextlib.suppress(asyncio.InvalidStateError):
            opened.set_exception(failure)
