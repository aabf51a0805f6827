"""The History page: filters above, and below them the runs or their charts."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QAction, QDesktopServices, QHideEvent, QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QFrame, QSplitter, QStackedWidget, QTabBar

from studio.runtime.amounts import counted
from studio.runtime.deleting import Deleted
from studio.runtime.digest import Digest
from studio.runtime.retention import Retention
from studio.runtime.runs import Runtime
from studio.ui.dialogs import tell
from studio.ui.history import words
from studio.ui.history.clearing import Clearing
from studio.ui.history.commands import RunCommands
from studio.ui.history.deleting import ask_to_delete
from studio.ui.history.feed import Feed, View
from studio.ui.history.filters import Filters
from studio.ui.history.opening import Opener
from studio.ui.history.preview import Preview
from studio.ui.history.table import RunTable
from studio.ui.history.vacancy import Vacancy
from studio.ui.trace.export import export_report
from studio.ui.widgets import Elided, button, column, frame, label, row

if TYPE_CHECKING:
    from studio.ui.history.charts import Charts

_NEWS_SHOWN = 12_000


class HistoryPage(QFrame):
    chosen_changed = Signal()

    def __init__(
        self,
        runtime: Runtime,
        opener: Opener,
        clearing: Clearing,
        commands: RunCommands,
        retention: QAction,
        to_canvas: Callable[[], object],
    ) -> None:
        super().__init__()
        self.opener = opener
        self.chosen: list[Digest] = []
        self._runtime, self._home, self._clearing = runtime, runtime.home, clearing
        self._feed = Feed(self, runtime.home)
        self._filters = Filters()
        self._wanted = self._filters.wanted
        self._tabs = QTabBar(usesScrollButtons=False, expanding=False)
        self._tabs.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._tabs.setAccessibleName("Runs or charts")
        self._tabs.addTab("Runs")
        self._tabs.addTab("Charts")
        self._table, self._preview = RunTable(commands), Preview(runtime.home, opener, commands)
        self._runs = QSplitter(childrenCollapsible=False, handleWidth=1)
        self._runs.addWidget(frame(column(self._table, margins=(8, 0, 0, 0))))
        self._runs.addWidget(self._preview)
        self._runs.setSizes([7000, 3000])
        self._charts: Charts | None = None
        self._vacancy = Vacancy(self._filters, to_canvas)
        self._body = QStackedWidget()
        self._body.addWidget(self._vacancy)
        self._body.addWidget(self._runs)
        self._count, self._news = label(role="hint"), Elided("", "strong")
        self._forgetting = QTimer(self, singleShot=True, interval=_NEWS_SHOWN)
        self._kept_files = button("Kept files", self._show_kept_files, "link", "files")
        self._retention = button("", retention.trigger, "link", "clock")
        self._retention.setToolTip(retention.toolTip())

        above = row(self._tabs, self._filters, gap=10, margins=(14, 8, 16, 9))
        above.setStretch(1, 1)
        below = row(
            self._count, self._news, self._kept_files, self._retention, gap=14, margins=(16, 4, 12, 4)
        )
        below.setStretch(1, 1)
        whole = column(frame(above, "bar"), self._body, frame(below, "footer"), gap=0)
        whole.setStretch(1, 1)
        self.setLayout(whole)
        self.setFocusProxy(self._filters.search)

        self._forgetting.timeout.connect(lambda: self._news.setText(""))
        self._filters.changed.connect(self._ask)
        self._filters.search.returnPressed.connect(self._table.setFocus)
        self._tabs.currentChanged.connect(self._ask)
        self._feed.changed.connect(self._show)
        self._feed.polled.connect(self._count_on)
        self._table.chosen_changed.connect(self._follow_selection)
        clearing.began.connect(self._note_deleting)
        clearing.ended.connect(self._note_deleted)
        clearing.failed.connect(self._say)

    def read_ahead(self) -> None:
        """Before it is first shown."""
        self._ask()

    def export(self, folder: Path) -> None:
        [run] = self.chosen
        export_report(self, self._runtime.run_of(run.run_id), run.name, folder, self._note_export)

    def delete(self) -> None:
        if view := self._feed.view:
            ask_to_delete(self, self._home, self.chosen, view.stored, self._clearing.delete)

    def showEvent(self, event: QShowEvent) -> None:
        self._feed.set_live(True)
        self._ask()
        self._preview.read_again()
        self._show_keeping()

    def hideEvent(self, event: QHideEvent) -> None:
        self._feed.set_live(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        search = self._filters.search
        if event.matches(QKeySequence.StandardKey.Find):
            search.setFocus()
            search.selectAll()
        elif search.hasFocus() and event.key() == Qt.Key.Key_Escape:
            search.clear()
        elif search.hasFocus() and event.key() == Qt.Key.Key_Down:
            self._table.setFocus()
        else:
            super().keyPressEvent(event)

    def _ask(self) -> None:
        self._feed.ask(self._filters.wanted, with_statistics=self._tabs.currentIndex() == 1)

    def _show(self) -> None:
        if (view := self._feed.view) is None:
            return
        self._filters.offer(view.projects)
        self._count.setText(_count(view))
        if not view.runs:
            self._vacancy.explain(view)
            self._body.setCurrentWidget(self._vacancy)
        elif view.statistics:
            if self._charts is None:
                from studio.ui.history.charts import Charts

                self._charts = Charts(view.statistics)
                self._body.addWidget(self._charts)
            self._charts.show_statistics(view.statistics)
            self._body.setCurrentWidget(self._charts)
        else:
            self._body.setCurrentWidget(self._runs)
        self._table.show_rows(view.runs)
        if view.wanted != self._wanted:
            self._wanted = view.wanted
            self._table.scrollTo(self._table.currentIndex())

    def _count_on(self) -> None:
        """The duration of a run at work grows without any news of it."""
        if any(run.status == "running" for run in self._table.in_view()):
            self._table.viewport().update()

    def _follow_selection(self) -> None:
        self.chosen = self._table.chosen() if self._body.currentWidget() is self._runs else []
        self._preview.show_runs(self.chosen)
        self.chosen_changed.emit()

    def _say(self, news: str) -> None:
        self._news.setText(news)
        self._forgetting.start()

    def _note_export(self, path: Path) -> None:
        self._say(f"Saved the report as {path}.")

    def _note_deleting(self) -> None:
        self._news.setText("Deleting…" * self.isVisible())
        self._forgetting.stop()
        self._show_keeping()

    def _note_deleted(self, deleted: Deleted) -> None:
        parts = []
        if deleted.run_ids:
            parts.append(f"Deleted {counted(len(deleted.run_ids), 'run')}.")
        if deleted.kept_files:
            parts.append(f"{counted(deleted.kept_files, 'file is', 'files are')} under Kept files.")
        if deleted.in_use:
            parts.append(f"{counted(len(deleted.in_use), 'run was', 'runs were')} in use, and stayed.")
        self._say(" ".join(parts))
        self._show_keeping()
        if self.isVisible():
            self._feed.refresh()

    def _show_keeping(self) -> None:
        self._retention.setText(f"{words.kept(Retention.of(self._home))}…")
        self._kept_files.setVisible(self._home.kept_files.is_dir())

    def _show_kept_files(self) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(folder := self._home.kept_files)):
            tell(self, "The folder cannot be opened", f"The files are in {folder}.")


def _count(view: View) -> str:
    shown, stored = len(view.runs), len(view.stored)
    text = counted(stored, "run") if shown == stored else f"{shown:,} of {counted(stored, 'run')}"
    return f"{text} · reading {view.unread:,} more…" if view.unread else text
