"""Reads from a run what it asked of the world, and what it got."""

from typing import Any

from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt

from studio.nodes import only_new
from studio.project.cases import name_of
from studio.runtime.bench.borrowing import is_within
from studio.runtime.bench.requests import HELD, comparable, unsigned
from studio.runtime.run import Run
from studio.runtime.trace import EffectDetail, Failure, StepDetail, StepView
from studio.values import Json

ANSWER, DRILL, WAIT = "case_answer", "drill", "wait"
"""The handlers that only a harness has."""
_KEPT_OF_A_RECEIPT = ("usage", "cost", "unpriced", "note", "warning")


class Receipt(BaseModel):
    usage: dict[str, NonNegativeInt] | None = None
    cost: FiniteFloat | None = None
    unpriced: bool = False
    note: str | None = None
    warning: str | None = None


class Error(BaseModel):
    code: str
    message: str


class Exchange(BaseModel):
    """One request and its outcome, as a recording stores it."""

    step: str
    node: str
    handler: str
    request: dict[str, Any]
    value: Any = None
    error: Error | None = None
    unfinished: bool = False
    """Its step was stopped first."""
    limit: int = Field(0, ge=0, le=10**12)
    """After how many milliseconds the time ran out for the run or a step around it, if that stopped it."""
    receipt: Receipt = Receipt()
    at: int = 0
    """When it ended, in milliseconds from the run's start."""
    took: int = 0
    fell_back: bool = False


def exchanges_of(run: Run, *, exactly: bool = False) -> list[Exchange]:
    """In the order in which they ended. `exactly` is for `comparable`, and leaves out what was held back."""
    summary, found = run.poll(), []
    limits: dict[str, int] = {}
    for step in run.steps():
        if (detail := run.journaled(step["step"])) is None:
            continue
        if detail["error"] and detail["error"]["code"] == "step_timeout":
            limits[step["step"]] = (step["ended"] or step["started"]) - step["started"]
        for effect in filter(_is_recorded, detail["effects"]):
            if not (exactly and HELD in effect["effect"].get("request", ())):
                found.append(_exchange(run, step, detail, effect, summary["started"], exactly))
    is_too_long = summary["error"] and summary["error"]["code"] == "run_timeout"
    whole = summary["updated"] - summary["started"] if is_too_long else 0
    for one in (one for one in found if one.unfinished):
        one.limit = max([whole, *(limit for key, limit in limits.items() if is_within(one.step, key))])
    return sorted(found, key=lambda one: one.at)


def _is_recorded(effect: EffectDetail) -> bool:
    asked = effect["effect"]
    if asked["type"] != "perform":
        return bool(asked["type"] == "wait")
    if asked["handler"] == only_new.HANDLER:
        return bool(asked["request"]["do"] == "take")
    # In a test, Reuse always runs its team.
    is_reuse = asked["handler"] == "action" and asked["request"]["kind"] == "reuse"
    return asked["handler"] not in (ANSWER, DRILL) and not is_reuse


def _exchange(
    run: Run, step: StepView, detail: StepDetail, effect: EffectDetail, began: int, exactly: bool
) -> Exchange:
    asked, outcome = effect["effect"], effect["outcome"] or {}
    handler = asked.get("handler", WAIT)
    ended = effect["ended"] or step["ended"] or effect["requested"]
    error: Failure | None = outcome.get("error")
    if not outcome and detail["error"] and detail["error"]["code"] == "step_timeout":
        error = detail["error"]
    if (value := outcome.get("value")) and handler == "model" and not exactly:
        value = value | {"message": unsigned(value["message"])}
    return Exchange(
        step=step["step"],
        node=name_of((step["team"], step["node"])),
        handler=handler,
        request=comparable(run.job.project, handler, asked.get("request", {}), exactly=exactly),
        value=value,
        error=error and Error(code=error["code"], message=error["message"].removeprefix(f"{step['title']} ")),
        unfinished=not (outcome or error),
        receipt=_receipt(effect["receipt"]),
        at=ended - began,
        took=ended - (effect["attempts"][-1] if effect["attempts"] else ended),
        fell_back=any(one["fallback"] for one in effect["setbacks"]),
    )


def _receipt(whole: Json) -> Receipt:
    return Receipt(**{key: whole[key] for key in _KEPT_OF_A_RECEIPT if key in whole})
