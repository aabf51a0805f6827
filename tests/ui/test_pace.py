"""Work that would stall the window is cut into parts, or put off."""

import gc
from types import SimpleNamespace

from PySide6.QtCore import QObject, QTimer

from studio.ui.collecting import collect_at_rest
from studio.ui.running.watch import Watch


def test_a_flood_of_steps_comes_in_parts_and_its_summary_with_the_last(qtbot):
    steps, summary = [], {"version": 0, "status": "running", "asks": []}
    run = SimpleNamespace(id="r", bench="", trace=object(), is_owned=False, release=lambda: None)
    run.poll, run.steps = lambda: dict(summary), lambda since: steps[since:]
    watch, seen = Watch(owner := QObject()), []
    watch.show(run)
    watch.updated.connect(lambda: seen.append((watch.summary["status"], watch.changed_steps)))
    steps += range(1100)
    summary |= {"version": 1100, "status": "completed"}
    qtbot.waitUntil(lambda: watch.summary["status"] == "completed")
    assert seen == [("running", steps[:500]), ("running", steps[500:1000]), ("completed", steps[1000:])]
    qtbot.waitUntil(lambda: not owner.findChild(QTimer).isActive())


def test_the_rest_of_a_flood_is_dropped_with_its_run(qtbot):
    summary = {"version": 0, "status": "running", "asks": []}
    run = SimpleNamespace(id="r", bench="", trace=object(), is_owned=False, release=lambda: None)
    run.poll, run.steps = lambda: dict(summary), lambda since: list(range(summary["version"]))
    watch = Watch(_owner := QObject())
    watch.show(run)
    summary["version"] = 600
    watch.pull()
    watch.show(SimpleNamespace(**vars(run) | {"id": "other", "steps": lambda since: ["its own"]}))
    watch.stop()
    assert watch.changed_steps == ["its own"]


def test_a_full_collection_waits_until_it_is_due_and_no_run_is_at_work(qtbot, monkeypatch):
    state, collected = {"count": 9, "busy": False}, []
    monkeypatch.setattr(gc, "freeze", lambda: None)
    monkeypatch.setattr(gc, "set_threshold", lambda *_: None)
    monkeypatch.setattr(gc, "get_count", lambda: (0, 0, state["count"]))
    monkeypatch.setattr(gc, "collect", lambda: collected.append(dict(state)))
    collect_at_rest(owner := QObject(), lambda: state["busy"])
    for change in ({}, {"count": 10, "busy": True}, {"busy": False}):
        state |= change
        owner.findChild(QTimer).timeout.emit()
    assert collected == [{"count": 10, "busy": False}]
