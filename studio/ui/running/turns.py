"""The runs of the conversation on show, and the questions that wait for an answer before them."""

from dataclasses import dataclass

from PySide6.QtCore import QObject, QTimer, Signal

from studio.errors import StudioError
from studio.runtime.conversation import conversation_of, keep_together
from studio.runtime.run import Breakpoints, Run
from studio.runtime.runs import Runtime
from studio.runtime.trace import ENDED
from studio.ui.running.watch import Watch


@dataclass
class _Queued:
    run: Run
    earlier: list[Run]
    breakpoints: Breakpoints


class Turns(QObject):
    """A queued question is a run that is paused before its first step, so not even a crash loses it."""

    changed = Signal()
    troubled = Signal(str)

    def __init__(self, watch: Watch, runtime: Runtime) -> None:
        super().__init__(watch)
        self._watch, self._runtime = watch, runtime
        self._ids: list[str] = []
        self._guest: str | None = None
        """A test or a drill. It stands below the turns until the next run, and is none of them."""
        self._is_ours = True
        self._queued: dict[str, _Queued] = {}
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._look_at_queue)
        watch.restarted.connect(self._follow)

    def ids(self) -> list[str]:
        """Oldest first, without those that have been deleted since."""
        return self._stored([*self._ids, *filter(None, [self._guest])])

    def _stored(self, run_ids: list[str]) -> list[str]:
        return [run_id for run_id in run_ids if (self._runtime.home.runs / run_id).is_dir()]

    def last(self) -> str | None:
        """The run that a new question follows."""
        return next(reversed(self._stored(self._ids)), None) if self._watch.is_ours else None

    def _follow(self) -> None:
        run, was_ours, self._is_ours = self._watch.run, self._is_ours, self._watch.is_ours
        if run and run.bench:
            self._ids, self._guest = self._ids if was_ours and self._is_ours else [], run.id
            self.changed.emit()
        elif run is None or run.id not in self._ids:
            self._ids = (conversation_of(self._runtime.home, run.id) or [run.id]) if run else []
            self._guest = None
            self.changed.emit()

    def add(self, run: Run, *, show: bool = True) -> None:
        self._ids = [*(self._stored(self._ids) if self._watch.is_ours else []), run.id]
        self._guest = None
        show = show or bool(self._watch.run and self._watch.run.bench)
        keep_together(self._runtime.home, self._ids)
        if show:
            self._watch.show(run)
        self.changed.emit()

    def unfinished(self) -> list[Run]:
        """Those whose answers a question that is asked now would have to wait for."""
        if (last := self.last()) is None:
            return []
        earlier = self._queued[last].earlier if last in self._queued else []
        return [run for run in (*earlier, self._runtime.open(last)) if self._goes_on(run)]

    def _goes_on(self, run: Run) -> bool:
        status = self._runtime.owned.get(run.id, run).poll()["status"]
        # One that was queued before a restart would hold up every later question.
        is_stranded = status == "paused" and run.id not in self._queued and not run.has_owner
        return status not in (*ENDED, "interrupted") and not is_stranded

    def queue(self, run: Run, earlier: list[Run], breakpoints: Breakpoints) -> None:
        """The run on show stays, since it is the one at work."""
        self._queued[run.id] = _Queued(run, earlier, breakpoints)
        self._timer.start()
        self.add(run, show=False)

    def is_queued(self, run_id: str) -> bool:
        return run_id in self._queued

    def unqueue(self, run_id: str) -> None:
        """The user has taken the run in hand."""
        if self._queued.pop(run_id, None):
            self.changed.emit()

    def ask_now(self, run_id: str) -> None:
        if (queued := self._queued.pop(run_id, None)) is None:
            return
        try:
            run = self._runtime.owned.get(run_id, queued.run)
            run.set_breakpoints(queued.breakpoints)
            run.proceed()
            if self._watch.run and self._watch.run.id in (one.id for one in queued.earlier):
                self._watch.show(run)
        except StudioError as error:
            self.troubled.emit(error.message)
        self.changed.emit()

    def pass_breakpoints(self, breakpoints: Breakpoints) -> None:
        """A message would wake a run that nobody owns, so that one gets them when it goes on."""
        shown = self._watch.run
        for run_id in (*self._ids, *filter(None, [self._guest])):
            if queued := self._queued.get(run_id):
                queued.breakpoints = breakpoints
            elif run := self._runtime.owned.get(run_id):
                run.set_breakpoints(breakpoints)
            elif shown and shown.id == run_id and shown.has_owner:
                shown.set_breakpoints(breakpoints)

    def _look_at_queue(self) -> None:
        for run_id, queued in list(self._queued.items()):
            try:
                if not any(map(self._goes_on, queued.earlier)):
                    self.ask_now(run_id)
            except StudioError:
                # It stays paused, and offers Continue.
                self.unqueue(run_id)
        if not self._queued:
            self._timer.stop()

    def stop(self) -> None:
        self._timer.stop()
