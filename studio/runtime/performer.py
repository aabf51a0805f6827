"""The one asyncio thread that runs steps and performs their effects, as the dispatcher commands."""

import asyncio
import contextlib
import socket
import sys
import threading
from collections.abc import Awaitable, Callable, Collection
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from studio import _core
from studio.nodes.kind import STOPPED
from studio.project.format import Project
from studio.providers.chat import Channel
from studio.runtime.event_loop import new_loop
from studio.runtime.extension_work import Setting
from studio.runtime.handlers import Handlers
from studio.runtime.home import Home
from studio.runtime.job import Job
from studio.runtime.live_step import LiveStep, performed, submit
from studio.runtime.terms import Terms
from studio.values import Json, from_core, well_formed

if TYPE_CHECKING:
    from studio.runtime.bench.harness import Harness
    from studio.runtime.direct import Lanes

Fork = tuple[Path, Path, bytes]
"""As `Dispatcher.start` takes it."""

_SECONDS_TO_STOP = 4
"""For a cancelled step to tell its server so, when the app ends right after."""


@dataclass
class Spell:
    """One spell of owning a run, from its start or resume until it is let go."""

    ticket: int
    setting: Setting
    terms: Terms
    trace: _core.Trace
    on_waiting: Callable[[], None]
    on_released: Callable[[str | None, bool], None]
    """Is told why, if the run had to be dropped, and whether it has ended."""
    on_piece: Callable[[str, str, bool], None]
    steps: dict[int, LiveStep] = field(default_factory=dict)
    withdrawing: asyncio.Task[None] | None = None
    """Ends what other runs have taken over from this one. No step goes on before it is done."""
    harness: "Harness | None" = None

    @property
    def project(self) -> Project:
        return self.setting.project

    @property
    def has_only_new(self) -> bool:
        return self.setting.job.has_only_new and not self.harness


class Performer:
    def __init__(self, dispatcher: _core.Dispatcher, handlers: Handlers, home: Home) -> None:
        self._home = home
        self._dispatcher = dispatcher
        self._handlers = handlers
        self._spells: dict[int, Spell] = {}
        self._errands: set[asyncio.Task[Any]] = set()
        self._stopping: WeakSet[asyncio.Task[None]] = WeakSet()
        self._enrolling = threading.Lock()
        self._lanes: Lanes | None = None
        self._is_due = self._is_closing = False
        self._loop = new_loop()
        self._main = self._loop.create_task(self._serve())
        self._thread = threading.Thread(target=self._work, name="studio-performer", daemon=True)
        self._thread.start()

    def enrol(self, take_over: Callable[[], Spell | None]) -> Spell | None:
        """Calls `take_over` and notes its spell, before any command for that spell is looked at."""
        with self._enrolling:
            if spell := take_over():
                self._spells[spell.ticket] = spell
            return spell

    def start(
        self, ticket: int, folder: Path, job: Job, start: bytes, fork: Fork | None, *, is_test: bool
    ) -> _core.Trace:
        """For `enrol` to call."""
        nodes = None if is_test else job.direct_nodes
        if nodes is None or not self._handlers.learn_variables(job):
            return self._dispatcher.start(ticket, folder, job.plan, start, fork)
        if self._lanes is None:
            from studio.runtime.direct import Lanes

            self._lanes = Lanes(self._dispatcher, self._handlers, self._home)
        return self._lanes.start(ticket, folder, job, nodes, start, fork)

    def soon(self, work: Callable[[], None]) -> None:
        """Calls it on the performer's thread."""
        self._loop.call_soon_threadsafe(work)

    def errand(self, work: Callable[[Handlers], Awaitable[Json]]) -> "Future[Json]":
        """Work that belongs to no run. Any thread may call this, and cancel the result."""

        async def attend() -> Json:
            if task := asyncio.current_task():
                self._errands.add(task)
                task.add_done_callback(self._errands.discard)
            return await work(self._handlers)

        return asyncio.run_coroutine_threadsafe(attend(), self._loop)

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._main.cancel)
        self._thread.join()

    def _work(self) -> None:
        with contextlib.closing(self._loop), contextlib.suppress(asyncio.CancelledError):
            self._loop.run_until_complete(self._main)

    async def _serve(self) -> None:
        if sys.platform == "win32":
            family = socket.AF_INET
        else:
            family = socket.AF_UNIX
        with socket.fromfd(self._dispatcher.socket(), family, socket.SOCK_STREAM) as bell:
            bell.setblocking(False)
            try:
                while True:
                    await self._loop.sock_recv(bell, 4096)
                    self._take_turn()
                    # `sock_recv` does not yield while the bell keeps ringing, and the steps need their turn.
                    await asyncio.sleep(0)
            finally:
                self._is_closing = True
                if self._lanes:
                    self._lanes.close()
                # Connections are closed in good order, so they must outlast the work that uses them.
                steps = [live for spell in self._spells.values() for live in spell.steps.values()]
                await _end({*self._errands, *(task for live in steps for task in live.tasks)})
                if stopping := set(self._stopping):
                    await asyncio.wait(stopping, timeout=_SECONDS_TO_STOP)
                await self._handlers.close()
                await _end(asyncio.all_tasks() - {self._main})
                await self._loop.shutdown_asyncgens()

    def _take_turn(self) -> None:
        if self._is_closing:
            return
        self._is_due, calls = False, []
        for order in from_core(self._dispatcher.take()):
            if len(order) > 2:
                calls.append(order)
                continue
            ticket, command = order
            if ticket not in self._spells:
                with self._enrolling:
                    pass
            if self._lanes and command["type"] in ("abort", "released"):
                self._lanes.withdraw(ticket, command)
            if spell := self._spells.get(ticket):
                self._obey(spell, command)
        if calls and self._lanes:
            self._lanes.hand_over(calls)

    def _feed(self, ticket: int, input: bytes) -> None:
        self._dispatcher.submit(ticket, input)
        if not self._is_due:
            self._is_due = True
            self._loop.call_soon(self._take_turn)

    def _obey(self, spell: Spell, command: Json) -> None:
        number = command.get("step")
        match command["type"], spell.steps.get(number):
            case "run" | "conclude", _:
                started = LiveStep.of(command, spell.project)
                started.harness = spell.harness
                spell.steps[number] = started
                if command["type"] == "run":
                    started.spawn(self._run_step(spell, started, command))
            case "lapsed", _ if spell.has_only_new:
                self._handlers.seen().lapse(spell.setting, command["key"])
            case "perform", LiveStep() as live:
                live.spawn(self._perform(spell, live, command))
            case "deliver", LiveStep(outcomes=asyncio.Future() as outcomes):
                outcomes.set_result(command["outcomes"])
            case "abort", LiveStep() as live:
                spell.steps.pop(number).stop(STOPPED)
                self._stopping.update(live.tasks)
                self._handlers.extensions.abandon(spell.setting.folder, live.key)
            case "waiting", _:
                spell.on_waiting()
            case "released", _:
                for live in self._spells.pop(spell.ticket).steps.values():
                    live.stop()
                if spell.has_only_new:
                    self._handlers.seen().released(spell.setting)
                spell.on_released(command["trouble"], command["ended"])

    async def _withdrawn(self, spell: Spell) -> None:
        """The engine hears of it before anything that a step asks, and then ignores a withdrawn step."""

        async def withdraw() -> None:
            for one in await self._handlers.seen().withdrawals(spell.setting):
                self._submit(spell, {"type": "withdraw", **one})

        if spell.has_only_new:
            spell.withdrawing = spell.withdrawing or asyncio.create_task(withdraw())
            await asyncio.shield(spell.withdrawing)

    async def _run_step(self, spell: Spell, live: LiveStep, command: Json) -> None:
        first = partial(self._withdrawn, spell) if spell.has_only_new else None
        feed = partial(self._feed, spell.ticket)
        await live.run(command, spell.project, spell.terms, spell.setting.file, self._home, feed, first)
        spell.steps.pop(command["step"], None)

    async def _perform(self, spell: Spell, live: LiveStep, command: Json) -> None:
        def on_fragment(channel: Channel, piece: str) -> None:
            spell.trace.stream(live.key, piece := well_formed(piece), thought=channel == "thought")
            spell.on_piece(live.key, piece, channel == "thought")

        def progress(text: str) -> None:
            spell.trace.progress(well_formed(self._handlers.without_keys(text)))

        def really(asked: Json) -> Awaitable[tuple[Json, Json]]:
            place = (live.team, live.node)
            return self._handlers.perform(asked, spell.setting, live.key, place, on_fragment, progress)

        try:
            await self._withdrawn(spell)
            value, receipt = await (
                live.harness.perform(live, command, really, on_fragment) if live.harness else really(command)
            )
            self._submit(spell, performed(command, value, receipt))
        except Exception as error:
            self._submit(spell, live.not_performed(command, error, self._home))

    def _submit(self, spell: Spell, message: Json) -> None:
        submit(partial(self._feed, spell.ticket), message)


async def _end(tasks: Collection[asyncio.Task[Any]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
