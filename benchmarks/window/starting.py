"""The scenes of starting the app on an example, and of leaving it alone."""

import time

from benchmarks.window import bare
from benchmarks.window.stage import Paints, check


def start(window):
    paints = Paints(window.canvas.viewport())
    paints.after(lambda: None)
    painted_at = time.monotonic()

    from benchmarks.window.canvas import check_on_screen, click

    cards = window.canvas.board.cards
    check(cards.keys() == {"question", "assistant", "answer"}, "the example is open")
    check_on_screen(window.canvas)
    # Whatever the start has put off is paid for here.
    first_click = paints.after(lambda: click(window.canvas, cards["assistant"]))
    check(window.document.selection.nodes == {"assistant"}, "a click selects a card")
    return {"painted at": painted_at, "first click": first_click}


def idle(window):
    figures = bare.idle(window)
    check(window.canvas.isVisible() and window.canvas.board.cards, "the example is open")
    return figures
