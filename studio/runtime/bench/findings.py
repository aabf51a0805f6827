"""What a sitting has found about each case, for the terminal and for JUnit."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from studio.runtime.bench.replay import Change
from studio.runtime.bench.results import Flip, Outcome, State, verdict_in_words
from studio.runtime.bench.sitting import Sitting

_WORST_FIRST = ("failed", "changed", "unjudged", "passed")


class Finding(NamedTuple):
    case: str
    own: list[Outcome]
    """Of the side that has the cases, one for each repeat so far."""
    other: list[Outcome]
    """Of the side that it is compared with."""
    is_complete: bool

    @property
    def telling(self) -> Outcome | None:
        """The worst run. The other side may well fail, but if it cannot be judged, nothing was compared."""
        counted = [*self.own, *(one for one in self.other if one.state == "unjudged")]
        return min(counted, key=lambda one: _WORST_FIRST.index(one.state), default=None)

    @property
    def state(self) -> State | Literal["stopped"]:
        state = self.telling.state if self.telling else "passed"
        return "stopped" if state == "passed" and not self.is_complete else state

    @property
    def passed(self) -> int:
        return sum(one.state == "passed" for one in self.own)

    @property
    def is_model_judged(self) -> bool:
        return any(verdict.judge for one in self.own for verdict in one.verdicts)

    def reasons(self, sitting: Sitting) -> list[str]:
        """Why it has not passed, as lines."""
        if (outcome := self.telling) is None or outcome.state == "passed":
            return []
        if outcome.side < len(sitting.sides) - 1:
            return [f"With {sitting.sides[outcome.side].label}: {outcome.why}"]
        if outcome.state == "changed" and outcome.change:
            return list(change_in_words(outcome.change))
        # After an error, the checks that miss say nothing more.
        missed = [] if outcome.error else [one for one in outcome.verdicts if one.passed is False]
        return [f"Expected: {verdict_in_words(one)}" for one in missed] or [outcome.why]


def findings_of(sitting: Sitting) -> list[Finding]:
    sides: dict[str, tuple[list[Outcome], list[Outcome]]] = {name: ([], []) for name in sitting.cases}
    for one in sitting.in_order():
        sides[one.case][one.side < len(sitting.sides) - 1].append(one)
    return [Finding(name, own, other, len(own) == sitting.repeats) for name, (own, other) in sides.items()]


def change_in_words(change: Change, labels: Sequence[str] = ("before", "after")) -> Iterator[str]:
    yield change.text + f" [{change.step}]" * (change.step != change.place[1])
    if change.before or change.after:
        width = max(map(len, labels)) + 1
        for label, text in zip(labels, (change.before, change.after), strict=True):
            yield f"  {f'{label}:':<{width}} {text or '(nothing)'}"


def flip_in_words(flip: Flip, other: str) -> str:
    """`other` is the first side's label."""
    if flip.runs == 1:
        return f"It {'fails, but passes' if flip.is_worse else 'passes, but fails'} with {other}."
    chance = " That may be chance." * flip.may_be_chance
    return f"It passes {flip.after} of {flip.runs} times, and {flip.before} with {other}.{chance}"
