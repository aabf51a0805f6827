"""Boils a run's journal down to what the history lists, searches and counts."""

import contextlib
import json
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from types import GenericAlias
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from studio import _core
from studio.project.format import MAIN
from studio.runtime.history import UNREADABLE, batch_of, is_stored
from studio.runtime.home import Home
from studio.runtime.playback import catch_up
from studio.runtime.trace import (
    ENDED,
    Decision,
    EffectDetail,
    Failure,
    Status,
    StepView,
    Summary,
    bench_label,
)
from studio.runtime.trial import RUN_NAME
from studio.runtime.turn import question_in_words
from studio.runtime.working_time import Span, interruptions, joined, length, own_work, without
from studio.values import Json

Purpose = Literal["real", "rehearsal", "trial", "batch", "test"]
Outcome = Literal["completed", "failed", "cancelled", "unfinished"]
SEARCHED_CHARACTERS = 200_000
"""Of the question, and of the answer."""
_AGENTS = frozenset({"agent", "supervisor", "reviewer", "group", "loop_agent", "remote_agent", "a2a_agent"})
"""A node of another kind counts as an agent whenever it asks a model."""
_OUTCOMES: dict[str, Outcome] = {"done": "completed", "failed": "failed", "cancelled": "cancelled"}
_LONGEST_ERROR = 400


class Sample(NamedTuple):
    """One time that a team or an agent ran."""

    team: str
    node: str
    """Empty for the team itself."""
    title: str
    outcome: Outcome
    working: int | None
    """None if some of the work was reused or pinned, so that the time says nothing."""
    retries: int
    tokens: int | None
    cost: float | None
    error: tuple[str, str] | None
    """Its code and its message."""


class Digest(NamedTuple):
    run_id: str
    status: Status
    started: int
    updated: int
    name: str
    file: str | None
    question: str
    purpose: Purpose
    working: int
    parent: str | None
    follows: str | None
    whole: Sample
    packed_parts: str
    """Only the charts need them, and unpacking them would be most of the time that a listing takes."""
    bench: str = ""
    """Its `bench_label`."""

    @property
    def project(self) -> tuple[str, str]:
        return self.name, self.file or ""

    @property
    def parts(self) -> list[Sample]:
        """Its agents, and the teams that it called."""
        try:
            return list(map(Sample._make, _lists_of(Sample).validate_json(self.packed_parts)))
        except ValidationError:
            return []


def packed(found: Digest) -> bytes:
    return to_json(found)


def unpacked(data: bytes) -> list[Digest]:
    """Of packed digests with commas between them. Raises ValueError."""
    at = Digest._fields.index("whole")
    rows = _lists_of(Digest).validate_json(b"[%s]" % data)
    return [Digest._make((*row[:at], Sample._make(row[at]), *row[at + 1 :])) for row in rows]


@cache
def _lists_of(kind: type) -> TypeAdapter[list[Any]]:
    """As plain tuples, which pydantic makes several times as fast as named ones."""

    def plain(one: Any) -> Any:
        return (
            GenericAlias(tuple, tuple(map(plain, one.__annotations__.values())))
            if one in (Digest, Sample)
            else one
        )

    rows: Any = GenericAlias(list, plain(kind))
    return TypeAdapter(rows)


@dataclass
class _Sum:
    """Of a step with all that it called, or of all the steps in one scope."""

    work: list[Span] = field(default_factory=list)
    retries: int = 0
    tokens: int | None = None
    cost: float | None = 0.0
    has_own_work: bool = False
    has_borrowed: bool = False

    def add(self, other: "_Sum") -> None:
        self.work += other.work
        self.retries += other.retries
        if other.tokens is not None:
            self.tokens = (self.tokens or 0) + other.tokens
        self.cost = None if self.cost is None or other.cost is None else round(self.cost + other.cost, 9)
        self.has_own_work |= other.has_own_work
        self.has_borrowed |= other.has_borrowed

    @property
    def only_borrowed(self) -> bool:
        return self.has_borrowed and not self.has_own_work

    def sample(
        self, team: str, node: str, title: str, outcome: Outcome, error: Failure | None, own: "_Sum"
    ) -> Sample:
        working = None if self.has_borrowed else length(self.work)
        why = (error["code"], error["message"][:_LONGEST_ERROR]) if error and outcome == "failed" else None
        return Sample(team, node, title, outcome, working, own.retries, own.tokens, own.cost, why)


def purpose_of(summary: Summary) -> Purpose:
    about = summary["about"]
    if "test" in about:
        return "test"
    # Somebody may call a project "Trial of…" too, but a trial has a team of its own.
    if about["name"].startswith(RUN_NAME) and summary["team"] != MAIN:
        return "trial"
    return "rehearsal" if about["rehearsal"] else "real"


def skimmed(home: Home, run_id: str) -> tuple[Summary, _core.Trace]:
    trace = _core.Trace(home.runs / run_id, skim=True)
    return catch_up(trace, home.runs / run_id), trace


def searched_text(summary: Summary, trace: _core.Trace) -> str:
    """In lower case."""
    about = summary["about"]
    tested = f"\n{bench_label(about)} {about['test'].get('case', '')}" if bench_label(about) else ""
    parts = (
        about["name"] + tested if about else UNREADABLE,
        _words(json.loads(trace.input())),
        _words(summary["output"]),
        summary["error"]["message"] if summary["error"] else "",
    )
    return "\n".join(part[:SEARCHED_CHARACTERS] for part in parts).replace("\0", " ").casefold()


def _words(value: Json) -> str:
    """Without the escapes of JSON, which nobody would search for."""
    if isinstance(value, dict):
        return "\n".join(f"{key} {_words(item)}" for key, item in value.items())
    if isinstance(value, list):
        return "\n".join(map(_words, value))
    return "" if value is None else str(value)


def digest(home: Home, run_id: str) -> tuple[Digest, str] | None:
    """With its searched text. None for a run that is gone, or has not begun."""
    folder = home.runs / run_id
    trace = _core.Trace(folder)
    summary = catch_up(trace, folder)
    if not is_stored(home, run_id):
        return None
    if not (about := summary["about"]):
        nothing = Sample("", "", "", "unfinished", None, 0, None, None, None)
        unreadable = Digest(
            run_id, "interrupted", 0, 0, UNREADABLE, None, "", "real", 0, None, None, nothing, "[]"
        )
        return (unreadable, searched_text(summary, trace)) if summary["error"] else None
    total, parts = _add_up(folder, trace, summary, _agents_in(home.snapshots / f"{about['snapshot']}.json"))
    status, team = summary["status"], summary["team"]
    outcome: Outcome = _OUTCOMES.get(status, "completed") if status in ENDED else "unfinished"
    found = Digest(
        run_id,
        status,
        summary["started"],
        summary["updated"],
        about["name"],
        about["file"],
        " ".join(question_in_words(summary["question"]).split()),
        "batch" if batch_of(run_id) else purpose_of(summary),
        length(total.work),
        about.get("parent"),
        about.get("follows"),
        total.sample(team, "", team, outcome, summary["error"], total),
        to_json(parts).decode(),
        bench_label(about),
    )
    return found, searched_text(summary, trace)


def _add_up(
    folder: Path, trace: _core.Trace, summary: Summary, agents: frozenset[tuple[str, str]]
) -> tuple[_Sum, list[Sample]]:
    details = _core.Details(folder)
    with contextlib.suppress(_core.JournalError):
        details.refresh()
    decisions: dict[str, list[Decision]] = defaultdict(list)
    for decision in json.loads(details.decisions()):
        decisions[decision["step"]].append(decision)
    gaps = interruptions(trace)
    scopes: dict[str, _Sum] = defaultdict(_Sum)
    samples: list[Sample] = []
    steps: list[StepView] = json.loads(trace.steps(0))
    # Backwards, so that a step's calls are summed before it is.
    for step in reversed(steps):
        key, place = step["step"], (step["team"], step["node"])
        if not (detail := json.loads(details.step(key))):
            continue
        effects: list[EffectDetail] = detail["effects"]
        own = _alone(step, effects, is_agent=place in agents)
        own.work = without(own_work(step, effects, decisions[key], summary["updated"]), gaps)
        whole = _Sum()
        whole.add(own)
        for position, effect in enumerate(effects):
            if called := scopes.pop(f"{key}#{position}", None):
                whole.add(called)
                if effect["effect"]["type"] == "call" and not called.only_borrowed:
                    samples.append(_called_team(effect, called, step))
        whole.work = joined(whole.work)
        scopes[_scope_of(key)].add(whole)
        is_agent = place in agents or any(one["effect"].get("handler") == "model" for one in effects)
        if is_agent and not whole.only_borrowed and step["state"] not in ("skipped", "paused"):
            outcome = _OUTCOMES.get(step["state"], "unfinished")
            samples.append(whole.sample(*place, step["title"], outcome, detail["error"], own))
    return scopes[""], samples[::-1]


def _scope_of(key: str) -> str:
    """The call that a step ran in, such as `review#0`. An undo belongs to that of the step it undoes."""
    caller, called, rest = key.rpartition("#")
    return f"{caller}#{rest.partition('/')[0]}" if called else ""


def _alone(step: StepView, effects: list[EffectDetail], *, is_agent: bool) -> _Sum:
    usage = step["usage"]
    was_given = step["pinned"] or (is_agent and step["state"] == "done" and not effects)
    return _Sum(
        retries=step["retries"],
        tokens=usage["input_tokens"] + usage["output_tokens"] if usage else None,
        cost=step["cost"],
        has_own_work=step["state"] == "failed"
        or any(one["effect"]["type"] == "perform" and not one["reused"] for one in effects),
        has_borrowed=was_given or any(one["reused"] for one in effects),
    )


def _called_team(effect: EffectDetail, called: _Sum, caller: StepView) -> Sample:
    team, ending = effect["effect"]["team"], effect["outcome"]
    if ending is None:
        return called.sample(team, "", team, "cancelled" if caller["ended"] else "unfinished", None, called)
    outcome: Outcome = "failed" if ending["type"] == "failed" else "completed"
    return called.sample(team, "", team, outcome, ending.get("error"), called)


@lru_cache(maxsize=64)
def _agents_in(snapshot: Path) -> frozenset[tuple[str, str]]:
    """Teams and nodes. By this an agent counts even if it failed before it could ask its model."""
    try:
        return frozenset(
            (name, node_id)
            for name, team in json.loads(snapshot.read_bytes())["teams"].items()
            for node_id, node in team.get("nodes", {}).items()
            if node["kind"] in _AGENTS
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return frozenset()
