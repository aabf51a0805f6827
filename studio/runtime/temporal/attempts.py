"""Workflow code: has a run's attempts made by activities, and turns what becomes of them into inputs."""

import asyncio
import json
from collections import Counter
from collections.abc import Callable
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, TimeoutType
from temporalio.exceptions import TimeoutError as TimedOut

from studio.errors import StepError
from studio.runtime.home import Home
from studio.runtime.live_step import LiveStep, bad_value
from studio.runtime.temporal.wire import ADMIT, PERFORM, Baton, Made
from studio.values import Json, encode

AT_HOST = frozenset({"tool", "extension", "action", "keep_file"})
"""The handlers that leave something on their machine for the next to find: a file, a session, a question."""
MOST_LOSSES = 10
"""An attempt that takes its worker down each time must not go through them all for ever."""
_ONCE = RetryPolicy(maximum_attempts=1)
_NO_LIMIT = timedelta(days=365)
"""The time limits are the engine's."""


class Attempts:
    def __init__(self, baton: Baton, home: Home, tell: Callable[[Callable[[], None]], None]) -> None:
        """`tell` has something done in the workflow's next round. The baton is kept up to date."""
        self.feed: Callable[[bytes], object] = lambda _: None
        self.newly_made: Made = {}
        self.traffic = 0
        """The bytes that have gone to activities and come back."""
        self._baton = baton
        self._home = home
        self._tell = tell
        self._heartbeat = timedelta(seconds=baton.pace.heartbeat)
        self._due: list[tuple[LiveStep, Json]] = []
        self._out: dict[int, dict[int, asyncio.Task[None]]] = {}
        self._admitting: asyncio.Task[Json] | None = None
        self._losses: Counter[tuple[str, int]] = Counter()
        self._cut_off = dict.fromkeys(baton.cut_off)

    async def admit(self) -> Json:
        """Has a worker become the run's host, or gives its refusal."""
        if self._admitting is None or self._admitting.done():
            self._admitting = asyncio.create_task(self._admit())
        return await asyncio.shield(self._admitting)

    @property
    def are_out(self) -> bool:
        return any(self._out.values())

    def add(self, live: LiveStep, command: Json) -> None:
        self._due.append((live, command))
        self._out.setdefault(command["step"], {})

    def send_out(self) -> None:
        """Once the journal has them."""
        for live, command in self._due:
            if (of_step := self._out.get(command["step"])) is not None:
                of_step[command["position"]] = asyncio.create_task(self._attempt(live, command))
        self._due.clear()

    def stop(self, step: int) -> None:
        for task in self._out.pop(step, {}).values():
            task.cancel()

    async def _admit(self) -> Json:
        verdict = json.loads(
            await workflow.execute_activity(
                ADMIT,
                encode({"made": self._baton.made}),
                start_to_close_timeout=_NO_LIMIT,
                heartbeat_timeout=self._heartbeat,
                retry_policy=RetryPolicy(maximum_interval=timedelta(seconds=30)),
            )
        )
        self._baton.host = verdict.get("host")
        return verdict.get("refusal")

    async def _attempt(self, live: LiveStep, command: Json) -> None:
        try:
            news = await self._have_made(live, command)
        except StepError as error:
            news = encode(live.not_performed(command, error, self._home))
        if self._out.get(command["step"], {}).pop(command["position"], None):
            self._tell(lambda: self._hand_in(live, command, news))

    def _hand_in(self, live: LiveStep, command: Json, news: bytes) -> None:
        try:
            self.feed(news)
        except ValueError:
            self.feed(encode(live.not_performed(command, bad_value(), self._home)))

    async def _have_made(self, live: LiveStep, command: Json) -> bytes:
        place = [live.key, live.team, live.node, live.title]
        order = encode({"command": command, "place": place, "cut_off": live.key in self._cut_off})
        while True:
            host = await self._host() if command["handler"] in AT_HOST else None
            try:
                report: bytes = await workflow.execute_activity(
                    PERFORM,
                    order,
                    task_queue=host,
                    schedule_to_start_timeout=self._heartbeat if host else None,
                    start_to_close_timeout=_NO_LIMIT,
                    heartbeat_timeout=self._heartbeat,
                    retry_policy=_ONCE,
                    summary=live.key[-100:],
                )
            except ActivityError as error:
                if command["step"] not in self._out:
                    raise asyncio.CancelledError from None
                if host and host == self._baton.host:
                    self._baton.host = None
                # One that never reached its worker has done nothing, and the engine need not hear of it.
                if isinstance(error.cause, TimedOut) and error.cause.type == TimeoutType.SCHEDULE_TO_START:
                    continue
                return self._lost(live, command)
            self.traffic += len(order) + len(report)
            head, _, news = report.partition(b"\n")
            self._note(json.loads(head), host)
            return news

    async def _host(self) -> str:
        while not self._baton.host:
            if refusal := await self.admit():
                raise StepError(refusal["code"], f"cannot go on. {refusal['message']}")
        return self._baton.host

    def _lost(self, live: LiveStep, command: Json) -> bytes:
        self._losses[effect := (live.key, command["position"])] += 1
        if self._losses[effect] >= MOST_LOSSES:
            raise StepError(
                "worker_lost",
                f"lost the worker that was doing its work {MOST_LOSSES} times. "
                "See whether it takes more memory than the workers have, then retry.",
                in_doubt=True,
            )
        return encode({"type": "lost", "step": command["step"], "position": command["position"]})

    def _note(self, head: Json, host: str | None) -> None:
        if head["cut_off"]:
            self._cut_off |= dict.fromkeys(head["cut_off"])
            self._baton.cut_off = list(self._cut_off)
        for name, (count, digest) in head["made"].items():
            # Reports overtake each other.
            if count >= self._baton.made.get(name, (0, ""))[0]:
                self._baton.made[name] = self.newly_made[name] = (count, digest)
        if head["made"] and host != self._baton.host:
            # The new host has not seen these.
            self._baton.host = None
