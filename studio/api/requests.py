"""What a run asks of a person, and what a program answers."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from studio.api.inputs import as_json
from studio.errors import StudioError
from studio.runtime.trace import Ask, answer, approval, fields_of, rejection
from studio.values import Json, as_text


@dataclass(frozen=True)
class Request:
    """An approval or a question that a run waits for."""

    id: str
    kind: Literal["approval", "tool", "confirmation", "outcome_unknown", "text", "choice", "form"]
    title: str
    prompt: str
    value: Any
    """What is to be approved. For a tool, its arguments."""
    fields: list[dict[str, Any]] = field(repr=False)
    """What a question wants filled in, each with its `name` and `type`. An approval has none."""
    tool: dict[str, Any] | None = field(repr=False)
    """Its `extension`, `name` and `parameters`."""
    source: Any = field(repr=False)
    """The files or texts that `value` was taken from."""
    team: str = field(repr=False)
    node: str = field(repr=False)
    run_id: str = field(repr=False)


@dataclass(frozen=True)
class Decision:
    """What a `decide` function returns when True or False does not say enough."""

    approved: bool = True
    value: Any = None
    """The answer to a question, or what is approved in place of the request's own value."""
    reason: str = ""
    """For a rejection."""


Decider: TypeAlias = Callable[[Request], Decision | bool | Awaitable[Decision | bool | None] | None]


def request_of(waiting: dict[str, Json], run_id: str) -> Request:
    return Request(
        waiting["id"],
        waiting["kind"],
        waiting["title"],
        waiting["prompt"],
        waiting["value"],
        waiting.get("fields", []),
        waiting.get("tool"),
        waiting.get("source"),
        waiting["team"],
        waiting["node"],
        run_id,
    )


def answer_to(ask: Ask, decision: object) -> Json:
    """As the engine takes it."""
    if isinstance(decision, bool):
        decision = Decision(decision)
    # Text such as "no" must not pass for a yes.
    if not isinstance(decision, Decision) or not isinstance(decision.approved, bool):
        message = "A decision is True, False or None, or a Decision, as in Decision(value='Friday')."
        raise StudioError("usage", message)
    if not decision.approved:
        return rejection(str(decision.reason))
    value = as_json(decision.value, "The answer")
    if fields := fields_of(ask):
        if value is None:
            names = ", ".join(one.name for one in fields)
            raise StudioError(
                "usage", f"{ask['title']} wants an answer, not an approval. It asks for: {names}."
            )
        return answer(ask, value if isinstance(value, dict) else {fields[0].name: value})
    # Else `approve(False)`, which reads like a no, would send the word "false" on as approved.
    if isinstance(value, bool) and not isinstance(ask["question"]["value"], bool):
        raise StudioError(
            "usage",
            f"{value} would be approved in place of what {ask['title']} shows. To decide, call approve() "
            "or reject(), or return True or False from decide.",
        )
    if value is None or value == ask["question"]["value"]:
        return approval(ask)
    return approval(ask, as_text(value) if isinstance(ask["question"]["value"], str) else json.dumps(value))
