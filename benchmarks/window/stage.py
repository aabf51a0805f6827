"""What the scenes are played with. `main` plays one in this process, and prints its figures.

The app starts through its own command. This file imports nothing that the bare window would not need.
"""

import importlib
import json
import sys
import time

from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget

SIZE = (1440, 900)
_PATIENCE = 120
_TICK = 16


def check(holds, what):
    if not holds:
        raise AssertionError(f"It is not so that {what}.")


def until(condition):
    """Runs the event loop, which sleeps between events as it does in the app."""
    deadline, waking = time.monotonic() + _PATIENCE, QTimer(interval=100)
    waking.start()
    while not condition():
        check(time.monotonic() < deadline, f"the window got there within {_PATIENCE} s")
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def rest(seconds):
    end = time.monotonic() + seconds
    until(lambda: time.monotonic() > end)


def named(window, name):
    return next(one for one in window.findChildren(QWidget) if one.accessibleName() == name)


class Paints(QObject):
    """Counts how often a widget is painted."""

    def __init__(self, widget):
        super().__init__(widget)
        self.count = 0
        widget.installEventFilter(self)

    def eventFilter(self, watched, event):
        self.count += event.type() == QEvent.Type.Paint
        return False

    def after(self, action, is_done=lambda: True):
        """Milliseconds from the action until its outcome is painted, and the X server has the picture."""
        began, seen = time.perf_counter(), self.count
        action()

        def is_there():
            nonlocal seen
            if not (done := is_done()):
                seen = self.count
            return done

        until(is_there)
        until(lambda: self.count > seen)
        QApplication.sync()
        return 1000 * (time.perf_counter() - began)


def lateness(action, is_done):
    """Of a 16 ms timer, from the action until it is done: at the 99th percentile, and at worst."""
    ticks, timer = [time.perf_counter()], QTimer(interval=_TICK, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    action()
    until(is_done)
    last = len(ticks)
    until(lambda: len(ticks) > last)
    timer.stop()
    late = sorted(max(0, 1000 * (ticks[at + 1] - ticks[at]) - _TICK) for at in range(len(ticks) - 1))
    return late[-(-len(late) * 99 // 100) - 1], late[-1]


def memory():
    """Resident megabytes."""
    with open("/proc/self/status") as status:  # noqa: PTH123
        return next(int(line.split()[1]) for line in status if line.startswith("VmRSS")) / 1024


def main(scene, *arguments):
    module, _, name = scene.partition(".")
    play, figures = getattr(importlib.import_module(f"benchmarks.window.{module}"), name), []

    def begin():
        [window] = (one for one in QApplication.topLevelWidgets() if isinstance(one, QMainWindow))
        try:
            figures.append(play(window))
            check(window.size().toTuple() == SIZE, f"the window is {SIZE} large")
        except Exception:
            sys.__excepthook__(*sys.exc_info())
        if module != "bare":
            window.files.leave()
        QApplication.exit()

    def run(application, run_loop=QApplication.exec):
        # Ahead of every other event, so that it sees the first painting.
        starter = type("Starter", (QObject,), {"customEvent": lambda *_: begin()})(application)
        QApplication.postEvent(starter, QEvent(QEvent.Type.User), Qt.EventPriority.HighEventPriority.value)
        return run_loop()

    if module == "bare":
        application, window = QApplication([]), QMainWindow()
        window.resize(*SIZE)
        window.show()
        run(application)
    else:
        from studio.cli import main as studio

        QApplication.exec = run
        studio(arguments)
    print(json.dumps(figures[0]) if figures else "", flush=True)
    return not figures
