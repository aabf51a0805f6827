"""Sees a run through after an answer: until it is heard, and the run has ended or stands still again."""

from collections.abc import Callable
from dataclasses import dataclass, field

from PySide6.QtCore import QObject, QTimer, Signal

from studio.errors import StudioError
from studio.runtime.run import Run
from studio.runtime.trace import ENDED, STANDING_STILL, Ask
from studio.runtime.waiting import why_unheard

_QUICKEST, _SLOWEST = 40, 1000


@dataclass
class _Followed:
    lets_go: bool
    """It had no owner here, so it is ours to release."""
    answered: dict[str, Ask] = field(default_factory=dict)


class Answers(QObject):
    """A message reaches a run whose owner was just letting go only if its sender keeps polling."""

    moved = Signal()
    heard = Signal(str, object)
    """The id and the summary of a run in which our answer has counted."""
    unheard = Signal(object, str)
    """A request, and why our answer to it did not count."""
    ended = Signal(str, object)
    """The id and the summary of a run that was not on show."""
    troubled = Signal(str)

    def __init__(self, parent: QObject, is_watched: Callable[[Run], bool]) -> None:
        super().__init__(parent)
        self._is_watched = is_watched
        self._runs: dict[Run, _Followed] = {}
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._look)

    def follow(self, run: Run, answered: Ask | None = None) -> None:
        """Just before the answer is sent, or the run is woken."""
        followed = self._runs.setdefault(run, _Followed(not run.is_owned))
        if answered:
            # An earlier answer may never have been sent, for want of a key. This one takes its place.
            for other in (one for known, one in self._runs.items() if known.id == run.id):
                other.answered.pop(answered["id"], None)
            followed.answered[answered["id"]] = answered
        self._timer.start(_QUICKEST)

    def stop(self) -> None:
        self._runs.clear()

    def _look(self) -> None:
        for run, followed in list(self._runs.items()):
            try:
                is_over = self._is_over(run, followed)
            except StudioError as error:
                is_over = True
                if not self._is_watched(run):
                    self.troubled.emit(error.message)
            if is_over:
                self._runs.pop(run, None)
                self.moved.emit()
        if self._runs:
            self._timer.start(min(_SLOWEST, self._timer.interval() * 5 // 4))

    def _is_over(self, run: Run, followed: _Followed) -> bool:
        trace, was_owned = run.trace, run.is_owned
        summary = run.poll()
        if trace is not run.trace:
            return False
        still_open = set() if summary["status"] in ENDED else {ask["id"] for ask in summary["asks"]}
        for ask in [ask for ask in followed.answered.values() if ask["id"] not in still_open]:
            why = why_unheard(run, ask)
            if trace is not run.trace:
                return False
            del followed.answered[ask["id"]]
            self.moved.emit()
            if why:
                self.unheard.emit(ask, why)
            else:
                self.heard.emit(run.id, summary)
        if followed.answered or self._is_watched(run):
            return not followed.answered
        if summary["status"] in ENDED or (summary["status"] == "interrupted" and summary["error"]):
            self.ended.emit(run.id, summary)
            return True
        if summary["status"] in STANDING_STILL and followed.lets_go and was_owned:
            run.release()
            return False
        return summary["status"] != "running"
