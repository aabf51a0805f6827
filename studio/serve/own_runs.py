"""The runs that a served team may show: those of its own project file and team. It blocks."""

from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import dropwhile, islice
from pathlib import Path
from typing import get_args

from studio.errors import StudioError
from studio.runtime.digest import skimmed
from studio.runtime.history import RUN_ID, Listed, list_runs, unfinished_runs
from studio.runtime.job import Job
from studio.runtime.run import Run
from studio.runtime.runs import Runtime
from studio.runtime.trace import Status
from studio.runtime.waiting import Origin, Waiting
from studio.values import Json

STATUSES = get_args(Status)
USUAL_PAGE, LONGEST_PAGE = 50, 500


class OwnRuns:
    """Rehearsals and real runs are kept apart, so that a server that rehearses can set nothing real going."""

    def __init__(self, runtime: Runtime, job: Job, file: Path | None) -> None:
        self._runtime, self._job, self._file = runtime, job, file and str(file)
        self._waiting = Waiting(runtime.home, runtime)
        self._started: set[str] = set()
        self._teams: dict[str, str] = {}
        """By run, for as long as the run is in the list that it was looked up for."""
        self._waiting_teams: dict[str, str] = {}

    def add(self, run_id: str) -> None:
        """Nothing else tells one project without a file from another."""
        if self._file is None:
            self._started.add(run_id)

    def open(self, run_id: str) -> Run:
        """Only by its whole id. Another's run and none at all are refused alike."""
        try:
            if RUN_ID.fullmatch(run_id):
                summary = (run := self._runtime.open(run_id)).poll()
                about = summary["about"]
                is_alike = about and self._is_alike(run_id, about["file"], about["rehearsal"])
                if is_alike and "test" not in about and summary["team"] == self._job.team:
                    return run
        except StudioError as error:
            if error.code not in ("unknown_run", "unreadable_run"):
                raise
        raise StudioError(
            "unknown_run", "This team has no run of that id. Give the whole id of one of its runs."
        )

    def history(self, limit: int, before: str | None, status: str | None) -> list[Json]:
        if not 1 <= limit <= LONGEST_PAGE:
            raise StudioError("bad_request", f"'limit' is out of range. Give one from 1 to {LONGEST_PAGE}.")
        if status not in (None, *STATUSES):
            raise StudioError("bad_request", f"There is no such status. Give one of: {', '.join(STATUSES)}.")
        self._runtime.freshen((run.run_id for run in unfinished_runs(self._runtime.home)), 1)
        listed = list_runs(self._runtime.home, with_batches=False)
        self._teams = teams = _only(self._teams, listed)
        runs = iter(listed)
        if before is not None:
            last = (self.open(before).poll()["started"], before)
            runs = dropwhile(lambda run: (run.started, run.run_id) >= last, runs)
        own = (run for run in runs if status in (None, run.status) and self._is_own(run, teams))
        return list(map(_entry, islice(own, limit)))

    def approvals(self) -> list[Json]:
        """Oldest first. For one thread at a time."""
        requests = self._waiting.requests()
        self._waiting_teams = teams = _only(self._waiting_teams, [one.origin for one in requests])
        return [
            {"run_id": origin.run_id}
            | {key: ask[key] for key in ("id", "team", "node", "title")}
            | {key: value for key, value in ask["question"].items() if key != "schema"}
            | {"since": _moment(request.since), "due": ask["due"] and _moment(ask["due"])}
            for request in requests
            for origin, ask in [(request.origin, dict[str, Json](request.ask))]
            if self._is_own(origin, teams)
        ]

    def _is_alike(self, run_id: str, file: str | None, rehearsal: bool) -> bool:
        is_known = file is not None or run_id in self._started
        return is_known and file == self._file and rehearsal == self._job.rehearsal

    def _is_own(self, run: Listed | Origin, teams: dict[str, str]) -> bool:
        """Tests and drills are nobody's but their tester's."""
        if run.bench or not self._is_alike(run_id := run.run_id, run.file, run.rehearsal):
            return False
        if run_id not in teams:
            teams[run_id] = skimmed(self._runtime.home, run_id)[0]["team"]
        return teams[run_id] == self._job.team


def _only(teams: dict[str, str], runs: Iterable[Listed | Origin]) -> dict[str, str]:
    return {run.run_id: teams[run.run_id] for run in runs if run.run_id in teams}


def _entry(run: Listed) -> Json:
    return {
        "run_id": run.run_id,
        "status": run.status,
        "started": _moment(run.started),
        "question": run.question,
    }


def _moment(millis: int) -> str:
    return datetime.fromtimestamp(millis / 1000, UTC).isoformat(timespec="milliseconds")
