"""One round of a bus as a run: a map over the agents, and in it a map over each one's messages."""

import asyncio
import contextvars
import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from studio.api.courses import Course, acarry_out
from studio.api.escort import Escort
from studio.api.messages import MAX_AT_ONCE, Letter, Message, Outbox
from studio.api.runnable import Assembled, Runnable
from studio.nodes.imported import places
from studio.nodes.imported.calls import CallError, in_words
from studio.project.format import FORMAT, Project
from studio.runtime.home import Home
from studio.runtime.result import INTERRUPTED
from studio.values import Json

if TYPE_CHECKING:
    from studio.api.bus import Bus

_TARGET = "studio:<handler>"
_AGENTS_AT_ONCE = 100
"""Well below the threads for blocking functions, of which a handler that runs a team needs more."""


@dataclass(frozen=True)
class Dispatched:
    """What a dispatch did."""

    handled: list[Message]
    """In the order in which their handlers finished."""
    failed: list[Message]
    """Each with its `error`. They are still pending."""
    run_ids: list[str]
    """One for each round, as the history lists them."""


def project_named(name: str) -> Project:
    def through(title: str, kind: str, **settings: Json) -> Json:
        node, key = {"kind": kind, "title": title, "settings": settings}, title.lower()
        nodes = {"input": {"kind": "input"}, key: node, "output": {"kind": "output"}}
        return {"nodes": nodes, "edges": [{"from": "input", "to": key}, {"from": key, "to": "output"}]}

    each = partial(through, kind="map", max_items=MAX_AT_ONCE)
    teams = {
        "main": each("Agents", team="inbox", concurrency=_AGENTS_AT_ONCE),
        "inbox": each("Inbox", team="message", concurrency=1, on_error="fail"),
        # No other process can resume this run, so there is no need to sync before each message.
        "message": through("Delivery", "function", target=_TARGET, changes_world=False),
    }
    return Project.model_validate({"format": FORMAT, "name": name, "teams": teams})


class Round(Runnable):
    def __init__(self, bus: "Bus", done: Dispatched) -> None:
        self._bus, self._done = bus, done
        self._compiler = bus._compiler
        self._is_over = False

    def _assembled(self) -> Assembled:
        return Assembled(self._bus._project, objects={_TARGET: self._deliver})

    def course(self, batch: dict[str, list[Letter]]) -> Course[None]:
        try:
            inboxes = [[letter.record for letter in letters] for letters in batch.values()]
            result = yield from Escort(Home.find(), team=self).start(inboxes)
        finally:
            self._is_over = True
        self._done.run_ids.append(result.raise_for_status().run_id)

    async def _deliver(self, record: Any) -> Json:
        bus, name = self._bus, record["recipient"]
        with bus._inboxes.lock:
            agent, letter = bus._agents.get(name), bus._inboxes.first(name)
            if agent is None or letter is None or letter.id != record["id"] or self._is_over:
                return "Not delivered: the agent was unregistered, or the message was taken."
            bus._at_work.add(name)
        delivery = _Delivery(bus, letter, self._done)
        await delivery.to(agent)
        if (error := delivery.error) is not None:
            raise CallError("raised", f"'{name}' raised {in_words(error)}", error)
        return f"{name} handled it" + "".join(
            f", and wrote to {other}"
            for other in dict.fromkeys(one.recipient for one in delivery.outbox.letters[:20])
        )


def _from_handler(error: BaseException) -> BaseException:
    """Without the frame that caught it, so that the history names the handler's own line."""
    return error.with_traceback(error.__traceback__ and error.__traceback__.tb_next)


class _Delivery:
    """One try at one message. It is settled when its handler ends, even if its step was stopped before."""

    def __init__(self, bus: "Bus", letter: Letter, done: Dispatched) -> None:
        self._bus, self._letter, self._done = bus, letter, done
        self.outbox = Outbox()
        self._message = letter.opened(self.outbox)
        self.error: BaseException | None = None

    async def to(self, agent: Callable[[Message], object] | Runnable) -> None:
        if isinstance(agent, Runnable):
            await self._await(partial(self._run, agent))
        elif inspect.iscoroutinefunction(agent):
            await self._await(partial(agent, self._message))
        else:
            call = places.SHARED.submit(partial(contextvars.copy_context().run, self._call, agent))
            try:
                # Shielded, because only the call itself can tell that it has ended.
                ended = await asyncio.shield(asyncio.wrap_future(call))
            except asyncio.CancelledError as error:
                call.add_done_callback(partial(self._give_up, error))
                raise
            if ended.value is not None:
                await self._await(lambda: ended.value)

    def _call(self, agent: Callable[[Message], object]) -> Awaitable[object] | None:
        """Returns what is left to await, as of an object whose `__call__` is async."""
        try:
            if inspect.isawaitable(reply := agent(self._message)):
                return reply
        except BaseException as error:
            self._settle(error=_from_handler(error))
        else:
            self._settle(reply)
        return None

    def _give_up(self, error: BaseException, call: Any) -> None:
        if (left := call.result().value) is not None:
            if inspect.iscoroutine(left):
                left.close()
            self._settle(error=error)

    async def _await(self, begin: Callable[[], Awaitable[object]]) -> None:
        try:
            reply = await begin()
        except BaseException as error:
            self._settle(error=_from_handler(error))
            if isinstance(error, GeneratorExit) or ((task := asyncio.current_task()) and task.cancelling()):
                raise
        else:
            self._settle(reply)

    async def _run(self, team: Runnable) -> object:
        """A later try goes on with the same run, so that nothing is asked or done twice."""
        letter = self._letter
        escort = Escort(
            Home.find(), team=team, on_started=lambda run_id, _: setattr(letter, "run_id", run_id)
        )
        if letter.run_id is None or not (escort.home.runs / letter.run_id).is_dir():
            result = await acarry_out(escort.start(self._message.content))
        elif (result := escort.look(letter.run_id)).status != "completed":
            has_ended = result.status in ("failed", "cancelled") and not (
                result.error and result.error.code == INTERRUPTED
            )
            result = await (result.aretry() if has_ended else result.aresume())
        return result.raise_for_status().output

    def _settle(self, reply: object = None, error: BaseException | None = None) -> None:
        """What the handler wrote goes out, and its message is removed, in one move or not at all."""
        letter, inboxes = self._letter, self._bus._inboxes
        # `return message.reply(...)` is one reply.
        if reply is not None and not isinstance(reply, Message):
            try:
                self._message.reply(reply)
            except Exception as unfit:
                error = unfit
        self.outbox.is_open, self.error = False, error
        with inboxes.lock:
            letter.error = error
            (self._done.handled if error is None else self._done.failed).append(letter.opened())
            if error is None:
                if inboxes.first(letter.recipient) is letter:
                    inboxes.remove(letter.recipient, 1)
                for written in self.outbox.letters:
                    inboxes.add(written)
            self._bus._at_work.discard(letter.recipient)
