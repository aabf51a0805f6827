"""The scenes of a history of 10,000 runs."""

import time

from benchmarks.window.bare import IDLE
from benchmarks.window.projects import REAL_RUNS, RUNS
from benchmarks.window.stage import Paints, check, named, rest, until


def _open(window, is_enough):
    """Milliseconds from the command to the painted rows, and their table."""
    began = time.perf_counter()
    window.show_page("History")
    table = named(window, "Past runs")
    Paints(table.viewport()).after(lambda: None, lambda: is_enough(len(table.rows)))
    return 1000 * (time.perf_counter() - began), table


def unindexed(window):
    """No window has seen these runs before."""
    Paints(window.canvas.viewport()).after(lambda: None)
    took, table = _open(window, bool)
    began = time.perf_counter()
    until(lambda: len(table.rows) == RUNS)
    return {"first rows": took, "all rows": took + 1000 * (time.perf_counter() - began)}


def at_once(window):
    """Before the window has had a moment to read ahead."""
    Paints(window.canvas.viewport()).after(lambda: None)
    return {"lists": _open(window, lambda count: count == RUNS)[0]}


def indexed(window):
    rest(IDLE)
    took, table = _open(window, lambda count: count == RUNS)
    starts = [run.started for run in table.rows]
    check(starts == sorted(starts, reverse=True), "the newest run is first")
    paints, search, times = Paints(table.viewport()), named(window, "Search the runs"), []
    for words, count in (
        ("question-07", RUNS // REAL_RUNS),
        ("harbour refund", RUNS),
        ("question-1", RUNS // 2),
    ):
        rest(0.2)
        times.append(paints.after(lambda: search.setText(words), lambda: len(table.rows) == count))  # noqa: B023
        check("-" not in words or all(words in run.question for run in table.rows), "the right runs are left")
    return {"lists": took, "searches": max(times)}
