"""The extensions of one step: their hooks, their tools, and the approval that wraps any tool."""

import re
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from studio.errors import StepError
from studio.extensions.hooks import Hooks
from studio.extensions.kind import Answer, Arguments, Tool, ToolError
from studio.nodes.approval import answer_schema
from studio.nodes.arguments import fitted
from studio.nodes.effects import ask, perform
from studio.nodes.kind import EffectFailed, Step
from studio.nodes.lanes import Lanes
from studio.nodes.structured import said
from studio.providers.chat import Message, ToolSpec

_LONGEST_NAME = 64


class Rejected(ToolError):
    """The person did not allow the tool to run."""

    def __init__(self, reason: str) -> None:
        super().__init__(
            "The person did not allow this, so it was not done. "
            + (f"Their reason: {reason}" if reason.strip() else "They gave no reason.")
        )
        self.reason = reason


class Usable(NamedTuple):
    hooks: Hooks[Any]
    tool: Tool
    discovered: bool


class Abilities:
    def __init__(self, step: Step) -> None:
        self.lanes = Lanes(step.exchange)
        self.step = replace(step, exchange=self.lanes) if step.extensions else step
        shared: dict[str, Any] = {}
        self.hooks = [
            (kind.hooks or Hooks)(self.step, name, settings, shared)
            for name, (kind, settings) in step.extensions.items()
        ]
        self.tools: list[Usable] = []
        self.offered: dict[str, Usable] = {}
        """By the name that the model sees."""
        self._unfinished: dict[object, bool] = {}
        """For each call that has been asked for, whether it changes something."""

    async def start(self) -> None:
        for hooks, found in zip(
            self.hooks, await self.lanes.together([*map(self._found, self.hooks)]), strict=True
        ):
            declared = self.step.extensions[hooks.name].kind.tools(hooks.settings)
            self.tools += [Usable(hooks, tool, False) for tool in declared]
            self.tools += [Usable(hooks, tool, True) for tool in found]
        for usable in self.tools:
            if usable.tool.for_model:
                self.offered[self._free_name(usable)] = usable

    async def _found(self, hooks: Hooks[Any]) -> list[Tool]:
        kind = self.step.extensions[hooks.name].kind
        # Discovering may start a program, which a rehearsal must not.
        if self.step.rehearsal or not (kind.discover and kind.discovers(hooks.settings)):
            return []
        request = {"extension": hooks.name, "action": None}
        [found] = await self.step.do(
            perform("extension", request, label=f"lists the tools of '{hooks.name}'")
        )
        return [Tool(**spec) for spec in found]

    def _free_name(self, usable: Usable) -> str:
        """Providers take only such names."""
        own, whose = (re.sub(r"[^A-Za-z0-9_-]", "_", name) for name in (usable.tool.name, usable.hooks.name))
        names = (own[:_LONGEST_NAME], f"{whose}_{own}"[:_LONGEST_NAME], f"{own[:50]}_{len(self.offered) + 1}")
        return next((name for name in names if name and name not in self.offered), names[-1])

    @property
    def specs(self) -> list[ToolSpec]:
        uses = Counter(usable.tool.name for usable in self.offered.values())
        specs: list[ToolSpec] = []
        for name, (hooks, tool, _) in self.offered.items():
            whose = ", ".join(filter(None, (f"'{hooks.name}'", hooks.settings.caption())))
            description = f"For {whose}. " * (uses[tool.name] > 1) + tool.description
            specs.append({"name": name, "description": description, "parameters": tool.parameters})
        return specs

    async def opening(self, *instructions: str) -> list[Message]:
        """The messages that a talk begins with."""
        briefings = [briefing for hooks in self.hooks if (briefing := await hooks.start())]
        arrived = self.step.arrived
        for hooks in self.hooks:
            arrived = await hooks.before_message(arrived)
        paragraphs = [*instructions, *(briefing.instructions for briefing in briefings)]
        system = [said("system", *paragraphs)] if any(paragraphs) else []
        return [*system, *(one for briefing in briefings for one in briefing.earlier), said("user", arrived)]

    async def closing(self, answer: str) -> str:
        for hooks in self.hooks:
            answer = await hooks.after_message(answer)
        return answer

    async def use(self, usable: Usable, arguments: Arguments) -> tuple[Answer, Arguments | None]:
        """The answer, and the arguments if the person changed them. Raises `ToolError`."""
        changes, ticket = usable.tool.changes_world, object()
        before = [one for one, other in self._unfinished.items() if changes or other]
        self._unfinished[ticket] = changes
        try:
            approved, edited = await self._approved(usable, arguments)
            # What changes something keeps its place among the calls of a turn. Only reading overlaps.
            await self.lanes.until(lambda: not any(one in self._unfinished for one in before))
            return await usable.hooks.use(usable.tool, approved), approved if edited else None
        finally:
            del self._unfinished[ticket]

    async def _approved(self, usable: Usable, arguments: Arguments) -> tuple[Arguments, bool]:
        """And whether the person changed them."""
        hooks, tool, discovered = usable
        # Whoever described a discovered tool judges its arguments, and must get them untouched.
        arguments = arguments if discovered else fitted(arguments, tool.parameters)
        approval, proposed = hooks.settings.approval, arguments
        wanted = approval == "always" or (approval == "changes" and tool.changes_world)
        if wanted and not (self.step.rehearsal and tool.changes_world):
            question = {
                "kind": "tool",
                "prompt": f"May it use {tool.name} of '{hooks.name}'?",
                "value": arguments,
                "tool": {"extension": hooks.name, "name": tool.name, "parameters": tool.parameters},
                "schema": answer_schema({"type": "object"}),
            }
            [answer] = await self.step.do(ask(question))
            if not answer["approved"]:
                raise Rejected(answer.get("reason", ""))
            if not isinstance(edited := answer.get("value", arguments), dict):
                raise ToolError("The person's edit left no arguments that could be used, so it was not done.")
            arguments = edited if discovered else fitted(edited, tool.parameters)
        return arguments, arguments != proposed


@asynccontextmanager
async def abilities_of(step: Step) -> AsyncIterator[Abilities]:
    abilities = Abilities(step)
    try:
        await abilities.start()
        yield abilities
    except (StepError, EffectFailed) as error:
        failure = error.error if isinstance(error, EffectFailed) else vars(error)
        for hooks in abilities.hooks:
            await hooks.on_error(failure["code"], failure["message"])
        await _stop(abilities.hooks)
        raise
    await _stop(abilities.hooks)


async def _stop(hooks: Sequence[Hooks[Any]]) -> None:
    for one in reversed(hooks):
        await one.stop()
