"""Finds a way for a wire that leads back, or that would pass behind a card."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF

_SPACING = 22
_LONG_WAY = 240
_CLEAR_OF_ENDS = 30


class Lane(NamedTuple):
    """The level stretch of a detour."""

    y: float
    left: float
    right: float
    target: str


def lane_for(
    start: QPointF, end: QPointF, target: str, obstacles: Sequence[QRectF], in_use: Sequence[Lane]
) -> Lane:
    """The free height that strays least. Only wires to the same card may share one."""
    leads_back = end.x() < start.x() + 10
    left, right = (
        (end.x(), start.x()) if leads_back else (start.x() + _CLEAR_OF_ENDS, end.x() - _CLEAR_OF_ENDS)
    )
    spans = [(area.top(), area.bottom()) for area in obstacles if area.left() < right and area.right() > left]
    spans += [
        (lane.y - _SPACING, lane.y + _SPACING)
        for lane in in_use
        if lane.target != target and lane.left < right and lane.right > left
    ]
    heights = [start.y(), end.y(), *(y for span in spans for y in span)]
    free = (y for y in heights if not any(top < y < bottom for top, bottom in spans))

    def cost(y: float) -> float:
        # A loop is expected below its cards, so it goes above them only to save a long way.
        return (
            abs(y - start.y()) + abs(y - end.y()) + _LONG_WAY * (leads_back and y < min(start.y(), end.y()))
        )

    return Lane(min(free, key=cost), left, right, target)
