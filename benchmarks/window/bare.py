"""The scenes of an empty PySide6 window."""

import time

from benchmarks.window.stage import Paints, lateness, memory, rest

FRAMES, IDLE = 40, 3


def start(window):
    Paints(window).after(lambda: None)
    return {"painted at": time.monotonic()}


def idle(window):
    rest(IDLE)
    return {"memory": memory()}


def frames(window):
    paints = Paints(window)
    paints.after(lambda: None)
    return {"frames": 1000 * FRAMES / sum(paints.after(window.update) for _ in range(FRAMES))}


def timer(window):
    end = time.monotonic() + 2
    return dict(zip(("late", "latest"), lateness(window.update, lambda: time.monotonic() > end), strict=True))
