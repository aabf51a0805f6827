"""A step's calls of models, tools and people: what each is called, how it ended and where its time went."""

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from studio.project.format import Project
from studio.runtime.amounts import tokens_in
from studio.runtime.bench.exchanges import ANSWER, DRILL, WAIT
from studio.runtime.bench.requests import HELD
from studio.runtime.stored_shapes import MISSHAPEN
from studio.runtime.trace import EffectDetail, Question, StepDetail, StepState, StepView
from studio.values import Json

Delay = Literal["queued", "retry", "person"]
DELAYS: dict[Delay, str] = {"queued": "queued", "retry": "before retrying", "person": "waiting for a person"}
NOTICEABLE = 20
"""In milliseconds. Every call is queued for a moment."""
_ICONS = {
    "model": "model",
    "tool": "tool",
    "http": "http",
    "python": "python",
    "function": "function",
    "a2a": "a2a_agent",
    "seen": "only_new",
}
_ASKS = {"approval": "Approval", "tool": "Approval of a tool", "confirmation": "Confirmation"}


class Span(NamedTuple):
    """A time in which a call did no work."""

    why: Delay
    start: int
    end: int | None


@dataclass(frozen=True)
class Call:
    position: int
    """Among its step's effects."""
    title: str
    icon: str
    state: StepState
    started: int
    ended: int | None
    delays: tuple[Span, ...]
    tokens: int
    cost: float | None
    retries: int
    reused: bool
    model: str
    """The one that was asked last, if it is a model call."""
    note: str


def calls_of(step: StepView, detail: StepDetail, project: Project) -> list[Call]:
    """Without calls of teams and members, which have steps of their own."""
    turns = [at for at, one in enumerate(detail["effects"]) if one["effect"].get("handler") == "model"]
    numbers = {at: number for number, at in enumerate(turns, 1)} if len(turns) > 1 else {}
    calls = []
    for at, one in enumerate(detail["effects"]):
        with contextlib.suppress(*MISSHAPEN):
            if one["effect"]["type"] in ("perform", "ask", "wait"):
                calls.append(_call(step, at, one, numbers.get(at), project))
    return calls


def _call(step: StepView, position: int, one: EffectDetail, turn: int | None, project: Project) -> Call:
    effect, receipt = one["effect"], one["receipt"]
    handler, title, model = effect.get("handler"), sentence(one["label"]), ""
    icon = _ICONS.get(handler, "extension")
    if handler == "model":
        names = [effect["request"]["model"], *filter(None, (other["fallback"] for other in one["setbacks"]))]
        title, model = f"Model call {turn or ''}".strip(), model_called(project, names[-1])
    elif handler == "tool":
        title = str(effect["request"]["tool"])
    elif handler == "action":
        icon = str(effect["request"]["kind"])
    elif handler == "keep_file":
        title, icon = "Keeps a file", "file"
    elif question := question_in(effect):
        title, icon = _ASKS.get(question["kind"], "Question"), "approval"
    elif effect["type"] == "wait" or handler in (WAIT, DRILL):
        icon = "wait"
    ended = one["ended"] or step["ended"]
    is_unpriced = receipt.get("unpriced") or receipt.get("usage")
    return Call(
        position=position,
        title=title,
        icon=icon,
        state=_state(step, one),
        started=one["requested"],
        ended=ended,
        delays=tuple(span for span in _delays(one, ended) if span.start != span.end),
        tokens=tokens_in(receipt.get("usage")),
        cost=receipt.get("cost", None if is_unpriced else 0.0),
        retries=len(one["setbacks"]),
        reused=one["reused"],
        model=model,
        note=error_of(one) or model or ("" if one["reused"] else sentence(receipt.get("note") or "")),
    )


def question_in(effect: Json) -> Question | None:
    """One for a person, or for the test case that answers in their place."""
    question: Question | None = (
        effect["request"] if effect.get("handler") == ANSWER else effect.get("question")
    )
    return question


def is_held_back(effect: Json) -> bool:
    return isinstance(request := effect.get("request"), dict) and HELD in request


def model_called(project: Project, name: str) -> str:
    found = project.models.get(name)
    return (found.model or found.provider) if found else name


def sentence(words: str) -> str:
    return words[:1].upper() + words[1:]


def error_of(one: EffectDetail) -> str | None:
    """A tool's error counts too, though its step goes on."""
    match one["outcome"]:
        case {"type": "failed", "error": {"message": str(message)}}:
            return message
        case {"value": {"error": str(message)}} if one["effect"].get("handler") == "tool":
            return message
    return None


def _state(step: StepView, one: EffectDetail) -> StepState:
    if one["outcome"]:
        return "done" if error_of(one) is None else "failed"
    if step["state"] not in ("running", "waiting"):
        return "cancelled"
    return "waiting" if one["effect"]["type"] == "ask" else "running"


def _delays(one: EffectDetail, ended: int | None) -> Iterable[Span]:
    if one["effect"]["type"] == "ask":
        yield Span("person", one["requested"], ended)
    elif one["effect"]["type"] == "perform":
        attempts = one["attempts"]
        yield Span("queued", one["requested"], attempts[0] if attempts else ended)
        for setback in one["setbacks"]:
            yield Span("retry", setback["at"], next((at for at in attempts if at >= setback["at"]), ended))


def time_lost(spans: Sequence[Span], why: Delay, now: int) -> int:
    """Spans that overlap count once."""
    total = reached = 0
    for start, end in sorted((span.start, span.end or now) for span in spans if span.why == why):
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return total
