"""Keeps Python's full collections of garbage, each of which stalls the window, away from busy moments."""

import gc
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

_INTERVAL = 5000
_DUE, _OVERDUE = 10, 200
"""Collections of the middle generation. Python would make a full one when it is due; now, when overdue."""


def collect_at_rest(parent: QObject, is_busy: Callable[[], object]) -> None:
    """What exists by now is taken to stay, and is never gone through again."""

    def collect() -> None:
        if gc.get_count()[2] >= _DUE and not is_busy():
            gc.collect()

    gc.freeze()
    gc.set_threshold(*gc.get_threshold()[:2], _OVERDUE)
    timer = QTimer(parent, interval=_INTERVAL)
    timer.timeout.connect(collect)
    timer.start()
