"""What came of test cases, and how two sides compare."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from studio.project.cases import Place
from studio.project.format import Check, Project
from studio.runtime.bench.recording import Ruling
from studio.runtime.bench.replay import Change
from studio.runtime.trace import Failure
from studio.values import Json

State = Literal["passed", "failed", "changed", "unjudged"]
"""`changed` is a replay's. `unjudged` says nothing of the team: a key is missing, or a check unfinished."""
_Z = 1.96


class Side(NamedTuple):
    """A version of a project, perhaps with other models."""

    label: str
    project: Project
    file: Path | None


class Verdict(NamedTuple):
    check: Check
    text: str
    """What was expected, such as "The answer contains 'refund'"."""
    passed: bool | None
    """None if it could not be told."""
    found: str = ""
    """Whole sentences on why not, or a judge's reason."""
    judge: str = ""
    """The model, if one judged it."""


def verdict_in_words(verdict: Verdict) -> str:
    judged = f" (model-judged, by {verdict.judge})" * bool(verdict.judge)
    return f"{verdict.text}{judged}. {verdict.found}".strip()


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """Of one run of one case."""

    case: str
    side: int
    repeat: int
    state: State
    why: str = ""
    """Whole sentences on the first thing that kept it from passing."""
    run_id: str | None = None
    verdicts: tuple[Verdict, ...] = ()
    output: Json = None
    error: Failure | None = None
    cost: float | None = 0
    """What a real run would have cost. None if that is unknown."""
    seconds: float = 0
    change: Change | None = None
    """The first request that differs from the recording, or where the run parts from the first side's."""
    held: tuple[str, ...] = ()
    """What was not carried out, each as a sentence."""
    edges: frozenset[tuple[str, int]] = frozenset()
    """Those that carried a value, each as a team and the edge's number in that side's project."""
    nodes: frozenset[Place] = frozenset()
    rulings: dict[str, Ruling] = field(default_factory=dict)


class Score(NamedTuple):
    passed: int
    runs: int
    """Those that could be judged."""
    unjudged: int
    cost: float | None
    seconds: float
    """Like the cost, the sum over all runs."""

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> "Score":
        states = [one.state for one in outcomes]
        costs = [one.cost for one in outcomes if one.cost is not None]
        return cls(
            states.count("passed"),
            len(states) - states.count("unjudged"),
            states.count("unjudged"),
            sum(costs) if len(costs) == len(outcomes) else None,
            sum(one.seconds for one in outcomes),
        )

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%, for the pass rate of these cases. It holds for few runs, and at 0% and 100%."""
        if not self.runs:
            return 0, 1
        middle = self.passed + _Z**2 / 2
        half = _Z * math.sqrt(self.passed * (self.runs - self.passed) / self.runs + _Z**2 / 4)
        low, high = ((middle + way * half) / (self.runs + _Z**2) for way in (-1, 1))
        return max(0, low), min(1, high)

    @property
    def rate_in_words(self) -> str:
        """Such as "80% (likely 49 to 94%)"."""
        if not self.runs:
            return "no pass rate"
        low, high = self.interval
        rate = min(round(100 * self.passed / self.runs), 100 - (self.passed < self.runs))
        return f"{rate}% (likely {min(low * 100, 99):.0f} to {max(high * 100, 1):.0f}%)"


class Flip(NamedTuple):
    case: str
    before: int
    after: int
    runs: int
    """The repeats that could be judged on both sides, of which `before` and `after` passed."""
    outcome: Outcome
    """The second side's, in the first repeat that went this way."""

    @property
    def is_worse(self) -> bool:
        return self.after < self.before

    @property
    def may_be_chance(self) -> bool:
        """A side passed some repeats and failed others."""
        return abs(self.after - self.before) < self.runs


def flips_in(outcomes: Sequence[Outcome]) -> list[Flip]:
    """The cases that pass more or less often on the second side, the worse ones first."""
    judged = [one for one in outcomes if one.state != "unjudged"]
    firsts = {(one.case, one.repeat): one.state == "passed" for one in judged if one.side == 0}
    pairs: dict[str, list[tuple[bool, Outcome]]] = {}
    for one in judged:
        if one.side == 1 and (one.case, one.repeat) in firsts:
            pairs.setdefault(one.case, []).append((firsts[one.case, one.repeat], one))
    flips = []
    for case, repeats in pairs.items():
        before, after = sum(was for was, _ in repeats), sum(one.state == "passed" for _, one in repeats)
        if before != after:
            worse = after < before
            shown = next(one for was, one in repeats if was == worse and (one.state == "passed") != worse)
            flips.append(Flip(case, before, after, len(repeats), shown))
    return sorted(flips, key=lambda flip: not flip.is_worse)
