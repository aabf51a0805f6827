"""Follows the runs that callers have set going, also when they have left, and after a restart."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from studio.errors import StudioError
from studio.runtime.history import is_stored, new_run_id
from studio.runtime.run import Run
from studio.runtime.runs import Runtime
from studio.runtime.sent import sent_from
from studio.runtime.trace import ENDED, Summary
from studio.runtime.waiting import STALE, ready_to_wake, require_means
from studio.serve.held import Held, Result
from studio.serve.ledger import Ledger
from studio.serve.limits import Load

_GONE = ("unknown_run", "unreadable_run", "snapshot_missing")

_Given = TypeVar("_Given")


class Carrying:
    def __init__(self, runtime: Runtime, ledger: Ledger, load: Load, tell: Callable[[str], None]) -> None:
        self._runtime, self._ledger, self._load, self._tell = runtime, ledger, load, tell
        self.is_stopping = False
        self.held: WeakValueDictionary[str, Held] = WeakValueDictionary()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._timers: dict[str, asyncio.TimerHandle] = {}

    def hold(self, run: Run) -> Held:
        """A `Run` that performs the work takes the place of one that only reads its journal."""
        held = self.held.get(run.id)
        if held is None or (held.run is not run and run.is_owned and not held.carrier):
            held = self.held[run.id] = Held(run, lambda: self.is_stopping)
        return held

    def spawn(self, work: Coroutine[Any, Any, _Given]) -> "asyncio.Task[_Given]":
        """Work that goes on if whoever awaits it is cancelled, and that `stop` waits for."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def carry(self, held: Held) -> None:
        """Until it has ended or stands still. It counts as at work from now."""
        held.pushes += 1
        if held.carrier is None:
            meanwhile = contextlib.ExitStack()
            meanwhile.enter_context(self._load.one_more_run())
            meanwhile.enter_context(held.listening())
            held.carrier = self.spawn(self._follow(held, meanwhile))

    async def stop(self) -> None:
        self.is_stopping = True
        for timer in self._timers.values():
            timer.cancel()
        for held in list(self.held.values()):
            held.stir()
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def recover(self) -> None:
        """Takes up what the ledger lists. A run that has an owner is left to it."""
        try:
            run_ids = self._ledger.unfinished()
        except StudioError as error:
            self._tell(f"warning: No run is resumed. {error.message}")
            return
        # A decision or a cancel that was accepted just before the end has had nobody to read it.
        with_mail = {path.name.partition(".")[0] for path in self._runtime.home.inbox.glob("*.json")}
        for run_id in run_ids:
            if not self._is_here(run_id):
                continue
            try:
                held = self.hold(await asyncio.to_thread(self._runtime.open, run_id))
                await self._take_up(held, has_mail=run_id in with_mail)
            except StudioError as error:
                if error.code in _GONE:
                    self._ledger.remove(run_id)
                self._tell(f"warning: Run {run_id} does not go on. {error.message}")

    async def resume(self, held: Held) -> None:
        await held.do(lambda: require_means(self._runtime, held.run))
        await held.do(held.run.resume)
        self.carry(held)

    def _is_here(self, run_id: str) -> bool:
        """A Temporal server's runs go on by themselves, so that one which is down delays no start."""
        if sent_from(self._runtime.home.runs / run_id):
            self._ledger.remove(run_id)
            return False
        if is_stored(self._runtime.home, run_id):
            return True
        # It was deleted or never began, unless another server is starting it just now.
        if run_id[:8] < new_run_id()[:8]:
            self._ledger.remove(run_id)
        return False

    async def _take_up(self, held: Held, *, has_mail: bool) -> None:
        summary = await held.do(held.run.poll)
        if summary["status"] in ENDED:
            self._ledger.remove(held.run.id)
        elif summary["status"] == "interrupted" or has_mail:
            await self.resume(held)
            self._tell(f"Run {held.run.id} goes on.")
        elif summary["status"] == "running":
            self.carry(held)
        else:
            self._mind_the_time(held.run.id, summary)

    async def _follow(self, held: Held, meanwhile: contextlib.ExitStack) -> Result:
        with meanwhile:
            try:
                pushes = None
                # What was seen before the last decision reached the run is out of date.
                while pushes != held.pushes:
                    pushes = held.pushes
                    summary, result = await held.settled(letting_go=True)
                    if summary["status"] in ENDED:
                        await asyncio.to_thread(self._ledger.remove, held.run.id)
            finally:
                held.carrier = None
        if news := _news(result):
            self._tell(f"Run {held.run.id} {news}")
        self._mind_the_time(held.run.id, summary)
        return result

    def _mind_the_time(self, run_id: str, summary: Summary) -> None:
        """Nobody holds a waiting run, so without this its request would never take its default."""
        if timer := self._timers.pop(run_id, None):
            timer.cancel()
        dues = [ask["due"] for ask in summary["asks"] if ask["due"] is not None]
        if dues and summary["status"] == "waiting" and time.time() * 1000 - min(dues) < STALE:
            self._wake_at(min(dues) / 1000, run_id)

    def _wake_at(self, due: float, run_id: str) -> None:
        self._timers.pop(run_id, None)
        if self.is_stopping:
            return
        if (left := due - time.time()) > 0:
            # In stages, because the loop's clock may stand still while the computer sleeps.
            self._timers[run_id] = asyncio.get_running_loop().call_later(
                min(left, 60), self._wake_at, due, run_id
            )
        else:
            self.spawn(self._take_defaults(run_id))

    async def _take_defaults(self, run_id: str) -> None:
        # Meanwhile it may have been deleted, paused or interrupted elsewhere. It is then left to a person.
        with contextlib.suppress(StudioError):
            if run := await asyncio.to_thread(ready_to_wake, self._runtime, run_id, unasked=True):
                held = self.hold(run)
                async with held.steering:
                    await held.do(held.run.wake)
                    self.carry(held)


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
