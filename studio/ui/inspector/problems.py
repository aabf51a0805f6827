"""The list of a project's problems. A click goes to the place."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from studio.project.format import MAIN
from studio.project.problem import Problem
from studio.ui import theme
from studio.ui.document import Document

_SHOWN = 200


class Problems(QListWidget):
    def __init__(self, document: Document, go_to: Callable[[Problem], None]) -> None:
        super().__init__()
        self.setAccessibleName("Problems")
        self.setWordWrap(True)
        self.setFont(theme.font(12))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._document = document
        self._shown: list[Problem] | None = None
        for signal in (self.itemClicked, self.itemActivated):
            signal.connect(lambda item: self._shown and go_to(self._shown[self.row(item)]))
        document.checked.connect(self._fill)

    def _fill(self) -> None:
        if self._shown == (problems := self._document.problems[:_SHOWN]):
            return
        self._shown = problems
        self.clear()
        for problem in problems:
            icon = theme.icon(problem.severity, "danger" if problem.severity == "error" else "warning")
            where = "" if problem.team in (None, MAIN) else f"In {problem.team}: "
            self.addItem(QListWidgetItem(icon, where + problem.message))
        if not problems:
            self.addItem(
                QListWidgetItem(theme.icon("done", "good"), "No problems. The team is ready to run.")
            )
