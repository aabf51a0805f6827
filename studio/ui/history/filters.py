"""The search box and the filters above the runs and the charts."""

from datetime import date, timedelta

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit

from studio.runtime.digest import Purpose
from studio.runtime.run_filter import ProjectKey, RunFilter
from studio.runtime.trace import ENDED
from studio.ui import theme
from studio.ui.history.words import STATES
from studio.ui.widgets import combo_box, row, shortened

_STATES: dict[str, tuple[str, ...]] = {
    "Any state": (),
    **{word: (status,) for status, (word, _, _) in reversed(STATES.items())},
    "Not finished": tuple(status for status in STATES if status not in ENDED),
}
_DAYS = {"Any time": 0, "Today": 1, "Last 7 days": 7, "Last 30 days": 30, "Last 365 days": 365}
_PURPOSES: dict[str, Purpose | None] = {
    "Real runs": "real",
    "Rehearsals": "rehearsal",
    "Trials": "trial",
    "Tests and drills": "test",
    "Batch rows": "batch",
    "All kinds": None,
}


class Filters(QFrame):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.search = QLineEdit(placeholderText="Search questions, answers, errors and projects")
        self.search.setAccessibleName("Search the runs")
        self.search.addAction(theme.icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        self.search.textChanged.connect(self.changed)
        self._projects: dict[ProjectKey, str] = {}
        self._project = self._box("Project", 230, "All projects")
        self._state = self._box("State", 140, *_STATES)
        self._period = self._box("Period", 140, *_DAYS)
        self._purpose = self._box("Kind of run", 146, *_PURPOSES)
        self.setLayout(row(self.search, self._project, self._state, self._period, self._purpose))

    def _box(self, name: str, width: int, *choices: str) -> QComboBox:
        box = combo_box()
        box.setAccessibleName(name)
        box.setFixedWidth(width)
        box.setMaxVisibleItems(16)
        box.addItems(choices)
        box.activated.connect(self.changed)
        return box

    @property
    def wanted(self) -> RunFilter:
        days = _DAYS[self._period.currentText()]
        return RunFilter(
            self.search.text().strip(),
            [None, *self._projects][self._project.currentIndex()],
            _STATES[self._state.currentText()],
            date.today() - timedelta(days - 1) if days else None,
            _PURPOSES[self._purpose.currentText()],
        )

    def offer(self, projects: dict[ProjectKey, str]) -> None:
        """The chosen one stays, even if its last run has gone. An open list is left as it is."""
        if chosen := self.wanted.project:
            projects = projects | {chosen: projects.get(chosen, self._projects[chosen])}
        if projects == self._projects or self._project.view().isVisible():
            return
        self._projects = projects
        self._project.clear()
        self._project.addItems(["All projects", *(shortened(name, 80) for name in projects.values())])
        self._project.setCurrentIndex([None, *projects].index(chosen))

    def clear(self) -> None:
        for box in (self._project, self._state, self._period, self._purpose):
            box.setCurrentIndex(0)
        self.search.clear()
        self.changed.emit()

    def show_all_kinds(self) -> None:
        self._purpose.setCurrentIndex(list(_PURPOSES.values()).index(None))
        self.changed.emit()
