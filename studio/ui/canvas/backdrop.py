"""The dotted grid behind the cards."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from studio.ui import theme


def draw_grid(painter: QPainter, rect: QRectF, zoom: float) -> None:
    painter.fillRect(rect, theme.colour("canvas"))
    gap = 20
    while gap * zoom < 18:
        gap *= 2
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    # One dotted line for each row is far quicker than one call for each dot.
    pen = QPen(theme.colour("grid"), 2, c=Qt.PenCapStyle.FlatCap)
    pen.setCosmetic(True)
    pen.setDashPattern([1, gap * zoom / 2 - 1])
    painter.setPen(pen)
    left = rect.left() // gap * gap
    for y in range(int(rect.top() // gap * gap), int(rect.bottom()) + gap, gap):
        painter.drawLine(QPointF(left, y), QPointF(rect.right(), y))
    painter.restore()
