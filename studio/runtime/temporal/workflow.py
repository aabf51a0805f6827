"""The workflow that is a run."""

import asyncio
from collections import deque
from datetime import timedelta

from temporalio import activity, workflow
from temporalio.common import RawValue
from temporalio.exceptions import ApplicationError

from studio.runtime.temporal.leg import Leg
from studio.runtime.temporal.wire import KEEP, MESSAGE, RUN, Baton, Opening


# The sandbox would import every kind anew for each run. Each replay is checked against the journal instead.
@workflow.defn(name=RUN, sandboxed=False)
class RunWorkflow:
    def __init__(self) -> None:
        self._messages: deque[bytes] = deque()

    @workflow.signal(name=MESSAGE)
    def hear(self, message: RawValue) -> None:
        self._messages.append(message.payload.data)

    @workflow.run
    async def run(self, baton: bytes, project: bytes, brief: bytes, start: bytes, journal: bytes) -> str:
        leg = Leg(Opening(baton, project, brief, start, journal), self._messages)
        running, was_cancelled = asyncio.create_task(leg.run()), False
        while not running.done():
            try:
                await asyncio.shield(running)
            except asyncio.CancelledError:
                # With Temporal's own tools. The journal must say so too.
                self._messages.append(b'{"type":"cancel"}')
                was_cancelled = True
        if (ending := running.result()) is None:
            opening = leg.next_opening()
            seconds = Baton.of(baton).pace.task_seconds(len(opening.journal))
            workflow.continue_as_new(args=opening, task_timeout=timedelta(seconds=seconds))
        status, code = ending
        if status == "failed":
            raise ApplicationError("The run failed. 'studio trace' says why.", type=code, non_retryable=True)
        if status == "cancelled" and was_cancelled:
            raise asyncio.CancelledError
        return status


@activity.defn(name=KEEP)
async def keep(piece: bytes) -> bytes:
    """It is local, and what a local activity returns is recorded in a marker."""
    return piece
