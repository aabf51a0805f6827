"""A team as plain boxes and lines, for the minimap and for a view from very far.

Its few calls paint a thousand nodes in a fraction of the time that their items would take.
"""

from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from studio.project.sticky_notes import colour_of
from studio.ui import theme
from studio.ui.canvas.activity import STATES
from studio.ui.canvas.card import Card
from studio.ui.canvas.item import SEVERITY_COLOURS

if TYPE_CHECKING:
    from studio.ui.canvas.scene import Scene


class Overview:
    def __init__(self, scene: "Scene") -> None:
        self._scene = scene
        self._boxes: dict[tuple[str, float], list[QRectF]] = defaultdict(list)
        self._chosen: list[QRectF] = []
        self._noticed = [card.area() for card in scene.cards.values() if card.fault or card.is_uncovered]
        self.bounds = QRectF()
        """Of the cards and notes."""
        for note in scene.notes.values():
            self._add(note.area(), (f"note_{colour_of(note.note)}", 1), note.chosen)
        for card in scene.cards.values():
            self._add(card.area(), _fill_of(card), card.chosen)

    def _add(self, area: QRectF, fill: tuple[str, float], chosen: bool) -> None:
        self._boxes[fill].append(area)
        self.bounds |= area
        if chosen:
            self._chosen.append(area)

    @cached_property
    def _lines(self) -> list[QLineF]:
        wires, tethers = self._scene.wires.values(), self._scene.tethers.values()
        return [*(wire.chord for wire in wires), *(tether.chord for tether in tethers)]

    def paint(self, painter: QPainter) -> None:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(QPen(theme.colour("wire"), 0))
        painter.drawLines(self._lines)
        painter.setPen(Qt.PenStyle.NoPen)
        for fill, areas in self._boxes.items():
            painter.setBrush(theme.colour(*fill))
            painter.drawRects(areas)
        pen = QPen(theme.colour("text"), 1.5)
        pen.setCosmetic(True)
        painter.setPen(pen)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRects(self._chosen)
        pen.setStyle(Qt.PenStyle.DotLine)
        painter.setPen(pen)
        painter.drawRects(self._noticed)
        painter.restore()


def _fill_of(card: Card) -> tuple[str, float]:
    if (card.fault or card.is_uncovered) and card.welcomes is None:
        return "danger" if card.fault else "warning", 0.3
    if card.welcomes is False or (card.activity and card.activity.state == "skipped"):
        return "muted", 0.2
    if card.activity:
        return STATES[card.activity.state][2], 0.75
    return (SEVERITY_COLOURS[card.severity], 0.9) if card.severity else (card.face.kind, 0.45)
