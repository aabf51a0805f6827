"""The wire of an attachment. It hangs from the bottom of a card, and has no arrow: nothing flows along it."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPainterPathStroker, QPen
from PySide6.QtWidgets import QStyleOptionGraphicsItem, QWidget

from studio.project.edits import Attachment
from studio.ui import theme
from studio.ui.canvas.card_painting import HOOK_COLOURS, diamond
from studio.ui.canvas.item import FADED, Item

_DASHES = {"members": [0.1, 2.4], "undo": [6, 2.5, 0.1, 2.5]}


class Tether(Item):
    """Without an attachment, it is the one being drawn."""

    def __init__(self, port: str, attachment: Attachment | None = None) -> None:
        super().__init__()
        self.attachment = attachment
        self.chosen = attachment is None
        self.number: int | None = None
        """Its place among several members."""
        self.path = QPainterPath()
        self.chord = QLineF()
        self._port = port
        self.taken = False
        self.faded = False
        self.restyle()

    def restyle(self) -> None:
        self.setZValue(-0.5 if self.chosen else -1)
        self.setOpacity(FADED if self.faded and not self.chosen else 1)

    def route(self, start: QPointF, end: QPointF) -> None:
        self.chord = QLineF(start, end)
        start, end = start + QPointF(0, 9), end - QPointF(0, 4)
        drop = end.y() - start.y()
        pull = QPointF(0, max(30.0, min(drop * 0.7, 140)) if drop > 0 else min(60 - drop * 0.4, 160))
        self.path = QPainterPath(start)
        self.path.cubicTo(start + pull, end - pull, end)
        self.setRect(self.path.boundingRect().adjusted(-11, -11, 11, 11))
        self.update()

    def shape(self) -> QPainterPath:
        stroker = QPainterPathStroker()
        stroker.setWidth(18)
        return stroker.createStroke(self.path)

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        token = "accent" if self.chosen else "good" if self.taken else HOOK_COLOURS[self._port]
        width = (2.2 if self._port == "members" else 1.6) + (self.chosen or self.taken)
        pen = QPen(theme.colour(token), width, c=Qt.PenCapStyle.RoundCap)
        pen.setDashPattern(_DASHES[self._port])
        painter.strokePath(self.path, pen)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour(token))
        painter.drawPolygon(diamond(self.path.currentPosition() + QPointF(0, 2), 6))
        if self._port == "members" and self.number is None:
            return
        middle = self.path.pointAtPercent(0.58)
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
