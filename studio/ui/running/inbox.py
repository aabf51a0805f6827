"""Puts the open requests of the run on show to the user."""

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from studio.runtime.trace import Ask
from studio.ui.running.asks import ApprovalDialog, AskDialog, Draft, QuestionDialog
from studio.ui.running.control import Control


class Inbox(QObject):
    """Opens each new request once, one at a time, and closes one that was settled elsewhere or by time."""

    def __init__(self, window: QWidget, control: Control) -> None:
        super().__init__(window)
        self._window, self._control = window, control
        self._dialog: AskDialog | None = None
        self._offered: set[tuple[str, str]] = set()
        self._drafts: dict[tuple[str, str], Draft] = {}
        self._later = QTimer(self, singleShot=True, interval=100)
        self._later.timeout.connect(self._follow)
        control.watch.updated.connect(self._follow)

    def _open_asks(self) -> dict[tuple[str, str], Ask]:
        run, summary = self._control.watch.run, self._control.watch.summary
        return {(run.id, ask["id"]): ask for ask in summary["asks"]} if run and summary else {}

    def _follow(self) -> None:
        asks = self._open_asks()
        if self._dialog and self._dialog.ask not in asks.values():
            self._dialog.reject()
        fresh = next((key for key in asks if key not in self._offered), None)
        if fresh and (QApplication.activeModalWidget() or QApplication.mouseButtons()):
            self._later.start()
        elif fresh:
            self.review(fresh)

    def review(self, key: tuple[str, str] | None = None) -> None:
        """The oldest request, unless one is named."""
        asks, watch = self._open_asks(), self._control.watch
        run, summary = watch.run, watch.summary
        if self._dialog or not (asks and run and summary):
            return
        chosen = key or next(iter(asks))
        self._offered.add(chosen)
        is_question = asks[chosen]["question"]["kind"] in ("text", "choice", "form")
        dialog = self._dialog = (QuestionDialog if is_question else ApprovalDialog)(
            self._window,
            asks[chosen],
            summary["about"]["rehearsal"],
            self._drafts.get(chosen, {}),
            lambda answer: self._control.decide(run, chosen[1], answer),
        )

        def closed() -> None:
            self._drafts[chosen] = dialog.draft()
            self._dialog = None

        dialog.finished.connect(closed)
        dialog.open()
