"""The Trace tab: a run's steps as a tree on a time axis. It keeps the user's place while the run goes on."""

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QPaintEvent
from PySide6.QtWidgets import QToolTip

from studio.runtime.telling.tree import Row
from studio.ui.trace.bars import Bars, Columns, Heading, fold_area
from studio.ui.trace.outline import Outline
from studio.ui.trace.row_list import ROW, RowList
from studio.ui.widgets import tip

_TICKS = {"running": 100, "waiting": 1000, "paused": 1000}
_LAG = 35
"""Milliseconds after a run's news. Painted in one frame with the canvas, it would hold up input."""


class Waterfall(RowList):
    chosen = Signal(object)
    """The user has picked a row."""

    def __init__(self, outline: Outline) -> None:
        super().__init__("Trace")
        self.outline = outline
        self.marked: Row | None = None
        self._anchor: tuple[Row | None, int] = (None, 0)
        """The row that stays where it is, and how far that is below the top."""
        self._is_following = False
        self.setModel(outline)
        self.setItemDelegate(Bars(outline))
        self.setSelectionMode(RowList.SelectionMode.SingleSelection)
        self.setHorizontalHeader(Heading(self, outline))
        self.horizontalHeader().show()
        self.clock = QTimer(self, singleShot=True)
        """Lets the bars grow between the run's news."""
        self.clock.timeout.connect(self._tick)
        outline.replaced.connect(lambda: self.mark(None))
        outline.reshaping.connect(self._note_place)
        outline.reshaped.connect(self._find_place)
        outline.grown.connect(self._follow)

    def if_empty(self) -> str:
        return "Run the team, and each step is shown here with its time and its tokens. Click one to read it."

    def mark(self, row: Row | None) -> None:
        """Selects it and brings it into view."""
        self.marked = row
        if row:
            self.outline.uncover(row)
        self._select()
        self.scrollTo(self.currentIndex())

    def _number_of(self, row: Row | None) -> int:
        """Of the row, or of the one that it is folded into."""
        for one in (row, *row.above()) if row else ():
            if one in self.outline.rows:
                return self.outline.rows.index(one)
        return -1

    def _select(self) -> None:
        self.setAutoScroll(False)
        self.setCurrentIndex(self.outline.index(self._number_of(self.marked)))
        self.setAutoScroll(True)

    def _note_place(self) -> None:
        rows, in_view = self.outline.rows, self.rows_in_view()
        current = self.currentIndex().row()
        at = current if current in in_view else in_view.start
        bar = self.verticalScrollBar()
        self._anchor = (rows[at] if in_view else None, at * ROW - bar.value())
        self._is_following = bool(in_view) and bar.value() == bar.maximum() and current not in in_view

    def _find_place(self) -> None:
        self._select()
        self.updateGeometries()
        self.verticalScrollBar().setValue(self._number_of(self._anchor[0]) * ROW - self._anchor[1])
        self.viewport().update()

    def _follow(self) -> None:
        if self._is_following:
            self.verticalScrollBar().setValue(self.verticalScrollBar().maximum())
        self._is_following = False
        self.updateGeometries()
        if self.outline.status != "running" or not self.isVisible():
            self._redraw()
        elif not 0 <= self.clock.remainingTime() <= _LAG:
            self.clock.start(_LAG)

    def _tick(self) -> None:
        self.outline.tick()
        self._redraw()

    def _redraw(self) -> None:
        self.viewport().update()
        self.horizontalHeader().viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        self.outline.look_at(self.rows_in_view())
        if (tick := _TICKS.get(self.outline.status or "")) and not self.clock.isActive():
            self.clock.start(tick)

    def _fold(self, row: Row, wanted: bool) -> None:
        top = self.verticalScrollBar().value()
        self.outline.set_open(row, wanted)
        self.verticalScrollBar().setValue(top)
        if wanted:
            self.scrollTo(self.outline.index(self._number_of(row.children[:3][-1])))
        self._is_following = False

    def _folds_at(self, point: QPoint) -> bool:
        if not (index := self.indexAt(point)).isValid():
            return False
        row = self.outline.rows[index.row()]
        return bool(row.children) and point.x() <= fold_area(row, self.visualRect(index)).right() + 2

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if (number := self.rowAt(point.y())) < 0:
            return
        row = self.outline.rows[number]
        if self._folds_at(point):
            self._fold(row, not self.outline.is_open(row))
        else:
            self._go_to(row)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not event.buttons():
            super().mouseMoveEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (number := self.rowAt(round(event.position().y()))) >= 0:
            row = self.outline.rows[number]
            self._fold(row, not self.outline.is_open(row))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        rows, number, keys = self.outline.rows, self.currentIndex().row(), Qt.Key
        row = rows[number] if number >= 0 else None
        is_open = bool(row and row.children and self.outline.is_open(row))
        if (
            row
            and row.children
            and event.key() in (keys.Key_Space, keys.Key_Left if is_open else keys.Key_Right)
        ):
            self._fold(row, not is_open)
        elif row and event.key() == keys.Key_Left:
            self._go_to(next(row.above(), row))
        elif row and event.key() in (keys.Key_Right, keys.Key_Return, keys.Key_Enter):
            self._go_to(row.children[0] if is_open and event.key() == keys.Key_Right else row)
        elif rows and event.key() in (keys.Key_Home, keys.Key_End):
            self._go_to(rows[0 if event.key() == keys.Key_Home else -1])
        else:
            super().keyPressEvent(event)
            if (now := self.currentIndex().row()) >= 0 and now != number:
                self._go_to(rows[now])

    def _go_to(self, row: Row) -> None:
        self.mark(row)
        self.chosen.emit(row)

    def viewportEvent(self, event: QEvent) -> bool:
        """A striped band says what it stands for."""
        if isinstance(event, QHelpEvent) and (axis := self.outline.axis):
            columns = Columns.of(self.viewport().rect(), self.outline.has_costs)
            for lull in axis.lulls:
                if columns.x(axis.share(lull.start)) <= event.x() <= columns.x(axis.share(lull.end)):
                    QToolTip.showText(event.globalPos(), tip(f"{lull}, drawn shorter"), self)
                    return True
        return super().viewportEvent(event)
