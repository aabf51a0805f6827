"""A draft to look over: its teams on a canvas, and its steps, gaps and notes in words."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QListWidgetItem

from studio.project.format import MAIN
from studio.project.in_words import team_title
from studio.runtime.drafting.draft import Draft
from studio.ui import theme
from studio.ui.approvals.unseen import unturned
from studio.ui.keeping.comparison import wrapping_list
from studio.ui.keeping.marked_canvas import MarkedCanvas
from studio.ui.widgets import column, combo_box, frame, icon_button, label, row, shortened

_LONGEST_LINE = 600


def line_of(text: str) -> str:
    """Some of its words are a model's."""
    return unturned(shortened(text, _LONGEST_LINE))


class _Lines(QFrame):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.list = wrapping_list(title)
        self.list.setProperty("role", "drafted")
        self.list.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.list.setMinimumHeight(70)
        self.setLayout(column(label(title, "strong"), self.list, gap=5))

    def show_lines(self, lines: Sequence[str], icon: QIcon | None = None) -> None:
        self.list.clear()
        for line in lines:
            self.list.addItem(QListWidgetItem(icon or QIcon(), line_of(line)))
        self.setVisible(bool(lines))


class Preview(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self._draft: Draft | None = None
        self.canvas = MarkedCanvas()
        self.canvas.setAccessibleName("The drafted team")
        self.canvas.setMinimumHeight(120)
        self._teams = combo_box()
        self._teams.setAccessibleName("Team on show")
        self._teams.setMinimumWidth(200)
        self._teams.activated.connect(lambda: self.canvas.show_team(self._teams.currentData()))
        zooming = (
            icon_button("minus", "Zoom out", partial(self.canvas.zoom_by, 0.8), small=True),
            icon_button("plus", "Zoom in", partial(self.canvas.zoom_by, 1.25), small=True),
            icon_button("fit", "Show the whole team", self.canvas.fit, small=True),
        )
        tools = row(self._teams, None, *zooming, gap=2, margins=(6, 0, 4, 4))
        self._steps, self._gaps, self._notes = map(_Lines, ("What it does", "Still to connect", "Notes"))
        words = row(gap=14)
        for lines in (self._steps, self._gaps, self._notes):
            words.addWidget(lines, 1)
        whole = column(gap=12)
        whole.addWidget(frame(column(self.canvas, tools, gap=0, margins=(1, 1, 1, 1)), "compared"), 3)
        whole.addLayout(words, 2)
        self.setLayout(whole)

    def enter(self) -> None:
        self._steps.list.setFocus()

    def show_draft(self, draft: Draft) -> None:
        if draft == self._draft:
            return
        self._draft = draft
        self.canvas.show_project(draft.project, {})
        self._teams.clear()
        for team in sorted(draft.project.teams, key=lambda team: team != MAIN):
            self._teams.addItem(shortened(team_title(team), 40), team)
        self._teams.setVisible(self._teams.count() > 1)
        self._steps.show_lines([f"{number}. {step}" for number, step in enumerate(draft.steps, 1)])
        if draft.gaps:
            self._gaps.show_lines([gap.text for gap in draft.gaps], theme.icon("warning", "warning"))
        else:
            self._gaps.show_lines(["Nothing. It can run as it is."], theme.icon("done", "good"))
        self._notes.show_lines(draft.notes)
