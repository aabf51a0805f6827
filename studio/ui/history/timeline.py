"""Runs over time, as columns stacked by outcome."""

import math
from collections import Counter
from datetime import datetime

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from studio.runtime.digest import Outcome
from studio.runtime.statistics import Unit
from studio.ui import theme

Period = tuple[datetime, Counter[Outcome]]
OUTCOMES: dict[Outcome, tuple[str, str, Qt.BrushStyle]] = {
    "completed": ("Completed", "good", Qt.BrushStyle.NoBrush),
    "failed": ("Failed", "danger", Qt.BrushStyle.BDiagPattern),
    "cancelled": ("Stopped", "faint", Qt.BrushStyle.HorPattern),
    "unfinished": ("Not finished", "warning", Qt.BrushStyle.Dense6Pattern),
}
"""A word, a colour and a pattern for each, from the bottom of a column up."""
_PATTERNS: dict[Unit, tuple[str, str]] = {
    "hour": ("%H:%M", "%d %b %Y, %H:%M"),
    "day": ("%d %b", "%a %d %b %Y"),
    "week": ("%d %b", "Week of %d %b %Y"),
    "month": ("%b %Y", "%B %Y"),
    "year": ("%Y", "%Y"),
}
"""On the axis, and in full."""
_MIDDLE = Qt.AlignmentFlag.AlignVCenter
_LINE = 18


def period_name(start: datetime, unit: Unit) -> str:
    return start.strftime(_PATTERNS[unit][1])


def ticks(most: int) -> range:
    """Round numbers from nothing to at least `most`."""
    power = 10 ** max(0, math.floor(math.log10(max(most, 1) / 4)))
    step = next(power * times for times in (1, 2, 5, 10) if power * times * 4 >= most)
    return range(0, max(most, 1) + step, step)


class Timeline(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Runs over time")
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMinimumHeight(150)
        self._periods: list[Period] = []
        self._unit: Unit = "day"
        self._pointed: int | None = None

    def show_periods(self, periods: list[Period], unit: Unit) -> None:
        self._periods, self._unit = periods, unit
        self._point_at(self._pointed)

    def column_area(self, at: int) -> QRectF:
        plot = self._plot()
        width = plot.width() / len(self._periods)
        return QRectF(plot.left() + at * width, plot.top(), width, plot.height())

    def _plot(self) -> QRectF:
        return QRectF(self.rect()).adjusted(62, 28, -8, -2 * _LINE)

    def _point_at(self, at: int | None) -> None:
        self._pointed = at if at is not None and 0 <= at < len(self._periods) else None
        self.setAccessibleDescription(", ".join(self._readout()))
        self.update()

    def _readout(self) -> list[str]:
        if self._pointed is None:
            return []
        start, counts = self._periods[self._pointed]
        lines = [f"{counts[one]:,} {word.lower()}" for one, (word, _, _) in OUTCOMES.items() if counts[one]]
        return [period_name(start, self._unit), *(lines or ["No runs"])]

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        plot = self._plot()
        self._point_at(math.floor((event.position().x() - plot.left()) / plot.width() * len(self._periods)))

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._point_at(len(self._periods) - 1)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._point_at(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
        if event.key() in steps and self._periods:
            self._point_at(((self._pointed or 0) + steps[event.key()]) % len(self._periods))
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._periods:
            return
        marks = ticks(max(counts.total() for _, counts in self._periods))
        with QPainter(self) as painter:
            painter.setFont(theme.font(11))
            if self._pointed is not None:
                painter.fillRect(self.column_area(self._pointed), theme.colour("hover"))
            self._paint_legend(painter)
            self._paint_axes(painter, marks)
            for at, (_, counts) in enumerate(self._periods):
                self._paint_column(painter, self.column_area(at), counts, marks[-1])
            if self._pointed is not None:
                self._paint_readout(painter, self.column_area(self._pointed))

    def _paint_legend(self, painter: QPainter) -> None:
        x = self._plot().left()
        painter.setPen(theme.colour("text"))
        for outcome, (word, _, _) in OUTCOMES.items():
            _fill(painter, QRectF(x, 2, 18, 14), outcome)
            painter.drawText(QRectF(x + 24, 0, 200, _LINE), _MIDDLE, word)
            x += 42 + painter.fontMetrics().horizontalAdvance(word)

    def _paint_axes(self, painter: QPainter, marks: range) -> None:
        plot, centred = self._plot(), Qt.AlignmentFlag.AlignCenter
        painter.setPen(theme.colour("muted"))
        for mark in marks:
            y = round(plot.bottom() - plot.height() * mark / marks[-1])
            painter.fillRect(
                QRectF(plot.left(), y, plot.width(), 1), theme.colour("border" if mark else "outline")
            )
            painter.drawText(
                QRectF(0, y - 9, plot.left() - 8, _LINE), _MIDDLE | Qt.AlignmentFlag.AlignRight, f"{mark:,}"
            )
        every, day = math.ceil(96 / self.column_area(0).width()), None
        for at in range((len(self._periods) - 1) % every, len(self._periods), every):
            start = self._periods[at][0]
            text = start.strftime(_PATTERNS[self._unit][0])
            if self._unit == "hour" and day != start.date():
                text, day = f"{start:%d %b} {text}", start.date()
            width = painter.fontMetrics().horizontalAdvance(text) + 2
            x = min(self.column_area(at).center().x() - width / 2, self.width() - width)
            painter.drawText(QRectF(x, plot.bottom() + 2, width, _LINE), centred, text)
        painter.drawText(
            QRectF(plot.left(), plot.bottom() + _LINE, plot.width(), _LINE),
            centred,
            f"Started, by {self._unit}",
        )
        painter.save()
        painter.translate(0, plot.bottom())
        painter.rotate(-90)
        painter.drawText(QRectF(0, 0, plot.height(), _LINE), centred, "Runs")
        painter.restore()

    def _paint_column(self, painter: QPainter, area: QRectF, counts: Counter[Outcome], most: int) -> None:
        width, bottom = round(min(48, area.width() * 0.72)), area.bottom()
        for outcome in OUTCOMES:
            if counts[outcome]:
                # One failure among a thousand must still show.
                height = max(3, round(area.height() * counts[outcome] / most))
                _fill(
                    painter,
                    QRectF(round(area.center().x() - width / 2), bottom - height + 1, width, height - 1),
                    outcome,
                )
                bottom -= height

    def _paint_readout(self, painter: QPainter, beside: QRectF) -> None:
        painter.setFont(theme.font(12))
        text = "\n".join(self._readout())
        box = QRectF(painter.fontMetrics().boundingRect(self.rect(), 0, text)).adjusted(0, 0, 20, 14)
        fits_right = beside.right() + 6 + box.width() < self.width()
        box.moveTopLeft(
            QPointF(beside.right() + 6 if fits_right else beside.left() - 6 - box.width(), beside.top())
        )
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(theme.colour("outline"))
        painter.setBrush(theme.colour("card"))
        painter.drawRoundedRect(box, 6, 6)
        painter.setPen(theme.colour("text"))
        painter.drawText(box.adjusted(10, 7, 0, 0), 0, text)


def _fill(painter: QPainter, area: QRectF, outcome: Outcome) -> None:
    _, token, pattern = OUTCOMES[outcome]
    painter.fillRect(area, theme.colour(token))
    painter.fillRect(area, QBrush(theme.colour("panel"), pattern))
