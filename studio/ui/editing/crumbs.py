"""The breadcrumbs in the top bar. Where room is short they give way, those in the middle first."""

from functools import partial

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLayout, QMenu, QPushButton, QSizePolicy, QWidget

from studio.project.format import MAIN
from studio.project.in_words import team_title
from studio.ui.document import Document
from studio.ui.editing.trail import Trail
from studio.ui.widgets import add_entry, button, literal, menu_button, picture, restyle, row, shortened, tip

_MOST_SHOWN = 4
_WAYS_TO_FIT = ((4, 28), (3, 20), (2, 20), (2, 12), (2, 8))
"""How many crumbs, and how many letters of each, from the roomiest on."""


class Crumbs(QWidget):
    def __init__(self, document: Document, trail: Trail) -> None:
        super().__init__()
        self._document, self._trail = document, trail
        self._shown: list[str] = []
        self._least_width = self._wanted_width = 0
        self._crumbs = [button("", partial(self._go, at), "crumb") for at in range(_MOST_SHOWN)]
        self._arrows = [picture("right", "faint") for _ in range(_MOST_SHOWN)]
        self._skipped = menu_button("…", self._fill_skipped, "crumb")
        self._others = menu_button("", self._fill_others, "crumb", "down")
        for one, name in ((self._skipped, "Teams in between"), (self._others, "All teams")):
            one.setAccessibleName(name)
            one.setToolTip(tip(name))
        later = [one for pair in zip(self._arrows[1:], self._crumbs[1:], strict=True) for one in pair]
        self._line = row(self._crumbs[0], self._arrows[0], self._skipped, *later, self._others, None, gap=0)
        self._line.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(self._line)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        trail.changed.connect(self._follow)
        self.hide()

    def sizeHint(self) -> QSize:
        return QSize(self._wanted_width, self._line.sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return QSize(min(self._least_width, self._wanted_width), self._line.sizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        # Showing a crumb can itself bring this about, half-way through a fitting.
        QTimer.singleShot(0, self, self._fit)

    def _follow(self) -> None:
        self.setVisible(bool(self._document.project.teams.keys() - {MAIN}))
        self._least_width = self._show(*_WAYS_TO_FIT[-1])
        self._wanted_width = self._show(*_WAYS_TO_FIT[0])
        self.updateGeometry()
        self._fit()

    def _fit(self) -> None:
        for way in _WAYS_TO_FIT:
            if self._show(*way) <= self.width():
                return

    def _show(self, count: int, letters: int) -> int:
        """Gives the width that this takes."""
        first, *later = self._trail.teams
        self._shown = [first, *later[1 - count :]]
        for one in (self._arrows[0], self._skipped):
            one.setVisible(len(later) >= count)
        for at, crumb in enumerate(self._crumbs):
            for one in (crumb, *[self._arrows[at]] * bool(at)):
                one.setVisible(at < len(self._shown))
        for crumb, team in zip(self._crumbs, self._shown, strict=False):
            self._label(crumb, team, letters)
        self._line.invalidate()
        return self._line.sizeHint().width()

    def _label(self, crumb: QPushButton, team: str, letters: int) -> None:
        title, is_here = team_title(team), team == self._shown[-1]
        crumb.setText(literal("Main" if team == MAIN and letters < 20 else shortened(title, letters)))
        crumb.setAccessibleName(title)
        crumb.setAccessibleDescription("The team on show" * is_here)
        crumb.setToolTip(tip(f"{title}: the team on show" if is_here else f"Back to {title}"))
        crumb.setFocusPolicy(Qt.FocusPolicy.NoFocus if is_here else Qt.FocusPolicy.TabFocus)
        restyle(crumb, "here", is_here)

    def _go(self, at: int) -> None:
        self._trail.go_to(self._shown[at])

    def _fill_skipped(self, menu: QMenu) -> None:
        self._fill(menu, [team for team in self._trail.teams if team not in self._shown])

    def _fill_others(self, menu: QMenu) -> None:
        self._fill(menu, sorted(self._document.project.teams, key=lambda team: (team != MAIN, team)))

    def _fill(self, menu: QMenu, teams: list[str]) -> None:
        for team in teams:
            icon = "done" if team == self._document.team_name else "team"
            add_entry(menu, shortened(team_title(team), 60), partial(self._trail.go_to, team), icon)
