"""The gesture that carries a chip to another card, which then shares its extension."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt

from studio.project.chips import Chip
from studio.ui.canvas.card import Card
from studio.ui.canvas.gestures import Gesture
from studio.ui.extensions.names import looks_of
from studio.ui.widgets import frame, label, picture, row, shortened

if TYPE_CHECKING:
    from studio.ui.canvas.view import Canvas


class Share(Gesture):
    def __init__(self, canvas: "Canvas", start: QPoint, chip: Chip) -> None:
        super().__init__(canvas, start)
        self._chip = chip
        self._over: Card | None = None
        icon, self._words = looks_of(self.document.project, chip.name)
        line = row(picture(icon, "accent_text"), label(shortened(self._words, 30), "small"), gap=6)
        line.setContentsMargins(8, 3, 10, 3)
        self._ghost = frame(line, "floating")
        self._ghost.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._ghost.setParent(canvas)

    def move(self, point: QPoint) -> None:
        if self._ghost.isHidden():
            self.canvas.board.invite(lambda node: node == self._chip.node or not self._refusal(node))
        self._ghost.show()
        self._ghost.move(point - self._ghost.rect().center())
        self._over = self.canvas.board.card_at(self.canvas.mapToScene(point))
        self.canvas.board.aim_at(self._over if self._over and not self._refusal(self._over.node) else None)

    def _refusal(self, node: str | None) -> str:
        team = self.document.team
        if node is None or not self.document.takes_extensions(node):
            return "Drop it onto another agent to share it. To remove it, press Delete."
        if self._chip.name in team.nodes[node].extensions:
            return f"{team.title_of(node)} has it already."
        return ""

    def end(self) -> None:
        self.cancel()
        if not self.dragged or (self._over and self._over.node == self._chip.node):
            return
        refusal = self._refusal(self._over.node if self._over else None)
        if self._over and not refusal:
            self.document.share(Chip(self._over.node, self._chip.name))
        self.canvas.announce(refusal or "It is shared now: a change to it counts for all who have it.")

    def cancel(self) -> None:
        self.canvas.board.invite(None)
        self._ghost.hide()
        self._ghost.deleteLater()
