"""The gesture that draws a wire: an edge in either direction, or that of a member or an undo step."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QPointF

from studio.project.joining import End, Targets
from studio.project.layout import HEADER, WIDTH
from studio.runtime.kinds import CATALOGUE
from studio.ui.canvas.card import Card
from studio.ui.canvas.gestures import Gesture, snapped
from studio.ui.canvas.tether import Tether
from studio.ui.canvas.wire import Wire

if TYPE_CHECKING:
    from studio.ui.canvas.view import Canvas

_SOCKETS = {"outlet": QPointF(0, HEADER / 2), "inlet": QPointF(WIDTH, HEADER / 2)}
"""Where on a card the loose end lands, by the side at which the wire is held."""
_EYELET = QPointF(WIDTH / 2, 0)


class Join(Gesture):
    def __init__(self, canvas: "Canvas", start: QPoint, end: End) -> None:
        super().__init__(canvas, start)
        self._end = end
        self._held = canvas.board.cards[end.node].ends()[end]
        self._targets = Targets(self.document.team, end, CATALOGUE)
        self._wire = Wire() if end.side in _SOCKETS else Tether(end.side)
        self._over: Card | None = None
        self._port = ""
        self._refusal = ""

    def _free_port(self, card: Card) -> str:
        """The one that a wire from an inlet takes, unless it is brought right onto another."""
        ports = card.face.ports if self._end.side == "inlet" else ()
        return next((port for port in ports if not self._targets.refusal(card.node, port)), (*ports, "")[0])

    def _is_welcome(self, node: str) -> bool:
        port = self._free_port(self.canvas.board.cards[node])
        return node == self._end.node or not self._targets.refusal(node, port)

    def move(self, point: QPoint) -> None:
        board, at, side = self.canvas.board, self.canvas.mapToScene(point), self._end.side
        if not self._wire.scene():
            board.invite(self._is_welcome)
            board.cards[self._end.node].show_as(welcomes=None)
            self.canvas.show_loose(self._wire)
        over = board.card_at(at)
        aimed = over.end_at(at) if over else None
        # Back on its own card, an edge makes a loop only if it is brought right to the other side.
        is_own = over is not None and over.node == self._end.node and side in _SOCKETS
        if is_own and not (aimed and {aimed.side, side} == _SOCKETS.keys()):
            over = None
        self._over, self._refusal = over, ""
        if over:
            self._port = aimed.port if aimed and aimed.port and side == "inlet" else self._free_port(over)
            self._refusal = self._targets.refusal(over.node, self._port)
        if over and not self._refusal:
            at = over.pos() + (over.outlet(self._port) if side == "inlet" else _SOCKETS.get(side, _EYELET))
        board.aim_at(None if self._refusal else over)
        self.canvas.announce(self._refusal, over.area() if over else None)
        self._wire.route(*(at, self._held) if side == "inlet" else (self._held, at))

    def end(self) -> None:
        canvas, at = self.canvas, self.canvas.mapToScene(self.pointer)
        is_empty = canvas.viewport().rect().contains(self.pointer) and not canvas.board.card_at(at)
        if self.dragged and is_empty:
            canvas.board.invite(None)
            place = snapped(at - _SOCKETS.get(self._end.side, _EYELET))
            canvas.adder.offer_nodes(self._end, place, at)
            return
        self.cancel()
        if not self.dragged:
            canvas.adder.offer_nodes(self._end, None, at)
        elif self._over and not self._refusal:
            canvas.adder.join(self._end, self._over.node, self._port)

    def cancel(self) -> None:
        self.canvas.board.invite(None)
        self.canvas.show_loose(None)
