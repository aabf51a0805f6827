"""A sticky note on the canvas."""

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainter, QPainterPath, QPen, QTextLayout, QTextOption
from PySide6.QtWidgets import QStyleOptionGraphicsItem, QWidget

from studio.project.format import StickyNote
from studio.project.sticky_notes import COLOURS, colour_of, size_of
from studio.ui import theme
from studio.ui.canvas.item import Item, write

PAD = 12
_MOST_SHOWN = 5000
_GRIP = 18
_SWATCH = 24


def _set(text: str, width: float) -> QTextLayout:
    """A word that is wider than the note, such as an address, is broken too."""
    layout = QTextLayout(text[:_MOST_SHOWN].replace("\n", "\u2028"), theme.font(13))
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(option)
    layout.beginLayout()
    top = 0.0
    while (line := layout.createLine()).isValid():
        line.setLineWidth(width - 2 * PAD)
        line.setPosition(QPointF(0, top))
        top += line.height()
    layout.endLayout()
    return layout


def height_for(text: str, width: float) -> float:
    """Of a note that shows all of this."""
    return _set(text, width).boundingRect().height() + 2 * PAD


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
        self._text = _set(self.note.text or "Double-click to write", self.body().width())
        needed = self._text.boundingRect().height() + PAD
        self._is_cut = len(self.note.text) > _MOST_SHOWN or needed > self.body().height()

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
        body = self.body()
        painter.setPen(
            QPen(theme.colour("accent"), 1.6) if self.chosen else QPen(theme.colour("text", 0.12), 1)
        )
        painter.setBrush(theme.colour(f"note_{colour_of(self.note)}"))
        painter.drawRoundedRect(body, 6, 6)
        painter.setPen(theme.colour("text" if self.note.text else "muted"))
        last = QRectF(PAD, body.height() - 21, body.width() - 2 * PAD, 20)
        for line in map(self._text.lineAt, range(self._text.lineCount())):
            if self._is_cut and PAD + line.rect().bottom() > last.top() + 2:
                break
            line.draw(painter, QPointF(PAD, PAD))
        if self._is_cut:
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
