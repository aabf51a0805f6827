"""A sortable table of plain objects, as the runs, the ranking and the figures over time all need."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Generic, TypeVar

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QIcon, QKeyEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from studio.ui.widgets import tip

Index = QModelIndex | QPersistentModelIndex
_Row = TypeVar("_Row")
_Role = Qt.ItemDataRole
_TEXT, _SPOKEN, _TIP, _ICON, _ALIGNMENT = (
    _Role.DisplayRole,
    _Role.AccessibleTextRole,
    _Role.ToolTipRole,
    _Role.DecorationRole,
    _Role.TextAlignmentRole,
)
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_NO_PARENT = QModelIndex()


@dataclass(frozen=True)
class Column(Generic[_Row]):
    title: str
    width: int
    """With none, it takes the room that is left."""
    text: Callable[[_Row], str]
    value: Callable[[_Row], Any]
    """What it sorts by. None comes last either way."""
    about: str = ""
    tip: Callable[[_Row], str] | None = None
    icon: Callable[[_Row], QIcon | None] | None = None
    on_right: bool = False
    most_first: bool = True


class _Model(QAbstractTableModel):
    def __init__(self, parent: QTableView, columns: Sequence[Column[Any]], sorted_by: int) -> None:
        super().__init__(parent)
        self.columns = columns
        self.rows: list[Any] = []
        self.sorted_by, self.is_descending = sorted_by, True

    def rowCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _NO_PARENT) -> int:
        return len(self.columns)

    def data(self, index: Index, role: int = _TEXT) -> Any:
        if role not in (_TEXT, _SPOKEN, _TIP, _ICON, _ALIGNMENT):
            return None
        column, one = self.columns[index.column()], self.rows[index.row()]
        if role == _ALIGNMENT:
            return _RIGHT if column.on_right else _LEFT
        if role == _ICON:
            return column.icon(one) if column.icon else None
        if role == _TIP:
            return tip(column.tip(one)) if column.tip else None
        return column.text(one)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        column = self.columns[section]
        answers: dict[int, object] = {
            # The style's own arrow stands far from its title, and points up for the largest first.
            _TEXT: f"{column.title} {'↑↓'[self.is_descending]}"
            if section == self.sorted_by
            else column.title,
            _TIP: tip(column.about),
            _ALIGNMENT: _RIGHT if column.on_right else _LEFT,
        }
        return answers.get(role)


class Grid(QTableView):
    chosen_changed = Signal()
    """Also after every change of the rows."""

    def __init__(
        self, name: str, columns: Sequence[Column[Any]], key: Callable[[Any], Hashable], sorted_by: int
    ) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.setAccessibleName(name)
        self.setProperty("role", "history")
        self.columns, self._key = columns, key
        self._given: Sequence[Any] = ()
        self._model = _Model(self, columns, sorted_by)
        self.setModel(self._model)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(32)
        header = self.horizontalHeader()
        # With the table's own, it would ask of every row whether it is selected, each time it is painted.
        header.setSelectionModel(QItemSelectionModel(self._model, self))
        header.setHighlightSections(False)
        header.sectionClicked.connect(self.sort_by)
        for at, column in enumerate(columns):
            if column.width:
                header.resizeSection(at, column.width)
            else:
                header.setSectionResizeMode(at, QHeaderView.ResizeMode.Stretch)
        self.selectionModel().selectionChanged.connect(self.chosen_changed)

    @property
    def rows(self) -> list[Any]:
        return self._model.rows

    def in_view(self) -> list[Any]:
        return self.rows[self.rowAt(0) : self.rowAt(self.viewport().height()) + 1 or None]

    def chosen(self) -> list[Any]:
        selection = self.selectionModel().selection()
        spans = map(selection.at, range(selection.count()))
        numbers = {at for span in spans for at in range(span.top(), span.bottom() + 1)}
        return [self.rows[at] for at in sorted(numbers)]

    def sort_by(self, at: int) -> None:
        """Again, it turns the order round."""
        model = self._model
        model.is_descending = (
            not model.is_descending if at == model.sorted_by else self.columns[at].most_first
        )
        model.sorted_by = at
        model.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(self.columns) - 1)
        self.show_rows(self._given)
        self.scrollToTop()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The keyboard cannot reach the header."""
        if event.key() == Qt.Key.Key_Space and not event.modifiers() and self.currentIndex().isValid():
            self.sort_by(self.currentIndex().column())
        else:
            super().keyPressEvent(event)

    def show_rows(self, given: Sequence[Any]) -> None:
        """What was selected stays so, and what was in view stays there."""
        self._given, key = given, self._key
        value = self.columns[self._model.sorted_by].value
        values = list(map(value, given))
        known = [at for at, one in enumerate(values) if one is not None]
        rows = [given[at] for at in sorted(known, key=values.__getitem__, reverse=self._model.is_descending)]
        rows += [given[at] for at, one in enumerate(values) if one is None]
        before, after = list(map(key, self.rows)), list(map(key, rows))
        if before == after:
            self._model.rows = rows
            self.viewport().update()
        else:
            self._replace(rows, before, {one: at for at, one in enumerate(after)})
        self.chosen_changed.emit()

    def _replace(self, rows: list[Any], before: list[Hashable], places: dict[Hashable, int]) -> None:
        chosen = sorted(places[key] for key in map(self._key, self.chosen()) if key in places)
        current, column = self.currentIndex().row(), max(0, self.currentIndex().column())
        top = self.verticalScrollBar().value()
        self._model.beginResetModel()
        self._model.rows = rows
        self._model.endResetModel()
        if not rows:
            return
        # If the current row has gone, the one that followed it takes its place.
        current = next((places[key] for key in before[current:] if key in places), 0) if current >= 0 else 0
        selection, index = QItemSelection(), self._model.index
        for _, run in groupby(enumerate(chosen or [current]), key=lambda pair: pair[1] - pair[0]):
            span = [at for _, at in run]
            selection.select(index(span[0], 0), index(span[-1], len(self.columns) - 1))
        self.selectionModel().setCurrentIndex(
            index(current, column), QItemSelectionModel.SelectionFlag.NoUpdate
        )
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self.updateGeometries()
        self.verticalScrollBar().setValue(places.get(before[top], 0) if 0 < top < len(before) else 0)
