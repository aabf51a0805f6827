"""The gestures that move cards and notes, with their guides, and that resize a note."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QLineF, QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from studio.project import adding, edits
from studio.project.format import Project
from studio.project.joining import is_unconnected, refusal_to_insert
from studio.project.layout import HEADER, WIDTH
from studio.project.placing import within_reach
from studio.project.sticky_notes import change_notes, move_notes, size_of
from studio.runtime.kinds import CATALOGUE, NODES
from studio.ui import theme
from studio.ui.canvas.card import Card
from studio.ui.canvas.gestures import Gesture, snapped
from studio.ui.canvas.note import Note
from studio.ui.canvas.wire import Wire
from studio.ui.document import Document, Selection

if TYPE_CHECKING:
    from studio.ui.canvas.view import Canvas

_PULL = 7
"""Pixels from which a card is drawn into line with another."""
_FREELY = Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.ControlModifier


def shifted(document: Document, by: QPointF) -> Project:
    """The project with what is selected moved."""
    project, team, selection = document.project, document.team_name, document.selection
    places, notes = project.layout.get(team, {}), project.sticky_notes.get(team, {})

    def moved(x: float, y: float) -> tuple[int, int]:
        return within_reach(x + by.x(), y + by.y())

    if selection.nodes:
        project = edits.move(project, team, {node: moved(*places[node]) for node in selection.nodes})
    return move_notes(project, team, {name: moved(*notes[name].at) for name in selection.notes})


class Move(Gesture):
    def __init__(self, canvas: "Canvas", start: QPoint, pressed: Card | Note) -> None:
        super().__init__(canvas, start)
        self._pressed = pressed
        self._grip = canvas.mapToScene(start) - pressed.pos()
        self._origins = {item: item.pos() for item in canvas.board.blocks(self.document.selection)}
        self._shift = QPointF()
        self.guides: list[QLineF] = []
        self._edge: Wire | None = None
        self._others: list[QRectF] = []
        self._seen = QRectF()
        team = self.document.team
        is_loose = (
            isinstance(pressed, Card) and len(self._origins) == 1 and is_unconnected(team, pressed.node)
        )
        self._kind = NODES.get(pressed.face.kind) if is_loose and isinstance(pressed, Card) else None
        """Of a card that may be dropped into an edge."""

    def move(self, point: QPoint) -> None:
        board, at = self.canvas.board, self.canvas.mapToScene(point)
        is_free, self.guides = self.modifiers & _FREELY, []
        place = QPointF((at - self._grip).toPoint()) if is_free else self._lined_up(at - self._grip)
        self._shift = place - self._origins[self._pressed]
        for item, origin in self._origins.items():
            item.setPos(origin + self._shift)
        if self._kind:
            # The edges stay where they are, or they would flee from the card that is meant for them.
            board.routing.hang(self.document.selection.nodes)
            near = board.wire_near(at) or board.wire_near(place + QPointF(WIDTH / 2, HEADER / 2))
            edge = None if is_free or self._kind.role != "task" else near
            refusal = refusal_to_insert(self.document.team, edge.at, self._kind, CATALOGUE) if edge else ""
            self._edge = None if refusal else edge
            board.aim_at(self._edge)
            self.canvas.announce(refusal)
        else:
            board.routing.follow(self.document.selection.nodes)
        if self.canvas.is_distant:
            board.redraw()

    def _lined_up(self, wanted: QPointF) -> QPointF:
        """With the nearest card or note in view on each axis, or else with the grid."""
        if self._seen != (seen := self.canvas.in_view()):
            board, self._seen = self.canvas.board, seen
            items: list[Card | Note] = [*board.cards.values(), *board.notes.values()]
            areas = (item.area() for item in items if item not in self._origins)
            self._others = [area for area in areas if area.intersects(seen)]
        size, reach = self._pressed.area().size(), _PULL / self.canvas.zoom
        grid = snapped(wanted)
        # Cards differ in height, and their tops are what makes an edge between them straight.
        x = _nearest([area.left() for area in self._others], wanted.x(), reach, grid[0])
        y = _nearest([area.top() for area in self._others], wanted.y(), reach, grid[1])
        own = QRectF(QPointF(x, y), size)
        if column := [area for area in self._others if area.left() == x]:
            top, bottom = (
                min(one.top() for one in (own, *column)),
                max(one.bottom() for one in (own, *column)),
            )
            self.guides.append(QLineF(x, top - 16, x, bottom + 16))
        if level := [area for area in self._others if area.top() == y]:
            left, right = min(one.left() for one in (own, *level)), max(one.right() for one in (own, *level))
            self.guides.append(QLineF(left - 16, y, right + 16, y))
        return own.topLeft()

    def paint(self, painter: QPainter) -> None:
        painter.setPen(QPen(theme.colour("team"), 0))
        painter.drawLines(self.guides)

    def end(self) -> None:
        document, pressed, edge = self.document, self._pressed, self._edge
        self.canvas.board.aim_at(None)
        if not self.dragged:
            document.select(
                Selection.node(pressed.node) if isinstance(pressed, Card) else Selection.note(pressed.name)
            )
        elif edge and isinstance(pressed, Card):
            team, at = document.team_name, within_reach(pressed.x(), pressed.y())
            project = adding.put_between(document.project, team, edge.at, pressed.node, at, CATALOGUE)
            with self.canvas.keeping_in_view():
                document.edit(f"insert {pressed.face.title}", project, select=Selection.node(pressed.node))
        else:
            self.canvas.board.routing.follow(document.selection.nodes)
            document.edit("move", shifted(document, self._shift))

    def cancel(self) -> None:
        self.canvas.board.aim_at(None)
        self.canvas.board.sync()


def _nearest(lines: Sequence[float], wanted: float, reach: float, otherwise: float) -> float:
    best = min(lines, key=lambda line: abs(line - wanted), default=otherwise)
    return best if abs(best - wanted) <= reach else otherwise


class Resize(Gesture):
    def __init__(self, canvas: "Canvas", start: QPoint, item: Note) -> None:
        super().__init__(canvas, start)
        self._item = item
        self._grip = canvas.mapToScene(start) - item.body().bottomRight()

    def move(self, point: QPoint) -> None:
        wanted = edits.changed(self._item.note, size=snapped(self.canvas.mapToScene(point) - self._grip))
        self._item.show_as(note=edits.changed(wanted, size=size_of(wanted)))

    def end(self) -> None:
        document, item = self.document, self._item
        resized = change_notes(document.project, document.team_name, [item.name], size=item.note.size)
        document.edit("resize note", resized)

    def cancel(self) -> None:
        self.canvas.board.sync()
