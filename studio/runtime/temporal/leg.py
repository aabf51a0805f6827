"""Workflow code: drives a run's engine and steps, until the run ends or its history should.

It works in rounds. Each feeds the engine the news, lets the steps run until they all wait, records what the
journal has gained, and only then sends the attempts out.
"""

import asyncio
import contextlib
import json
from collections import deque
from collections.abc import Callable
from datetime import timedelta
from functools import lru_cache
from pathlib import Path

from temporalio import workflow

from studio import _core
from studio.errors import StudioError
from studio.project.file import loads
from studio.runtime.home import Home
from studio.runtime.job import Job
from studio.runtime.live_step import LiveStep
from studio.runtime.temporal.attempts import Attempts
from studio.runtime.temporal.wire import KEEP, Baton, Opening, Piece, own_version
from studio.values import Json, encode

_COMMANDS_IN_A_ROUND = 2000
"""Between rounds the worker can tell the server that it is still at work."""
_ROUNDS_IN_A_TASK = 16
"""Their pieces share one message with the attempts."""
_LAST_CALL = 5
"""At this many times its usual length, a leg waits for its attempts however long they take."""


@lru_cache(maxsize=64)
def job_of(project: bytes, team: str) -> Job:
    return Job(loads(project.decode()), team)


async def until(condition: Callable[[], object]) -> None:
    """The condition is looked at only when every other task of the workflow waits."""
    while True:
        try:
            return await workflow.wait_condition(lambda: bool(condition()))
        except asyncio.CancelledError:
            # A cancel of the workflow also interrupts waits, in tasks that nobody has cancelled.
            if (task := asyncio.current_task()) is None or task.cancelling():
                raise


class Leg:
    def __init__(self, opening: Opening, messages: deque[bytes]) -> None:
        self._opening = opening
        self._messages = messages
        self._baton = Baton.of(opening.baton)
        self._pace = self._baton.pace
        self._journal = [opening.journal]
        self._written = 0
        self._home = Home.find()
        self._news: deque[Callable[[], None]] = deque()
        self._attempts = Attempts(self._baton, self._home, self._news.append)
        self._steps: dict[int, LiveStep] = {}
        self._now = 0
        self._alarm: tuple[int, asyncio.Task[None]] | None = None
        self._next_call = 1
        self._held_until: float | None = None
        """While no attempt may begin, so that the leg can end."""
        messages.extendleft(message.encode() for message in reversed(self._baton.messages))

    async def run(self) -> tuple[str, str] | None:
        """The run's status and error code, or None if it is to go on in another leg."""
        await self._begin()
        rounds, last_stirred = 0, self._now
        while True:
            if self._messages or self._news:
                last_stirred = self._now
            has_more = await self._work()
            if await self._keep(always=has_more):
                rounds, last_stirred = rounds + 1, self._now
            self._attempts.send_out()
            if ending := self._solo.ending():
                return ending
            due, is_idle = self._solo.deadline(), not (self._solo.attempts() or self._attempts.are_out)
            if is_idle and self._held_until is not None:
                return None
            rest = round(self._pace.rest * 1000)
            may_rest = is_idle and not self._solo.is_timed() and (due is None or due > self._now + rest)
            if not (has_more or self._messages or self._news):
                if may_rest and self._now >= last_stirred + rest:
                    self._baton.rests, self._baton.wake_at = True, due
                    return None
                moments = (due, self._held_until, last_stirred + rest if may_rest else None)
                await self._wait(min((one for one in moments if one is not None), default=float("inf")))
                rounds = 0
            elif rounds >= _ROUNDS_IN_A_TASK:
                self._set_alarm(self._now + 1)
                await until(self._has_rung)
                self._look_at_clock()
                rounds = 0

    def next_opening(self) -> Opening:
        journal, baton = b"".join(self._journal), self._baton
        baton.length, baton.starts = len(journal), json.loads(self._solo.starts(self._now))
        baton.messages = [message.decode(errors="replace") for message in self._messages]
        return self._opening._replace(baton=baton.packed(), start=b"", journal=journal)

    async def _begin(self) -> None:
        opening, first, refusal = self._opening, b'{"type":"resume"}', None
        self._look_at_clock()
        if self._baton.rests:
            # Nothing but this wait is in the history so far, so a worker of any version can go on from here.
            await self._wait(float("inf") if self._baton.wake_at is None else self._baton.wake_at)
            self._baton.rests = False
        if opening.start:
            refusal = await self._attempts.admit()
            self._look_at_clock()
            first = encode(json.loads(opening.start) | {"type": "start", "refusal": refusal})
        if not refusal:
            brief = json.loads(opening.brief)
            self._job = job_of(opening.project, brief["team"])
            self._file = Path(file) if (file := brief["about"].get("file")) else None
        plan = _core.Plan(b"[]") if refusal else self._job.plan
        seed = workflow.random().getrandbits(64)
        self._solo = _core.Solo(plan, seed, opening.journal, encode(self._baton.starts))
        self._attempts.feed = self._feed
        self._feed(first)

    def _feed(self, message: bytes) -> None:
        self._solo.feed(message, self._now)

    async def _work(self) -> bool:
        """True if it stopped with more to do."""
        while self._news:
            self._news.popleft()()
        while self._messages:
            self._solo.hear(self._messages.popleft(), self._now)
        if (due := self._solo.deadline()) is not None and due <= self._now:
            self._feed(b'{"type":"tick"}')
        room, count = self._room(), 0
        while commands := json.loads(self._solo.commands(self._now, room)):
            for command in commands:
                self._obey(command)
            await until(lambda: True)
            if (count := count + len(commands)) >= _COMMANDS_IN_A_ROUND:
                return True
        return False

    def _room(self) -> int:
        info, pace = workflow.info(), self._pace
        length = max(
            info.get_current_history_length() // pace.leg_events,
            info.get_current_history_size() // pace.leg_bytes,
            (self._written + self._attempts.traffic) // pace.leg_traffic,
            info.is_continue_as_new_suggested(),
        )
        if self._held_until is not None and self._now >= self._held_until:
            # One slow attempt must not keep all the others waiting.
            self._held_until, self._next_call = None, min(length + 1, _LAST_CALL)
        if self._held_until is None and length >= self._next_call:
            patience = pace.patience * 1000 * 2 ** (length - 1) if length < _LAST_CALL else float("inf")
            self._held_until = self._now + patience
        return pace.at_once if self._held_until is None else 0

    def _obey(self, command: Json) -> None:
        number = command.get("step")
        match command["type"], self._steps.get(number):
            case "run", _:
                started = self._steps[number] = LiveStep.of(command, self._job.project)
                started.spawn(self._run_step(started, command))
            case "conclude", _:
                self._steps[number] = LiveStep.of(command, self._job.project)
            case "perform", LiveStep() as live:
                self._attempts.add(live, command)
            case "deliver", LiveStep(outcomes=asyncio.Future() as outcomes):
                outcomes.set_result(command["outcomes"])
            case "abort", LiveStep():
                self._steps.pop(number).stop()
                self._attempts.stop(number)

    async def _run_step(self, live: LiveStep, command: Json) -> None:
        await live.run(command, self._job.project, self._job.terms, self._file, self._home, self._feed)
        self._steps.pop(command["step"], None)
        self._attempts.stop(command["step"])

    async def _keep(self, *, always: bool) -> bool:
        """Puts the journal's new lines into the history. A replay gets those that were put there back."""
        piece = Piece(self._solo.lines(), self._attempts.newly_made, own_version())
        if not (piece.lines or always):
            return False
        self._attempts.newly_made = {}
        kept = Piece.of(
            await workflow.execute_local_activity(
                KEEP, piece.packed(), start_to_close_timeout=timedelta(minutes=10)
            )
        )
        if kept.lines != piece.lines:
            # This fails the workflow's task and not the run, which the server then offers to other workers.
            raise StudioError(
                "other_version",
                f"Supervisor Studio {kept.version} began this work, and a worker with {piece.version} would "
                "have done it differently. Start a worker like the first, with the same add-ons, until the "
                "run ends or waits; or terminate the run in Temporal, and retry it.",
            )
        self._journal.append(piece.lines)
        self._written += len(piece.lines)
        await until(lambda: True)
        return True

    async def _wait(self, moment: float) -> None:
        if moment < (self._alarm[0] if self._alarm else float("inf")):
            self._set_alarm(round(moment))
        await until(lambda: self._messages or self._news or self._has_rung())
        self._look_at_clock()

    def _set_alarm(self, moment: int) -> None:
        """One that rings too early costs less history than setting it again in each round."""

        async def ring() -> None:
            with contextlib.suppress(asyncio.CancelledError):
                await workflow.sleep(min(max(moment - self._now, 1) / 1000, 365 * 86400))

        if self._alarm:
            self._alarm[1].cancel()
        self._alarm = (moment, asyncio.create_task(ring()))

    def _has_rung(self) -> bool:
        return self._alarm is not None and self._alarm[1].done()

    def _look_at_clock(self) -> None:
        """Only when a task of the workflow begins, since that time is the server's and is in the history."""
        self._now = max(self._now, workflow.time_ns() // 1_000_000)
        if self._has_rung():
            self._alarm = None
