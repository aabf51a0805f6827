"""What a drag on the canvas does. Each gesture is one object that is moved, then ended or cancelled."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, Qt
from PySide6.QtWidgets import QRubberBand

from studio.project import edits
from studio.ui.canvas.card import Card
from studio.ui.document import Selection

if TYPE_CHECKING:
    from studio.ui.canvas.view import Canvas

GRID = 10
_SLACK = 4
"""Pixels that the pointer may slip during a click."""


def snapped(point: QPointF) -> tuple[int, int]:
    x, y = (max(-(10**7), min(10**7, round(value / GRID) * GRID)) for value in (point.x(), point.y()))
    return x, y


class Gesture:
    def __init__(self, canvas: "Canvas", start: QPoint) -> None:
        self.canvas = canvas
        self.document = canvas.document
        self.start = start
        self.dragged = False

    def pointer_at(self, point: QPoint) -> None:
        self.dragged |= (point - self.start).manhattanLength() > _SLACK
        if self.dragged:
            self.move(point)

    def move(self, point: QPoint) -> None:
        raise NotImplementedError

    def end(self) -> None:
        self.cancel()

    def cancel(self) -> None:
        """Leaves no trace of the gesture on the canvas."""


class Pan(Gesture):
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
    def __init__(self, canvas: "Canvas", start: QPoint) -> None:
        super().__init__(canvas, start)
        self._band = QRubberBand(QRubberBand.Shape.Rectangle, canvas.viewport())

    def move(self, point: QPoint) -> None:
        self._band.setGeometry(QRect(self.start, point).normalized())
        self._band.show()

    def end(self) -> None:
        if self.dragged:
            inside = {
                item.node for item in self.canvas.items(self._band.geometry()) if isinstance(item, Card)
            }
            self.document.select(self.document.selection | Selection(frozenset(inside)))
        self.cancel()

    def cancel(self) -> None:
        self._band.hide()
        self._band.deleteLater()


class Move(Gesture):
    def __init__(self, canvas: "Canvas", start: QPoint, pressed: Card) -> None:
        super().__init__(canvas, start)
        self._pressed = pressed.node
        self._grip = canvas.mapToScene(start) - pressed.pos()
        self._origins = {node: canvas.board.cards[node].pos() for node in self.document.selection.nodes}
        self._shift = QPointF()

    def move(self, point: QPoint) -> None:
        self._shift = (
            QPointF(*snapped(self.canvas.mapToScene(point) - self._grip)) - self._origins[self._pressed]
        )
        for node, origin in self._origins.items():
            self.canvas.board.cards[node].setPos(origin + self._shift)
        self.canvas.board.reroute(self._origins)

    def end(self) -> None:
        if not self.dragged:
            self.document.select(Selection.node(self._pressed))
            return
        moved = {node: snapped(origin + self._shift) for node, origin in self._origins.items()}
        self.document.edit("move", edits.move(self.document.project, self.document.team_name, moved))

    def cancel(self) -> None:
        self.canvas.board.sync()


def free_spot(wanted: QRectF, taken: list[QRectF]) -> QPointF:
    """The first place at or to the right of the wanted one that overlaps no card."""
    for area in sorted(taken, key=QRectF.left):
        if area.adjusted(-20, -20, 20, 20).intersects(wanted):
            wanted.moveLeft(area.right() + 56)
    return wanted.topLeft()
