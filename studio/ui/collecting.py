"""Collects Python's garbage from a timer on the window's thread, and nowhere else.

Left to itself, Python collects on any thread and in the middle of any call. Qt's objects must be destroyed
on the window's thread, and PySide corrupts the heap if that happens while it is listing them.
"""

import gc
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

_INTERVAL = 200
_YOUNG_DUE, _MIDDLE_DUE = 700, 4
_FULL_DUE, _FULL_OVERDUE = 10, 200
"""A full collection stalls the window, so it waits for a run to rest unless it is overdue."""


def collect_by_timer(parent: QObject, is_busy: Callable[[], object]) -> None:
    """The caller has switched automatic collection off. What exists by now is never gone through again."""

    def collect() -> None:
        young, middle, old = gc.get_count()
        if old >= _FULL_DUE and (old >= _FULL_OVERDUE or not is_busy()):
            gc.collect(2)
        elif young >= _YOUNG_DUE:
            gc.collect(1 if middle >= _MIDDLE_DUE else 0)

    gc.freeze()
    timer = QTimer(parent, interval=_INTERVAL)
    timer.timeout.connect(collect)
    timer.start()
