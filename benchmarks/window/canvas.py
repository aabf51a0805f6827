"""The scenes of a project of 1,000 nodes. The mouse is Qt's test mouse, which enters at the window."""

import os
from pathlib import Path

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from benchmarks.window.bare import FRAMES
from benchmarks.window.stage import Paints, check, rest

NODES = 1000
_LEFT, _NO_KEY = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def _in_window(canvas, on_scene):
    return canvas.viewport().mapTo(canvas.window(), canvas.mapFromScene(on_scene))


def _grip(canvas, card):
    return _in_window(canvas, card.pos() + QPointF(90, 25))


def click(canvas, card):
    QTest.mouseClick(canvas.window().windowHandle(), _LEFT, _NO_KEY, _grip(canvas, card))


def check_on_screen(canvas):
    """By the X server's own picture, each card in view differs from the ground."""
    from studio.ui import theme

    window, seen = canvas.window(), canvas.in_view()
    picture = window.screen().grabWindow(window.winId()).toImage()
    areas = (card.area() for card in canvas.board.cards.values())
    corners = (area.bottomRight() - QPointF(24, 24) for area in areas if seen.contains(area))
    colours = {picture.pixelColor(_in_window(canvas, corner)).name() for corner in corners}
    check(colours and not colours & {theme.colour("canvas").name(), "#000000"}, "the cards are on the screen")


def opening(window):
    canvas, file = window.canvas, Path(os.environ["SCENE_FILE"])
    rest(0.3)
    took = Paints(canvas.viewport()).after(lambda: window.files.open(file))
    places = {card.pos().toTuple() for card in canvas.board.cards.values()}
    check(len(places) == NODES, "each node has a card in a place of its own")
    check(len(canvas.board.wires) == len(window.document.team.edges), "each edge has a wire")
    check(window.document.is_checked and not window.document.problems, "it is checked, and sound")
    check_on_screen(canvas)
    return {"opens": took}


def frames(window):
    canvas, handle, document = window.canvas, window.windowHandle(), window.document
    paints, card, figures = Paints(canvas.viewport()), canvas.board.cards["n500"], {}
    paints.after(lambda: None)
    # It would hide itself while all is in view.
    canvas.show_all()
    canvas.minimap.toggle()

    def rate(step, state):
        took = 0
        for number in range(FRAMES):
            before = state()
            took += paints.after(lambda number=number: step(number))
            check(state() != before, "each frame is a new picture")
        check(canvas.minimap.isVisible() and window.inspector.isVisible(), "the whole window is on show")
        return 1000 * FRAMES / took

    def dragged(button, state):
        """There and most of the way back, in steps that are too long to be snapped away."""
        start = _grip(canvas, card)
        ways = [QPoint(24, 2) * (1 + min(at % 10, 10 - at % 10)) for at in range(FRAMES)]
        QTest.mousePress(handle, button, _NO_KEY, start)
        rest(0.05)
        found = rate(lambda number: QTest.mouseMove(handle, start + ways[number]), state)
        QTest.mouseRelease(handle, button, _NO_KEY, start + ways[-1])
        rest(0.3)
        return found

    def wheel(number):
        at = QPointF(_grip(canvas, card))
        QTest.wheelEvent(handle, at, QPoint(0, 15 if number % 8 >= 4 else -15))

    def notch(number):
        at = QPointF(_grip(canvas, card))
        QTest.wheelEvent(handle, at, QPoint(0, 120 if number < FRAMES // 2 else -120))

    # The dearest views: 25% has the most cards that are no plain boxes, and 50% the most with small print.
    for view, zoom in (("all in view", None), ("25%", 0.25), ("50%", 0.5), ("100%", 1)):
        paints.after(lambda zoom=zoom: canvas.look_at(card.pos(), zoom) if zoom else canvas.show_all())
        check(zoom or canvas.shows_all(), "all nodes are in view")
        figures[f"zoom, {view}"] = rate(wheel, lambda: canvas.zoom)
        check_on_screen(canvas)
        before = document.project.layout["main"][card.node]
        figures[f"drag, {view}"] = dragged(_LEFT, card.pos)
        check(document.project.layout["main"][card.node] != before, "the card has moved")
        document.history.undo()
        figures[f"pan, {view}"] = dragged(Qt.MouseButton.MiddleButton, canvas.centre)
    # Whole notches of a wheel, through every way of painting.
    paints.after(canvas.show_all)
    figures["zoom, far to near and back"] = rate(notch, lambda: canvas.zoom)
    paints.after(lambda: canvas.look_at(card.pos(), 1))
    other = canvas.board.cards["n501"]
    figures["select"] = paints.after(lambda: click(canvas, other))
    check(document.selection.nodes == {other.node}, "a click selects a card")
    return figures
