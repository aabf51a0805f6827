"""An edge on the canvas."""

import re
from collections.abc import Sequence
from itertools import pairwise, product

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPainterPath, QPainterPathStroker, QPen, QPolygonF
from PySide6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget

from studio.project.format import Edge
from studio.ui import theme
from studio.ui.widgets import shortened, tip


def caption_of(edge: Edge) -> str:
    rounds = f"max {edge.max_rounds} round{'s' * (edge.max_rounds != 1)}" if edge.max_rounds else ""
    # The field and its value say more than the way to them, and the tooltip has it all.
    condition = re.sub(r"(?<![\w.'\"])(?:results|details)\.\w+\.(?=\w)", "", edge.when)
    return " · ".join(filter(None, (shortened(condition, 26), "required" * edge.required, rounds)))


class Wire(QGraphicsItem):
    """Without an edge, it is the one being drawn."""

    def __init__(self, at: int = -1, edge: Edge | None = None) -> None:
        super().__init__()
        self.at = at
        self.edge = edge
        self.chosen = edge is None
        self.taken = False
        self.severity: str | None = None
        self.path = QPainterPath()
        self.lane: float | None = None
        self._caption = caption_of(edge) if edge else ""
        self._caption_area = QRectF()
        self._middle = QPointF()
        self._bounds = QRectF()
        self.setZValue(-1)
        self.setToolTip(tip(edge.when if edge else ""))

    def show_as(self, **changes: object) -> None:
        if any(getattr(self, name) != value for name, value in changes.items()):
            vars(self).update(changes)
            self.setZValue(-0.5 if self.chosen or self.taken else -1)
            self.update()

    def route(
        self, start: QPointF, end: QPointF, lane: float | None = None, twin: int = 0, later: int = 0
    ) -> None:
        """`lane` is the height at which it goes round the cards. `twin` parts edges with the same ends.

        `later` parts the detours that leave one card, each turning after the one before.
        """
        self.prepareGeometryChange()
        self.lane = lane
        start, end = start + QPointF(5, 0), end - QPointF(9, 0)
        self.path = QPainterPath(start)
        if lane is None:
            pull = max(22.0, min(abs(end.x() - start.x()) * 0.55, 160))
            self.path.cubicTo(start + QPointF(pull, 36 * twin), end + QPointF(-pull, 36 * twin), end)
            self._middle = self.path.pointAtPercent(0.5)
        else:
            right, left, lane = (
                start.x() + 12 + 7 * (twin + later % 4),
                end.x() - 14 - 7 * twin,
                lane + 26 * twin,
            )
            corners = [(right, start.y()), (right, lane), (left, lane), (left, end.y())]
            _round_through(self.path, [start, *(QPointF(x, y) for x, y in corners), end])
            self._middle = QPointF((left + right) / 2, lane)
        self.place_caption(())

    def place_caption(self, taken: Sequence[QRectF]) -> QRectF:
        """On the middle of the wire, or else in the nearest place that is not taken."""
        self.prepareGeometryChange()
        if self._caption:
            width = QFontMetricsF(theme.font(11)).horizontalAdvance(self._caption) + 16
            wanted = QRectF(self._middle.x() - width / 2, self._middle.y() - 10, width, 20)
            near = [area for area in taken if area.intersects(wanted.adjusted(-width, -170, width, 170))]
            aside = max(0, width / 2 - 16)
            shifts = sorted(
                product((0, -aside, aside), range(-156, 157, 12)), key=lambda by: abs(by[0]) / 3 + abs(by[1])
            )
            places = (wanted.translated(*by) for by in shifts)
            self._caption_area = next((one for one in places if not any(map(one.intersects, near))), wanted)
        self._bounds = self.path.boundingRect().united(self._caption_area).adjusted(-10, -10, 10, 10)
        return self._caption_area

    def crosses(self, area: QRectF) -> bool:
        # Qt's own test would take the curve for the outline of a shape.
        return area.intersects(self._bounds) and any(
            area.contains(self.path.pointAtPercent(step / 40)) for step in range(1, 40)
        )

    def boundingRect(self) -> QRectF:
        return self._bounds

    def shape(self) -> QPainterPath:
        stroker = QPainterPathStroker()
        stroker.setWidth(16)
        outline = stroker.createStroke(self.path)
        caption = QPainterPath()
        caption.addRect(self._caption_area)
        return outline.united(caption) if self._caption else outline

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        marked = {"error": "danger", "warning": "warning"}.get(self.severity or "")
        ink = theme.colour("accent" if self.chosen else marked or ("good" if self.taken else "wire"))
        pen = QPen(ink, 2.6 if self.chosen or self.taken else 1.7, c=Qt.PenCapStyle.RoundCap)
        if self.edge and self.edge.max_rounds:
            pen.setDashPattern([3, 3])
        painter.strokePath(self.path, pen)
        end = self.path.currentPosition()
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(ink)
        painter.drawPolygon(QPolygonF([end + QPointF(-1, -4.5), end + QPointF(7, 0), end + QPointF(-1, 4.5)]))
        if not self._caption:
            return
        painter.setPen(QPen(ink, 1))
        if not self._caption_area.contains(self._middle):
            area = self._caption_area
            x = max(area.left() + 10, min(area.right() - 10, self._middle.x()))
            painter.drawLine(QPointF(x, area.center().y()), self._middle)
        painter.setBrush(theme.colour("card"))
        painter.drawRoundedRect(self._caption_area, 10, 10)
        painter.setPen(theme.colour("text"))
        painter.setFont(theme.font(11))
        painter.drawText(self._caption_area, Qt.AlignmentFlag.AlignCenter, self._caption)


def _round_through(path: QPainterPath, points: list[QPointF]) -> None:
    for before, after in pairwise(QLineF(*pair) for pair in pairwise(points)):
        radius = min(12, before.length() / 2, after.length() / 2)
        path.lineTo(before.pointAt(1 - radius / max(before.length(), 1)))
        path.quadTo(before.p2(), after.pointAt(radius / max(after.length(), 1)))
    path.lineTo(points[-1])
