"""Runs one test case once on one side, and judges it."""

import contextlib
import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from studio.errors import StudioError
from studio.project.cases import place_of
from studio.project.edits import rehearsed
from studio.project.format import Case, Check, Project
from studio.runtime.bench import drill, judging
from studio.runtime.bench.check_kinds import misspelling_in, stray_answer_in
from studio.runtime.bench.checking import Judge, verdict_on
from studio.runtime.bench.exchanges import Exchange, exchanges_of
from studio.runtime.bench.harness import Harness
from studio.runtime.bench.inputs import input_for, question_of, require_pictures
from studio.runtime.bench.observed import Observed
from studio.runtime.bench.outcomes import outcome_of
from studio.runtime.bench.parting import parting
from studio.runtime.bench.recording import Recording, Ruling
from studio.runtime.bench.results import Outcome, Side
from studio.runtime.intake import Onlooker
from studio.runtime.job import Job
from studio.runtime.run import Run
from studio.runtime.runs import Runtime
from studio.runtime.trace import Harnessed, Summary
from studio.values import Json


def as_replayed(project: Project, cases: Mapping[str, Case]) -> Project:
    """Recordings of rehearsals need no more of a project than a rehearsal does, so a draft will do."""
    are_rehearsals = all((case.recording or {}).get("rehearsal") is True for case in cases.values())
    return rehearsed(project) if are_rehearsals else project


class Attempts:
    def __init__(
        self,
        runtime: Runtime,
        cases: Mapping[str, Case],
        sides: Sequence[Side],
        recorded: bool,
        allow_changes: bool,
        wait_for: Callable[[Run], Summary],
    ) -> None:
        self.cases, self.sides, self.recorded, self.allow_changes = cases, sides, recorded, allow_changes
        self._runtime, self._await = runtime, wait_for
        teams = dict.fromkeys(case.team for case in cases.values())
        self._jobs = {
            (at, team): Job.checked(as_replayed(side.project, cases) if recorded else side.project, team)
            for at, side in enumerate(sides)
            for team in teams
            if team in side.project.teams
        }
        project = sides[-1].project
        models = {one.model for case in cases.values() for one in case.checks if one.kind == "judged"}
        self._judges = {name: judging.judge_job(project, name) for name in models & project.models.keys()}
        self.judges = judging.Judges(self._judges, self._ruling_run)

    @property
    def jobs(self) -> list[tuple[Side, Job]]:
        own = [(self.sides[at], job) for (at, _), job in self._jobs.items()]
        return [] if self.recorded else [*own, *((self.sides[-1], job) for job in self._judges.values())]

    def make(self, name: str, side: int, repeat: int, first: Observed | None) -> tuple[Outcome, Observed]:
        case, (_, project, file) = self.cases[name], self.sides[side]
        if flaw := misspelling_in(case) or stray_answer_in(case, self.sides[-1].project):
            raise StudioError("bad_case", flaw)
        recording = self._recording_of(case)
        job = self._job_for(case, side, recording)
        read = recording.files if self.recorded else None
        # The cases lie with the last side, and so do their files.
        value = input_for(
            case, project.teams[case.team], self.sides[-1].file, read, Onlooker(rehearsal=job.rehearsal)
        )
        if not (self.recorded or job.rehearsal):
            require_pictures(value, self._runtime.home.pictures)
        about = Harnessed(
            changes=self.allow_changes,
            faults=[one.model_dump() for one in case.faults],
            case=name,
            answers=[one.model_dump(exclude_defaults=True) for one in case.answers],
            replay=self.recorded,
        )
        job.harness = harness = Harness(about, job.project, recording.effects, self._shared(first))
        run = self._runtime.start(job, value, file=file, grants=job.wants, origin={"test": about})
        self._await(run)
        seen = Observed(run, self._runtime.home)
        apart = parting(first, seen) if first else None
        if self.recorded or (first and not apart and first.project.models == project.models):
            seen.seconds = first.seconds if first else recording.seconds
        rulings: dict[str, Ruling] = {}
        judge: Judge = partial(self._rule, case, recording, rulings)
        verdicts = tuple(verdict_on(check, seen, self.sides[-1].project, judge) for check in case.checks)
        outcome = outcome_of(
            (name, side, repeat), seen, verdicts, harness.replay.first_change() if harness.replay else None
        )
        return replace(outcome, change=outcome.change or apart, rulings=rulings), seen

    def _recording_of(self, case: Case) -> Recording:
        if self.recorded and case.recording is None:
            raise StudioError("not_recorded", "It has no recording. Run it with its model, and record it.")
        if self.recorded and case.recording is not None:
            return Recording.read(case.recording)
        with contextlib.suppress(StudioError):
            if not (recording := Recording.read(case.recording or {})).rehearsal:
                return recording
        return Recording()

    def _job_for(self, case: Case, side: int, recording: Recording) -> Job:
        if (job := self._jobs.get((side, case.team))) is None:
            raise StudioError(
                "no_team", f"It runs the team '{case.team}', which is not there. Choose another."
            )
        if case.faults or recording.rehearsal:
            project = drill.prepared(job.project, case.faults)
            job = Job(rehearsed(project) if recording.rehearsal else project, case.team)
        own = copy.copy(job)
        own.snapshot = job.snapshot
        # Nothing is carried out in a replay, so it is allowed nothing.
        own.wants = [] if self.recorded else job.wants
        return own

    def _shared(self, first: Observed | None) -> list[Exchange]:
        """In another folder, the same request may mean other documents or other code."""
        if first is None or self.recorded:
            return []
        folders = {side.file and side.file.resolve().parent for side in self.sides}
        got = exchanges_of(first.run, exactly=True)
        got = [one for one in got if len(folders) == 1 or one.handler == "model"]
        # Otherwise a server's bad moment would flip a case, though nothing was edited.
        return [one for one in got if not (one.error or one.fell_back) or self._copes_alike(one.node)]

    def _copes_alike(self, node: str) -> bool:
        """Whether both sides meet a failure of this node's request in the same way."""
        name, own = place_of(node)
        one, other = (
            (side.project.models, side.project.limits, team.policy, team.nodes[own].policy)
            if (team := side.project.teams.get(name)) and own in team.nodes
            else None
            for side in self.sides
        )
        return one == other

    def _rule(
        self, case: Case, recording: Recording, rulings: dict[str, Ruling], check: Check, value: Json
    ) -> Ruling:
        if plain := judging.without_a_model(check, value):
            return plain
        key = judging.key_of(check, value)
        if self.recorded and key not in recording.rulings:
            raise StudioError(
                "not_recorded", "No judge has seen this answer with this rubric. Record it again."
            )
        rulings[key] = (
            recording.rulings[key]
            if self.recorded
            else self.judges.rule(check, question_of(case.input), value)
        )
        return rulings[key]

    def _ruling_run(self, job: Job, value: Json) -> Summary:
        about = Harnessed(changes=False, faults=[], case="Judging", answers=[])
        return self._await(self._runtime.start(job, value, grants=job.wants, origin={"test": about}))
