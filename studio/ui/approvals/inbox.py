"""Puts the open requests of the run on show to the user."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from studio.errors import StudioError
from studio.runtime.run import Run
from studio.runtime.trace import Ask
from studio.ui.approvals.asks import (
    ApprovalDialog,
    AskDialog,
    ConfirmationDialog,
    Draft,
    QuestionDialog,
    ToolDialog,
)
from studio.ui.extensions.names import looks_of
from studio.ui.running.watch import Watch
from studio.values import Json


def _dialog_for(ask: Ask, run: Run) -> Callable[..., AskDialog]:
    match ask["question"]["kind"]:
        case "text" | "choice" | "form":
            return QuestionDialog
        case "confirmation":
            return ConfirmationDialog
        case "tool":
            name = ask["question"]["tool"]["extension"]
            try:
                return partial(ToolDialog, looks_of(run.job.project, name))
            except StudioError:
                return partial(ToolDialog, ("extension", name))
    return ApprovalDialog


class Inbox(QObject):
    """Opens each new request once, one at a time, and closes one that was settled elsewhere or by time."""

    def __init__(self, window: QWidget, watch: Watch, decide: Callable[[Run, str, Json], None]) -> None:
        super().__init__(window)
        self._window, self._watch, self._decide = window, watch, decide
        self._dialog: AskDialog | None = None
        self._offered: set[tuple[str, str]] = set()
        self._drafts: dict[tuple[str, str], Draft] = {}
        self._later = QTimer(self, singleShot=True, interval=100)
        self._later.timeout.connect(self._follow)
        watch.updated.connect(self._follow)

    def _open_asks(self) -> dict[tuple[str, str], Ask]:
        run, summary = self._watch.run, self._watch.summary
        return {(run.id, ask["id"]): ask for ask in summary["asks"]} if run and summary else {}

    def _follow(self) -> None:
        asks = self._open_asks()
        if self._dialog and self._dialog.ask not in asks.values():
            self._dialog.reject()
        fresh = next((key for key in asks if key not in self._offered), None)
        is_covered = QApplication.activeModalWidget() not in (None, self._window)
        if fresh and (is_covered or QApplication.mouseButtons()):
            self._later.start()
        elif fresh:
            self.review(fresh)

    def review(self, key: tuple[str, str] | None = None) -> None:
        """The oldest request, unless one is named."""
        asks, run, summary = self._open_asks(), self._watch.run, self._watch.summary
        if self._dialog or not (asks and run and summary):
            return
        chosen = key or next(iter(asks))
        self._offered.add(chosen)
        dialog = self._dialog = _dialog_for(asks[chosen], run)(
            self._window,
            asks[chosen],
            summary["about"]["rehearsal"],
            self._drafts.get(chosen, {}),
            lambda answer: self._decide(run, chosen[1], answer),
        )

        def closed() -> None:
            self._drafts[chosen] = dialog.draft()
            self._dialog = None

        dialog.finished.connect(closed)
        dialog.open()
