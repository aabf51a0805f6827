"""How a kind of node is declared, and what its `run` can see and do.

`run` must be deterministic: given the same step and the same outcomes, it asks for the same effects.
That is what lets a resumed step be fed its recorded effects instead of repeating them.
"""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from studio import _core
from studio.errors import StepError
from studio.extensions.kind import ExtensionKind
from studio.project.catalogue import NodeDeclaration
from studio.values import Json, encode


class Result(NamedTuple):
    value: Json
    port: str = "out"


class Skipped(Exception):
    """A called team gave no result. Left uncaught, it skips the node."""


class EffectFailed(Exception):
    """An effect failed for good. Left uncaught, its error becomes the node's."""

    def __init__(self, error: dict[str, Any]) -> None:
        super().__init__(error["message"])
        self.error = error


def perform(handler: str, request: Json, *, label: str, changes_world: bool = False) -> Json:
    """`label` completes the log's sentence about the node: "asks its model"."""
    effect = {"type": "perform", "handler": handler, "request": request, "changes_world": changes_world}
    return {"label": label, "effect": effect}


def call(team: str, value: Json) -> Json:
    return {"label": f"runs the team '{team}'", "effect": {"type": "call", "team": team, "input": value}}


def ask(question: Json) -> Json:
    return {"effect": {"type": "ask", "question": question}}


_compiled = lru_cache(maxsize=4096)(_core.Template)


@dataclass(frozen=True, slots=True)
class Step:
    input: Json
    sources: Sequence[str]
    """The title of each value's source. If there are several, `input` is their list."""
    request: Json
    results: Mapping[str, Json]
    extensions: Mapping[str, ExtensionKind]
    exchange: Callable[[list[Json]], Awaitable[list[Json]]]

    async def do(self, *effects: Json) -> list[Json]:
        """Has effects carried out in parallel, and returns their values in order."""
        values = []
        for outcome in await self.exchange(list(effects)):
            if outcome["type"] == "failed":
                raise EffectFailed(outcome["error"])
            if outcome["type"] == "skipped":
                raise Skipped
            values.append(outcome["value"])
        return values

    def render(self, template: str) -> Json:
        context = encode({"input": self.input, "request": self.request, "results": self.results})
        try:
            return json.loads(_compiled(template).render(context))
        except ValueError as error:
            raise StepError(
                "template_failed", f"could not fill in its text: {error}. Correct the text."
            ) from None


async def _pass_on(step: Step, settings: Any) -> Result:
    return Result(step.input)


@dataclass(frozen=True, kw_only=True)
class NodeKind(NodeDeclaration):
    run: Callable[[Step, Any], Awaitable[Result]] = _pass_on
    """Takes the step and the node's settings. The engine passes values through entries and exits itself."""
