"""What a drag on the canvas does. Each gesture is one object that is moved, then ended or cancelled."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, Qt
from PySide6.QtWidgets import QRubberBand

from studio.project import edits
from studio.ui.canvas.card import Card
from studio.ui.canvas.wire import Wire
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
    def __init__(self, canvas: "Canvas", start: QPoint, *, click_deselects: bool) -> None:
        super().__init__(canvas, start)
        self._last = start
        self._click_deselects = click_deselects

    def move(self, point: QPoint) -> None:
        self.canvas.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
        self.canvas.pan_by(point - self._last)
        self._last = point

    def end(self) -> None:
        if self._click_deselects and not self.dragged:
            self.document.select(Selection())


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
            self.document.select(Selection(self.document.selection.nodes | inside))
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


class Connect(Gesture):
    """From a port to a card; or, without a port, from a card's inlet back to a source."""

    def __init__(self, canvas: "Canvas", start: QPoint, card: Card, port: str | None) -> None:
        super().__init__(canvas, start)
        self._card, self._port = card, port
        self._other: Card | None = None
        self._other_port = ""
        self._refusal = ""
        self._wire = Wire()
        canvas.board.addItem(self._wire)

    def move(self, point: QPoint) -> None:
        at = self.canvas.mapToScene(point)
        other = self.canvas.board.card_at(at)
        # Back on its own card, it makes a loop only if it is brought right to the other side.
        if other is self._card and not (other.inlet_at(at) if self._port else other.port_at(at)):
            other = None
        self._refusal = ""
        if other and self._port and not other.face.has_inlet:
            self._refusal = f"{other.face.title} is the team's start, so nothing can lead to it."
        elif other and not self._port and not other.face.ports:
            self._refusal = f"{other.face.title} is the team's end, so nothing can follow it."
        self._other = other = None if self._refusal else other
        self.canvas.highlight(other)
        if self._port:
            self._wire.route(
                self._card.pos() + self._card.outlet(self._port), other.pos() + other.inlet() if other else at
            )
            return
        if other:
            self._other_port = other.port_at(at) or other.face.ports[0]
            at = other.pos() + other.outlet(self._other_port)
        self._wire.route(at, self._card.pos() + self._card.inlet())

    def end(self) -> None:
        self.cancel()
        if self._other is None:
            self.canvas.announce(self._refusal)
            return
        source, target = (self._card, self._other) if self._port else (self._other, self._card)
        port = self._port or self._other_port
        origin = source.node if port == "out" else f"{source.node}.{port}"
        if any(
            (edge.origin, edge.to, edge.when) == (origin, target.node, "")
            for edge in self.document.team.edges
        ):
            self.canvas.announce(
                "These two are already joined. Give that edge a condition before adding another."
            )
            return
        project = edits.connect(self.document.project, self.document.team_name, origin, target.node)
        self.document.edit("connect", project)
        if self.document.team.edges[-1].max_rounds:
            self.document.select(Selection.edge(len(self.document.team.edges) - 1))
            self.canvas.announce(
                "This edge leads back, so it makes a loop. Set its condition and rounds on the right."
            )

    def cancel(self) -> None:
        self.canvas.highlight(None)
        self.canvas.board.removeItem(self._wire)


def free_spot(wanted: QRectF, taken: list[QRectF]) -> QPointF:
    """The first place at or to the right of the wanted one that overlaps no card."""
    for area in sorted(taken, key=QRectF.left):
        if area.adjusted(-20, -20, 20, 20).intersects(wanted):
            wanted.moveLeft(area.right() + 56)
    return wanted.topLeft()
