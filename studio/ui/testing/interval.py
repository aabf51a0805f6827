"""Draws a pass rate, with the range in which it likely lies."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from studio.runtime.bench.results import Score
from studio.ui import theme

_INSET = 18
_TICKS = (0, 0.25, 0.5, 0.75, 1)


class Interval(QWidget):
    """Without a colour, it is the scale above the others."""

    def __init__(self, ink: str = "") -> None:
        super().__init__()
        self._ink = ink
        self.score = Score.of([])
        self.setMinimumWidth(200)
        self.setFixedHeight(24 if ink else 16)

    def show_score(self, score: Score) -> None:
        self.score = score
        self.update()

    def _x(self, share: float) -> float:
        return _INSET + share * (self.width() - 2 * _INSET)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self._ink:
                self._paint_score(painter)
                return
            painter.setFont(theme.font(11))
            painter.setPen(theme.colour("muted"))
            for tick in _TICKS:
                area = QRectF(self._x(tick) - _INSET, 0, 2 * _INSET, self.height())
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, f"{tick:.0%}")

    def _paint_score(self, painter: QPainter) -> None:
        middle, score = self.height() / 2, self.score
        painter.setPen(QPen(theme.colour("outline"), 1))
        painter.drawLine(QPointF(self._x(0), middle), QPointF(self._x(1), middle))
        for tick in _TICKS:
            painter.drawLine(QPointF(self._x(tick), middle - 3), QPointF(self._x(tick), middle + 3))
        if not score.runs:
            return
        low, high = map(self._x, score.interval)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour(self._ink, 0.3))
        painter.drawRoundedRect(QRectF(low, middle - 6, high - low, 12), 3, 3)
        painter.setPen(QPen(theme.colour("panel"), 1.5))
        painter.setBrush(theme.colour(self._ink))
        painter.drawEllipse(QPointF(self._x(score.passed / score.runs), middle), 6.5, 6.5)
