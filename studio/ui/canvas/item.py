"""What cards, wires and notes have in common."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPen
from PySide6.QtWidgets import QGraphicsRectItem

from studio.ui import theme
from studio.ui.widgets import shortened

FADED = 0.35
SEVERITY_COLOURS = {"error": "danger", "warning": "warning"}
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class Item(QGraphicsRectItem):
    """Qt needs every item's bounds in every frame. As a rectangle's, it gets them without asking Python."""

    def __init__(self) -> None:
        super().__init__()
        self.setPen(QPen(Qt.PenStyle.NoPen))
        self.chosen = False

    def show_as(self, **changes: object) -> None:
        if changed := {name: value for name, value in changes.items() if getattr(self, name) != value}:
            vars(self).update(changed)
            self.restyle()
            self.update()

    def restyle(self) -> None:
        """Follows a change in how it is shown."""


def write(
    painter: QPainter, area: QRectF, text: str, font: QFont, token: str, align: Qt.AlignmentFlag = _LEFT
) -> None:
    """One line, which gives way where there is no room."""
    painter.setFont(font)
    painter.setPen(theme.colour(token))
    line = QFontMetricsF(font).elidedText(shortened(text, 200), Qt.TextElideMode.ElideRight, area.width())
    painter.drawText(area, align, line)


def in_lines(text: str, font: QFont, width: float, most: int) -> list[str]:
    """Broken at spaces. The last of `most` lines takes all the rest."""
    metrics, lines = QFontMetricsF(font), [""]
    for word in shortened(text, 200).split():
        longer = f"{lines[-1]} {word}".lstrip()
        if lines[-1] and len(lines) < most and metrics.horizontalAdvance(longer) > width:
            lines.append(word)
        else:
            lines[-1] = longer
    return lines if lines[0] else []
