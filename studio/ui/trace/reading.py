"""Reads a run's journal off the window's thread, one piece of work at a time."""

import time
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, QTimer

from studio.runtime.telling.tree import Row
from studio.runtime.trace import Summary
from studio.ui.dialogs import in_background

Errand = tuple[Callable[[], Any], Callable[[Any], object]]
"""What to do in the background, and who gets the result."""
_REST = 4
"""Times as long as the last reading took. Parsing holds Python's lock, which the window needs too."""


def stamp_of(step: Row, summary: Summary) -> object:
    """Changes whenever the journal may have more on the step."""
    return step.key, step.state, step.ended or summary["version"]


class Reading(QObject):
    def __init__(self, parent: QObject, next_errand: Callable[[], Errand | None]) -> None:
        super().__init__(parent)
        self._next_errand = next_errand
        self._is_busy = False
        self._rested_at = 0.0
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._begin)

    def prompt(self, *, at_once: bool = False) -> None:
        """There may be something to read."""
        if at_once:
            self._rested_at = 0
        if not self._is_busy and (at_once or not self._timer.isActive()):
            self._timer.start(max(0, round((self._rested_at - time.monotonic()) * 1000)))

    def stop(self) -> None:
        self._timer.stop()
        self._next_errand = lambda: None

    def _begin(self) -> None:
        if self._is_busy or (errand := self._next_errand()) is None:
            return
        work, take = errand
        self._is_busy = True
        self._rested_at = began = time.monotonic()

        def done(result: object) -> None:
            now, self._is_busy = time.monotonic(), False
            if self._rested_at:
                self._rested_at = now + _REST * (now - began)
            take(result)
            self.prompt()

        in_background(self, work, done, lambda _: setattr(self, "_is_busy", False))
