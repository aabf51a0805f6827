"""Runs test cases on one side or two, on threads of its own, while whoever asked looks at the outcomes."""

import contextlib
import threading
from collections.abc import Collection, Mapping, Sequence
from functools import partial

from studio.errors import StudioError
from studio.project.format import Case
from studio.project.wants import Want
from studio.runtime.bench.attempts import Attempts
from studio.runtime.bench.clearing import Roll
from studio.runtime.bench.results import Outcome, Side
from studio.runtime.faults import record_fault
from studio.runtime.job import Job
from studio.runtime.run import Run
from studio.runtime.runs import Runtime
from studio.runtime.trace import ENDED, STANDING_STILL, Summary

MAX_REPEATS = 100
_AT_ONCE = 4


class _Stopped(Exception):
    pass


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
        self._attempts = Attempts(runtime, self.cases, self.sides, recorded, self.allow_changes, self._await)
        self.judges = self._attempts.judges
        self._left = [(name, repeat) for repeat in range(self.repeats) for name in cases][::-1]
        self._roll = Roll(runtime.home, sides[-1].file)
        self._stopped = threading.Event()
        self._threads: list[threading.Thread] = []

    @property
    def jobs(self) -> list[tuple[Side, Job]]:
        """Those whose grants and built-in models are needed before `start`. A replay needs none."""
        return self._attempts.jobs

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
                        outcome, first = self._attempts.make(name, side, repeat, first)
                    except _Stopped:
                        raise
                    except StudioError as error:
                        outcome = unjudged(why=error.message)
                    except Exception as error:
                        outcome = unjudged(why=record_fault(self._runtime.home, error))
                    self.outcomes.append(outcome)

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
