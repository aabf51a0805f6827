"""The table of cases."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QContextMenuEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QMenu

from studio.project.format import MAIN, Case
from studio.project.in_words import team_title
from studio.ui import theme
from studio.ui.history.grid import Column, Grid
from studio.ui.history.words import NOTHING
from studio.ui.testing.latest import Latest
from studio.ui.testing.words import STATES
from studio.ui.widgets import shortened

_RANKS = {state: at for at, state in enumerate(STATES)}
_RESULT = 2


class Listed(NamedTuple):
    number: int
    name: str
    case: Case


def _name_and_team(row: Listed) -> str:
    """After a draft was accepted the cases are the earlier team's, and their passing says nothing of it."""
    return f"{shortened(team_title(row.case.team), 30)} › " * (row.case.team != MAIN) + shortened(
        row.name, 200
    )


class CaseTable(Grid):
    """Its own actions are its right-click menu, and their keys work while it has the focus."""

    def __init__(self, latest: Latest, enter: Callable[[], object]) -> None:
        self._latest, self._enter = latest, enter
        self._looks: object = None
        columns: list[Column[Listed]] = [
            Column(
                "No.",
                62,
                lambda row: f"{row.number:,}",
                lambda row: row.number,
                on_right=True,
                most_first=False,
            ),
            Column(
                "Case",
                0,
                _name_and_team,
                lambda row: row.name.casefold(),
                tip=lambda row: row.name[:500],
                most_first=False,
            ),
            Column(
                "Result",
                172,
                lambda row: self._look(row)[0],
                self._rank,
                tip=self._why,
                icon=lambda row: theme.icon(*self._look(row)[1:]),
                most_first=False,
            ),
            Column(
                "Recorded",
                88,
                lambda row: NOTHING if row.case.recording is None else "Yes",
                lambda row: row.case.recording is not None,
                "A recorded case can be replayed with no model",
            ),
        ]
        super().__init__("Test cases", columns, lambda row: row.name, sorted_by=0)
        self.sort_by(0)
        self.setSelectionMode(Grid.SelectionMode.ExtendedSelection)
        self.doubleClicked.connect(lambda: enter())
        self._menu = QMenu(self)

    def add(self, text: str, do: Callable[[], object], *keys: str) -> QAction:
        action = QAction(text, self)
        action.setShortcuts([QKeySequence(one) for one in keys])
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(lambda: do())
        self.addAction(action)
        return action

    def show_cases(self, rows: list[Listed]) -> None:
        """Painting competes with the runs for Python's lock, so news of rows out of sight causes none."""
        looks = [(row.name, self._look(row)) for row in self.in_view()]
        if rows is self._given and looks == self._looks and self._model.sorted_by != _RESULT:
            self.chosen_changed.emit()
        else:
            self._looks = looks
            self.show_rows(rows)

    def names(self) -> list[str]:
        return [row.name for row in self.chosen()]

    def choose(self, name: str) -> None:
        if (at := next((at for at, row in enumerate(self.rows) if row.name == name), None)) is not None:
            flags = self.selectionModel().SelectionFlag
            self.selectionModel().setCurrentIndex(
                self.model().index(at, 1), flags.ClearAndSelect | flags.Rows
            )
            self.scrollTo(self.currentIndex())

    def _look(self, row: Listed) -> tuple[str, str, str]:
        results = self._latest.results
        result = results.of(row.name)
        if results.is_awaited(row.name):
            return "Waiting…", "wait", "accent_text"
        if result is None:
            return "Not run", "minus", "faint"
        word, icon, ink = STATES[result.worst.state]
        if len(result.outcomes) > 1 and result.passed:
            word = f"{result.passed} of {len(result.outcomes)} passed"
        return (f"{word} (outdated)", icon, "faint") if results.is_outdated(row.name) else (word, icon, ink)

    def _rank(self, row: Listed) -> int | None:
        result = self._latest.results.of(row.name)
        return _RANKS[result.worst.state] if result else None

    def _why(self, row: Listed) -> str:
        result = self._latest.results.of(row.name)
        return shortened(result.worst.why, 400) if result else ""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._enter()
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self._menu.clear()
        self._menu.addActions([action for action in self.actions() if action.isEnabled()])
        if not self._menu.isEmpty():
            self._menu.popup(event.globalPos() + QPoint(1, 1))
