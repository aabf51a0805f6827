"""One worker: polls a queue for runs to drive and attempts to make, until it is told to stop."""

import asyncio
import contextlib
import logging
import os
import socket
import sys
import time
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

from temporalio.worker import Worker

from studio.errors import StudioError
from studio.files import remove_folder
from studio.runtime.event_loop import new_loop
from studio.runtime.faults import in_words
from studio.runtime.home import Home
from studio.runtime.observing.json_log import JsonLog
from studio.runtime.temporal import pulse
from studio.runtime.temporal.activities import Activities
from studio.runtime.temporal.admission import Admission
from studio.runtime.temporal.link import RUN_ID, Link
from studio.runtime.temporal.parcels import Parcel
from studio.runtime.temporal.wire import own_version
from studio.runtime.temporal.workflow import RunWorkflow, keep
from studio.values import it_said

SECONDS_TO_FINISH = 8
"""For the attempts in hand, once it is told to stop. Docker waits 10."""
_MOST_AS_HOST = 10_000
_SECONDS_BETWEEN_SWEEPS = 3600
_SECONDS_KEPT = 86400


class Service:
    def __init__(
        self,
        address: str,
        home: Home,
        admission: Admission,
        at_once: int,
        tell: Callable[[str], None],
        log: JsonLog | None = None,
    ) -> None:
        self._address = address
        self._home = home
        self._admission = admission
        self._at_once = at_once
        self._tell = tell
        self._log = log
        self._name = f"{os.getpid()}-{os.urandom(3).hex()}@{socket.gethostname()}"
        self._loop = new_loop()
        self._stop = asyncio.Event()

    def run(self, on_ready: Callable[[], None]) -> None:
        logging.getLogger("temporalio.worker").addHandler(_Refusals(self._tell))
        # Otherwise each turn of the attempts' loop would wait 5 ms for a busy workflow.
        sys.setswitchinterval(0.001)
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve(on_ready))

    def stop(self) -> None:
        """From any thread, or from a signal's handler."""
        with contextlib.suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._stop.set)

    async def _serve(self, on_ready: Callable[[], None]) -> None:
        link = await Link.connect(self._address, self._home)
        await link.ping()
        own_queue = f"{link.address.queue}/{self._name}"
        activities = Activities(link, self._admission, own_queue, self._tell, self._log)
        for_anyone = [activities.admit, activities.perform, activities.is_open]
        parts = [
            asyncio.create_task(self._attempt(link, link.address.queue, for_anyone, self._at_once)),
            # What waits in this queue takes the worker for lost, so it is not kept waiting.
            asyncio.create_task(self._attempt(link, own_queue, [activities.perform], _MOST_AS_HOST)),
            asyncio.create_task(asyncio.to_thread(lambda: asyncio.run(self._drive()))),
        ]
        chores = [asyncio.create_task(_beat(link, self._tell)), asyncio.create_task(_sweep(link))]
        try:
            pulse.beat(self._home)
            on_ready()
            await asyncio.wait(parts, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._stop.set()
            for chore in chores:
                chore.cancel()
            pulse.end(self._home)
            endings = await asyncio.gather(*parts, return_exceptions=True)
            await activities.handlers.close()
        if error := next(filter(None, endings), None):
            message = f"The worker cannot go on.{it_said(str(error.__cause__ or error))}"
            raise StudioError("worker_failed", message) from None

    async def _attempt(self, link: Link, queue: str, activities: Sequence[Any], at_once: int) -> None:
        worker = Worker(
            link.client,
            task_queue=queue,
            activities=activities,
            identity=self._name,
            build_id=own_version(),
            max_concurrent_activities=at_once,
            max_heartbeat_throttle_interval=timedelta(seconds=1),
            graceful_shutdown_timeout=timedelta(seconds=SECONDS_TO_FINISH),
        )
        await _until_stopped(worker, asyncio.ensure_future(self._stop.wait()))

    async def _drive(self) -> None:
        """On a thread of its own, so that no long round of a workflow delays a heartbeat."""
        link = await Link.connect(self._address, self._home)
        worker = Worker(
            link.client,
            task_queue=link.address.queue,
            workflows=[RunWorkflow, Parcel],
            activities=[keep],
            no_remote_activities=True,
            identity=self._name,
            build_id=own_version(),
            sticky_queue_schedule_to_start_timeout=timedelta(seconds=2),
            # The only way to lift the limit of 2 s on an activation. One large value can take that long on a
            # busy machine, and would at every retry. Workflows then run on this thread.
            debug_mode=True,
        )
        stopped = asyncio.run_coroutine_threadsafe(self._stop.wait(), self._loop)
        await _until_stopped(worker, asyncio.wrap_future(stopped))


async def _until_stopped(worker: Worker, stopped: asyncio.Future[Any]) -> None:
    running = asyncio.create_task(worker.run())
    await asyncio.wait([running, stopped], return_when=asyncio.FIRST_COMPLETED)
    if not running.done():
        await worker.shutdown()
    await running


async def _beat(link: Link, tell: Callable[[str], None]) -> None:
    is_well = True
    while True:
        await asyncio.sleep(pulse.SECONDS_BETWEEN)
        try:
            await link.ping()
            pulse.beat(link.home)
        except StudioError as error:
            if is_well:
                tell(f"warning: {error.message}\nThe worker keeps trying.")
            is_well = False
        else:
            if not is_well:
                tell("The worker is at work again.")
            is_well = True


async def _sweep(link: Link) -> None:
    """The files of an ended run are on the server, and with whoever has read it."""
    while True:
        for folder in await asyncio.to_thread(lambda: list(link.home.worker.glob("*/"))):
            with contextlib.suppress(StudioError, OSError):
                is_old = folder.is_dir() and folder.stat().st_mtime < time.time() - _SECONDS_KEPT
                if is_old and RUN_ID.fullmatch(folder.name) and not await link.is_open(folder.name):
                    await asyncio.to_thread(remove_folder, folder)
        await asyncio.sleep(_SECONDS_BETWEEN_SWEEPS)


class _Refusals(logging.Handler):
    """Tells of the runs that this worker cannot drive, which otherwise only their histories would show."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        super().__init__(logging.WARNING)
        self._tell = tell

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if error and (workflow := getattr(record, "temporal_workflow", None)):
            self._tell(f"warning: Left run {workflow['workflow_id']} to other workers. {in_words(error)}")
