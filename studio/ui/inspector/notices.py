"""Applies the fix of a problem, and shows the problems of the page at the foot of the inspector."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QScrollArea

from studio.project.problem import Problem
from studio.runtime.kinds import CATALOGUE
from studio.ui.document import Document, Selection
from studio.ui.widgets import button, column, empty, frame, label, picture, row, shortened

_MOST_SHOWN = 5
_TALLEST = 170


def fix_words(document: Document, problem: Problem) -> str:
    """Empty if it has no obvious fix. The document must be checked."""
    from studio.project.fixes import fix_for

    fix = fix_for(problem, document.project, CATALOGUE)
    return fix.words if fix else ""


def apply_fix(document: Document, problem: Problem) -> None:
    from studio.project.fixes import fix_for

    document.check_now()
    if problem not in document.problems or not (fix := fix_for(problem, document.project, CATALOGUE)):
        return
    project = fix.make()
    name = problem.name if problem.code == "no_team" else problem.team or document.team_name
    kept, team = document.selection if name == document.team_name else Selection(), project.teams.get(name)
    if team is None or len(team.edges) < len(document.team.edges) or document.team.nodes.keys() - team.nodes:
        kept = Selection()
    elif kept.chip and kept.chip.name not in team.nodes[kept.chip.node].extensions:
        kept = Selection.node(kept.chip.node)
    elif team.nodes != document.team.nodes:
        kept = replace(kept, attachments=frozenset())
    document.edit("fix a problem", project, select=kept, team=name)
    document.check_now()


class Notices(QScrollArea):
    """Below the settings, where a problem is always in view, and moves no field as it comes and goes."""

    def __init__(self, document: Document) -> None:
        super().__init__(widgetResizable=True)
        self._document = document
        self._shown: list[tuple[Problem, str]] = []
        self._listed = column(gap=6, margins=(10, 8, 10, 8))
        self.setWidget(frame(self._listed))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setProperty("role", "notices")
        self.hide()

    def show_problems(self, problems: list[Problem], in_words: Callable[[Problem], str]) -> None:
        """Every team has loose ends while it is being drawn, so one is shown only with its fix."""
        fixes = [(one, fix_words(self._document, one)) for one in problems[: 4 * _MOST_SHOWN]]
        fixes = [(one, words) for one, words in fixes if words or not one.is_loose_end]
        shown = [(one, words) for at, (one, words) in enumerate(fixes) if not (one.is_loose_end and at)]
        if shown == self._shown:
            return
        self._shown = shown
        empty(self._listed)
        for problem, words in shown[:_MOST_SHOWN]:
            box = column(label(shortened(in_words(problem), 600), "small", wrap=True), gap=4)
            if words:
                fix = button(shortened(words, 32), partial(apply_fix, self._document, problem), "fix")
                fix.setAccessibleName(words)
                box.addLayout(row(fix, None))
            icon = picture(problem.severity, "danger" if problem.severity == "error" else "warning")
            line = row(column(icon, None), box, gap=7, margins=(9, 8, 9, 8))
            line.setStretch(1, 1)
            self._listed.addWidget(
                notice := frame(line, "note" if problem.is_loose_end else problem.severity)
            )
            notice.show()
        if len(shown) > _MOST_SHOWN:
            self._listed.addWidget(label("The Problems tab has more.", "hint"))
        self.setVisible(bool(shown))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        # Less a scroll bar, whose coming would otherwise wrap the text further than was allowed for.
        width = (parent.width() if (parent := self.parentWidget()) else self.width()) - 10
        self.setFixedHeight(min(_TALLEST, max(0, self._listed.totalHeightForWidth(width)) + 2))
        # A resize in the middle of a resize leaves the layout at the first size.
        self._listed.invalidate()
