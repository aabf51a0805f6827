"""The Tests page: how to run above, the cases or a comparison in the middle, and how they stand below."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import (
    QAccessible,
    QAccessibleAnnouncementEvent,
    QDragEnterEvent,
    QDragMoveEvent,
    QDropEvent,
    QFocusEvent,
    QKeySequence,
    QShortcut,
    QShowEvent,
)
from PySide6.QtWidgets import QCheckBox, QFrame, QPushButton, QSpinBox, QStackedWidget, QTabBar

from studio.runtime.amounts import counted
from studio.runtime.bench.results import Side
from studio.runtime.bench.sitting import MAX_REPEATS
from studio.ui.dialogs import ask, local_paths, pick_file, usual_folder
from studio.ui.testing.cases_view import CasesView
from studio.ui.testing.compare_view import CompareView
from studio.ui.testing.edits import Edits
from studio.ui.testing.footer import Footer
from studio.ui.testing.invitation import invitation
from studio.ui.testing.latest import latest_of
from studio.ui.widgets import Elided, button, column, frame, label, row, shortened, tip

if TYPE_CHECKING:
    from studio.ui.window import Window

_CASES, _COMPARE = range(2)
_TABLES = "Tables (*.csv *.tsv *.txt *.xlsx *.xlsm *.xlsb *.xls *.ods)"
_ALLOWING = "Off, a test holds back whatever would change the world, such as sending mail or writing a file."


class TestsPage(QFrame):
    def __init__(self, window: "Window") -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self._window, self._document, self._latest = window, window.document, latest_of(window)
        self._was_at_work = False
        latest = self._latest
        self.edits = Edits(self, window.document, window.files.notices, latest, self.show_case)
        self._tabs = QTabBar(usesScrollButtons=False, expanding=False)
        self._tabs.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._tabs.setAccessibleName("Cases or a comparison")
        self._tabs.addTab("Cases")
        self._tabs.addTab("Compare")
        self._repeats = QSpinBox(minimum=1, maximum=MAX_REPEATS)
        self._repeats.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self._repeats.setProperty("role", "history")
        self._repeats.setFixedSize(52, 32)
        self._repeats.setAccessibleName("Repeats")
        self._repeats.setToolTip(
            tip("A model may answer differently each time. Repeats show how often it passes.")
        )
        self._allow = QCheckBox("Allow changes")
        self._allow.setToolTip(tip(_ALLOWING))
        self._allow.setAccessibleDescription(_ALLOWING)
        self._replay = button("Replay", self.replay, icon="retry")
        self._replay.setToolTip(tip("Run the recorded cases with no model, key or network. (Ctrl+Shift+R)"))
        self._run = button("Run all", self.run, "primary", "run")
        self._run.setToolTip(tip("Run each case, and hold it against its checks. (Ctrl+R)"))
        repeats = row(label("Repeats", "hint"), self._repeats, gap=6)
        acts = row(self._replay, self._run)
        self._name = Elided("", "hint")
        above = row(self._tabs, self._name, repeats, self._allow, acts, gap=18, margins=(14, 8, 16, 9))
        above.setStretch(1, 1)
        self._above = frame(above, "bar")
        self._invitation = invitation(self.edits.add, self.choose_table, partial(window.show_page, "Canvas"))
        self._cases = CasesView(window, latest, self.edits, self.run, self.choose_table)
        self._compare = CompareView(window, latest, lambda against: self._start(None, against))
        self._body = QStackedWidget()
        for part in (self._invitation, self._cases, self._compare):
            self._body.addWidget(part)
        self._footer = Footer(window, latest)
        self.setLayout(whole := column(self._above, self._body, self._footer, gap=0))
        whole.setStretch(1, 1)

        for keys, do in (
            ("Ctrl+R", self._run_or_compare),
            ("Ctrl+Shift+R", self.replay),
            ("Ctrl+.", latest.stop),
        ):
            shortcut = QShortcut(QKeySequence(keys), self, do)
            shortcut.setAutoRepeat(False)
        saved = self._document.history.cleanChanged
        for signal in (self._document.changed, saved, latest.progressed, self._tabs.currentChanged):
            signal.connect(self._refresh)
        latest.progressed.connect(self._announce)
        self._document.opened.connect(self._start_over)
        self._refresh(even_unseen=True)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def focusInEvent(self, event: QFocusEvent) -> None:
        """With a focus proxy, Tab would jump to it and skip whatever lies between."""
        self._enter()

    def _enter(self) -> None:
        if self._body.currentWidget() is self._cases:
            self._cases.table.setFocus()
        elif self._body.currentWidget() is self._compare:
            self._compare.enter()
        elif first := self._invitation.findChild(QPushButton):
            first.setFocus()

    def _start_over(self) -> None:
        self._allow.setChecked(False)
        self._repeats.setValue(1)
        self._tabs.setCurrentIndex(_CASES)
        self._cases.start_over()

    def _refresh(self, *_: object, even_unseen: bool = False) -> None:
        if not (self.isVisible() or even_unseen):
            return
        is_busy, is_comparing = self._latest.is_busy, self._tabs.currentIndex() == _COMPARE
        has_cases, focus = bool(self._document.project.tests), self.focusWidget()
        had_focus = bool(focus and focus.hasFocus())
        part = (self._compare if is_comparing else self._cases) if has_cases else self._invitation
        self._body.setCurrentWidget(part)
        unsaved = " · Not saved" * (not self._document.history.isClean())
        self._name.setText(f"Project: {shortened(self._document.name, 50)}{unsaved}")
        for bar in (self._above, self._footer):
            bar.setVisible(has_cases or is_busy)
        for act in (self._run, self._replay):
            act.setVisible(not is_comparing)
        starting = (self._run, self._replay, self._repeats, self._allow)
        for control in starting:
            control.setEnabled(not is_busy)
        (self._compare if is_comparing else self._cases).refresh()
        self._footer.refresh()
        # Qt would pass the focus of a button that has gone to whichever is next.
        is_ours = focus in starting or self._footer.isAncestorOf(focus or self)
        if had_focus and focus and is_ours and not (focus.isVisible() and focus.isEnabled()):
            self._enter()

    def _announce(self) -> None:
        was, self._was_at_work = self._was_at_work, self._latest.at_work is not None
        if self._was_at_work and not was:
            self._cases.show_results()
        elif was and not self._was_at_work and self.isVisible():
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, self._footer.standing.text()))

    def show_case(self, name: str, *, to_edit: bool = True) -> None:
        self._tabs.setCurrentIndex(_CASES)
        self._refresh()
        self._cases.show_case(name, to_edit=to_edit)

    def compare(self) -> None:
        self._tabs.setCurrentIndex(_COMPARE)
        self._enter()

    def _run_or_compare(self) -> None:
        self._compare.start() if self._tabs.currentIndex() == _COMPARE else self.run()

    def run(self, names: Sequence[str] | None = None) -> None:
        self._tabs.setCurrentIndex(_CASES)
        self._start(names, None)

    def replay(self) -> None:
        self._tabs.setCurrentIndex(_CASES)
        self._latest.replay()

    def _start(self, names: Sequence[str] | None, against: Callable[[], Side] | None) -> None:
        self._repeats.interpretText()
        count, repeats = len(self._document.project.tests if names is None else names), self._repeats.value()
        start = partial(self._latest.start, names, against=against, repeats=repeats)
        if self._latest.is_busy or not count:
            return
        if not self._allow.isChecked():
            start()
            return

        def without() -> None:
            self._allow.setChecked(False)
            start()

        runs = counted(count * repeats * (2 if against else 1), "run")
        text = (
            f"In {runs}, the team will really send its mail, write its files and use its tools, "
            "and that cannot be undone here. Nobody is asked: it goes by the answers in each case."
        )
        allow = ("Carry them out", partial(start, allow_changes=True))
        ask(
            self,
            "Let the tests make real changes?",
            text,
            allow,
            ("Cancel", None),
            ("Hold them back", without),
        )

    def choose_table(self) -> None:
        pick_file(self, "Choose a table", usual_folder(self._document.path), _TABLES, self._import)

    def _import(self, path: Path) -> None:
        from studio.ui.testing.importing import ImportDialog

        def show(name: str) -> None:
            self.show_case(name, to_edit=False)

        ImportDialog(self, self._document, path, lambda imported: show(next(iter(imported.cases)))).open()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self.dragMoveEvent(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.setAccepted(len(local_paths(event.mimeData())) == 1)

    def dropEvent(self, event: QDropEvent) -> None:
        # A file manager deletes what it is told was moved.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self._import(local_paths(event.mimeData())[0])
