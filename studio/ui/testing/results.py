"""The latest result of each case, whichever sitting it came from, and whether it still holds."""

from collections.abc import Iterable
from dataclasses import dataclass, field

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
        judged = (one for one in self.outcomes if one.state != "unjudged" and not self.sitting.recorded)
        return min(judged, key=lambda one: (one.state != "passed", one.repeat), default=None)


class Results:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._by_name: dict[str, Result] = {}
        self._compared: tuple[Project, dict[Sitting, bool]] = document.project, {}

    def begin(self, sitting: Sitting) -> None:
        self._by_name |= {name: Result(sitting, case) for name, case in sitting.cases.items()}

    def take(self, sitting: Sitting, outcomes: Iterable[Outcome]) -> None:
        for one in outcomes:
            if one.side == len(sitting.sides) - 1 and (result := self._by_name[one.case]).sitting is sitting:
                result.outcomes.append(one)

    def of(self, name: str) -> Result | None:
        result = self._by_name.get(name)
        return result if result and result.outcomes else None

    def follow(self, old: str, new: str) -> None:
        """The old name keeps it too, for an undo."""
        if old in self._by_name:
            self._by_name[new] = self._by_name[old]

    def is_outdated(self, name: str) -> bool:
        if (result := self.of(name)) is None:
            return False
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
        """Those that hold, and of which a new recording could be kept."""
        return {
            name: result
            for name, case in self._document.project.tests.items()
            if (result := self.of(name))
            and (case.recording is None or case.recording is not result.kept)
            and result.to_record
            and not self.is_outdated(name)
        }


def _differs(then: Case, now: Case | None, sitting: Sitting) -> bool:
    parts = (*_READ_BY_A_CASE, *["recording"] * sitting.recorded)
    return then is not now and (now is None or any(getattr(then, one) != getattr(now, one) for one in parts))
