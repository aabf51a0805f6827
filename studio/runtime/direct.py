"""The short way for a step that is one call of a program's async function.

The core answers for the step's code, and the function's own event loop takes its calls from the dispatcher.
So a chain of such steps wakes no other thread. The journal is the same as by the long way.
"""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakSet

from studio import _core
from studio.errors import StepError
from studio.nodes import function
from studio.nodes.imported import places
from studio.nodes.imported.calls import CallError, Taker, called_here, is_async, taker_of
from studio.runtime.functions import explained
from studio.runtime.live_step import LiveStep, bad_value
from studio.values import Json, encode, from_core

if TYPE_CHECKING:
    from studio.runtime.handlers import Handlers
    from studio.runtime.home import Home
    from studio.runtime.job import Job
    from studio.runtime.performer import Fork

_AT_A_TIME = 64
"""Calls begun in one turn of the loop. Quick ones then end before the garbage collector has to count them."""
_CROWD = 16
"""Beyond so many runs at once, the loop has better things to do than to wait for a new one's folder."""


class _Node(NamedTuple):
    team: str
    node: str
    request: Json
    take: Taker


class Nodes(NamedTuple):
    """Those of a job that can go the short way. The core knows each by its position."""

    listed: list[_Node]
    core: _core.DirectNodes


def nodes_of(job: "Job") -> Nodes | None:
    takers = {name: taker_of(code) for name, code in job.objects.items() if is_async(code)}
    listed, specs = [], []
    for name, team in job.project.teams.items() if takers else ():
        for key, node in team.nodes.items():
            if node.kind == function.KIND.name and str(node.settings.get("target")).strip() in takers:
                with contextlib.suppress(ValueError):
                    settings = function.FunctionNodeSettings.model_validate(node.settings)
                    wanted = function.call_of(node, settings, None)
                    request = wanted["effect"]["request"]
                    listed.append(_Node(name, key, request, takers[request["target"]]))
                    specs.append({"team": name, "node": key, "wanted": wanted})
    return Nodes(listed, _core.DirectNodes(encode(specs))) if listed else None


@dataclass(slots=True)
class _Run:
    """One run's calls."""

    ticket: int
    job: "Job"
    nodes: list[_Node]
    at_work: dict[int, asyncio.Task[Json]] = field(default_factory=dict)
    """By step."""
    aborted: set[int] = field(default_factory=set)
    """The steps whose calls may still be on their way to a loop, and must not begin."""

    def stop(self, only: int | None) -> None:
        for step in list(self.at_work) if only is None else [only]:
            if task := self.at_work.pop(step, None):
                if (loop := task.get_loop()) is asyncio._get_running_loop():
                    task.cancel()
                else:
                    with contextlib.suppress(RuntimeError):
                        loop.call_soon_threadsafe(task.cancel)


def _loop_of(job: "Job") -> asyncio.AbstractEventLoop:
    return job.loop if job.loop and job.loop.is_running() else places.SHARED.loop()


def _post(loop: asyncio.AbstractEventLoop, work: Callable[[asyncio.AbstractEventLoop], object]) -> None:
    if asyncio._get_running_loop() is loop:
        loop.call_soon(work, loop)
        return
    try:
        loop.call_soon_threadsafe(work, loop)
    except RuntimeError:
        _post(places.SHARED.loop(), work)


class Lanes:
    """A lane is an event loop of the program's. The methods that take a `loop` run on it."""

    def __init__(self, dispatcher: _core.Dispatcher, handlers: "Handlers", home: "Home") -> None:
        self._runs: dict[int, _Run] = {}
        self._due: WeakSet[asyncio.AbstractEventLoop] = WeakSet()
        self._dispatcher, self._handlers, self._home = dispatcher, handlers, home

    def start(
        self, ticket: int, folder: Path, job: "Job", nodes: Nodes, start: bytes, fork: "Fork | None"
    ) -> _core.Trace:
        loop = _loop_of(job)
        self._runs[ticket] = _Run(ticket, job, nodes.listed)
        # By a fork's folder, other processes know that its family is at work.
        lane = (nodes.core, id(loop), len(self._runs) > _CROWD and not fork)
        try:
            trace = self._dispatcher.start(ticket, folder, job.plan, start, fork, lane)
        except Exception:
            del self._runs[ticket]
            raise
        self._ask_for_turn(loop)
        return trace

    def hand_over(self, calls: list[Json]) -> None:
        """Those that reached the performer, because another thread took the turn."""
        by_loop: dict[asyncio.AbstractEventLoop, list[Json]] = {}
        for call in calls:
            if run := self._runs.get(call[0]):
                by_loop.setdefault(_loop_of(run.job), []).append(call)
        for loop, own in by_loop.items():
            _post(loop, partial(self._begin, own))

    def withdraw(self, ticket: int, command: Json) -> None:
        """Obeys `abort` or `released`."""
        if (run := self._runs.get(ticket)) is None:
            return
        if command["type"] == "abort":
            run.aborted.add(command["step"])
        else:
            del self._runs[ticket]
        if command["type"] == "abort" or command["trouble"]:
            # On the loop, which may be beginning the call just now.
            _post(_loop_of(run.job), lambda loop: run.stop(command.get("step")))

    def close(self) -> None:
        while self._runs:
            self._runs.popitem()[1].stop(None)

    def _take_turn(self, loop: asyncio.AbstractEventLoop) -> None:
        if (calls := self._dispatcher.calls(id(loop))) != b"[]":
            self._begin(from_core(calls), loop)

    def _begin(self, calls: list[Json], loop: asyncio.AbstractEventLoop, start: int = 0) -> None:
        for ticket, step, which, value in calls[start : start + _AT_A_TIME]:
            run = self._runs.get(ticket)
            if run and step not in run.aborted and (context := run.job.context) is not None:
                ended, context = partial(self._ended, run, step, which), context.copy()
                work = self._call(run, step, which, value, ended)
                # A program's task factory need not take a `context`.
                task = run.at_work[step] = context.run(loop.create_task, work)
                task.add_done_callback(ended, context=context)
        if len(calls) > start + _AT_A_TIME:
            loop.call_soon(self._begin, calls, loop, start + _AT_A_TIME)

    async def _call(self, run: _Run, step: int, which: int, given: Json, ended: Callable[..., None]) -> Json:
        value = await called_here(run.nodes[which].take, given)
        # A result need not wait for the loop's next turn. An eager task is not yet listed.
        if (task := run.at_work.get(step)) and task.remove_done_callback(ended):
            self._settle(run, step, which, value)
        return value

    def _ended(self, run: _Run, step: int, which: int, task: asyncio.Task[Json]) -> None:
        self._settle(run, step, which, _outcome_of(task))

    def _settle(self, run: _Run, step: int, which: int, outcome: Any) -> None:
        if (task := run.at_work.pop(step, None)) is None:
            return
        if not isinstance(outcome, BaseException):
            try:
                self._dispatcher.returned(run.ticket, step, encode(self._handlers.without_keys(outcome)))
            except (ValueError, RecursionError):
                outcome = bad_value()
        if isinstance(outcome, BaseException):
            self._dispatcher.submit(run.ticket, encode(self._failure(run, step, run.nodes[which], outcome)))
        if run.at_work or len(self._runs) > 1:
            # Others may be about to end too, and share the turn.
            self._ask_for_turn(task.get_loop())
        else:
            self._take_turn(task.get_loop())

    def _ask_for_turn(self, loop: asyncio.AbstractEventLoop) -> None:
        if loop not in self._due:
            self._due.add(loop)
            _post(loop, self._take_due_turn)

    def _take_due_turn(self, loop: asyncio.AbstractEventLoop) -> None:
        self._due.discard(loop)
        self._take_turn(loop)

    def _failure(self, run: _Run, step: int, node: _Node, error: Any) -> Json:
        if isinstance(error, CallError):
            raised, error = error.raised, explained(error, node.request)
            error.__cause__ = raised
        if isinstance(error, StepError):
            self._handlers.note_failure(error, run.job, node.node)
        live = LiveStep.of({"key": "", "team": node.team, "node": node.node}, run.job.project)
        return live.not_performed({"step": step, "position": 0}, error, self._home)


def _outcome_of(task: asyncio.Task[Json]) -> Any:
    """A value, or an exception."""
    try:
        return task.exception() or task.result()
    except asyncio.CancelledError as error:
        # Its loop was shut down before the function began.
        return CallError("raised", "CancelledError", error)
