"""The foot of a turn: how it stands, and what can be done with it."""

from collections.abc import Sequence

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QWidget

from studio.ui.widgets import Elided, row

_GAP = 3


class TurnFooter(QFrame):
    """One line, or two where the buttons would cut off the tokens and the cost."""

    def __init__(self, status: Elided, standing: Sequence[QWidget], acts: Sequence[QWidget]) -> None:
        super().__init__()
        self._status, self._standing, self._acts = status, standing, acts
        first = row(status, *standing, gap=_GAP)
        first.setStretch(0, 1)
        first.addStrut(22)
        self._lines = row(first, row(None, *acts, gap=_GAP), gap=0)
        self.setLayout(self._lines)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.arrange()

    def arrange(self) -> None:
        shown = [one for one in (*self._standing, *self._acts) if not one.isHidden()]
        needed = sum(one.sizeHint().width() + _GAP for one in (self._status, *shown))
        is_split = needed > self.width() and any(one in shown for one in self._acts)
        ways = QBoxLayout.Direction
        self._lines.setDirection(ways.TopToBottom if is_split else ways.LeftToRight)
        self._lines.setStretch(0, not is_split)
