"""The latest result of each case, whichever sitting it came from, and whether it still holds."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from studio.project.format import Case, Project
from studio.runtime.bench.results import Outcome
from studio.runtime.bench.sitting import Sitting
from studio.ui.document import Document

_READ_BY_A_RUN = ("teams", "models", "extensions", "limits")
_READ_BY_A_CASE = ("team", "input", "checks", "answers", "faults")
_WORST_FIRST = ("failed", "changed", "unjudged", "passed")


@dataclass(eq=False)
class Result:
    sitting: Sitting
    case: Case
    """As it ran."""
    outcomes: list[Outcome] = field(default_factory=list)
    """Those of the project as it was, one for each repeat so far."""
    kept: object = None
    """The recording that was made of it."""

    @property
    def worst(self) -> Outcome:
        return min(self.outcomes, key=lambda one: (_WORST_FIRST.index(one.state), one.repeat))

    @property
    def passed(self) -> int:
        return sum(one.state == "passed" for one in self.outcomes)

    @property
    def to_record(self) -> Outcome | None:
        """A run that passed, if any did. One that could not be judged says nothing of the team."""
        judged = (one for one in self.outcomes if one.state != "unjudged")
        return min(judged, key=lambda one: (one.state != "passed", one.repeat), default=None)


class Results:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._by_name: dict[str, Result] = {}
        self._live: dict[str, Result] = {}
        """What a replay has replaced can still be recorded, so that no run that was paid for is lost."""
        self._at_work: Sitting | None = None
        self._ran_as: dict[str, str] = {}
        """From each name that a case at work has had since, to the one that its sitting knows."""
        self._compared: tuple[Project, dict[Sitting, bool]] = document.project, {}

    def expect(self, sitting: Sitting | None) -> None:
        """The sitting that begins, or None at its end."""
        self._at_work, self._ran_as = sitting, {name: name for name in sitting.cases} if sitting else {}

    def take(self, sitting: Sitting, outcomes: Iterable[Outcome]) -> None:
        arrived: dict[str, list[Outcome]] = {}
        for one in (one for one in outcomes if one.side == len(sitting.sides) - 1):
            arrived.setdefault(one.case, []).append(one)
        results: dict[str, Result] = {}
        for name, ran_as in self._ran_as.items():
            if ran_as not in arrived:
                continue
            if (result := results.get(ran_as)) is None:
                if (result := self.of(name)) is None or result.sitting is not sitting:
                    result = Result(sitting, sitting.cases[ran_as])
                result.outcomes += arrived[ran_as]
            results[ran_as] = self._by_name[name] = result
            if not sitting.recorded:
                self._live[name] = result

    def is_awaited(self, name: str) -> bool:
        result = self.of(name)
        return name in self._ran_as and not (result and result.sitting is self._at_work)

    def of(self, name: str) -> Result | None:
        return self._by_name.get(name)

    def follow(self, old: str, new: str) -> None:
        """The old name keeps it too, for an undo. What a deleted case has left under the new one goes."""
        known: tuple[dict[str, Any], ...] = (self._by_name, self._live, self._ran_as)
        for by_name in known:
            if old in by_name:
                by_name[new] = by_name[old]
            else:
                by_name.pop(new, None)

    def is_outdated(self, name: str) -> bool:
        return (result := self.of(name)) is not None and self._is_outdated(name, result)

    def _is_outdated(self, name: str, result: Result) -> bool:
        case = self._document.project.tests.get(name)
        return self._team_has_changed(result.sitting) or _differs(result.case, case, result.sitting)

    def is_past(self, sitting: Sitting) -> bool:
        """Whether the team, or one of its cases that is still there, has been edited since."""
        cases = self._document.project.tests
        return self._team_has_changed(sitting) or any(
            _differs(case, cases[name], sitting) for name, case in sitting.cases.items() if name in cases
        )

    def _team_has_changed(self, sitting: Sitting) -> bool:
        now, then = self._document.project, sitting.sides[-1].project
        if self._compared[0] is not now:
            self._compared = now, {}
        if sitting not in (known := self._compared[1]):
            known[sitting] = any(getattr(now, part) != getattr(then, part) for part in _READ_BY_A_RUN)
        return known[sitting]

    def unrecorded(self) -> dict[str, Result]:
        """Those of which a new recording could be kept. Only a good one replaces that of a real run."""
        return {
            name: result
            for name, case in self._document.project.tests.items()
            if (result := self._live.get(name))
            and (case.recording is None or case.recording is not result.kept)
            and (outcome := result.to_record)
            and (_lacks_a_real_one(case) or (outcome.state == "passed" and not _is_rehearsal(result.sitting)))
            and not self._is_outdated(name, result)
        }


def _lacks_a_real_one(case: Case) -> bool:
    return case.recording is None or bool(case.recording.get("rehearsal"))


def _is_rehearsal(sitting: Sitting) -> bool:
    return sitting.sides[-1].project.rehearsal


def _differs(then: Case, now: Case | None, sitting: Sitting) -> bool:
    parts = (*_READ_BY_A_CASE, *["recording"] * sitting.recorded)
    return then is not now and (now is None or any(getattr(then, one) != getattr(now, one) for one in parts))
