"""What the team did in a drill, below its question in the chat."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame

from studio.project.format import Project
from studio.runtime.bench.aftermath import Aftermath, aftermath
from studio.runtime.home import Home
from studio.runtime.run import Run
from studio.ui.dialogs import in_background
from studio.ui.widgets import column, label, say


class Account(QFrame):
    told = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "account")
        self.setAccessibleName("What the team did")
        self._texts = [
            label("Reading what the team did…", "strong", wrap=True),
            label(wrap=True),
            label(wrap=True),
        ]
        for text in self._texts:
            text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setLayout(column(*self._texts, gap=3, margins=(10, 6, 8, 7)))
        for text in self._texts[1:]:
            text.hide()

    def read(self, run: Run, home: Home, project: Project | None) -> None:
        in_background(
            self,
            lambda: aftermath(run, home, project),
            self._show,
            lambda error: self._show(Aftermath("The drill has ended.", [error.message], [])),
        )

    def _show(self, found: Aftermath) -> None:
        say(self._texts[0], found.verdict, "strong")
        say(self._texts[1], "\n".join(found.events), "small")
        say(self._texts[2], "\n".join(found.advice), "hint")
        self.setAccessibleDescription(words := " ".join(found.lines))
        if QAccessible.isActive():
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, words))
        self.told.emit()
