"""Paints the waterfall: its heading, and each row's name, figures and bar."""

from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QBrush, QFont, QPainter, QPen
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from studio.runtime import amounts
from studio.runtime.telling.axis import Axis
from studio.runtime.telling.tree import Row
from studio.runtime.trace import StepState
from studio.ui import theme
from studio.ui.approvals.unseen import unturned
from studio.ui.canvas.activity import STATES
from studio.ui.trace.outline import Outline, gist_of
from studio.ui.trace.row_list import Index, paint_ground
from studio.ui.widgets import shortened

_HEADING = 20
_INDENT = 12
_ROOMY = 760
"""From this width on, there is room for each row's result and for marks in words."""
_NARROW = 430
"""Below this width, the cost takes the place of the tokens."""
_INKS: dict[StepState, str] = {"failed": "danger", "cancelled": "wire", "paused": "wire"}
_MIDDLE = Qt.AlignmentFlag.AlignVCenter
_RIGHT = _MIDDLE | Qt.AlignmentFlag.AlignRight


class Columns(NamedTuple):
    name: QRect
    result: QRect
    time: QRect
    tokens: QRect
    cost: QRect
    bars: QRect

    @classmethod
    def of(cls, line: QRect, has_costs: bool) -> "Columns":
        whole, is_roomy = line.width(), line.width() >= _ROOMY
        has_tokens = whole >= _NARROW or not has_costs
        figures = (64, 60, 64 * has_costs) if is_roomy else (52, 46 * has_tokens, 52 * has_costs)
        rest = whole - sum(figures)
        name, result = (round(rest * 0.32), round(rest * 0.28)) if is_roomy else (round(rest * 0.56), 0)
        areas, left = [], line.left()
        for width in (name, result, *figures, rest - name - result):
            areas.append(QRect(left, line.top(), width, line.height()))
            left += width
        areas[-1].adjust(10, 0, -6, 0)
        return cls(*areas)

    def x(self, share: float) -> float:
        return self.bars.left() + share * self.bars.width()


def fold_area(row: Row, line: QRect) -> QRect:
    """The indent stops where it would leave the name no room."""
    return QRect(line.left() + min(row.depth * _INDENT, line.width() // 6), line.top(), 15, line.height())


def _write(painter: QPainter, area: QRect, text: str, token: str, flags: Qt.AlignmentFlag = _MIDDLE) -> int:
    """Returns the width that it took."""
    line = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, area.width())
    painter.setPen(theme.colour(token))
    painter.drawText(area, flags, line)
    return painter.fontMetrics().horizontalAdvance(line)


def _short_count(count: int) -> str:
    if count < 100_000:
        return f"{count:,}" * bool(count)
    return f"{count / 1000:.0f}k" if count < 999_500 else f"{count / 1e6:.3g}M"


def _short_cost(dollars: float | None) -> str:
    if dollars is None:
        return "?"
    return amounts.cost(dollars).replace("under $0", "<$") * bool(dollars)


def _paint_axis(painter: QPainter, columns: Columns, axis: Axis) -> list[tuple[float, str]]:
    top, height = columns.bars.top(), columns.bars.height()
    ticks = axis.ticks(max(2, columns.bars.width() // 60))
    for share, _ in ticks:
        painter.fillRect(QRectF(round(columns.x(share)), top, 1, height), theme.colour("border", 0.7))
    for lull in axis.lulls[: columns.bars.width()]:
        left, right = columns.x(axis.share(lull.start)), columns.x(axis.share(lull.end))
        stripes = QBrush(theme.colour("outline"), Qt.BrushStyle.BDiagPattern)
        painter.fillRect(QRectF(left, top, right - left, height), stripes)
    return ticks


class Heading(QHeaderView):
    def __init__(self, parent: QWidget, outline: Outline) -> None:
        super().__init__(Qt.Orientation.Horizontal, parent)
        self._outline = outline
        self.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)

    def sizeHint(self) -> QSize:
        return QSize(0, _HEADING if self._outline.axis else 0)

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        if (axis := self._outline.axis) is None:
            return
        columns = Columns.of(rect, self._outline.has_costs)
        painter.setFont(theme.font(11))
        _write(painter, columns.name.adjusted(2, 0, 0, 0), "Step", "muted")
        _write(painter, columns.result, "Result", "muted")
        for area, title in ((columns.time, "Time"), (columns.tokens, "Tokens"), (columns.cost, "Cost")):
            _write(painter, area, title, "muted", _RIGHT)
        free = columns.bars.left() - 4
        for share, words in _paint_axis(painter, columns, axis):
            width = painter.fontMetrics().horizontalAdvance(words) + 1
            if (left := round(columns.x(share)) - width - 2) >= free:
                _write(painter, QRect(left, 0, width, _HEADING), words, "muted")
                free = left + width + 6
        painter.fillRect(0, _HEADING - 1, rect.width(), 1, theme.colour("border"))


class Bars(QStyledItemDelegate):
    def __init__(self, outline: Outline) -> None:
        super().__init__(outline)
        self._outline = outline

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if (axis := self._outline.axis) is None:
            return
        row, line = self._outline.rows[index.row()], QRect(option.rect)
        columns = Columns.of(line, self._outline.has_costs)
        painter.save()
        paint_ground(painter, option)
        _paint_axis(painter, columns, axis)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._paint_name(painter, row, columns, line.width() >= _ROOMY)
        painter.setFont(theme.font(11))
        if columns.result.width():
            ink = "danger" if row.state == "failed" else "muted"
            _write(painter, columns.result.adjusted(0, 0, -4, 0), unturned(gist_of(row)), ink)
        if row.state != "skipped":
            time = amounts.duration((row.ended or axis.end) - row.started)
            # Such as "3 min 20 s", which has room only for its first half.
            is_wide = painter.fontMetrics().horizontalAdvance(time) > columns.time.width() - 4
            _write(painter, columns.time, " ".join(time.split()[:2]) if is_wide else time, "muted", _RIGHT)
            _write(painter, columns.tokens, _short_count(row.tokens), "muted", _RIGHT)
            _write(painter, columns.cost, _short_cost(row.cost), "muted", _RIGHT)
            _paint_bar(painter, row, columns, axis)
        painter.restore()

    def _paint_name(self, painter: QPainter, row: Row, columns: Columns, is_roomy: bool) -> None:
        def draw(icon: str, token: str, left: int, size: int = 13) -> None:
            top = area.top() + (area.height() - size) / 2
            theme.draw_icon(painter, icon, token, QRectF(left, top, size, size))

        area = fold_area(row, columns.name.united(columns.bars))
        if row.children:
            draw("down" if self._outline.is_open(row) else "right", "muted", area.left() + 1, 12)
        _, icon, token = STATES[row.state]
        is_plain_call = row.kind == "call" and row.state == "done"
        draw(row.icon if is_plain_call else icon, "muted" if is_plain_call else token, area.right() + 1)
        area = QRect(area.right() + 18, area.top(), columns.name.right() - area.right() - 23, area.height())

        marks = _marks(row, is_roomy)
        painter.setFont(theme.font(11))
        widths = [17 + painter.fontMetrics().horizontalAdvance(words) for _, words, _ in marks]
        painter.setFont(theme.font(12, QFont.Weight.Medium if row.kind == "step" else QFont.Weight.Normal))
        ink = "text" if row.kind == "step" and row.state != "skipped" else "muted"
        room = area.adjusted(0, 0, -sum(widths), 0)
        left = area.left() + _write(painter, room, unturned(shortened(row.title, 200)), ink)
        painter.setFont(theme.font(11))
        for (icon, words, token), width in zip(marks, widths, strict=True):
            draw(icon, token, left + 4, 11)
            _write(painter, QRect(left + 17, area.top(), width, area.height()), words, token)
            left += width


def _marks(row: Row, is_roomy: bool) -> list[tuple[str, str, str]]:
    """An icon, words and a colour for each."""
    marks = []
    if row.icon == "map":
        marks.append(
            (
                "list",
                amounts.counted(len(row.children), "item") if is_roomy else f"{len(row.children):,}",
                "muted",
            )
        )
    if row.failures and row.state != "failed":
        marks.append(("close", f"{row.failures:,}" + " failed" * is_roomy, "danger"))
    if row.retries:
        words = amounts.counted(row.retries, "retry", "retries") if is_roomy else str(row.retries)
        marks.append(("retry", words, "warning"))
    if row.is_reused:
        marks.append(("history", "reused", "good"))
    if row.is_pinned:
        marks.append(("pin", "pinned", "accent_text"))
    return marks


def _paint_bar(painter: QPainter, row: Row, columns: Columns, axis: Axis) -> None:
    """Work is solid. A wait for a person is hollow, and a wait for one's turn is a thin line."""

    def stretch(start: int, end: int | None, height: float) -> QRectF:
        left, right = columns.x(axis.share(start)), columns.x(axis.share(end))
        return QRectF(left, columns.bars.top() + (columns.bars.height() - height) / 2, right - left, height)

    height = 9 if row.kind == "step" else 5
    ink = theme.colour(_INKS.get(row.state, "accent" if row.kind in ("step", "call") else "wire"))
    painter.setPen(Qt.PenStyle.NoPen)
    reached, hollow = row.started, []
    for span in sorted(row.delays, key=lambda span: span.start):
        if (area := stretch(span.start, span.end, 1.5)).width() < 2:
            continue
        if span.why == "person":
            hollow.append(stretch(span.start, span.end, height - 1))
        else:
            painter.fillRect(area, theme.colour("warning" if span.why == "retry" else "wire"))
        if span.start > reached:
            painter.setBrush(ink)
            painter.drawRoundedRect(stretch(reached, span.start, height), 2, 2)
        reached = max(reached, span.end or axis.end)
    if reached == row.started or reached < (row.ended or axis.end):
        area = stretch(reached, row.ended, height)
        area.setWidth(max(3, area.width()))
        painter.setBrush(ink)
        painter.drawRoundedRect(area, 2, 2)
    painter.setPen(QPen(theme.colour("warning"), 1))
    painter.setBrush(theme.colour("warning_soft"))
    for area in hollow:
        painter.drawRoundedRect(area, 2, 2)
