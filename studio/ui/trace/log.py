"""The Log tab. Its lines stay in the core, which filters them too; only those on screen are fetched."""

import time

from PySide6.QtCore import QAbstractListModel, QModelIndex, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QFont, QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QFrame,
    QLineEdit,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from studio.runtime.trace import Line
from studio.ui import theme
from studio.ui.approvals.unseen import unturned
from studio.ui.running.watch import Watch
from studio.ui.trace.row_list import Index, RowList, paint_ground
from studio.ui.widgets import column, combo_box, row, shortened, tip

_LEVELS = {"info": "Everything", "warning": "Warnings", "error": "Errors"}
_Filter = tuple[str, str, str | None]
"""Words, the lowest level, and a step."""
_ALL: _Filter = ("", "info", None)


def _words(line: Line) -> str:
    return unturned(f"{line['title']} {line['text']}" if line["title"] else line["text"])


def _clock(line: Line) -> str:
    return time.strftime("%H:%M:%S", time.localtime(line["at"] / 1000))


class _Lines(QAbstractListModel):
    def __init__(self, watch: Watch) -> None:
        super().__init__(watch)
        self._watch = watch
        self._run_id: str | None = None
        self.filter = _ALL
        self.seen = 0
        self._numbers: list[int] = []
        watch.restarted.connect(self._restart)
        watch.updated.connect(self._grow)

    def _restart(self) -> None:
        """A run that merely changes hands has the same lines as before."""
        before, self._run_id = self._run_id, self._watch.run.id if self._watch.run else None
        if before != self._run_id:
            self.narrow(self.filter)

    def narrow(self, wanted: _Filter) -> None:
        self.beginResetModel()
        self.filter, self.seen, self._numbers = wanted, 0, []
        self.endResetModel()
        self._grow()

    def _grow(self) -> None:
        run, summary = self._watch.run, self._watch.summary
        if run is None or summary is None or (count := summary["log_lines"]) <= self.seen:
            return
        found = range(self.seen, count) if self.filter == _ALL else run.find(*self.filter, self.seen)
        # The core may be ahead of the summary.
        new, self.seen = [number for number in found if number < count], count
        if new:
            self.beginInsertRows(QModelIndex(), len(self._numbers), len(self._numbers) + len(new) - 1)
            self._numbers += new
            self.endInsertRows()

    def line(self, at: int) -> Line | None:
        lines = self._watch.run.log(self._numbers[at], 1) if self._watch.run and at >= 0 else []
        return lines[0] if lines else None

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self._numbers)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole) and (
            line := self.line(index.row())
        ):
            return _words(line) if role == Qt.ItemDataRole.DisplayRole else tip(shortened(_words(line), 2000))
        return None


class _Row(QStyledItemDelegate):
    def __init__(self, lines: _Lines) -> None:
        super().__init__(lines)
        self._lines = lines

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if (line := self._lines.line(index.row())) is None:
            return
        paint_ground(painter, option)
        area = QRect(option.rect).adjusted(4, 0, -4, 0)
        ink = {"warning": "warning", "error": "danger"}.get(line["level"], "muted")

        def write(text: str, font: QFont, token: str) -> None:
            painter.setFont(font)
            painter.setPen(theme.colour(token))
            metrics = painter.fontMetrics()
            text = metrics.elidedText(unturned(text[:1000]), Qt.TextElideMode.ElideRight, area.width())
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, text)
            area.setLeft(area.left() + metrics.horizontalAdvance(text) + 5 * bool(text))

        write(_clock(line), theme.font(11), "faint")
        area.setLeft(option.rect.left() + 58)
        if line["level"] != "info":
            theme.draw_icon(painter, line["level"], ink, QRectF(area.left(), area.top() + 4, 13, 13))
            area.setLeft(area.left() + 17)
        write(line["title"] or "", theme.font(12, QFont.Weight.DemiBold), "text")
        write(line["text"], theme.font(12), ink)


class Log(RowList):
    chosen = Signal(str)
    """The user has picked a line of this step."""

    def __init__(self, watch: Watch) -> None:
        super().__init__("Log")
        self.lines = _Lines(watch)
        self.setModel(self.lines)
        self.setItemDelegate(_Row(self.lines))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.clicked.connect(self._choose)
        self._following = True
        bar = self.verticalScrollBar()
        bar.valueChanged.connect(lambda value: setattr(self, "_following", value == bar.maximum()))
        bar.rangeChanged.connect(lambda _, most: bar.setValue(most) if self._following else None)

    def if_empty(self) -> str:
        if self.lines.seen:
            return "No line fits. Try fewer words, or another filter."
        return "Run the team, and all that happens is listed here."

    def _choose(self) -> None:
        is_single = sum(span.height() for span in self.selectionModel().selection().toList()) <= 1
        if is_single and (line := self.lines.line(self.currentIndex().row())) and line["step"]:
            self.chosen.emit(line["step"])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose()
        elif event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End):
            self.selectRow(0 if event.key() == Qt.Key.Key_Home else self.lines.rowCount() - 1)
        else:
            super().keyPressEvent(event)

    def copy(self) -> None:
        """The selected lines, or else all that pass the filter."""
        spans = self.selectionModel().selection().toList()
        chosen = sorted({at for span in spans for at in range(span.top(), span.bottom() + 1)})
        lines = filter(None, map(self.lines.line, chosen or range(self.lines.rowCount())))
        QApplication.clipboard().setText("\n".join(f"{_clock(line)} {_words(line)}" for line in lines))


class LogTab(QFrame):
    def __init__(self, watch: Watch) -> None:
        super().__init__()
        self.setProperty("role", "log")
        self.log = Log(watch)
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the log")
        self._level = combo_box()
        self._level.setAccessibleName("Lines to show")
        for level, words in _LEVELS.items():
            self._level.addItem(words, level)
        self._level.setMinimumWidth(104)
        self._only = QCheckBox("Selected step")
        self._only.setEnabled(False)
        self._only.setToolTip(tip("Only the lines of the selected step, and of what it called."))
        self._step: str | None = None
        filters = row(self.search, self._level, self._only, gap=6, margins=(0, 0, 6, 0))
        filters.setStretch(0, 1)
        self.setLayout(column(filters, self.log, gap=3))
        for signal in (self.search.textChanged, self._level.currentIndexChanged, self._only.toggled):
            signal.connect(self._narrow)

    def set_step(self, key: str | None) -> None:
        self._step = key
        self._only.setEnabled(key is not None)
        self._narrow()

    def _narrow(self) -> None:
        step = self._step if self._only.isChecked() else None
        if (wanted := (self.search.text().strip(), self._level.currentData(), step)) != self.log.lines.filter:
            self.log.lines.narrow(wanted)
