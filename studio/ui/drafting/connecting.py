"""Keeps what an accepted draft still lacks in sight.

What the checks can tell is under Problems, where it goes once it is done and outlasts the window.
The rest gets a line above the canvas.
"""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from studio.project.chips import Chip, users_of
from studio.project.problem import Problem
from studio.runtime.drafting.draft import Gap
from studio.ui.document import Selection
from studio.ui.drafting.preview import line_of
from studio.ui.inspector.problems import Problems

if TYPE_CHECKING:
    from studio.ui.window import Window


def show_gaps(window: "Window", gaps: Sequence[Gap]) -> None:
    """Right after the edit that accepted them."""
    window.document.check_now()
    found = window.document.problems
    if rest := [gap for gap in gaps if not any(_tells(problem, gap) for problem in found)]:
        _Reminders(window, rest)
    listed = [at for at, problem in enumerate(found) if any(_tells(problem, gap) for gap in gaps)]
    if listed and (problems := window.tabs.findChild(Problems)):
        window.tabs.setCurrentWidget(problems)
        problems.setCurrentRow(listed[0])
        problems.setFocus()
    else:
        window.canvas.setFocus()


def _tells(problem: Problem, gap: Gap) -> bool:
    if not problem.stops(rehearsal=False):
        return False
    if gap.extension:
        return problem.extension == gap.extension
    return (problem.team, problem.node, problem.extension) == (gap.team, gap.node, None)


class _Reminders(QObject):
    """They stay until they are dismissed, the accepting is undone, or another project is opened."""

    def __init__(self, window: "Window", gaps: Sequence[Gap]) -> None:
        super().__init__(window)
        self._window, self._index = window, window.document.history.index()
        self._topics = [f"gap {gap.text}" for gap in gaps]
        for topic, gap in zip(self._topics, gaps, strict=True):
            offers = [("Show", partial(self._go_to, gap))] * bool(
                gap.node or window.document.project.triggers
            )
            window.files.notices.tell(topic, line_of(gap.text), *offers, role="warning")
        window.document.history.indexChanged.connect(self._follow)

    def _follow(self, index: int) -> None:
        if index < self._index:
            self._window.files.notices.dismiss(*self._topics)
            self._window.document.history.indexChanged.disconnect(self._follow)
            self.deleteLater()

    def _go_to(self, gap: Gap) -> None:
        window, project = self._window, self._window.document.project
        window.show_page("Canvas" if gap.node else "Triggers")
        if users := users_of(project, gap.extension):
            team, node = (gap.team, gap.node) if (gap.team, gap.node) in users else users[0]
            window.document.select(Selection(chip=Chip(node, gap.extension)), team)
        elif gap.team in project.teams and gap.node in project.teams[gap.team].nodes:
            window.document.select(Selection.node(gap.node), gap.team)
        else:
            return
        window.canvas.reveal_selection()
        window.canvas.settings_wanted.emit()
