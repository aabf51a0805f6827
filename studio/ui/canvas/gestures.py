"""What a drag on the canvas does. Each gesture is one object that is moved, then ended or cancelled."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from studio.project.placing import within_reach
from studio.ui import theme
from studio.ui.document import Selection

if TYPE_CHECKING:
    from studio.ui.canvas.view import Canvas

GRID = 10
_SLACK = 4
"""Pixels that the pointer may slip during a click."""


def snapped(point: QPointF) -> tuple[int, int]:
    return within_reach(round(point.x() / GRID) * GRID, round(point.y() / GRID) * GRID)


class Gesture:
    scrolls = True
    """The view follows a pointer that is dragged out of it."""

    def __init__(self, canvas: "Canvas", start: QPoint) -> None:
        self.canvas = canvas
        self.document = canvas.document
        self.start = self.pointer = start
        self.modifiers = Qt.KeyboardModifier.NoModifier
        self.dragged = False

    def pointer_at(self, point: QPoint, modifiers: Qt.KeyboardModifier) -> None:
        self.pointer, self.modifiers = point, modifiers
        self.dragged |= (point - self.start).manhattanLength() > _SLACK
        if self.dragged:
            self.move(point)

    def move(self, point: QPoint) -> None:
        raise NotImplementedError

    def paint(self, painter: QPainter) -> None:
        """Over the scene, in its coordinates."""

    def end(self) -> None:
        self.cancel()

    def cancel(self) -> None:
        """Leaves no trace of the gesture on the canvas."""


class Pan(Gesture):
    scrolls = False

    def __init__(self, canvas: "Canvas", start: QPoint, clicked: Callable[[], object] | None = None) -> None:
        """`clicked` is called if the pointer stays where it is."""
        super().__init__(canvas, start)
        self._last = start
        self._clicked = clicked

    def move(self, point: QPoint) -> None:
        self.canvas.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
        self.canvas.pan_by(point - self._last)
        self._last = point

    def end(self) -> None:
        if self._clicked and not self.dragged:
            self._clicked()


class BoxSelect(Gesture):
    """Takes the cards that it touches, and the notes that it encloses, since a note may frame cards."""

    def __init__(self, canvas: "Canvas", start: QPoint, besides: Selection) -> None:
        super().__init__(canvas, start)
        self._besides = besides
        self._corner = canvas.mapToScene(start)
        self._box = QRectF()

    def move(self, point: QPoint) -> None:
        self._box = QRectF(self._corner, self.canvas.mapToScene(point)).normalized()

    def paint(self, painter: QPainter) -> None:
        painter.setPen(QPen(theme.colour("accent"), 0))
        painter.setBrush(theme.colour("accent", 0.1))
        painter.drawRect(self._box)

    def end(self) -> None:
        board, box = self.canvas.board, self._box
        nodes = frozenset(node for node, card in board.cards.items() if box.intersects(card.area()))
        notes = frozenset(name for name, note in board.notes.items() if box.contains(note.area()))
        self.document.select(self._besides | Selection(nodes, notes=notes))
