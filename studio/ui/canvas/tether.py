"""The wire of an attachment. It hangs from the bottom of a card, and has no arrow: nothing flows along it."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPainterPathStroker, QPen
from PySide6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget

from studio.project.edits import Attachment
from studio.ui import theme
from studio.ui.canvas.card import HOOK_COLOURS, diamond

_DASHES = {"members": [0.1, 2.4], "undo": [6, 2.5, 0.1, 2.5]}


class Tether(QGraphicsItem):
    """Without an attachment, it is the one being drawn."""

    def __init__(self, port: str, attachment: Attachment | None = None) -> None:
        super().__init__()
        self.attachment = attachment
        self.chosen = attachment is None
        self.number: int | None = None
        """Its place among several members."""
        self.path = QPainterPath()
        self._port = port
        self.setZValue(-1)

    def show_as(self, *, chosen: bool, number: int | None) -> None:
        if (chosen, number) != (self.chosen, self.number):
            self.chosen, self.number = chosen, number
            self.setZValue(-0.5 if chosen else -1)
            self.update()

    def route(self, start: QPointF, end: QPointF) -> None:
        self.prepareGeometryChange()
        start, end = start + QPointF(0, 6), end - QPointF(0, 4)
        drop = end.y() - start.y()
        pull = QPointF(0, max(30.0, min(drop * 0.7, 140)) if drop > 0 else min(60 - drop * 0.4, 160))
        self.path = QPainterPath(start)
        self.path.cubicTo(start + pull, end - pull, end)

    def boundingRect(self) -> QRectF:
        return self.path.boundingRect().adjusted(-11, -11, 11, 11)

    def shape(self) -> QPainterPath:
        stroker = QPainterPathStroker()
        stroker.setWidth(18)
        return stroker.createStroke(self.path)

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        token = "accent" if self.chosen else HOOK_COLOURS[self._port]
        width = (2.2 if self._port == "members" else 1.6) + self.chosen
        pen = QPen(theme.colour(token), width, c=Qt.PenCapStyle.RoundCap)
        pen.setDashPattern(_DASHES[self._port])
        painter.strokePath(self.path, pen)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour(token))
        painter.drawPolygon(diamond(self.path.currentPosition() + QPointF(0, 2), 6))
        if self._port == "members" and self.number is None:
            return
        middle = self.path.pointAtPercent(0.5)
        badge = QRectF(middle.x() - 9, middle.y() - 9, 18, 18)
        painter.setPen(QPen(theme.colour(token), 1))
        painter.setBrush(theme.colour("card"))
        painter.drawEllipse(badge)
        if self.number is None:
            theme.draw_icon(painter, "undo", token, badge.adjusted(3, 3, -3, -3))
        else:
            painter.setPen(theme.colour("text"))
            painter.setFont(theme.font(10))
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, str(self.number))
