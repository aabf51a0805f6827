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
from studio.runtime.triggers.register import is_on, trigger_id
from studio.ui.document import Selection
from studio.ui.drafting.preview import line_of
from studio.ui.inspector.problems import Problems
from studio.ui.triggers.resident import Resident

if TYPE_CHECKING:
    from studio.ui.window import Window


def show_gaps(window: "Window", gaps: Sequence[Gap], triggers: Sequence[str]) -> None:
    """Right after the edit that accepted them, with the triggers that it added."""
    for earlier in window.findChildren(_Reminders):
        earlier.end()
    window.document.check_now()
    found = window.document.problems
    _Reminders(window, [gap for gap in gaps if not any(_tells(one, gap) for one in found)], triggers)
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
    """They come and go with the accepting, as that is undone and redone."""

    def __init__(self, window: "Window", gaps: Sequence[Gap], triggers: Sequence[str]) -> None:
        super().__init__(window)
        history = window.document.history
        self._window, self._gaps, self._triggers = window, list(gaps), triggers
        self._index, self._edit = history.index(), history.undoText()
        self._are_shown = False
        history.indexChanged.connect(self._follow)
        if resident := window.findChild(Resident):
            resident.changed.connect(self._follow_triggers)
        self._follow()

    def end(self) -> None:
        self._window.files.notices.dismiss(*(gap.text for gap in self._gaps))
        self._gaps = []
        self.deleteLater()

    def _follow(self) -> None:
        history, notices = self._window.document.history, self._window.files.notices
        if history.text(self._index - 1) != self._edit:
            self.end()
        elif self._are_shown != (history.index() >= self._index):
            self._are_shown = not self._are_shown
            for gap in self._gaps:
                if self._are_shown:
                    show = ("Show", partial(self._go_to, gap))
                    notices.tell(gap.text, line_of(gap.text), show, role="warning")
                else:
                    notices.dismiss(gap.text)
            # One whole team has taken the place of another, which may lie elsewhere.
            self._window.canvas.fit()

    def _follow_triggers(self) -> None:
        """A gap without a node is a trigger that is off."""
        home, path = self._window.runtime.home, self._window.document.path
        if path and self._triggers and all(is_on(home, trigger_id(path, name)) for name in self._triggers):
            self._window.files.notices.dismiss(*(gap.text for gap in self._gaps if not gap.node))
            self._gaps = [gap for gap in self._gaps if gap.node]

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
