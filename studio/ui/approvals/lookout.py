"""Keeps the list of all waiting requests fresh, and has a run that nobody owns take a default that is due."""

import time
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from studio.errors import StepError, StudioError
from studio.runtime.run import Run
from studio.runtime.runs import Runtime
from studio.runtime.waiting import STALE, Key, Request, Waiting, ready_to_wake
from studio.ui.approvals.answers import Answers
from studio.ui.dialogs import in_background

_FIRST, _USUAL, _LONGEST = 200, 1000, 10_000
_SHARE_OF_A_CORE = 0.005
_LEFT_ALONE = "It was due more than a day ago, so it does not go on by itself."


class Lookout(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, runtime: Runtime, answers: Answers) -> None:
        super().__init__(parent)
        self.requests: list[Request] = []
        self.has_looked = False
        self.held: dict[Key, str] = {}
        """Each request that is overdue, and why its default was not taken, if it was not."""
        self._runtime, self._answers = runtime, answers
        self._waiting = Waiting(runtime.home, runtime)
        self._is_looking = self._is_behind = self._is_stopped = False
        self._cost = 0.0
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.look)
        self._timer.start(_FIRST)
        answers.moved.connect(self.look)

    def look(self) -> None:
        self._is_behind = self._is_looking
        if not (self._is_looking or self._is_stopped):
            self._is_looking = True
            in_background(self, self._read, self._take, lambda _: self._take((self.requests, 0)))

    def stop(self) -> None:
        self._is_stopped = True
        self._timer.stop()

    def _read(self) -> tuple[list[Request], float]:
        began = time.thread_time()
        return self._waiting.requests(), time.thread_time() - began

    def _take(self, found: tuple[list[Request], float]) -> None:
        if self._is_stopped:
            return
        requests, cost = found
        # With very many unfinished runs it looks less often. One dear look, such as the first, is no sign.
        pause = round(1000 * min(cost, self._cost) / _SHARE_OF_A_CORE)
        self._timer.start(0 if self._is_behind else max(_USUAL, min(_LONGEST, pause)))
        self._is_looking, self._cost = False, cost
        now = time.time() * 1000
        overdue = [one for one in requests if one.is_overdue(now)]
        fallen = [one for one in overdue if one.key not in self.held]
        self.held = {one.key: self.held.get(one.key, "") for one in overdue}
        stale = {one.key for one in fallen if one.is_overdue(now - STALE)}
        self.held |= dict.fromkeys(stale, _LEFT_ALONE)
        for run_id in {one.origin.run_id for one in fallen if one.key not in stale}:
            self.take_defaults(run_id, unasked=True)
        if fallen or not self.has_looked or requests != self.requests:
            self.requests, self.has_looked = requests, True
            self.changed.emit()

    def take_defaults(self, run_id: str, *, unasked: bool = False) -> None:
        def hold(error: StudioError | StepError) -> None:
            self.held |= {key: error.message for key in self.held if key[0] == run_id}
            self.changed.emit()

        def wake(run: Run | None) -> None:
            if run and not self._is_stopped:
                self._answers.follow(run)
                try:
                    run.wake()
                except StudioError as error:
                    hold(error)

        in_background(self, partial(ready_to_wake, self._runtime, run_id, unasked=unasked), wake, hold)
