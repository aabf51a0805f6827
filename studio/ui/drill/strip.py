"""The line above the question that says that the next run is a drill, and clears it."""

from PySide6.QtWidgets import QFrame

from studio.ui.document import Document
from studio.ui.widgets import Elided, button, label, picture, row


class ArmedStrip(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setProperty("role", "error")
        self._document, self._faults = document, Elided("")
        clear = button("Clear", document.faults.clear, "link")
        clear.setAccessibleName("Clear the drill")
        held = label("Drill: changes held back", "hint")
        line = row(picture("drill", "danger"), self._faults, held, clear, gap=6, margins=(8, 1, 3, 1))
        line.setStretch(1, 1)
        self.setLayout(line)
        document.faults.changed.connect(self._follow)
        document.changed.connect(self._follow)
        self.hide()

    def _follow(self) -> None:
        if faults := self._document.faults.written():
            from studio.runtime.bench.standing import faults_in_words

            self._faults.setText(f"Next run: {faults_in_words(self._document.project, faults)}.")
        self.setVisible(bool(faults))
