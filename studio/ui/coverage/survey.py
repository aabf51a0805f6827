"""What the latest result of each case covers, and what must be said for that to be the whole truth."""

from collections.abc import Mapping
from dataclasses import replace

from studio.project.format import MAIN, Case, Project
from studio.project.in_words import team_title
from studio.runtime.amounts import counted
from studio.runtime.bench.coverage import Coverage, shows_its_way, uncovered
from studio.runtime.bench.results import Outcome
from studio.runtime.bench.sitting import Sitting
from studio.ui.testing.results import Results

_MOST_NAMED = 3


class Survey:
    def __init__(self, cases: Mapping[str, Case], results: Results) -> None:
        self._results = results
        # A draft that has taken the main team's place has its ids, and must not get its coverage.
        found = self._found = {
            name: result
            for name, case in cases.items()
            if (result := results.of(name)) and (result.case.team == MAIN) == (case.team == MAIN)
        }
        self.is_blank = not found
        self._merged: dict[Sitting, Outcome] = {}
        """All that a sitting went through as one outcome, so that an edit costs no more with many cases."""
        self._cut_short = self._idle = 0
        for result in found.values():
            for one in filter(shows_its_way, result.outcomes):
                before = self._merged.get(result.sitting, one)
                self._merged[result.sitting] = replace(
                    one, edges=one.edges | before.edges, nodes=one.nodes | before.nodes
                )
            if any(
                one.state == "changed" and one.change and not one.change.is_omission
                for one in result.outcomes
            ):
                self._cut_short += 1
            else:
                self._idle += not any(map(shows_its_way, result.outcomes))

    def coverage(self, now: Project) -> Coverage | None:
        """None if no case has shown its way."""
        each = [uncovered([one], sitting.sides[-1].project, now) for sitting, one in self._merged.items()]
        if not each:
            return None
        edges = frozenset.intersection(*(one.edges for one in each))
        return Coverage(edges, frozenset.intersection(*(one.nodes for one in each)), each[0].routes)

    def in_words(self, project: Project, team: str, coverage: Coverage | None) -> tuple[str, list[str], bool]:
        """A heading, notes, and whether another replay could say more."""
        if not project.tests:
            return "There are no test cases yet.", ["Run the team, and make that run a test case."], False
        unrun = sum(name not in self._found for name in project.tests)
        is_edited = any(map(self._results.is_outdated, project.tests))
        notes = []
        if coverage is None and all(case.recording is None for case in project.tests.values()):
            notes.append("No case has a recording. Run the cases on the Tests page.")
            return "Nothing is marked yet.", notes, False
        left = (
            {name for name, _ in coverage.edges} | {name for name, _ in coverage.nodes} if coverage else set()
        )
        if others := [team_title(name) for name in project.teams if name in left - {team}]:
            more = f" and {len(others) - _MOST_NAMED:,} more" * (len(others) > _MOST_NAMED)
            notes.append(f"Look in {', '.join(others[:_MOST_NAMED])}{more}.")
        if self._cut_short:
            notes.append(
                f"{counted(self._cut_short, 'replay')} stopped early, at a request that has changed, "
                "so what lies beyond is not counted. Run and record the cases again."
            )
        if missing := unrun + self._idle:
            notes.append(f"Not counted: {counted(missing, 'case')} without a recording or a result.")
        if is_edited:
            notes.append("The team or a case has been edited since the cases ran.")
        return coverage.in_words if coverage else "Nothing is marked yet.", notes, bool(unrun or is_edited)
