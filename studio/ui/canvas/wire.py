"""An edge on the canvas."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise, product

from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPainterPath, QPainterPathStroker, QPen, QPolygonF
from PySide6.QtWidgets import QStyleOptionGraphicsItem, QWidget

from studio.project.format import Edge, Team
from studio.project.in_words import condition_in_words
from studio.runtime.amounts import counted
from studio.ui import theme
from studio.ui.canvas.item import FADED, SEVERITY_COLOURS, Item, in_lines, write

_CAPTION_WIDTH = 116
_MOST_LINES = 4
_LINE = 14
_ALONG = (0.5, 0.58, 0.42, 0.66, 0.34, 0.74, 0.26, 0.82, 0.18)


def terms_of(edge: Edge, team: Team) -> tuple[str, str]:
    """Its condition in words, and what else there is to say of it."""
    rounds = f"max {counted(edge.max_rounds, 'round')}" if edge.max_rounds else ""
    condition = f"if {condition_in_words(edge.when, team)}" if edge.when.strip() else ""
    return condition, " · ".join(filter(None, ("required" * edge.required, rounds)))


class Wire(Item):
    """Without an edge, it is the one being drawn."""

    def __init__(self, at: int = -1, edge: Edge | None = None) -> None:
        super().__init__()
        self.at = at
        self.edge = edge
        self.chosen = edge is None
        self.taken = False
        self.faded = False
        self.is_uncovered = False
        self.is_target = False
        """What is being dragged would be put into it."""
        self.severity: str | None = None
        self.terms = ("", "")
        self.path = QPainterPath()
        self.chord = QLineF()
        self.lane: float | None = None
        self.caption_area = QRectF()
        self._middle = QPointF()
        self._anchor = QPointF()
        """The point of the wire that the caption belongs to."""
        self._line: QPainterPath | None = None
        self.restyle()

    def restyle(self) -> None:
        self.setZValue(-0.5 if self.chosen or self.taken or self.is_target else -1)
        self.setOpacity(
            FADED if self.faded and not (self.chosen or self.is_target or self.is_uncovered) else 1
        )
        (condition, rest), font = self.terms, theme.font(11)
        self._lines = [*_balanced(condition), *filter(None, [rest])]
        loop = "retry" if self.edge and self.edge.max_rounds else ""
        self._icon = self.severity or ("uncovered" if self.is_uncovered else loop)
        widths = (QFontMetricsF(font).horizontalAdvance(line) + 1 for line in self._lines)
        width = min(max(widths, default=-8), _CAPTION_WIDTH + 20) + 14 + 16 * bool(self._icon)
        self._size = (
            QSizeF(width, 6 + _LINE * max(1, len(self._lines))) if self._lines or self._icon else QSizeF()
        )
        self._put_caption(self._anchor, self.caption_area.center())

    def route(
        self, start: QPointF, end: QPointF, lane: float | None = None, twin: int = 0, later: int = 0
    ) -> None:
        """`lane` is the height at which it goes round the cards. `twin` parts edges with the same ends.

        `later` parts the detours that leave one card, each turning after the one before.
        """
        self.lane, self.chord = lane, QLineF(start, end)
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
        self._line = None
        self._put_caption(self._middle, self._middle)

    def _put_caption(self, anchor: QPointF, centre: QPointF) -> None:
        self._anchor, self.caption_area = anchor, self._around(centre)
        self.setRect(self.path.boundingRect().united(self.caption_area).adjusted(-12, -12, 12, 12))
        self.update()

    def _around(self, centre: QPointF) -> QRectF:
        if self._size.isEmpty():
            return QRectF(centre, centre)
        return QRectF(centre - QPointF(self._size.width(), self._size.height()) / 2, self._size)

    def place_caption(self, taken: Sequence[QRectF], wires: Sequence["Wire"]) -> None:
        """On this wire alone if it can be, or else on or near it, wherever nothing is `taken`."""
        reach = self.rect().adjusted(-150, -170, 150, 170)
        near = [area for area in taken if area.intersects(reach)]
        others = [wire for wire in wires if wire is not self and wire.rect().intersects(reach)]
        second_best = None
        for anchor, centre in self._places_along():
            area = self._around(centre)
            if not any(map(area.intersects, near)):
                if not any(wire.crosses(area) for wire in others):
                    self._put_caption(anchor, centre)
                    return
                second_best = second_best or (anchor, centre)
        aside = max(0, self._size.width() / 2 - 16)
        shifts = sorted(
            product((0, -aside, aside), range(-156, 157, 12)), key=lambda by: abs(by[0]) / 3 + abs(by[1])
        )
        centres = (self._middle + QPointF(*by) for by in shifts)
        free = (one for one in centres if not any(map(self._around(one).intersects, near)))
        self._put_caption(*(second_best or (self._middle, next(free, self._middle))))

    def _places_along(self) -> Iterator[tuple[QPointF, QPointF]]:
        anchors = [self._middle, *map(self.path.pointAtPercent, _ALONG)]
        aside, above = self._size.width() / 2 - 8, self._size.height() / 2 - 2
        for by in ((0, 0), (-aside, 0), (aside, 0), (0, -above), (0, above)):
            yield from ((anchor, anchor + QPointF(*by)) for anchor in anchors)

    def outline(self, width: float) -> QPainterPath:
        stroker = QPainterPathStroker()
        stroker.setWidth(width)
        return stroker.createStroke(self.path)

    def crosses(self, area: QRectF) -> bool:
        if not area.intersects(self.rect()):
            return False
        # Qt would take the curve itself for the outline of a shape.
        if self._line is None:
            self._line = self.outline(0.5)
        return self._line.intersects(area)

    def shape(self) -> QPainterPath:
        caption = QPainterPath()
        caption.addRect(self.caption_area)
        return self.outline(16) if self.caption_area.isEmpty() else self.outline(16).united(caption)

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        usual = "warning" if self.is_uncovered else "good" if self.taken else "wire"
        token = SEVERITY_COLOURS.get(self.severity or "", usual)
        ink = theme.colour("accent" if self.chosen or self.is_target else token)
        if self.is_target:
            painter.strokePath(self.path, QPen(theme.colour("accent", 0.25), 14, c=Qt.PenCapStyle.RoundCap))
        # From afar it is drawn wider, so that it keeps a pixel.
        width = max(1.7, 1 / option.levelOfDetailFromTransform(painter.worldTransform()))
        pen = QPen(ink, width * (1.6 if self.chosen or self.taken else 1), c=Qt.PenCapStyle.RoundCap)
        if self.is_uncovered:
            pen.setWidthF(width * 1.9)
            pen.setDashPattern([0.1, 2])
        elif self.edge and self.edge.max_rounds:
            pen.setDashPattern([3, 3])
        painter.strokePath(self.path, pen)
        end = self.path.currentPosition()
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(ink)
        painter.drawPolygon(QPolygonF([end + QPointF(-1, -4.5), end + QPointF(7, 0), end + QPointF(-1, 4.5)]))
        if not self.caption_area.isEmpty():
            painter.setPen(QPen(ink, 1))
            self._paint_caption(painter, token if self.severity or self.is_uncovered else "muted")
        elif self.is_target:
            painter.drawEllipse(self._middle, 10, 10)
            theme.draw_icon(
                painter, "plus", "on_accent", QRectF(self._middle - QPointF(8, 8), QSizeF(16, 16))
            )

    def _paint_caption(self, painter: QPainter, icon_colour: str) -> None:
        area = self.caption_area
        if not area.contains(self._anchor):
            x = max(area.left() + 10, min(area.right() - 10, self._anchor.x()))
            # Dotted, or it would be taken for a wire.
            leader = QPainterPath(self._anchor)
            leader.lineTo(x, area.center().y())
            painter.strokePath(leader, QPen(painter.pen().color(), 1, Qt.PenStyle.DotLine))
        painter.setBrush(theme.colour("card"))
        painter.drawRoundedRect(area, 10, 10)
        if self._icon:
            left = area.left() + (6 if self._lines else 4.5)
            theme.draw_icon(painter, self._icon, icon_colour, QRectF(left, area.center().y() - 6.5, 13, 13))
        line = QRectF(area.adjusted(7 + 16 * bool(self._icon), 3, -7, 0))
        line.setHeight(_LINE)
        for number, text in enumerate(self._lines):
            place = line.translated(0, _LINE * number)
            write(painter, place, text, theme.font(11), "text", Qt.AlignmentFlag.AlignCenter)


@lru_cache(maxsize=2000)
def _balanced(condition: str) -> list[str]:
    """As narrow as it can be without a further line, since room between cards is scarce."""
    font = theme.font(11)
    best = in_lines(condition, font, _CAPTION_WIDTH, _MOST_LINES)
    for width in range(_CAPTION_WIDTH - 8, 40, -8) if 1 < len(best) < _MOST_LINES else ():
        if len(lines := in_lines(condition, font, width, _MOST_LINES)) == len(best):
            best = lines
    return best


def _round_through(path: QPainterPath, points: list[QPointF]) -> None:
    for before, after in pairwise(QLineF(*pair) for pair in pairwise(points)):
        radius = min(12, before.length() / 2, after.length() / 2)
        path.lineTo(before.pointAt(1 - radius / max(before.length(), 1)))
        path.quadTo(before.p2(), after.pointAt(radius / max(after.length(), 1)))
    path.lineTo(points[-1])
