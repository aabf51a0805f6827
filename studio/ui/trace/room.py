"""Gives the trace the chat's room and most of the canvas's, and gives it back."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication, QSplitter, QWidget

_SHARE = 0.68


class Room(QObject):
    changed = Signal()

    def __init__(self, down: QSplitter, chat: QWidget) -> None:
        """`down` has the canvas above, and the chat beside the trace below."""
        super().__init__(down)
        self._down, self._chat = down, chat
        self._before: list[int] = []
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow_focus)

    @property
    def is_taken(self) -> bool:
        return bool(self._before)

    def toggle(self) -> None:
        if self.is_taken:
            self.give_back()
            return
        self._before = self._down.sizes()
        height = sum(self._before)
        below = max(self._before[1], round(height * _SHARE))
        self._chat.hide()
        self._down.setSizes([height - below, below])
        self.changed.emit()

    def give_back(self) -> None:
        if self.is_taken:
            sizes, self._before = self._before, []
            self._chat.show()
            self._down.setSizes(sizes)
            self.changed.emit()

    def _follow_focus(self, old: QWidget | None, new: QWidget | None) -> None:
        """A command has gone to the chat."""
        if self.is_taken and self._chat.isHidden() and new and self._chat.isAncestorOf(new):
            self.give_back()
