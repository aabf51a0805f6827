"""The tree of the run on show, as the flat list of rows that are unfolded."""

import time
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QAbstractListModel, QModelIndex, Qt, Signal

from studio.project.edits import new_project
from studio.runtime.run import Run
from studio.runtime.telling.axis import Axis, Lull, lulls_in
from studio.runtime.telling.calls import Call, calls_of
from studio.runtime.telling.tree import Row, Tree, project_of
from studio.runtime.trace import Status
from studio.ui.running.watch import Watch
from studio.ui.trace.reading import Errand, Reading, stamp_of
from studio.ui.trace.row_list import Index
from studio.ui.widgets import shortened, tip

_WITHOUT_CALLS = ("map", "team", "input", "output")
"""Kinds that need not be read. A Map's many thousand effects all have steps of their own."""


def gist_of(row: Row) -> str:
    """The start of what came of it."""
    if row.kind == "call":
        return shortened(row.calls[0].note, 200) if row.calls else ""
    if row.step:
        return shortened(row.step["text"], 200)
    return next((gist_of(one) for one in reversed(row.children) if one.state == row.state), "")


class Outline(QAbstractListModel):
    replaced = Signal()
    """Another run is on show."""
    reshaping = Signal()
    reshaped = Signal()
    """Rows have come or gone. To Qt that always happens at the end, so a view must find its rows again."""
    grown = Signal()
    """The run has news."""

    def __init__(self, watch: Watch) -> None:
        super().__init__(watch)
        self._watch = watch
        self._run: Run | None = None
        self.reading = Reading(self, self._next_errand)
        self._forget()
        watch.restarted.connect(self._restart)
        watch.updated.connect(self._grow)

    def _forget(self) -> None:
        self.tree = Tree(project_of(self._run) if self._run else new_project())
        self.rows: list[Row] = []
        self.axis: Axis | None = None
        self._folds: dict[Row, bool] = {}
        self._stamps: dict[str, object] = {}
        self._in_view: Sequence[Row] = ()
        self._lulls: list[Lull] = []
        self._lines = 0

    def _restart(self) -> None:
        """The same run starts over whenever it changes hands, which must not cost the user their place."""
        before, self._run = self._run, self._watch.run
        if not (before and self._run and before.id == self._run.id):
            self.beginResetModel()
            self._forget()
            self.endResetModel()
            self.replaced.emit()

    def _grow(self) -> None:
        if (run := self._run) is None or (summary := self._watch.summary) is None:
            return
        count = len(self.tree.rows)
        self.tree.add(self._watch.changed_steps)
        if summary["log_lines"] > self._lines:
            self._lulls += lulls_in(run, max(0, self._lines - 1), summary["log_lines"])
            self._lines = summary["log_lines"]
        self.tick()
        if len(self.tree.rows) != count:
            self._lay_out()
        self.grown.emit()

    def tick(self) -> None:
        if summary := self._watch.summary:
            self.axis = Axis(summary, self._lulls, round(time.time() * 1000))

    @property
    def status(self) -> Status | None:
        return self._watch.summary["status"] if self._watch.summary else None

    @property
    def has_costs(self) -> bool:
        return self.tree.has_costs

    @property
    def has_failures(self) -> bool:
        return any(row.failures for row in self.tree.root.children)

    def is_open(self, row: Row) -> bool:
        """Until the user says otherwise, all is open but a Map, its items, and a step with only calls."""
        if (chosen := self._folds.get(row)) is not None:
            return chosen
        return row.kind != "item" and row.icon != "map" and any(one.kind != "call" for one in row.children)

    def set_open(self, row: Row, wanted: bool) -> None:
        self._folds[row] = wanted
        self._lay_out()

    def uncover(self, row: Row) -> None:
        if closed := [one for one in row.above() if not self.is_open(one)]:
            self._folds.update(dict.fromkeys(closed, True))
            self._lay_out()

    def _lay_out(self) -> None:
        rows: list[Row] = []
        folds = self._folds

        def add(parent: Row) -> None:
            for row in parent.children:
                rows.append(row)
                # Items come in thousands, so they are passed over without a call.
                if folds.get(row) if row.kind == "item" else row.children and self.is_open(row):
                    add(row)

        add(self.tree.root)
        if rows == self.rows:
            return
        self.reshaping.emit()
        if len(rows) > len(self.rows):
            self.beginInsertRows(QModelIndex(), len(self.rows), len(rows) - 1)
            self.rows = rows
            self.endInsertRows()
        elif len(rows) < len(self.rows):
            self.beginRemoveRows(QModelIndex(), len(rows), len(self.rows) - 1)
            self.rows = rows
            self.endRemoveRows()
        self.rows = rows
        self.reshaped.emit()

    def look_at(self, numbers: range) -> None:
        """Only the steps in view have their calls read."""
        self._in_view = self.rows[numbers.start : numbers.stop]
        self.reading.prompt()

    def _next_errand(self) -> Errand | None:
        run, summary, tree = self._run, self._watch.summary, self.tree
        if run is None or summary is None:
            return None
        # Whether a folded row was reused depends on all its steps.
        is_fork = summary["about"] and "parent" in summary["about"]
        wanted = {row.parent if row.kind == "call" and row.parent else row for row in self._in_view}
        wanted.update(step for row in self._in_view if is_fork for step in row.few_steps())
        stale = [row for row in wanted if row.step and self._stamps.get(row.key) != stamp_of(row, summary)]
        self._stamps.update((row.key, stamp_of(row, summary)) for row in stale)
        steps = [(row.step, row.icon not in _WITHOUT_CALLS) for row in stale if row.step]

        def read() -> dict[str, list[Call]]:
            details = ((step, run.detail(step["step"]) if has_calls else None) for step, has_calls in steps)
            return {step["step"]: calls_of(step, one, tree.project) if one else [] for step, one in details}

        return (read, partial(self.take_calls, tree)) if steps else None

    def take_calls(self, tree: Tree, found: dict[str, list[Call]]) -> None:
        if tree is self.tree:
            for key, calls in found.items():
                tree.set_calls(key, calls)
            self._lay_out()
            self.dataChanged.emit(self.index(0), self.index(len(self.rows) - 1))

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        roles = Qt.ItemDataRole
        if role == roles.DisplayRole:
            return self.rows[index.row()].title
        if role not in (roles.ToolTipRole, roles.AccessibleTextRole) or self.axis is None:
            return None
        row = self.rows[index.row()]
        facts = row.facts(self.axis.end)
        if role == roles.ToolTipRole:
            return tip("\n".join(filter(None, (shortened(row.title, 200), " · ".join(facts), gist_of(row)))))
        fold = ["open" if self.is_open(row) else "folded"] if row.children else []
        return ", ".join([row.title, *facts, f"level {row.depth + 1}", *fold])
