"""The record of decisions, read from the journals."""

from dataclasses import dataclass
from typing import Literal

from studio.runtime.history import list_runs, runs_with_decisions
from studio.runtime.run import Run
from studio.runtime.runs import Runtime
from studio.runtime.trace import BY_TIME_LIMIT, Decision
from studio.runtime.waiting import Origin

Verdict = Literal["approved", "edited", "rejected", "answered", "declined"]


@dataclass(frozen=True)
class Decided:
    origin: Origin
    decision: Decision

    @property
    def verdict(self) -> Verdict:
        question, answer = self.decision["question"], self.decision["answer"]
        if "fields" in question:
            return "answered" if answer.get("approved") else "declined"
        if not answer.get("approved"):
            return "rejected"
        return "approved" if answer.get("value", question["value"]) == question["value"] else "edited"

    @property
    def by_time_limit(self) -> bool:
        return self.decision["by"] == BY_TIME_LIMIT


def decisions_made(runtime: Runtime, most_runs: int) -> tuple[list[Decided], bool]:
    """Newest first, from the newest runs that have any, and whether older runs have more. It blocks."""
    run_ids = runs_with_decisions(runtime.home, most_runs + 1)
    origins = {
        run.run_id: Origin(run.run_id, run.name, run.file, run.question, run.rehearsal, run.bench)
        for run in list_runs(runtime.home)
    }
    found = [
        Decided(origins[run_id], decision)
        for run_id in run_ids[:most_runs]
        if run_id in origins
        for decision in reversed(Run(runtime, run_id).decisions())
    ]
    return sorted(found, key=lambda one: -one.decision["at"]), len(run_ids) > most_runs
