"""A list of equal rows that may be very long, and grows while it is read."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyleOptionViewItem, QTableView

from studio.ui import theme

Index = QModelIndex | QPersistentModelIndex
ROW = 21


def paint_ground(painter: QPainter, option: QStyleOptionViewItem) -> None:
    if option.state & QStyle.StateFlag.State_Selected:
        painter.fillRect(option.rect, theme.colour("accent_soft"))
    elif option.state & QStyle.StateFlag.State_MouseOver:
        painter.fillRect(option.rect, theme.colour("hover"))
    if option.state & QStyle.StateFlag.State_HasFocus:
        painter.fillRect(option.rect.adjusted(0, 0, 2 - option.rect.width(), 0), theme.colour("accent"))


class RowList(QTableView):
    """Qt's lists and trees ask their model about every row whenever one is added. Its table does not."""

    def __init__(self, name: str) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.setMouseTracking(True)
        self.setAccessibleName(name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalScrollBar().setSingleStep(ROW)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        across, down = self.horizontalHeader(), self.verticalHeader()
        across.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        down.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        down.setMinimumSectionSize(ROW)
        down.setDefaultSectionSize(ROW)
        across.hide()
        down.hide()

    def if_empty(self) -> str:
        raise NotImplementedError

    def rows_in_view(self) -> range:
        first = max(0, self.rowAt(0))
        return range(first, min(self.model().rowCount(), first + self.viewport().height() // ROW + 2))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.model().rowCount():
            with QPainter(self.viewport()) as painter:
                painter.setPen(theme.colour("muted"))
                area = self.viewport().rect().adjusted(2, 4, -8, 0)
                painter.drawText(area, Qt.TextFlag.TextWordWrap, self.if_empty())
