"""What the canvas shows besides cards and wires."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QPainter, QPen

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


def draw_invitation(painter: QPainter, area: QRectF) -> None:
    """For an empty team. `area` is in pixels."""
    painter.resetTransform()
    theme.draw_tile(painter, "agent", QRectF(area.center().x() - 22, area.center().y() - 78, 44, 44))
    lines = (
        ("Build your team", theme.font(16, QFont.Weight.DemiBold), "text", -8),
        ("Drag an Input, an Agent and an Output here from the left,", theme.font(13), "muted", 20),
        ("then join them by dragging from dot to card.", theme.font(13), "muted", 40),
    )
    for text, font, token, offset in lines:
        painter.setFont(font)
        painter.setPen(theme.colour(token))
        painter.drawText(area.translated(0, offset), Qt.AlignmentFlag.AlignCenter, text)
