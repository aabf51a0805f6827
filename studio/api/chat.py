"""A conversation with a team: a chain of runs, each of which names the one before it."""

import dataclasses
import threading
from collections.abc import AsyncGenerator, Generator

from studio.api.courses import Course, acarry_out, astream_of, carry_out, stream_of
from studio.api.escort import Escort
from studio.api.inputs import Paths
from studio.api.result import Event, Result
from studio.api.runnable import Assembled, Runnable
from studio.errors import StudioError
from studio.project.edits import changed, fresh_id
from studio.project.format import Extension, Node, Project
from studio.runtime.conversation import conversation_of, keep_together


class Chat:
    """A conversation, as `Runnable.chat` gives it. Each turn is a run."""

    def __init__(self, escort: Escort, after: str | None) -> None:
        self._escort = dataclasses.replace(escort, on_started=self._add)
        self._last = escort.look(after).run_id if after else None
        self._ids = conversation_of(escort.home, self._last) if self._last else []
        self._turn = threading.Lock()

    @property
    def run_id(self) -> str | None:
        """Of the last turn. `chat(after=run_id)` continues from there, also in another process."""
        return self._last

    def send(self, input: object, *, attach: Paths = ()) -> Result:
        """Takes one turn, like `Runnable.run`. The turn before must have ended."""
        return carry_out(self._take_turn(input, attach))

    async def asend(self, input: object, *, attach: Paths = ()) -> Result:
        """`send`, for async code."""
        return await acarry_out(self._take_turn(input, attach))

    def stream(self, input: object, *, attach: Paths = ()) -> Generator[Event, None, None]:
        """Takes one turn, like `Runnable.stream`."""
        return stream_of(self._take_turn(input, attach, emits=True))

    def astream(self, input: object, *, attach: Paths = ()) -> AsyncGenerator[Event, None]:
        """`stream`, for async code."""
        return astream_of(self._take_turn(input, attach, emits=True))

    def _take_turn(self, input: object, attach: Paths, emits: bool = False) -> Course[Result]:
        if not self._turn.acquire(blocking=False):
            raise StudioError(
                "not_ended", "The turn before is still at work. Wait for it, or begin another chat."
            )
        try:
            return (yield from self._escort.start(input, attach, after=self._last, emits=emits))
        finally:
            self._turn.release()

    def _add(self, run_id: str, retried: str | None) -> None:
        if retried in (None, self._last):
            self._last = run_id
        self._ids.append(run_id)
        keep_together(self._escort.home, self._ids)


class Remembering(Runnable):
    """A team in which every agent has Memory, unless its author has given that to some."""

    def __init__(self, team: Runnable) -> None:
        self._team = team
        self._hooks = team._hooks

    def _assembled(self) -> Assembled:
        assembled = self._team._assembled()
        return dataclasses.replace(assembled, project=_with_memory(assembled.project))


def _with_memory(project: Project) -> Project:
    nodes = [node for team in project.teams.values() for node in team.nodes.values()]
    memories = {name for name, one in project.extensions.items() if one.kind == "memory"}
    if any(memories.intersection(node.extensions) for node in nodes) or not any(map(_is_agent, nodes)):
        return project
    memory = fresh_id("memory", project.extensions)

    def given(node: Node) -> Node:
        return changed(node, extensions=(*node.extensions, memory)) if _is_agent(node) else node

    teams = {
        name: changed(team, nodes={key: given(node) for key, node in team.nodes.items()})
        for name, team in project.teams.items()
    }
    return changed(project, teams=teams, extensions=project.extensions | {memory: Extension(kind="memory")})


def _is_agent(node: Node) -> bool:
    return node.kind in ("agent", "loop_agent")
