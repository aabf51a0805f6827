"""Runs a batch's rows, a few at a time. The journals are the truth: the ledger only says where to look."""

import contextlib
import itertools
import json
import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from studio.errors import StudioError
from studio.nodes.input import input_fields
from studio.nodes.map import ITEMS_FAILED
from studio.project.file import loads
from studio.runtime.amounts import cost
from studio.runtime.batch.brake import Brake
from studio.runtime.batch.ledger import LONGEST_WARNING, Ledger, Row
from studio.runtime.batch.mapping import Inputs
from studio.runtime.batch.shelf import journal_size, locked
from studio.runtime.history import is_stored, new_run_id
from studio.runtime.job import Job
from studio.runtime.run import Run
from studio.runtime.runs import Runtime
from studio.runtime.trace import STANDING_STILL, Summary
from studio.values import Json

_SECONDS_BETWEEN_LOOKS = 0.25
_LONGEST_TURN = 0.2
"""Seconds of reading files, after which the rows that are ready start."""


def job_of(ledger: Ledger) -> Job:
    """The project as it was when the batch began."""
    return Job(loads(ledger.part("project").decode(errors="replace")), ledger.about.team)


@dataclass
class _AtWork:
    row: Row
    run: Run
    turn: int
    counted: float = 0
    """What of its cost the spend already holds."""
    is_cancelled: bool = False


@dataclass
class _Parked:
    row: Row
    size: int
    """Of its journal, which grows when somebody decides."""
    due: float


class Driver:
    """`drive` blocks. The other methods are for other threads."""

    def __init__(self, runtime: Runtime, batch_id: str, job: Job) -> None:
        self.id = batch_id
        self.halted: StudioError | None = None
        """Why it started no more rows, if nobody asked it to stop."""
        self.reading = ""
        """How the recognising of a scan stands."""
        self.is_pausing = self.is_stopping = False
        self._is_leaving = False
        self._runtime, self._job = runtime, job
        self._fields = input_fields(job.project.teams[job.team])
        self._stirred = threading.Event()
        self._at_work: list[_AtWork] = []
        self._parked: dict[str, _Parked] = {}
        self._woken: deque[Row] = deque()
        self._turns = itertools.count()
        self._ended: deque[float] = deque(maxlen=200)
        self._spent, self._dearest = 0.0, -1.0

    def pause(self) -> None:
        """The rows at work finish, and no more start."""
        self.is_pausing = True
        self._stirred.set()

    def stop(self) -> None:
        """The rows at work are cancelled. They go on from their last finished step when the batch does."""
        self.is_stopping = True
        self.pause()

    def leave(self) -> None:
        """Returns at once, and leaves the rows at work as a crash would."""
        self._is_leaving = True
        self.pause()

    def seconds_for(self, rows: int) -> float | None:
        """At the pace of the latest rows. None until there is one."""
        times = list(self._ended)
        return (time.monotonic() - times[0]) / (len(times) - 1) * rows if len(times) > 3 else None

    def drive(self, *, retry: bool = True, only: list[int] | None = None) -> None:
        """Until each row has ended or waits for a person. `only` are the places of failed rows to retry."""
        home = self._runtime.home
        with locked(home, self.id), Ledger(home, self.id) as self._ledger:
            tally = self._ledger.tally()
            self._spent, self._brake = tally.cost, Brake(has_succeeded=bool(tally.of("completed")))
            self._dearest = tally.dearest or -1
            self._inputs = Inputs(self._ledger.about, self._fields, home, self._note_reading)
            self._ended.append(time.monotonic())
            self._cancel_abandoned()
            queue, next_look = self._queue(retry, only), 0.0
            while not self._is_leaving:
                self._stirred.clear()
                is_time = time.monotonic() >= next_look
                self._hear(of_all=is_time or self.is_stopping)
                if is_time or not self._at_work:
                    began = time.monotonic()
                    self._look_at_parked()
                    next_look = time.monotonic() + max(
                        _SECONDS_BETWEEN_LOOKS, 20 * (time.monotonic() - began)
                    )
                has_more = self._fill(queue)
                if not (has_more or self._at_work):
                    break
                if not has_more:
                    self._stirred.wait(_SECONDS_BETWEEN_LOOKS)
            self._ledger.commit()

    def _queue(self, retry: bool, only: list[int] | None) -> Iterator[Row]:
        ledger = self._ledger
        again = ledger.places_to_retry() if retry else []
        if only is not None:
            return filter(None, map(ledger.row, filter(set(only).__contains__, again)))
        begun = [*ledger.rows("running"), *ledger.rows("waiting")]
        return itertools.chain(begun, ledger.rows("pending"), filter(None, map(ledger.row, again)))

    def _cancel_abandoned(self) -> None:
        """Or somebody could still approve what a deleted or corrected row was going to send."""
        for row in self._ledger.abandoned():
            if run := self._opened(row.run_id):
                with contextlib.suppress(StudioError):
                    run.cancel()
                    self._watch(row, run)
            else:
                self._ledger.note_state(row, "pending")

    def _fill(self, queue: Iterator[Row]) -> bool:
        """Starts rows while there is room. True if it must be called again at once."""
        ready: list[tuple[Row, Run | None, Json]] = []
        until, has_more = time.monotonic() + _LONGEST_TURN, False
        while self._has_room(len(self._at_work) + len(ready)):
            if has_more := time.monotonic() > until:
                break
            if (row := self._woken.popleft() if self._woken else next(queue, None)) is None:
                break
            if self._is_over_budget(len(self._at_work) + len(ready)):
                self._woken.appendleft(row)
                break
            with self._failing(row):
                ready += filter(None, [self._prepare(row)])
        # Each id is on the disk before its run exists, so that no crash can lose a run that was paid for.
        self._ledger.commit()
        for row, parent, value in ready:
            with self._failing(row):
                self._watch(row, self._begin(row, parent, value))
        return has_more or (bool(ready) and not self._at_work)

    def _has_room(self, at_work: int) -> bool:
        return at_work < self._ledger.about.at_once and not (self.is_pausing or self.halted)

    def _is_over_budget(self, at_work: int) -> bool:
        """Each row is expected to cost as much as the dearest so far, so the first one runs alone."""
        if (most := self._ledger.about.max_cost) is None:
            return False
        if at_work:
            return self._dearest < 0 or self._spent + self._dearest * (at_work + 1) > most + 1e-9
        if self._spent + max(self._dearest, 0) > most + 1e-9 or (self._spent and self._spent >= most):
            spent = cost(self._spent) if self._spent else "nothing"
            message = f"The batch has spent {spent}, and another row could pass its budget of {cost(most)}."
            self.halted = StudioError("budget_exceeded", f"{message} Raise the budget to go on.")
        return self.halted is not None

    @contextlib.contextmanager
    def _failing(self, row: Row) -> Iterator[None]:
        try:
            yield
        except StudioError as error:
            if error.code in ("home_unwritable", "batch_damaged", "batch_busy"):
                raise
            if error.code == "stopped":
                return
            self._ledger.note_state(row, "failed", error.message)
            self._judge(next(self._turns), error.code, error.message)

    def _prepare(self, row: Row) -> tuple[Row, Run | None, Json] | None:
        """Takes up the row's run if it has one. Else it notes the id of a new one, which is yet to start."""
        run = self._opened(row.run_id)
        if run and (run := self._newest_of(run)).id != row.run_id:
            row = self._ledger.note_start(row, run.id, row.run_id, row.warning)
        summary = _judged(run) if run else None
        is_news = row.state in ("running", "waiting") and not (summary and summary["status"] == "cancelled")
        if run and summary and (is_news or summary["status"] not in ("failed", "cancelled")):
            if summary["status"] == "interrupted":
                run.resume()
            elif summary["status"] == "waiting" and _due(summary) <= time.time():
                run.wake()
            self._watch(row, run)
            return None
        if run and summary and row.state == "waiting":
            # Somebody stopped it while it waited, and that stands until they ask for a retry.
            self._ledger.note_run(row, summary)
            return None
        # A retry is a fork, so it pays only for what failed and sends nothing twice.
        if parent := run or self._opened(row.parent):
            return self._ledger.note_start(row, new_run_id(self.id), parent.id, row.warning), parent, None
        if self._inputs.reads_files:
            # That can take minutes, in which the rows that have ended should show.
            self._ledger.commit()
        value, warnings = self._inputs.of(json.loads(row.typed))
        warning = " ".join(warnings)[:LONGEST_WARNING]
        return self._ledger.note_start(row, new_run_id(self.id), None, warning), None, value

    def _opened(self, run_id: str | None) -> Run | None:
        """None if it never began, or has been deleted."""
        if not run_id or not is_stored(self._runtime.home, run_id):
            return None
        try:
            run = self._runtime.open(run_id)
        except StudioError:
            return None
        run.job = self._job
        return run

    def _newest_of(self, run: Run) -> Run:
        """Somebody may have retried the row by hand. That counts, unless they changed what it does."""
        summary = _judged(run)
        if summary["status"] in ("failed", "cancelled"):
            with contextlib.suppress(OSError, ValueError, StudioError):
                pointer = self._runtime.home.forks / summary["about"].get("root", run.id)
                newest = self._runtime.open(pointer.read_text(encoding="ascii"))
                about = newest.poll()["about"]
                is_same = about["snapshot"] == summary["about"]["snapshot"] and not about.get("pinned")
                if is_same and newest.input == run.input:
                    return newest
        return run

    def _note_reading(self, words: str) -> None:
        self.reading = "" if self.is_pausing else words
        if self.is_pausing:
            raise StudioError("stopped", "The batch was stopped.")

    def _begin(self, row: Row, parent: Run | None, value: Json) -> Run:
        job, about = self._job, self._ledger.about
        # A batch is stored only once its project has been trusted, and keeps its grants as a run does.
        if parent:
            return self._runtime.fork(parent, job, grants=job.wants, run_id=row.run_id)
        file, origin = Path(about.file) if about.file else None, {"batch": self.id, "row": row.place}
        return self._runtime.start(job, value, file=file, grants=job.wants, origin=origin, run_id=row.run_id)

    def _watch(self, row: Row, run: Run) -> None:
        run.on_stirred = self._stirred.set
        if not run.is_owned:
            run.stirred.set()
        self._stirred.set()
        self._at_work.append(_AtWork(row, run, next(self._turns), self._ledger.cost_of(row)))

    def _hear(self, *, of_all: bool) -> None:
        for one in [one for one in self._at_work if of_all or one.run.stirred.is_set()]:
            is_done = True
            with self._failing(one.row):
                is_done = self._is_done_with(one)
            if is_done:
                self._at_work.remove(one)

    def _is_done_with(self, one: _AtWork) -> bool:
        run, row = one.run, one.row
        run.stirred.clear()
        size, was_owned = journal_size(run.folder), run.is_owned
        summary = _judged(run)
        status = summary["status"]
        if status == "running" and run.is_owned:
            if self.is_stopping and not one.is_cancelled:
                one.is_cancelled = True
                run.cancel()
            return False
        if status in STANDING_STILL and run.is_owned:
            # So that any process can decide it.
            run.release()
            return False
        if was_owned or run.is_owned:
            # It is being let go, which stirs it again.
            return False
        if status == "interrupted":
            if summary["error"]:
                raise StudioError("journal", summary["error"]["message"])
            if not self.is_pausing:
                run.resume()
            return self.is_pausing
        if status == "running" and not self.is_pausing:
            # Whoever decided it is running the rest.
            return False
        state = self._ledger.note_run(row, summary)
        self._spent += (summary["cost"] or 0) - one.counted
        self._dearest = max(self._dearest, summary["cost"] or 0)
        if state == "waiting":
            self._parked[row.key] = _Parked(row._replace(state=state), size, _due(summary))
        elif state == "cancelled" and self.is_stopping:
            self._ledger.note_state(row, "pending")
        if error := summary["error"] if state == "failed" else None:
            self._judge(one.turn, error["code"], error["message"])
        elif state != "cancelled":
            self._brake.note_success(one.turn)
        self._ended.append(time.monotonic())
        return True

    def _judge(self, turn: int, code: str, message: str) -> None:
        self.halted = self.halted or self._brake.note_failure(turn, code, message)

    def _look_at_parked(self) -> None:
        runs, now = self._runtime.home.runs, time.time()
        for key, one in list(self._parked.items()):
            if one.due <= now or journal_size(runs / (one.row.run_id or "")) != one.size:
                self._woken.append(self._parked.pop(key).row)


def _judged(run: Run) -> Summary:
    """A run completes even if every item of its Map fails, as in an outage. Its row is then still to do."""
    summary = run.poll()
    for line in run.log() if summary["status"] == "completed" and summary["warnings"] else ():
        step = line["step"] or ""
        if line.get("event") == ITEMS_FAILED and "/" not in step and (detail := run.detail(step)):
            gave = detail["gave"]
            if gave and len(failed := gave["details"]["failed"]) == len(gave["value"]):
                return {**summary, "status": "failed", "error": failed[0]["error"]}
    return summary


def _due(summary: Summary) -> float:
    """When the first of its requests takes its default."""
    return min((ask["due"] / 1000 for ask in summary["asks"] if ask["due"]), default=float("inf"))
