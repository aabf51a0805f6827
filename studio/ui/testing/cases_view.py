"""The Cases tab: the list, and beside it the chosen case and its result."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLineEdit, QSplitter, QStackedWidget, QTabBar, QToolButton

from studio.project.format import Case
from studio.runtime.amounts import counted
from studio.ui.testing.editor import CaseEditor
from studio.ui.testing.edits import Edits
from studio.ui.testing.latest import Latest
from studio.ui.testing.outcome_view import OutcomeView
from studio.ui.testing.table import CaseTable, Listed
from studio.ui.widgets import Elided, button, column, frame, icon_button, row
from studio.values import as_text

if TYPE_CHECKING:
    from studio.ui.window import Window

_CASE, _RESULT = range(2)


class CasesView(QSplitter):
    def __init__(
        self,
        window: "Window",
        latest: Latest,
        edits: Edits,
        run: Callable[[Sequence[str]], object],
        choose_table: Callable[[], object],
    ) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self._document, self._latest = window.document, latest
        self._listed: tuple[Mapping[str, Case], str] = {}, ""
        self._rows: list[Listed] = []
        self.table = table = CaseTable(latest, self._enter)
        self._search = QLineEdit(placeholderText="Search the cases", clearButtonEnabled=True)
        self._search.setAccessibleName("Search the cases")
        self._run = table.add("Run the selected", lambda: run(table.names()), "Ctrl+Return")
        self._rename = table.add("Rename…", lambda: edits.rename(table.names()[0]), "F2")
        self._duplicate = table.add("Duplicate", lambda: edits.duplicate(table.names()), "Ctrl+D")
        self._delete = table.add("Delete", lambda: edits.delete(table.names()), "Del", "Backspace")
        self._run_button = button("Run this case", self._run.trigger, icon="run")
        self._run.enabledChanged.connect(self._run_button.setEnabled)
        self._title = Elided("", "title")
        self._tabs = QTabBar(usesScrollButtons=False, expanding=False)
        self._tabs.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._tabs.setAccessibleName("The case or its result")
        self._tabs.addTab("Case")
        self._tabs.addTab("Result")
        self._editor, self._outcome = CaseEditor(window.document), OutcomeView(window, "Result of the case")
        self._body = QStackedWidget()
        self._body.addWidget(self._editor)
        self._body.addWidget(self._outcome)

        new = button("New case", edits.add, icon="plus")
        tools = row(self._search, new, button("Import…", choose_table, icon="tables"), margins=(8, 10, 12, 4))
        acts = (
            _tool(self._rename, "edit", "Rename the case"),
            _tool(self._duplicate, "duplicate", "Duplicate the case"),
            _tool(self._delete, "delete", "Delete the case"),
        )
        heading = row(self._title, *acts, self._run_button, gap=4, margins=(18, 10, 16, 0))
        heading.setStretch(0, 1)
        heading.insertSpacing(4, 4)
        self.addWidget(frame(column(tools, table, gap=0, margins=(8, 0, 0, 0))))
        detail = frame(column(heading, row(self._tabs, None, margins=(16, 0, 0, 0)), self._body, gap=0))
        detail.setMinimumWidth(520)
        self.addWidget(detail)
        self.setSizes([5000, 5000])
        table.chosen_changed.connect(self._follow_selection)
        self._tabs.currentChanged.connect(self._follow_selection)
        self._search.textChanged.connect(self.refresh)
        self._search.returnPressed.connect(table.setFocus)

    def refresh(self) -> None:
        cases, words = self._document.project.tests, self._search.text().casefold()
        (before, searched), self._listed = self._listed, (cases, words)
        if before is not cases or searched != words:
            rows = (Listed(at, name, case) for at, (name, case) in enumerate(cases.items(), 1))
            # A case must not vanish while its input is being typed.
            edited = self.table.names() * self._editor.isAncestorOf(self.focusWidget() or self)
            self._rows = [one for one in rows if not words or one.name in edited or _has(one, words.split())]
        self.table.show_cases(self._rows)
        # An undo must not change a case out of sight.
        touched = [] if before is cases else [name for name in cases if before.get(name) is not cases[name]]
        if len(touched) == 1 and touched[0] not in self.table.names():
            self.table.choose(touched[0])

    def show_case(self, name: str, *, to_edit: bool) -> None:
        self._search.clear()
        self.table.choose(name)
        if to_edit:
            self._tabs.setCurrentIndex(_CASE)
            self._editor.enter()
        else:
            self.table.setFocus()

    def show_results(self) -> None:
        if self._editor.isAncestorOf(self.window().focusWidget() or self):
            self.table.setFocus()
        self._tabs.setCurrentIndex(_RESULT)

    def start_over(self) -> None:
        self._search.clear()
        self._tabs.setCurrentIndex(_CASE)

    def _enter(self) -> None:
        if len(names := self.table.names()) == 1:
            self._tabs.setCurrentIndex(_CASE)
            self._editor.show_case(names[0])
            self._editor.enter()

    def _follow_selection(self) -> None:
        names = [name for name in self.table.names() if name in self._document.project.tests]
        self._run.setEnabled(bool(names) and not self._latest.is_busy)
        self._rename.setEnabled(len(names) == 1)
        for action in (self._duplicate, self._delete):
            action.setEnabled(bool(names))
        self._run_button.setText(f"Run these {len(names):,}" if len(names) > 1 else "Run this case")
        self._tabs.setVisible(len(names) == 1)
        is_editing = len(names) == 1 and self._tabs.currentIndex() == _CASE
        self._body.setCurrentWidget(self._editor if is_editing else self._outcome)
        if len(names) != 1:
            none = "No case selected" if self.table.rows else "No case fits"
            self._title.setText(f"{counted(len(names), 'case')} selected" if names else none)
            advice = "Select one to edit it, or to see its result." if self.table.rows else "Try fewer words."
            self._outcome.show_nothing(advice)
            return
        self._title.setText(names[0])
        if is_editing:
            self._editor.show_case(names[0])
        else:
            self._show_result(names[0])

    def _show_result(self, name: str) -> None:
        results = self._latest.results
        result = results.of(name)
        if results.is_awaited(name):
            self._outcome.show_nothing("Its result will appear here.")
        elif result:
            is_outdated = results.is_outdated(name)
            self._outcome.show_outcomes(
                result.sitting, result.outcomes, result.worst, is_outdated=is_outdated
            )
        else:
            self._outcome.show_nothing("It has not run since the project was opened.")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Find):
            self._search.setFocus()
            self._search.selectAll()
        elif event.key() == Qt.Key.Key_Escape and self._search.hasFocus() and self._search.text():
            self._search.clear()
        elif event.key() == Qt.Key.Key_Escape or (event.key() == Qt.Key.Key_Down and self._search.hasFocus()):
            self.table.setFocus()
        else:
            super().keyPressEvent(event)


def _has(listed: Listed, words: Sequence[str]) -> bool:
    text = f"{listed.name} {as_text(listed.case.input)[:2000]}".casefold()
    return all(word in text for word in words)


def _tool(action: QAction, icon: str, name: str) -> QToolButton:
    made = icon_button(icon, name, action.trigger)
    action.enabledChanged.connect(made.setEnabled)
    return made
