"""A canvas to look at only, with what was added, removed and changed marked on it."""

from collections.abc import Iterator

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QFont,
    QFontMetricsF,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPen,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QGraphicsView

from studio.project.comparing import Comparison, Mark, Subject
from studio.project.format import Project
from studio.ui import theme
from studio.ui.canvas.scene import Scene
from studio.ui.document import Document, Selection

LOOKS: dict[Mark, tuple[str, str, str]] = {
    "added": ("+", "Added", "good"),
    "removed": ("−", "Removed", "danger"),
    "changed": ("~", "Changed", "warning"),
}
"""The sign, the word and the colour of each."""
_ZOOM = (0.1, 2.0)
_TOO_SMALL_FOR_WORDS = 0.3


class MarkedCanvas(QGraphicsView):
    picked = Signal(object)
    """With the marked subject that was clicked."""

    def __init__(self) -> None:
        super().__init__()
        self._document = Document(self)
        self.board = Scene(self._document)
        # Two states in one have problems that neither has, so none are marked.
        self._document.checked.disconnect()
        self._marks: dict[str, dict[Subject, Mark]] = {}
        self._chosen: tuple[Subject, ...] = ()
        self._is_fitted = True
        self.setScene(self.board)
        self.setAccessibleName("Both states on the canvas")
        self.setInteractive(False)
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.AnchorUnderMouse)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    @property
    def team(self) -> str:
        return self._document.team_name

    @property
    def marks(self) -> dict[Subject, Mark]:
        return self._marks.get(self.team, {})

    def show_comparison(self, comparison: Comparison) -> None:
        self.show_project(comparison.overlay, comparison.marks)

    def show_project(self, project: Project, marks: dict[str, dict[Subject, Mark]]) -> None:
        self._marks, self._chosen = marks, ()
        self._document.open(project, None, set())
        self.fit()

    def show_team(self, team: str) -> None:
        if team != self.team:
            self._chosen = ()
            self._document.select(Selection(), team)
            self.fit()

    def point_at(self, subjects: tuple[Subject, ...]) -> None:
        self._chosen = subjects
        for subject, _, outline in self._outlines():
            if subject in subjects and not self._is_fitted:
                self.ensureVisible(outline.boundingRect(), 40, 40)
        self.viewport().update()

    def fit(self) -> None:
        area = self.board.itemsBoundingRect().adjusted(-16, -24, 16, 24)
        wanted = min(1, self.viewport().width() / area.width(), self.viewport().height() / area.height())
        zoom = max(_ZOOM[0], wanted)
        self.setTransform(QTransform.fromScale(zoom, zoom))
        self.centerOn(area.center())
        self._is_fitted = zoom == wanted

    def zoom_by(self, factor: float) -> None:
        zoom = self.transform().m11()
        factor = max(_ZOOM[0], min(_ZOOM[1], zoom * factor)) / zoom
        self.scale(factor, factor)
        self._is_fitted = False

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._is_fitted:
            self.fit()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self._is_fitted = False

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.0015 ** event.angleDelta().y())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if factor := {"+": 1.25, "=": 1.25, "-": 0.8}.get(event.text()):
            self.zoom_by(factor)
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = self.mapToScene(event.position().toPoint())
        for subject, _, outline in self._outlines():
            is_card = isinstance(subject, str)
            reach = outline.pointAtPercent(0.5) - point
            if outline.contains(point) if is_card else reach.manhattanLength() < 40:
                self.picked.emit(subject)
                break
        super().mousePressEvent(event)

    def _outlines(self) -> Iterator[tuple[Subject, Mark, QPainterPath]]:
        board = self.board
        for subject, mark in self.marks.items():
            if isinstance(subject, str):
                if card := board.cards.get(subject):
                    outline = QPainterPath()
                    outline.addRoundedRect(card.body().translated(card.pos()).adjusted(-3, -3, 3, 3), 13, 13)
                    yield subject, mark, outline
            elif line := board.wires.get(subject) if isinstance(subject, int) else board.tethers.get(subject):
                yield subject, mark, line.path

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        # Cards keep a picture of themselves, which a new theme outdates.
        if event.type() == QEvent.Type.PaletteChange and self.scene():
            for item in self.scene().items():
                item.update()

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        """The marks are bands beneath the cards and wires, so that they hide no text."""
        painter.fillRect(rect, theme.colour("canvas"))
        for subject, mark, outline in self._outlines():
            token = LOOKS[mark][2]
            if subject in self._chosen:
                painter.strokePath(outline, QPen(theme.colour(token, 0.25), 14))
            pen = QPen(theme.colour(token), 3 if isinstance(subject, str) else 5, c=Qt.PenCapStyle.FlatCap)
            if mark == "removed":
                pen.setDashPattern([2.5, 1.5])
            painter.strokePath(outline, pen)

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        outlines, to_view = list(self._outlines()), painter.worldTransform()
        for subject, mark, _ in outlines:
            if mark == "removed" and isinstance(subject, str):
                card = self.board.cards[subject]
                painter.fillRect(card.body().translated(card.pos()), theme.colour("canvas", 0.45))
        # The labels keep their size, so that they can be read at any zoom.
        painter.save()
        painter.resetTransform()
        has_words = self.transform().m11() >= _TOO_SMALL_FOR_WORDS
        for subject, mark, outline in outlines:
            if isinstance(subject, str):
                corner = to_view.map(outline.boundingRect().topLeft())
                _draw_label(painter, mark, corner + QPointF(4, -10), has_words, centred=False)
            else:
                middle = to_view.map(outline.pointAtPercent(0.5))
                ends = to_view.map(outline.pointAtPercent(1)) - to_view.map(outline.pointAtPercent(0))
                has_room = subject in self._chosen or (has_words and ends.manhattanLength() > 90)
                _draw_label(painter, mark, middle + QPointF(0, 16), has_room, centred=True)
        painter.restore()


def _draw_label(painter: QPainter, mark: Mark, at: QPointF, with_word: bool, *, centred: bool) -> None:
    sign, word, token = LOOKS[mark]
    font, text = theme.font(11, QFont.Weight.DemiBold), f"{sign} {word}" if with_word else sign
    width = max(17, QFontMetricsF(font).horizontalAdvance(text) + 12 * with_word)
    area = QRectF(at.x() - width / 2 * centred, at.y() - 8.5, width, 17)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour(token))
    painter.drawRoundedRect(area, 8.5, 8.5)
    painter.setPen(theme.colour("card"))
    painter.setFont(font)
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
