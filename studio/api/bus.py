"""Agents that send each other messages. Each dispatch is a run, with a step for each message."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeAlias, TypeVar, overload

from studio.api.building.mistakes import takes
from studio.api.courses import Course, acarry_out, carry_out
from studio.api.deliveries import Dispatched, Round, project_named
from studio.api.messages import Inboxes, Letter, Message, checked_name
from studio.api.preparing import Compiler
from studio.api.runnable import Runnable
from studio.errors import StudioError
from studio.project.problem import suggest


class _Handles(Protocol):
    def handle(self, message: Message, /) -> object: ...


Handler: TypeAlias = Callable[[Message], object] | _Handles | type[_Handles] | Runnable
_H = TypeVar("_H", bound=Handler)


def _is_agent(given: object) -> bool:
    return callable(given) or isinstance(given, Runnable)


class Bus:
    """Named agents, and the messages that wait for them in memory. Any thread or task may use it.

    An agent gets its messages one at a time and in order, while different agents work at the same time.
    """

    def __init__(self, name: str = "Messages") -> None:
        """`name` is that of its runs in the history."""
        self._project = project_named(checked_name(name))
        self._compiler = Compiler()
        self._inboxes = Inboxes()
        self._agents: dict[str, Callable[[Message], object] | Runnable] = {}
        self._claimed: set[str] = set()
        """The agents whose messages a round has taken on."""
        self._at_work: set[str] = set()
        """Those whose handlers have not returned. One that blocks may outlast a round that was cancelled."""

    @overload
    def register(self, name: str) -> Callable[[_H], _H]: ...
    @overload
    def register(self, name: str, agent: _H) -> _H: ...
    def register(self, name: str, agent: Any = None) -> Any:
        """Adds an agent: a function, an object with a method `handle`, or a `Runnable`. Also a decorator.

        A function or a method, plain or async, gets the `Message`, and a `Runnable` is run on its content.
        What either gives, unless that is None, is the reply to the sender.
        """
        if _is_agent(name):
            raise StudioError(
                "bad_name", 'The name comes first: register("name", agent), or @register("name").'
            )
        checked_name(name)
        if agent is None:
            return lambda agent: self.register(name, agent)
        made = agent() if isinstance(agent, type) else agent
        handler = made if isinstance(made, Runnable) else getattr(made, "handle", made)
        if not _is_agent(handler):
            what = "a function, an object with a method handle, or a Runnable"
            raise StudioError("usage", f"An agent is {what}, not {type(made).__name__}.")
        if not (isinstance(handler, Runnable) or takes(handler, 1)):
            raise StudioError(
                "usage", f"'{name}' cannot be called with a message. Write it as: def handle(message)"
            )
        with self._inboxes.lock:
            if name in self._agents:
                raise StudioError("name_taken", f"There is an agent '{name}' already. Unregister it first.")
            self._agents[name] = handler
        return agent

    def unregister(self, name: str) -> None:
        """Removes an agent. Its messages stay pending, for whoever is registered under that name next."""
        with self._inboxes.lock:
            if self._agents.pop(name, None) is None:
                remedy = suggest(str(name), self._agents, "names() lists those that there are.")
                raise StudioError("unknown_agent", f"There is no agent '{name}'. {remedy}")
            if first := self._inboxes.first(name):
                first.run_id = None

    def names(self) -> list[str]:
        """Of the registered agents, in the order in which they came."""
        with self._inboxes.lock:
            return list(self._agents)

    def send(
        self, sender: str, recipient: str, content: object, metadata: Mapping[str, object] | None = None
    ) -> Message:
        """Puts a message in the recipient's inbox. Neither name need be registered."""
        letter = Letter(sender, recipient, content, {} if metadata is None else metadata)
        with self._inboxes.lock:
            self._inboxes.add(letter)
        return letter.opened()

    def pending(self, recipient: str | None = None) -> list[Message]:
        """The messages that have not been handled, oldest first: all, or those for one name."""
        with self._inboxes.lock:
            return [letter.opened() for letter in self._inboxes.waiting(recipient)]

    def take(self, recipient: str, most: int | None = None) -> list[Message]:
        """Removes and returns a name's oldest messages: your replies, say, or one that keeps failing."""
        with self._inboxes.lock:
            return [letter.opened() for letter in self._inboxes.remove(recipient, most)]

    def dispatch(self) -> Dispatched:
        """Hands over what is pending now. What the handlers send waits for the next dispatch.

        If a handler raises, its message stays first in that agent's inbox, and the other agents go on.
        """
        return carry_out(self._rounds(None))

    async def adispatch(self) -> Dispatched:
        """`dispatch`, for async code."""
        return await acarry_out(self._rounds(None))

    def dispatch_until_idle(self, max_rounds: int = 100) -> Dispatched:
        """Dispatches until no agent has a message, but those that have failed meanwhile.

        If that takes more than `max_rounds`, it raises `StudioError`, and the rest stays pending.
        """
        return carry_out(self._rounds(max_rounds))

    async def adispatch_until_idle(self, max_rounds: int = 100) -> Dispatched:
        """`dispatch_until_idle`, for async code."""
        return await acarry_out(self._rounds(max_rounds))

    def _rounds(self, most: int | None) -> Course[Dispatched]:
        done = Dispatched([], [], [])
        while most is not None or not done.run_ids:
            batch: dict[str, list[Letter]] = {}
            try:
                with self._inboxes.lock:
                    barred = {*self._claimed, *self._at_work, *(one.recipient for one in done.failed)}
                    names = [
                        one for one in self._inboxes.recipients() if one in self._agents and one not in barred
                    ]
                    batch = self._inboxes.batch(names)
                    self._claimed.update(batch)
                if not batch:
                    break
                if most is not None and len(done.run_ids) >= most:
                    raise StudioError(
                        "not_idle",
                        f"After {most} rounds there are still messages for {', '.join(list(batch)[:5])}. "
                        "Have a handler stop replying, or raise max_rounds. No message was lost.",
                    )
                yield from Round(self, done).course(batch)
            finally:
                with self._inboxes.lock:
                    self._claimed.difference_update(batch)
        return done
