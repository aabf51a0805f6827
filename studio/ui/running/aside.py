"""Watches a run that a dialog has started for itself, and that ends with the dialog."""

from PySide6.QtWidgets import QDialog

from studio.runtime.run import Run
from studio.runtime.trace import ENDED
from studio.ui.approvals.inbox import Inbox
from studio.ui.running.watch import Watch
from studio.values import Json


class Aside(Watch):
    def __init__(self, dialog: QDialog) -> None:
        super().__init__(dialog)
        self.inbox = Inbox(dialog, self, self._decide)
        dialog.finished.connect(self.cancel)
        dialog.finished.connect(self.stop)

    @property
    def is_running(self) -> bool:
        return self.summary is not None and self.summary["status"] not in ENDED

    def cancel(self) -> None:
        if self.run and self.is_running:
            self.run.cancel()
            self.pull()

    def _decide(self, run: Run, ask_id: str, answer: Json) -> None:
        run.decide(ask_id, answer)
        self.pull()
