"""The log. Its lines stay in the core, and only those on screen are fetched."""

import time

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QListView, QStyledItemDelegate, QStyleOptionViewItem

from studio.runtime.trace import Line
from studio.ui import theme
from studio.ui.approvals.unseen import unturned
from studio.ui.running.watch import Watch
from studio.ui.widgets import tip

_PAGE = 128
_Index = QModelIndex | QPersistentModelIndex


class _Lines(QAbstractListModel):
    def __init__(self, watch: Watch) -> None:
        super().__init__(watch)
        self._watch = watch
        self._count = 0
        self._page: tuple[int, list[Line]] = (0, [])
        watch.restarted.connect(self._clear)
        watch.updated.connect(self._grow)

    def _clear(self) -> None:
        self.beginResetModel()
        self._count, self._page = 0, (0, [])
        self.endResetModel()

    def _grow(self) -> None:
        if self._watch.summary and (count := self._watch.summary["log_lines"]) > self._count:
            self.beginInsertRows(QModelIndex(), self._count, count - 1)
            self._count = count
            self.endInsertRows()

    def line(self, number: int) -> Line | None:
        start, lines = self._page
        if not 0 <= number - start < len(lines) and self._watch.run:
            start = number - number % _PAGE
            lines = self._watch.run.log(start, _PAGE)
            for line in lines:
                line["text"] = unturned(line["text"])
            self._page = (start, lines)
        return lines[number - start] if 0 <= number - start < len(lines) else None

    def rowCount(self, parent: _Index | None = None) -> int:
        return self._count

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole) and (
            line := self.line(index.row())
        ):
            text = f"{line['title']} {line['text']}" if line["title"] else line["text"]
            return text if role == Qt.ItemDataRole.DisplayRole else tip(text)
        return None


class _Row(QStyledItemDelegate):
    def __init__(self, lines: _Lines) -> None:
        super().__init__(lines)
        self._lines = lines

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return QSize(0, 21)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        if (line := self._lines.line(index.row())) is None:
            return
        area = QRect(option.rect).adjusted(2, 0, -4, 0)
        ink = {"warning": "warning", "error": "danger"}.get(line["level"], "muted")
        parts = (
            (time.strftime("%H:%M:%S", time.localtime(line["at"] / 1000)), theme.font(11), "faint", 58),
            (line["title"] or "", theme.font(12, QFont.Weight.DemiBold), "text", 0),
            (line["text"], theme.font(12), ink, 0),
        )
        for text, font, token, width in parts:
            metrics = QFontMetrics(font)
            painter.setFont(font)
            painter.setPen(theme.colour(token))
            painter.drawText(
                area,
                Qt.AlignmentFlag.AlignVCenter,
                metrics.elidedText(text, Qt.TextElideMode.ElideRight, area.width()),
            )
            area.setLeft(area.left() + (width or metrics.horizontalAdvance(text) + 5 * bool(text)))


class Log(QListView):
    def __init__(self, watch: Watch) -> None:
        super().__init__(uniformItemSizes=True)
        self.setAccessibleName("Log")
        lines = _Lines(watch)
        self.setModel(lines)
        self.setItemDelegate(_Row(lines))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._following = True
        bar = self.verticalScrollBar()
        bar.valueChanged.connect(lambda value: setattr(self, "_following", value == bar.maximum()))
        bar.rangeChanged.connect(lambda _, most: bar.setValue(most) if self._following else None)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.model().rowCount():
            with QPainter(self.viewport()) as painter:
                painter.setPen(theme.colour("faint"))
                painter.drawText(
                    self.viewport().rect().adjusted(2, 4, 0, 0), "Each step of a run is listed here."
                )
