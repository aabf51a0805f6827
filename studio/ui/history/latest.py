"""Background work of which only the latest request matters."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject

from studio.ui.dialogs import in_background


class Latest(QObject):
    """Does one piece of work at a time. Whatever was asked for in between is passed over."""

    def __init__(self, parent: QObject, done: Callable[[Any], object]) -> None:
        super().__init__(parent)
        self._done = done
        self._next: Callable[[], object] | None = None
        self.is_busy = False

    def ask(self, work: Callable[[], object]) -> None:
        """`work` must not fail."""
        self._next = work
        if not self.is_busy:
            self._begin()

    def _begin(self) -> None:
        work, self._next = self._next, None
        self.is_busy = work is not None
        if work:
            in_background(self, work, self._finish, lambda _: self._begin())

    def _finish(self, result: object) -> None:
        is_outdated = self._next is not None
        self._begin()
        if not is_outdated:
            self._done(result)
