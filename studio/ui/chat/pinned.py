"""The line above the question that names the pinned results, since they change every answer."""

from PySide6.QtWidgets import QFrame

from studio.ui.document import Document
from studio.ui.widgets import Elided, button, picture, row


class Pinned(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setProperty("role", "note")
        self._document, self._names = document, Elided("")
        unpin = button("Unpin", document.pins.clear, "link")
        line = row(picture("pin", "accent_text"), self._names, unpin, gap=6, margins=(8, 1, 3, 1))
        line.setStretch(1, 1)
        self.setLayout(line)
        document.pins.changed.connect(self._follow)
        document.checked.connect(self._follow)
        self.hide()

    def _follow(self) -> None:
        teams = self._document.project.teams
        titles = [teams[team].title_of(node) for team, node in self._document.pins.all()]
        self._names.setText(f"Pinned, and will not run: {', '.join(titles)}")
        self.setVisible(bool(titles))
