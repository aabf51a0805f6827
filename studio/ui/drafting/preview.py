"""A draft to look over: its teams on a canvas, and its steps, gaps and notes in words."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QListWidgetItem, QTabBar

from studio.project.format import MAIN
from studio.project.in_words import team_title
from studio.runtime.drafting.draft import Draft
from studio.ui import theme
from studio.ui.approvals.unseen import unturned
from studio.ui.keeping.comparison import wrapping_list
from studio.ui.keeping.marked_canvas import MarkedCanvas
from studio.ui.widgets import column, frame, icon_button, label, literal, row, shortened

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
        self.list.setMinimumHeight(110)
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
        self.canvas.setProperty("role", "drafted")
        self.canvas.setMinimumHeight(120)
        self._teams = QTabBar(expanding=False)
        self._teams.setAccessibleName("Team on show")
        self._teams.currentChanged.connect(lambda at: self.canvas.show_team(self._teams.tabData(at) or MAIN))
        zooming = (
            icon_button("minus", "Zoom out", partial(self.canvas.zoom_by, 0.8), small=True),
            icon_button("plus", "Zoom in", partial(self.canvas.zoom_by, 1.25), small=True),
            icon_button("fit", "Show the whole team", self.canvas.fit, small=True),
        )
        # They float, since a team with branches needs all the height.
        tools = column(row(self._teams, None), None, row(None, *zooming, gap=2), margins=(12, 2, 4, 4))
        self.canvas.setLayout(tools)
        self._steps, self._gaps, self._notes = map(_Lines, ("What it does", "Still to connect", "Notes"))
        words = row(gap=14)
        # The last step is the one that sends, and must not be the one that is scrolled away.
        for lines, share in ((self._steps, 9), (self._gaps, 5), (self._notes, 4)):
            words.addWidget(lines, share)
        whole = column(gap=12)
        whole.addWidget(frame(column(self.canvas, margins=(1, 1, 1, 1)), "compared"), 2)
        whole.addLayout(words, 1)
        self.setLayout(whole)

    def enter(self) -> None:
        self._steps.list.setFocus()

    def show_draft(self, draft: Draft) -> None:
        if draft == self._draft:
            return
        self._draft = draft
        while self._teams.count():
            self._teams.removeTab(self._teams.count() - 1)
        self.canvas.show_project(draft.project, {})
        for team in sorted(draft.project.teams, key=lambda team: team != MAIN):
            self._teams.setTabData(self._teams.addTab(literal(shortened(team_title(team), 40))), team)
        self._teams.setVisible(self._teams.count() > 1)
        self._steps.show_lines([f"{number}. {step}" for number, step in enumerate(draft.steps, 1)])
        if draft.gaps:
            self._gaps.show_lines([gap.text for gap in draft.gaps], theme.icon("warning", "warning"))
        else:
            self._gaps.show_lines(["Nothing. It can run as it is."], theme.icon("done", "good"))
        self._notes.show_lines(draft.notes)
