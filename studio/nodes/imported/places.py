"""Where a user's function runs: a blocking one in a pool, an async one on an event loop of the user's side.

Neither is ever the performer's thread, so no function can hold up other runs. All threads are daemons,
since a function that was given up at its time limit must not keep the program from ending.
"""

import asyncio
import contextvars
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, NamedTuple

MOST_THREADS = 256


class Ended(NamedTuple):
    """An exception travels as a value, because asyncio gives some of them a meaning of its own."""

    value: Any = None
    error: BaseException | None = None


class _Shared:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: SimpleQueue[tuple[Future[Ended], Callable[[], Any]]] = SimpleQueue()
        self._threads = self._unfinished = 0
        self._loop: asyncio.AbstractEventLoop | None = None

    def submit(self, work: Callable[[], Any]) -> "Future[Ended]":
        future: Future[Ended] = Future()
        with self._lock:
            self._unfinished += 1
            if self._threads < min(self._unfinished, MOST_THREADS):
                threading.Thread(target=self._work, name="studio-function", daemon=True).start()
                self._threads += 1
        self._waiting.put((future, work))
        return future

    def _work(self) -> None:
        while True:
            self._do(*self._waiting.get())

    def _do(self, future: "Future[Ended]", work: Callable[[], Any]) -> None:
        ended = None
        if future.set_running_or_notify_cancel():
            try:
                ended = Ended(work())
            except BaseException as error:
                ended = Ended(error=error)
        with self._lock:
            self._unfinished -= 1
        if ended:
            future.set_result(ended)

    def loop(self) -> asyncio.AbstractEventLoop:
        """One for the life of the process, so that an async client still works in the next run."""
        with self._lock:
            if self._loop is None:
                made: Future[asyncio.AbstractEventLoop] = Future()
                threading.Thread(target=_spin, args=(made,), name="studio-functions", daemon=True).start()
                self._loop = made.result()
            return self._loop


def _spin(made: "Future[asyncio.AbstractEventLoop]") -> None:
    made.set_result(loop := asyncio.new_event_loop())
    loop.run_forever()


SHARED = _Shared()


class Place(NamedTuple):
    loop: asyncio.AbstractEventLoop | None = None
    """The caller's, to which its clients are bound."""
    context: contextvars.Context | None = None
    patient: bool = False
    """A cancelled call ends only when its thread has, so that whoever waits knows that nothing goes on."""

    async def blocking(self, work: Callable[[], Any]) -> Ended:
        context = self._context()
        future = SHARED.submit(lambda: context.run(work))
        try:
            return await asyncio.wrap_future(future)
        finally:
            if self.patient and future.running():
                await asyncio.wrap_future(future)

    async def awaiting(self, work: Callable[[], Awaitable[Any]]) -> Ended:
        async def attend() -> Ended:
            try:
                return Ended(await work())
            except GeneratorExit:
                raise
            except BaseException as error:
                return Ended(error=error)

        loop = self.loop if self.loop and self.loop.is_running() else SHARED.loop()
        future = self._context().run(asyncio.run_coroutine_threadsafe, attend(), loop)
        try:
            return await asyncio.wrap_future(future)
        except asyncio.CancelledError as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            # The caller's loop was shut down before the function began.
            return Ended(error=error)

    def _context(self) -> contextvars.Context:
        return self.context.copy() if self.context else contextvars.Context()
