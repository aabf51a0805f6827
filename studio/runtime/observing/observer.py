"""Follows the runs that this process sets going, from a thread of its own, so that no run waits for it."""

import contextlib
import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from studio import _core
from studio.runtime.faults import record_fault
from studio.runtime.trace import ENDED, STANDING_STILL, StepView, Summary

if TYPE_CHECKING:
    from studio.runtime.run import Run
    from studio.runtime.runs import Runtime

_SECONDS_BETWEEN_LOOKS = 0.2
_OVER = ("done", "failed", "cancelled")


class Sink:
    """Override what you need. No two calls come at once."""

    def run_began(self, run: "Run", summary: Summary, *, again: bool) -> None: ...

    def step_ended(self, run: "Run", summary: Summary, step: StepView) -> None: ...

    def run_settled(self, run: "Run", summary: Summary) -> None:
        """It has ended, waits, is paused, or was left unfinished."""

    def close(self) -> None: ...


@dataclass
class _Watch:
    run: "Run"
    trace: _core.Trace
    again: bool
    told: set[str] = field(default_factory=set)
    version: int = 0
    status: str = ""


class Observer:
    def __init__(self, runtime: "Runtime") -> None:
        self.sinks: list[Sink] = []
        self._home = runtime.home
        self._watches: list[_Watch] = []
        self._looking = threading.Lock()
        self._is_closed = threading.Event()
        self._thread = threading.Thread(target=self._work, name="studio-observer", daemon=True)
        self._thread.start()
        runtime.onlookers.append(self._watch)

    @contextlib.contextmanager
    def telling(self, sink: Sink) -> Iterator[None]:
        self.sinks.append(sink)
        try:
            yield
        finally:
            with self._looking:
                self.sinks.remove(sink)

    def _watch(self, run: "Run") -> None:
        # What had ended before was told by whoever had the run then.
        before: list[StepView] = json.loads(run.trace_before.steps(0))
        told = {step["step"] for step in before if step["state"] in _OVER}
        self._watches.append(_Watch(run, run.trace, bool(before), told))

    def look(self) -> None:
        """Afterwards the sinks know all that had happened before."""
        with self._looking:
            for watch in list(self._watches):
                try:
                    is_over = self._catch_up(watch)
                except Exception as error:
                    record_fault(self._home, error)
                    is_over = True
                if is_over:
                    self._watches.remove(watch)

    def close(self) -> None:
        self._is_closed.set()
        self._thread.join()
        self.look()
        for sink in self.sinks:
            sink.close()

    def _work(self) -> None:
        while not self._is_closed.wait(_SECONDS_BETWEEN_LOOKS):
            self.look()

    def _catch_up(self, watch: _Watch) -> bool:
        run, trace = watch.run, watch.trace
        is_left = run.trace is not trace or self._is_closed.is_set()
        if trace.version() == watch.version and not is_left:
            return False
        summary: Summary = json.loads(trace.summary())
        if not summary["about"]:
            return is_left
        if is_left and summary["status"] == "running":
            summary["status"] = "interrupted"
        if not watch.status:
            for sink in self.sinks:
                sink.run_began(run, summary, again=watch.again)
        steps: list[StepView] = json.loads(trace.steps(watch.version))
        ended = [step for step in steps if step["state"] in _OVER and step["step"] not in watch.told]
        for step in sorted(ended, key=lambda step: step["ended"] or 0):
            watch.told.add(step["step"])
            for sink in self.sinks:
                sink.step_ended(run, summary, step)
        if (status := summary["status"]) != watch.status and status in (
            *ENDED,
            *STANDING_STILL,
            "interrupted",
        ):
            for sink in self.sinks:
                sink.run_settled(run, summary)
        watch.version, watch.status = summary["version"], status
        return is_left or status in ENDED


def kind_of(run: "Run", step: StepView) -> str:
    return run.job.project.teams[step["team"]].nodes[step["node"]].kind


def error_code_of(run: "Run", step: StepView) -> str | None:
    detail = run.detail(step["step"]) if step["state"] == "failed" else None
    return detail["error"]["code"] if detail and detail["error"] else None


def milliseconds_of(step: StepView) -> int:
    return max((step["ended"] or 0) - step["started"], 0)
