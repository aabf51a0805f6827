"""The one asyncio thread that runs steps and performs their effects, as the dispatcher commands."""

import asyncio
import contextlib
import json
import socket
import sys
import threading
from collections.abc import Awaitable, Callable, Collection, Coroutine, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from weakref import WeakSet

from studio import _core
from studio.errors import StepError
from studio.nodes import only_new
from studio.nodes.effects import note
from studio.nodes.kind import STOPPED, EffectFailed, PassedOver, Skipped, Step
from studio.project.format import Project
from studio.providers.chat import Channel
from studio.providers.rehearsal import LABEL
from studio.runtime.event_loop import new_loop
from studio.runtime.extension_work import Setting
from studio.runtime.faults import record_fault
from studio.runtime.handlers import Handlers
from studio.runtime.home import Home
from studio.runtime.kinds import NODES, attached
from studio.runtime.terms import Terms
from studio.values import Json, encode, well_formed

_DOWN = ("_unreachable", "_timeout", "_cut_off", "_server_error")
"""How the codes end that count against a circuit breaker."""
_SECONDS_TO_STOP = 4
"""For a cancelled step to tell its server so, when the app ends right after."""


@dataclass
class _LiveStep:
    key: str
    team: str
    node: str
    title: str
    tasks: set[asyncio.Task[None]] = field(default_factory=set)
    outcomes: asyncio.Future[list[Json]] | None = None

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)

    def stop(self, why: str | None = None) -> None:
        for task in self.tasks:
            task.cancel(why)

    def failure(self, error: Exception, home: Home) -> Json:
        if isinstance(error, EffectFailed):
            return error.error
        if not isinstance(error, StepError):
            error = StepError("internal", f"could not finish. {record_fault(home, error)}")
        return {"code": error.code, "node": self.node, "message": f"{self.title} {error.message}"}


@dataclass
class Spell:
    """One spell of owning a run, from its start or resume until it is let go."""

    ticket: int
    setting: Setting
    terms: Terms
    trace: _core.Trace
    on_waiting: Callable[[], None]
    on_released: Callable[[str | None], None]
    """Is told why, if the run had to be dropped."""
    on_piece: Callable[[str, str, bool], None]
    steps: dict[int, _LiveStep] = field(default_factory=dict)
    withdrawing: asyncio.Task[None] | None = None
    """Ends what other runs have taken over from this one. No step goes on before it is done."""

    @property
    def project(self) -> Project:
        return self.setting.project

    @cached_property
    def has_only_new(self) -> bool:
        return only_new.is_used_in(self.project)


class Performer:
    def __init__(self, dispatcher: _core.Dispatcher, handlers: Handlers, home: Home) -> None:
        self._home = home
        self._dispatcher = dispatcher
        self._handlers = handlers
        self._spells: dict[int, Spell] = {}
        self._errands: set[asyncio.Task[Any]] = set()
        self._stopping: WeakSet[asyncio.Task[None]] = WeakSet()
        self._enrolling = threading.Lock()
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
                    for ticket, command in json.loads(self._dispatcher.take()):
                        if ticket not in self._spells:
                            with self._enrolling:
                                pass
                        self._obey(self._spells[ticket], command)
                    # `sock_recv` does not yield while the bell keeps ringing, and the steps need their turn.
                    await asyncio.sleep(0)
            finally:
                # Connections are closed in good order, so they must outlast the work that uses them.
                steps = [live for spell in self._spells.values() for live in spell.steps.values()]
                await _end({*self._errands, *(task for live in steps for task in live.tasks)})
                if stopping := set(self._stopping):
                    await asyncio.wait(stopping, timeout=_SECONDS_TO_STOP)
                await self._handlers.close()
                await _end(asyncio.all_tasks() - {self._main})
                await self._loop.shutdown_asyncgens()

    def _obey(self, spell: Spell, command: Json) -> None:
        number = command.get("step")
        match command["type"], spell.steps.get(number):
            case "run" | "conclude", _:
                title = spell.project.teams[command["team"]].title_of(command["node"])
                started = _LiveStep(command["key"], command["team"], command["node"], title)
                spell.steps[number] = started
                if command["type"] == "run":
                    started.spawn(self._run_step(spell, started, command))
            case "lapsed", _ if spell.has_only_new:
                self._handlers.seen().lapse(spell.setting, command["key"])
            case "perform", _LiveStep() as live:
                live.spawn(self._perform(spell, live, command))
            case "deliver", _LiveStep(outcomes=asyncio.Future() as outcomes):
                outcomes.set_result(command["outcomes"])
            case "abort", _LiveStep() as live:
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
                spell.on_released(command["trouble"])

    async def _withdrawn(self, spell: Spell) -> None:
        """The engine hears of it before anything that a step asks, and then ignores a withdrawn step."""

        async def withdraw() -> None:
            for one in await self._handlers.seen().withdrawals(spell.setting):
                self._submit(spell, {"type": "withdraw", **one})

        if spell.has_only_new:
            spell.withdrawing = spell.withdrawing or asyncio.create_task(withdraw())
            await asyncio.shield(spell.withdrawing)

    async def _run_step(self, spell: Spell, live: _LiveStep, command: Json) -> None:
        number = command["step"]
        team = spell.project.teams[command["team"]]
        node = team.nodes[command["node"]]

        async def exchange(
            effects: Sequence[Json], *, at_once: int | None = None, all_or_nothing: bool = False
        ) -> list[Json]:
            if spell.project.rehearsal and any(one["effect"].get("changes_world") for one in effects):
                raise PassedOver
            fallback = team.fallback_of(node)
            effects = [spell.terms.applied_to(wanted, fallback, spell.setting.file) for wanted in effects]
            manner = {"at_once": at_once, "all_or_nothing": all_or_nothing}
            self._submit(spell, {"type": "request", "step": number, "effects": effects, **manner})
            live.outcomes = self._loop.create_future()
            return await live.outcomes

        try:
            await self._withdrawn(spell)
            kind = NODES[node.kind]
            extensions = {name: attached(spell.project.extensions[name]) for name in node.extensions}
            step = Step(
                command["input"],
                command["sources"],
                command["request"],
                command["results"],
                command["details"],
                command["last_round"],
                team,
                command["node"],
                extensions,
                exchange,
                spell.project,
                command["execution"],
            )
            result = await kind.run(step, kind.settings.model_validate(node.settings))
            self._submit(spell, {"type": "finish", "step": number, **result._asdict()})
        except PassedOver:
            warning = f"{live.title} was passed over, because a rehearsal changes nothing."
            await exchange([note("rehearsed", warning, warning=True)])
            stand_in = f"{LABEL} A stand-in result of {live.title}."
            self._submit(spell, {"type": "finish", "step": number, "port": "out", "value": stand_in})
        except Skipped:
            self._submit(spell, {"type": "skip", "step": number})
        except Exception as error:
            self._submit(spell, {"type": "fail", "step": number, "error": live.failure(error, self._home)})
        spell.steps.pop(number, None)

    async def _perform(self, spell: Spell, live: _LiveStep, command: Json) -> None:
        effect = {"step": command["step"], "position": command["position"]}

        def on_fragment(channel: Channel, piece: str) -> None:
            spell.trace.stream(live.key, piece := well_formed(piece), thought=channel == "thought")
            spell.on_piece(live.key, piece, channel == "thought")

        def progress(text: str) -> None:
            spell.trace.progress(well_formed(self._handlers.without_keys(text)))

        try:
            await self._withdrawn(spell)
            value, receipt = await self._handlers.perform(
                command, spell.setting, live.key, (live.team, live.node), on_fragment, progress
            )
            self._submit(spell, {"type": "performed", **effect, "value": value, "receipt": receipt})
        except Exception as error:
            failure = live.failure(error, self._home)
            self._submit(spell, {"type": "not_performed", **effect, "error": failure, **_setback(error)})

    def _submit(self, spell: Spell, message: Json) -> None:
        try:
            self._dispatcher.submit(spell.ticket, encode(message))
        except (ValueError, TypeError, RecursionError):
            raise StepError(
                "bad_value", "met a value that is too deeply nested, or is not JSON. Try it again."
            ) from None


async def _end(tasks: Collection[asyncio.Task[Any]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


def _setback(error: Exception) -> Json:
    if not isinstance(error, StepError):
        return {"in_doubt": True}
    return {
        "retry": round(min(max(error.retry_after or 0, 0), 1e9) * 1000) if error.retryable else None,
        "down": error.code.endswith(_DOWN),
        "in_doubt": error.in_doubt,
        "free": error.before_work,
    }
