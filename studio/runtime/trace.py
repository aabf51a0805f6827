"""What a run's trace says, as Python reads it. Times are milliseconds since the Unix epoch."""

import json
from typing import Literal, TypedDict

from studio.errors import StudioError
from studio.providers.chat import Usage
from studio.values import Json, as_text, encode

Status = Literal["running", "waiting", "completed", "failed", "cancelled", "interrupted"]
StepState = Literal["running", "waiting", "done", "failed", "skipped", "cancelled"]
ENDED = ("completed", "failed", "cancelled")


class About(TypedDict):
    """Stored in the journal's first record."""

    name: str
    file: str | None
    snapshot: str
    rehearsal: bool
    grants: list[list[str]]


class Failure(TypedDict):
    code: str
    node: str | None
    message: str


class Place(TypedDict):
    step: str
    team: str
    node: str
    title: str


class Question(TypedDict):
    kind: Literal["approval", "outcome_unknown"]
    prompt: str
    value: Json
    schema: Json


class Ask(Place):
    id: str
    question: Question


class Summary(TypedDict):
    version: int
    status: Status
    started: int
    updated: int
    team: str
    about: About
    question: str
    output: Json
    note: str | None
    error: Failure | None
    asks: list[Ask]
    usage: Usage | None
    warnings: list[str]
    log_lines: int


class StepView(Place):
    state: StepState
    started: int
    ended: int | None
    edges: list[int]
    text: str
    thought: str
    usage: Usage | None


class Line(TypedDict):
    at: int
    level: Literal["info", "warning", "error"]
    step: str | None
    title: str | None
    text: str


def is_editable(ask: Ask) -> bool:
    return "value" in ask["question"]["schema"]["properties"]


def shown(ask: Ask) -> str:
    return as_text(ask["question"]["value"], indent=2)


def approval(ask: Ask, edited: str | None = None) -> Json:
    """The answer that approves. An edit of what was not text is read as JSON, so that it keeps its shape."""
    if edited is None or edited == shown(ask):
        return {"approved": True}
    if not is_editable(ask):
        raise StudioError("not_editable", "This request cannot be edited. Approve or reject it as it is.")
    if isinstance(ask["question"]["value"], str):
        return {"approved": True, "value": edited}
    try:
        value = json.loads(edited)
        encode(value)
    except (ValueError, RecursionError) as error:
        where = (
            f" at line {error.lineno}, column {error.colno}"
            if isinstance(error, json.JSONDecodeError)
            else ""
        )
        message = f"The edit breaks the structure{where}. Keep the brackets, quotes and commas as they were."
        raise StudioError("bad_edit", message) from None
    return {"approved": True, "value": value}


def rejection(reason: str = "") -> Json:
    return {"approved": False, "reason": reason}
