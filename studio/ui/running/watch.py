"""Pulls what is new from the run on show, about thirty times a second."""

from collections.abc import Mapping

from PySide6.QtCore import QObject, QTimer, Signal

from studio.errors import StudioError
from studio.runtime.run import Run
from studio.runtime.trace import ENDED, StepView, Summary

_BUSY_INTERVAL = 33
_IDLE_INTERVAL = 200
_CROWD, _CROWDED_INTERVAL = 10, 66
"""With this many replies streaming, frames at the full rate would leave no time between them."""
_STEPS_AT_ONCE = 500
"""Or a run that outpaces the window would make each frame longer than the one before."""


class Watch(QObject):
    restarted = Signal()
    """Another run is on show, or the same one from its beginning."""
    updated = Signal()
    troubled = Signal(str)

    def __init__(self, parent: QObject, owned: Mapping[str, Run] | None = None) -> None:
        """`owned` is the runtime's. If another part takes the run over, only its copy sees replies stream."""
        super().__init__(parent)
        self._owned = {} if owned is None else owned
        self.run: Run | None = None
        self.summary: Summary | None = None
        self.changed_steps: list[StepView] = []
        """Those that the latest `updated` is about."""
        self.is_ours = False
        """The run belongs to the open project, so the canvas shows it."""
        self.real: Run | None = None
        """The open project's run that was last on show, but for tests and drills. Its results are real."""
        self._trace: object = None
        self._backlog: tuple[Summary, list[StepView]] | None = None
        """Steps that are yet to be passed on. Their summary waits for the last of them."""
        self._timer = QTimer(self)
        self._timer.timeout.connect(self.pull)

    def show(self, run: Run | None, *, is_ours: bool = True) -> None:
        # Only a run that has an owner sees its time to answer run out.
        is_timed = self.summary is not None and any(ask["due"] for ask in self.summary["asks"])
        if self.run and self.run is not run and not is_timed:
            self.run.release()
        self.run, self.is_ours, self.summary, self._trace = run, is_ours, None, None
        self._backlog = None
        if not (run and run.bench and is_ours):
            self.real = run if is_ours else None
        self._timer.stop()
        if run:
            self.pull()
        else:
            self.restarted.emit()

    def pull(self) -> None:
        if self.run is None:
            return
        if self._backlog:
            self._pass_on(*self._backlog)
            return
        self.run = self._owned.get(self.run.id, self.run)
        if self.real and self.real.id == self.run.id:
            self.real = self.run
        run, before, trace = self.run, self.summary, self.run.trace
        try:
            summary = run.poll()
        except StudioError as error:
            self._timer.stop()
            self.troubled.emit(error.message)
            return
        if summary["status"] in ENDED and not run.is_owned:
            self._timer.stop()
        else:
            self._timer.start(_BUSY_INTERVAL if run.is_owned else _IDLE_INTERVAL)
        if trace is not run.trace:
            return
        if trace is not self._trace:
            self._trace, before, self.summary = trace, None, summary
            self.restarted.emit()
        if before is None or (before["version"], before["status"]) != (summary["version"], summary["status"]):
            # Entering or leaving "interrupted" changes how every unfinished step looks.
            steady = before and "interrupted" not in (before["status"], summary["status"])
            steps = run.steps(before["version"] if before and steady else 0)
            if summary["status"] == "interrupted":
                for step in steps:
                    step["state"] = "cancelled" if step["state"] == "running" else step["state"]
            speaking = (step["state"] == "running" and bool(step["text"]) for step in steps)
            if run.is_owned and sum(speaking) >= _CROWD:
                self._timer.start(_CROWDED_INTERVAL)
            self._pass_on(summary, steps, in_parts=bool(before and before["status"] == "running"))

    def _pass_on(self, summary: Summary, steps: list[StepView], *, in_parts: bool = True) -> None:
        if in_parts and len(steps) > _STEPS_AT_ONCE:
            self.changed_steps, self._backlog = steps[:_STEPS_AT_ONCE], (summary, steps[_STEPS_AT_ONCE:])
            self._timer.start(0)
        else:
            self.summary, self.changed_steps, self._backlog = summary, steps, None
        self.updated.emit()

    def stop(self) -> None:
        self._timer.stop()
