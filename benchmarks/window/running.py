"""The scenes of runs on show: many agents that stream, and a long trace."""

import os
from pathlib import Path

from benchmarks.window.model import AGENTS, answer_of
from benchmarks.window.projects import ITEMS
from benchmarks.window.stage import Paints, check, lateness, named, rest

EVENTS = 100_000


def _run(window):
    watch = window.control.watch
    window.document.grants |= set(window.control.checked_job(rehearse=False).wants)
    window.chat.question.setPlainText("Go")
    rest(0.3)
    late, latest = lateness(
        window.chat.run_button.click, lambda: watch.summary and watch.summary["status"] != "running"
    )
    check(watch.summary["status"] == "completed", f"the run has completed: {watch.summary['error']}")
    return {"late": late, "latest": latest}


def streaming(window):
    watch, speaking, at_once = window.control.watch, {}, [0]

    def count():
        for step in watch.changed_steps:
            speaking[step["step"]] = step["state"] == "running" and bool(step["text"])
        at_once.append(sum(speaking.values()))

    watch.updated.connect(count)
    figures = _run(window)
    check(max(at_once) == AGENTS, f"the window saw all agents speak at once, not only {max(at_once)}")
    check(watch.summary["output"] == [answer_of(f"{at}") for at in range(AGENTS)], "every word has arrived")
    return figures


def trace(window):
    watch = window.control.watch
    figures = _run(window)
    check(watch.summary["output"] == ITEMS, "every item is done")
    log, search = named(window, "Log"), named(window, "Search the log")
    window.tabs.setCurrentIndex(1)
    lines = [f"{line['title'] or ''} {line['text']}".lower() for line in watch.run.log()]
    check(log.model().rowCount() == len(lines) >= EVENTS, f"the log has all its {len(lines):,} events")
    rest(0.3)
    paints, times = Paints(log.viewport()), []
    for words in ("t", "twice", "twice 1999", "no such line", ""):
        times.append(paints.after(lambda words=words: search.setText(words)))
        fitting = sum(all(word in line for word in words.split()) for line in lines)
        check(log.model().rowCount() == fitting, f"'{words}' leaves {fitting:,} lines")
    return figures | {"filter": max(times)}


def stored_trace(window):
    """A project opens with the run that it last showed."""
    watch, file = window.control.watch, Path(os.environ["SCENE_FILE"])
    rest(0.3)
    took = Paints(window.canvas.viewport()).after(lambda: window.files.open(file))
    check(
        named(window, "Log").model().rowCount() == watch.summary["log_lines"] >= EVENTS, "all of it is read"
    )
    return {"stored": took}
