"""Help › Report a problem: shows the report as it would be shared, to be copied or saved."""

import time
from pathlib import Path

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from studio.files import reason, write_atomically
from studio.redaction import Redactor
from studio.runtime.doctor.report import examine
from studio.ui import theme
from studio.ui.dialogs import Dialog, in_background, pick_file, usual_folder
from studio.ui.widgets import button, label, say

_COLUMNS = 100
_ABOUT = (
    "Nothing is sent from here. Copy or save this report, and give it to whoever helps you, with a few "
    "words on what you were doing. It leaves out your keys, questions, answers and projects."
)


class ProblemReport(Dialog):
    def __init__(self, parent: QWidget, keys: Redactor) -> None:
        super().__init__(parent, "Report a problem", 840)
        self._report = ""
        self._box = QPlainTextEdit(readOnly=True, placeholderText="Looking at this computer…")
        self._box.setAccessibleName("The report")
        self._box.setFont(theme.fixed_font(12))
        self._box.setMinimumHeight(400)
        self._notice = label(wrap=True)
        self._notice.hide()
        self._offers = [button("Save…", self._choose_file), button("Copy", self._copy, "primary")]
        for offer in self._offers:
            offer.setEnabled(False)
        self.arrange(
            label("Report a problem", "title"),
            label(_ABOUT, wrap=True),
            self._box,
            self._notice,
            buttons=[None, button("Close", self.reject), *self._offers],
        )
        in_background(
            self,
            # The window is open, so there is no need to ask whether it could be.
            lambda: examine(lambda: None, keys).as_text(_COLUMNS),
            self._show,
            lambda error: self._say(error.message, "error"),
        )

    def _show(self, report: str) -> None:
        self._report = f"{report}\n"
        self._box.setPlainText(self._report)
        for offer in self._offers:
            offer.setEnabled(True)

    def _say(self, text: str, role: str = "note") -> None:
        say(self._notice, text, role)
        self.fit()

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self._report)
        self._say("The report is on the clipboard.")

    def _choose_file(self) -> None:
        start = usual_folder() / f"supervisor-studio-report-{time.strftime('%Y-%m-%d')}.txt"
        pick_file(self, "Save the report", start, "Text (*.txt)", self._save, save=True)

    def _save(self, path: Path) -> None:
        try:
            write_atomically(path, self._report.encode())
        except OSError as error:
            self._say(f"{path.name} was not saved: {reason(error)}. Save it somewhere else.", "error")
        else:
            self._say(f"The report is saved as {path}.")
