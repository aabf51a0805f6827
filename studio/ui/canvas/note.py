"""A sticky note on the canvas."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QStyleOptionGraphicsItem, QWidget

from studio.project.format import StickyNote
from studio.project.sticky_notes import COLOURS, colour_of, size_of
from studio.ui import theme
from studio.ui.canvas.item import Item, write

PAD = 12
_MOST_SHOWN = 5000
_WRAPPED = Qt.TextFlag.TextWordWrap | Qt.TextFlag.TextExpandTabs
_GRIP = 18
_SWATCH = 24


def height_for(text: str, width: float) -> float:
    """Of a note that shows all of this."""
    room = QRectF(0, 0, width - 2 * PAD, 1e6)
    return QFontMetricsF(theme.font(13)).boundingRect(room, _WRAPPED, text[:_MOST_SHOWN]).height() + 2 * PAD


class Note(Item):
    def __init__(self, name: str, note: StickyNote) -> None:
        super().__init__()
        self.name = name
        self.note = note
        self.is_alone = False
        """Nothing else is selected, so it offers its colours."""
        self.restyle()

    def restyle(self) -> None:
        self.setPos(*self.note.at)
        self.setRect(self.body().adjusted(-4, -_SWATCH - 8, 4, 4))
        # Behind the cards and wires, so that a large one can frame a part of the team.
        self.setZValue(-2 if self.chosen else -3)
        needed = height_for(self.note.text, self.body().width())
        self._is_cut = len(self.note.text) > _MOST_SHOWN or needed > self.body().height() + PAD

    def body(self) -> QRectF:
        return QRectF(0, 0, *size_of(self.note))

    def area(self) -> QRectF:
        """Its body on the scene."""
        return self.body().translated(self.pos())

    def swatches(self) -> dict[str, QRectF]:
        places = (QRectF(at * _SWATCH, -_SWATCH - 6, _SWATCH, _SWATCH) for at in range(len(COLOURS)))
        return dict(zip(COLOURS, places, strict=True)) if self.is_alone else {}

    def swatch_at(self, scene_point: QPointF) -> str | None:
        point = scene_point - self.pos()
        return next((colour for colour, area in self.swatches().items() if area.contains(point)), None)

    def grip_at(self, scene_point: QPointF) -> bool:
        rest = self.area().bottomRight() - scene_point
        return max(rest.x(), rest.y()) <= _GRIP

    def shape(self) -> QPainterPath:
        path = QPainterPath()
        for area in (self.body(), *self.swatches().values()):
            path.addRect(area)
        return path

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        body, text = self.body(), self.note.text[:_MOST_SHOWN]
        fill = theme.colour(f"note_{colour_of(self.note)}")
        painter.setPen(
            QPen(theme.colour("accent"), 1.6) if self.chosen else QPen(theme.colour("text", 0.12), 1)
        )
        painter.setBrush(fill)
        painter.drawRoundedRect(body, 6, 6)
        painter.setFont(theme.font(13))
        painter.setPen(theme.colour("text" if text else "muted"))
        painter.drawText(body.adjusted(PAD, PAD, -PAD, -2), _WRAPPED, text or "Double-click to write")
        if self._is_cut:
            painter.fillRect(last := QRectF(PAD, body.height() - 21, body.width() - 2 * PAD, 20), fill)
            write(painter, last, "… double-click for more", theme.font(11), "muted")
        painter.setPen(QPen(theme.colour("muted", 1 if self.chosen else 0.5), 1.2))
        corner = body.bottomRight() - QPointF(4, 4)
        painter.drawLines([QLineF(corner - QPointF(by, 0), corner - QPointF(0, by)) for by in (4, 9)])
        for colour, area in self.swatches().items():
            painter.setPen(QPen(theme.colour("faint"), 1))
            painter.setBrush(theme.colour(f"note_{colour}"))
            painter.drawEllipse(area.adjusted(3, 3, -3, -3))
            if colour == colour_of(self.note):
                theme.draw_icon(painter, "done", "text", area.adjusted(5, 5, -5, -5))
