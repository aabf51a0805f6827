"""A run as an event loop sees it. All who look at it at the same time share one."""

import asyncio
import contextlib
import threading
from collections.abc import AsyncGenerator, Callable, Iterator
from typing import TypeVar

from studio.runtime.events import Event, EventReader
from studio.runtime.result import as_left, result_of
from studio.runtime.run import Run
from studio.runtime.trace import STANDING_STILL, Summary
from studio.values import Json

Result = dict[str, Json]
_SOONEST, _LATEST_IF_LIVE, _LATEST, _IF_IT_TELLS = 0.02, 0.1, 0.25, 1.0
"""Seconds between looks. Only a run that this process performs and carries says when it stands still."""

_Given = TypeVar("_Given")


class Held:
    def __init__(self, run: Run, is_stopping: Callable[[], bool]) -> None:
        self.run = run
        self.steering = asyncio.Lock()
        """Held from looking at the run until what was sent to it has been heard."""
        self.carrier: asyncio.Task[Result] | None = None
        """Follows the run while it is at work for a caller of ours."""
        self.pushes = 0
        """How often it has been set going."""
        self._is_stopping = is_stopping
        self._stirred = asyncio.Event()
        self._lock = threading.Lock()

    async def do(self, work: Callable[[], _Given]) -> _Given:
        """On a thread, and one at a time, since even a look may take the run over."""

        def alone() -> _Given:
            with self._lock:
                return work()

        return await asyncio.to_thread(alone)

    def stir(self) -> None:
        stirred, self._stirred = self._stirred, asyncio.Event()
        stirred.set()

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        """A trigger or the window may be listening too."""
        loop, before = asyncio.get_running_loop(), self.run.on_stirred

        def on_stirred() -> None:
            before()
            # The run may outlast the loop.
            with contextlib.suppress(RuntimeError):
                loop.call_soon_threadsafe(self.stir)

        self.run.on_stirred = on_stirred
        try:
            yield
        finally:
            if self.run.on_stirred is on_stirred:
                self.run.on_stirred = before

    async def result(self) -> Result:
        return await self.do(lambda: result_of(self.run, self.run.poll()))

    async def awaited(self) -> Result:
        return await asyncio.shield(self.carrier) if self.carrier else (await self.settled())[1]

    async def settled(self, *, letting_go: bool = False) -> tuple[Summary, Result]:
        """`letting_go` frees a run that stands still, so that any process can answer it."""

        def look() -> tuple[Summary, Result] | None:
            was_owned = self.run.is_owned
            summary = self.run.poll()
            is_free = not (letting_go and (was_owned or self.run.is_owned))
            if (summary["status"] != "running" and is_free) or self._is_stopping() or self.run.stalled:
                return summary, self._as_left(summary)
            if letting_go and summary["status"] in STANDING_STILL:
                self.run.release()
            return None

        pause = _SOONEST
        while True:
            stirred = self._stirred
            if found := await self.do(look):
                return found
            await _wait(stirred, _IF_IT_TELLS if letting_go and self.run.is_owned else pause)
            pause = min(pause * 1.5, _LATEST)

    async def until(self, condition: Callable[[Summary], bool], seconds: float) -> bool:
        """False if the time ran out first, or the server is stopping."""
        loop = asyncio.get_running_loop()
        deadline, pause = loop.time() + seconds, _SOONEST / 10
        while True:
            stirred = self._stirred
            if condition(await self.do(self.run.poll)):
                return True
            if self._is_stopping() or loop.time() > deadline:
                return False
            await _wait(stirred, pause)
            pause = min(pause * 2, _LATEST)

    async def batches(self, after: int) -> AsyncGenerator[list[Event], None]:
        """What is new at each look, which may be nothing. The last ends with the result."""
        with EventReader(self.run, after) as reader:

            def look() -> tuple[int, list[Event], bool]:
                version, summary = self.run.trace.version(), self.run.poll()
                if summary["status"] == "running" and not (self._is_stopping() or self.run.stalled):
                    return version, reader.read(), False
                return version, [*reader.read(), {"type": "result", **self._as_left(summary)}], True

            loop, pause = asyncio.get_running_loop(), _SOONEST
            seen, heeded, due = -1, self._stirred, 0.0
            while True:
                stirred = self._stirred
                events: list[Event] = []
                # Asking a live trace for its version is far cheaper than a look, which takes a thread.
                is_same = self.run.is_owned and self.run.trace.version() == seen and stirred is heeded
                if not is_same or loop.time() > due:
                    seen, events, is_last = await self.do(look)
                    heeded, due = stirred, loop.time() + _IF_IT_TELLS
                    if is_last:
                        yield events
                        return
                yield events
                latest = _LATEST_IF_LIVE if self.run.is_owned else _LATEST
                pause = _SOONEST if events else min(pause * 1.5, latest)
                await _wait(stirred, pause)

    def _as_left(self, summary: Summary) -> Result:
        return result_of(self.run, as_left(self.run, summary))


async def _wait(stirred: asyncio.Event, seconds: float) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await stirred.wait()
