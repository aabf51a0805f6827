"""Times the frames of the canvas, drawn without a screen: python -m benchmarks.canvas [NODES]"""

import os
import statistics
import sys
import time
from collections.abc import Callable

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from studio.project.format import Project
from studio.ui import theme
from studio.ui.canvas.view import Canvas
from studio.ui.document import Document, Selection

ROW = 40


def team_of(count: int) -> Project:
    """Rows of agents, each joined to the next."""
    agent = {"kind": "agent", "settings": {"instructions": "Do the thing well, and then say so."}}
    nodes = {f"n{at}": agent for at in range(count)}
    edges = [{"from": f"n{at - 1}", "to": f"n{at}"} for at in range(count) if at % ROW]
    layout = {f"n{at}": (at % ROW * 240, at // ROW * 160) for at in range(count)}
    teams = {"main": {"nodes": nodes, "edges": edges}}
    models = {"default": {"provider": "rehearsal"}}
    return Project.model_validate({"format": 1, "models": models, "teams": teams, "layout": {"main": layout}})


def measure(name: str, step: Callable[[int], object]) -> None:
    times = []
    for number in range(21):
        start = time.process_time()
        step(number)
        QApplication.processEvents()
        times.append(time.process_time() - start)
    print(f"{name:<20}{statistics.median(times) * 1000:6.1f} ms")


def main(count: int) -> None:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application = QApplication([])
    theme.apply("light")
    canvas = Canvas(document := Document(application))
    canvas.resize(900, 480)
    canvas.show()
    document.open(team_of(count), None, set())
    middle = canvas.board.cards[f"n{count // ROW // 2 * ROW + ROW // 2}"]
    for zoom in (0.09, 0.35, 1):
        canvas.look_at(middle.pos(), zoom)
        measure(f"pan at {zoom:.0%}", lambda number: canvas.pan_by(QPoint(5, 3) * (1 if number % 2 else -1)))
        measure(f"zoom at {zoom:.0%}", lambda number: canvas.zoom_by(1.02 if number % 2 else 1 / 1.02))
    measure("select", lambda number: document.select(Selection.node(f"n{number}")))
    grip, handle = canvas.mapFromScene(middle.pos() + QPointF(90, 20)), canvas.windowHandle()
    QTest.mousePress(handle, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier, grip)
    measure("drag a card", lambda number: QTest.mouseMove(handle, grip + QPoint(10 + 11 * number, 10)))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
