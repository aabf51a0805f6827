"""Runs test cases on one side or two, on threads of its own, while whoever asked looks at the outcomes."""

import contextlib
import copy
import threading
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

from studio.errors import StudioError
from studio.project.cases import place_of
from studio.project.edits import rehearsed
from studio.project.format import Case, Check, Project
from studio.project.wants import Want
from studio.runtime.bench import drill, judging
from studio.runtime.bench.check_kinds import misspelling_in, stray_answer_in
from studio.runtime.bench.checking import Judge, verdict_on
from studio.runtime.bench.clearing import Roll
from studio.runtime.bench.exchanges import Exchange, exchanges_of
from studio.runtime.bench.harness import Harness
from studio.runtime.bench.inputs import input_for, question_of, require_pictures
from studio.runtime.bench.observed import Observed
from studio.runtime.bench.outcomes import outcome_of
from studio.runtime.bench.parting import parting
from studio.runtime.bench.recording import Recording, Ruling
from studio.runtime.bench.results import Outcome, Side
from studio.runtime.faults import record_fault
from studio.runtime.intake import Onlooker
from studio.runtime.job import Job
from studio.runtime.run import Run
from studio.runtime.runs import Runtime
from studio.runtime.trace import ENDED, STANDING_STILL, Harnessed, Summary
from studio.values import Json

MAX_REPEATS = 100
_AT_ONCE = 4


class _Stopped(Exception):
    pass


def as_replayed(project: Project, cases: Mapping[str, Case]) -> Project:
    """Recordings of rehearsals need no more of a project than a rehearsal does, so a draft will do."""
    are_rehearsals = all((case.recording or {}).get("rehearsal") is True for case in cases.values())
    return rehearsed(project) if are_rehearsals else project


class Sitting:
    """One pass over some cases. Any thread may read it."""

    def __init__(
        self,
        runtime: Runtime,
        cases: Mapping[str, Case],
        sides: Sequence[Side],
        *,
        repeats: int = 1,
        recorded: bool = False,
        allow_changes: bool = False,
    ) -> None:
        """The last side is the one with the cases, and has the judges. Raises `InvalidProjectError`."""
        if not 1 <= repeats <= MAX_REPEATS:
            raise StudioError("usage", f"A case can be repeated from 1 to {MAX_REPEATS} times.")
        self.cases = dict(cases)
        self.sides = tuple(sides)
        self.repeats = 1 if recorded else repeats
        self.recorded = recorded
        self.allow_changes = allow_changes and not recorded
        self.outcomes: list[Outcome] = []
        """As they come in. `in_order` has them by case."""
        self.run_ids: list[str] = []
        """Of all that it has started, the judges' runs too."""
        self.total = len(cases) * len(sides) * self.repeats
        self._runtime = runtime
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
        self._left = [(name, repeat) for repeat in range(self.repeats) for name in cases][::-1]
        self._roll = Roll(runtime.home, sides[-1].file)
        self._stopped = threading.Event()
        self._threads: list[threading.Thread] = []

    @property
    def jobs(self) -> list[tuple[Side, Job]]:
        """Those whose grants and built-in models are needed before `start`. A replay needs none."""
        own = [(self.sides[at], job) for (at, _), job in self._jobs.items()]
        return [] if self.recorded else [*own, *((self.sides[-1], job) for job in self._judges.values())]

    def start(self, grants: Collection[Want] = ()) -> None:
        for _, job in self.jobs:
            job.require(grants)
        # Time in a queue would count as the case's own, and changes to the world could clash.
        is_queued = any(
            job.built_in_models or any(one.max_concurrent for one in job.models) for _, job in self.jobs
        )
        count = 1 if is_queued or self.allow_changes else _AT_ONCE
        self._threads = [
            threading.Thread(target=self._work, name="studio-bench", daemon=True) for _ in range(count)
        ]
        self._threads.append(
            threading.Thread(target=self._roll.clear_older, name="studio-bench", daemon=True)
        )
        for thread in self._threads:
            thread.start()

    @property
    def is_done(self) -> bool:
        return not any(thread.is_alive() for thread in self._threads)

    def wait(self, seconds: float | None = None) -> bool:
        for thread in self._threads:
            thread.join(seconds)
            if thread.is_alive():
                return False
        return True

    def stop(self) -> None:
        """Cancels the runs that are under way, which get no outcome. `wait` before closing the runtime."""
        self._stopped.set()

    @property
    def was_stopped(self) -> bool:
        return self._stopped.is_set() and len(self.outcomes) < self.total

    def in_order(self, side: int | None = None) -> list[Outcome]:
        """`side` may be -1, for the last."""
        places = {name: at for at, name in enumerate(self.cases)}
        own = [one for one in list(self.outcomes) if side is None or one.side == side % len(self.sides)]
        return sorted(own, key=lambda one: (places[one.case], one.repeat, one.side))

    def _work(self) -> None:
        with contextlib.suppress(IndexError, _Stopped):
            while not self._stopped.is_set():
                name, repeat = self._left.pop()
                first = None
                for side in range(len(self.sides)):
                    unjudged = partial(Outcome, case=name, side=side, repeat=repeat, state="unjudged")
                    try:
                        outcome, first = self._attempt(name, side, repeat, first)
                    except _Stopped:
                        raise
                    except StudioError as error:
                        outcome = unjudged(why=error.message)
                    except Exception as error:
                        outcome = unjudged(why=record_fault(self._runtime.home, error))
                    self.outcomes.append(outcome)

    def _attempt(self, name: str, side: int, repeat: int, first: Observed | None) -> tuple[Outcome, Observed]:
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

    def _await(self, run: Run) -> Summary:
        self.run_ids.append(run.id)
        self._roll.note(run.id)
        is_cancelled = False
        while (summary := run.poll())["status"] not in (*ENDED, "interrupted"):
            if not is_cancelled and (self._stopped.is_set() or summary["status"] in STANDING_STILL):
                is_cancelled = True
                run.cancel()
            run.stirred.wait(0.1)
            run.stirred.clear()
        if self._stopped.is_set():
            raise _Stopped
        return summary
