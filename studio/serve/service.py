"""Runs one team for many callers on one event loop. It knows no protocol."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

from studio.errors import StudioError
from studio.nodes.input import input_fields
from studio.runtime.faults import record_fault
from studio.runtime.job import Job
from studio.runtime.result import result_of
from studio.runtime.run import Run
from studio.runtime.runs import Runtime
from studio.runtime.trace import STANDING_STILL, Summary
from studio.runtime.waiting import ready_to_wake
from studio.serve.inputs import check_value, fitted_to
from studio.values import Json

MAX_RUNS = 256
"""At work at once. One that waits for a person has been let go, and does not count."""
_SECONDS_BETWEEN_LOOKS = 1
"""Only our own runs say when they stand still, and another process may have taken one over."""

Result = dict[str, Json]


def stopping() -> StudioError:
    return StudioError("stopping", "The server is stopping, so nothing was run. Try again once it is back.")


class Service:
    """The job must have been granted what it wants. `tell` gets what the server's owner should know."""

    def __init__(self, runtime: Runtime, job: Job, file: Path | None, tell: Callable[[str], None]) -> None:
        self._runtime, self._job, self._file, self._tell = runtime, job, file, tell
        self._fields = input_fields(job.project.teams[job.team])
        self._at_work: set[asyncio.Task[Any]] = set()
        self._stirs: set[asyncio.Event] = set()
        self._is_stopping = False

    def require_room(self) -> None:
        if self._is_stopping:
            raise stopping()
        if len(self._at_work) >= MAX_RUNS:
            message = f"The server is at work on {MAX_RUNS} runs, so nothing was run. Try again in a moment."
            raise StudioError("busy", message)

    async def run(self, value: Json) -> Result:
        """Returns once the run has ended or stands still. It goes on even if this call is cancelled."""
        self.require_room()
        return await asyncio.shield(self._spawn(self._start_and_follow(value)))

    async def stop(self) -> None:
        """Every caller gets its answer now. Closing the runtime then leaves the unfinished runs resumable."""
        self._is_stopping = True
        for stir in self._stirs:
            stir.set()
        await asyncio.gather(*self._at_work, return_exceptions=True)

    def note_fault(self, error: BaseException) -> StudioError:
        self._tell(f"error: {record_fault(self._runtime.home, error)}")
        return StudioError("internal", "Something unexpected went wrong. The server's own output says more.")

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> "asyncio.Task[Result]":
        task = asyncio.create_task(work)
        self._at_work.add(task)
        task.add_done_callback(self._at_work.discard)
        return task

    async def _start_and_follow(self, value: Json) -> Result:
        return await self._follow(await asyncio.to_thread(self._start, value))

    def _start(self, value: Json) -> Run:
        check_value(value)
        value = fitted_to(self._fields, self._runtime.secrets.redactor.hidden_in(value))
        return self._runtime.start(self._job, value, file=self._file, grants=self._job.wants)

    async def _follow(self, run: Run) -> Result:
        summary = await self._settled(run)
        result = await asyncio.to_thread(result_of, run, summary)
        if news := _news(result):
            self._tell(f"Run {run.id} {news}")
        dues = [ask["due"] for ask in summary["asks"] if ask["due"] is not None]
        if dues and summary["status"] == "waiting":
            self._wake_at(min(dues) / 1000, run.id)
        return result

    async def _settled(self, run: Run) -> Summary:
        """A run that stands still is let go, so that any process can answer it."""
        loop, stir = asyncio.get_running_loop(), asyncio.Event()

        def on_stirred() -> None:
            # The run may outlast the loop.
            with contextlib.suppress(RuntimeError):
                loop.call_soon_threadsafe(stir.set)

        run.on_stirred = on_stirred
        self._stirs.add(stir)
        try:
            while True:
                stir.clear()
                was_owned = run.is_owned
                summary = await asyncio.to_thread(run.poll)
                if summary["status"] != "running" and not was_owned and not run.is_owned:
                    return summary
                if self._is_stopping:
                    if summary["status"] == "running":
                        summary["status"] = "interrupted"
                    return summary
                if summary["status"] in STANDING_STILL:
                    run.release()
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(_SECONDS_BETWEEN_LOOKS):
                        await stir.wait()
        finally:
            self._stirs.discard(stir)

    def _wake_at(self, due: float, run_id: str) -> None:
        """Nobody holds a waiting run, so without this its request would never take its default."""
        if (left := due - time.time()) > 0:
            # In stages, because the loop's clock may stand still while the computer sleeps.
            asyncio.get_running_loop().call_later(min(left, 60), self._wake_at, due, run_id)
        elif not self._is_stopping:
            self._spawn(self._take_defaults(run_id))

    async def _take_defaults(self, run_id: str) -> None:
        # Meanwhile it may have been deleted, paused or interrupted elsewhere. It is then left to a person.
        with contextlib.suppress(StudioError):
            if run := await asyncio.to_thread(ready_to_wake, self._runtime, run_id, unasked=True):
                await asyncio.to_thread(run.wake)
                await self._follow(run)


def _news(result: Result) -> str | None:
    """Only of a run that needs somebody, whose caller may be gone."""
    if result["error"]:
        return f"did not finish: {result['error']['message']}"
    if result["status"] == "paused":
        return f"is paused. To go on: studio resume {result['run_id']}"
    if result["waiting"]:
        first = result["waiting"][0]
        how = f"answer {result['run_id']} TEXT" if first.get("fields") else f"approve {result['run_id']}"
        return f"waits at {first['title']}. Decide in the window's Inbox, or with: studio {how}"
    return None
