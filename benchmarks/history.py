"""Times the History page with 10,000 runs: QT_QPA_PLATFORM=offscreen python -m benchmarks.history"""

import os
import random
import shutil
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from studio.runtime.history import list_runs, new_run_id, unfinished_runs
from studio.runtime.home import Home
from studio.runtime.runs import Runtime
from studio.ui.window import Window
from tests.support.model_server import ModelServer
from tests.support.past import DAY, newsroom, ran, timed

RUNS, REAL_RUNS = 10_000, 20
WORDS = ("harbour", "invoice", "printer", "travel", "policy", "refund", "supplier", "contract")


def fill(home):
    """A few real runs of two agents with answers of 200 words, copied over fifty days."""
    with ModelServer(lambda _: " ".join(random.choices(WORDS, k=200))) as server, Runtime(home) as runtime:
        real = [ran(runtime, newsroom(server), f"question-{number:02}") for number in range(REAL_RUNS)]
    for number in range(RUNS - REAL_RUNS):
        folder = shutil.copytree(real[number % REAL_RUNS].folder, home.runs / new_run_id())
        timed(SimpleNamespace(folder=folder), time.time() * 1000 - random.random() * 50 * DAY, writer=3000)


def measure(name, action, is_done=lambda: True):
    loop, timer, ticks = QEventLoop(), QTimer(interval=2), [time.perf_counter()]
    timer.timeout.connect(lambda: (ticks.append(time.perf_counter()), is_done() and loop.quit()))
    used = time.process_time()
    action()
    timer.start()
    loop.exec()
    timer.stop()
    stall = max(later - earlier for earlier, later in pairwise(ticks))
    used = time.process_time() - used
    print(f"{name}: {ticks[-1] - ticks[0]:.2f} s, {used:.2f} s of processor, longest stall {stall:.2f} s")


def visit(home, which):
    with Runtime(home) as runtime:
        window = Window(runtime)
        window.resize(1366, 700)
        window.show()
        QApplication.processEvents()
        found = {}

        def show():
            window.show_page("History")
            found.update({one.accessibleName(): one for one in window.findChildren(QWidget)})

        def rows():
            return found["Past runs"].model().rowCount()

        measure(f"{which} opening, to the first rows", show, rows)
        measure("  and to all rows", lambda: None, lambda: rows() == RUNS)
        measure("  a search", lambda: found["Search the runs"].setText("question-07"), lambda: rows() < RUNS)
        measure("  clearing it", found["Search the runs"].clear, lambda: rows() == RUNS)
        measure("  sorting", lambda: found["Past runs"].sort_by(4))
        measure(
            "  the charts",
            lambda: found["Runs or charts"].setCurrentIndex(1),
            lambda: not found["Past runs"].isVisible(),
        )
        window.close()


def main():
    sys.setswitchinterval(0.0005)
    QApplication([])
    with tempfile.TemporaryDirectory() as folder:
        os.environ["STUDIO_HOME"] = folder
        fill(home := Home(Path(folder)))
        for name, call in (("list_runs", list_runs), ("unfinished_runs", unfinished_runs)):
            for turn in ("first", "again"):
                began = time.perf_counter()
                call(home)
                print(f"{name}, {turn}: {1000 * (time.perf_counter() - began):.1f} ms")
        visit(home, "First")
        visit(home, "Later")


if __name__ == "__main__":
    main()
