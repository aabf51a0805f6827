"""Finding out what a run did: the trace, This run and the log."""

import threading

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from studio.runtime.trace import approval
from tests.support.model_server import Say, Status
from tests.support.screens import look
from tests.support.teams import agent, echo, node, project, team, template, user, written
from tests.support.tracing import Tracer


def test_a_failure_deep_in_a_map_is_led_to_and_found_in_the_log(launch, server, tmp_path):
    long = "A long\N{NO-BREAK SPACE}line.\n" * 200
    server.script = lambda body: Status(400, "No.") if user(body) == "pear" else Say(long)
    inner = team({"judge": agent("Judge", title="Judge")}, "ask > judge > answer")
    each = node("map", team="fruit", items="{{ ['fig', 'plum', 'pear'] }}", on_error="fail", concurrency=1)
    me = launch(written(tmp_path, project(team({"each": each}, "ask > each > answer"), server, fruit=inner)))
    trace = Tracer(me)
    me.ask()
    me.outcome()
    assert trace.rows() == ["ask", "each", "  Item 1", "  Item 2", "  Item 3", "    ask", "    Judge"]
    assert (trace.side(), trace.selected(), trace.story("pear")[0]) == ("This run", ["Judge"], "Error")
    assert trace.panel.story.width() < trace.panel.width()
    look(me, "trace-failure")
    me.click(me.at("each"))
    assert (trace.side(), trace.selected()) == ("Settings", ["each"])
    me.open_tab("This run")
    trace.follow("Go to it", after="Item 2")
    assert (trace.cards(), trace.story("Reply").count("plum")) == ([("fruit", "Judge")], 2)
    me.click("Choose a round or an item")
    look(me, "trace-chooser")
    me.type("Item 1")
    me.press("Return")
    trace.follow("Show all 2,600 characters")
    assert me.find("Whole text").document().toRawText() == long.replace("\n", "\N{PARAGRAPH SEPARATOR}")
    look(me, "trace-viewer")
    me.click("Copy")
    assert QApplication.clipboard().text() == long
    me.press("Escape")
    assert "fig" in trace.story()

    me.press("Ctrl+Shift+F")
    everything = me.log()
    me.type("JUDGE started")
    assert me.log() == ["Judge started"] * 3
    me.click("Selected step")
    assert me.log() == ["Judge started"]
    me.click("Selected step")
    me.fill("Search the log", "")
    me.choose("Lines to show", "Errors")
    errors = [line for line in everything if " failed" in line]
    assert (me.log(), len(errors)) == (errors, 3)
    trace.click_line(errors[1])
    assert trace.cards() == [("main", "each")]
    look(me, "trace-log")
    trace.click_line(errors[0], Qt.KeyboardModifier.ShiftModifier)
    me.press("Ctrl+C")
    assert [line[9:] for line in QApplication.clipboard().text().splitlines()] == errors[:2]


def test_the_trace_grows_live_and_keeps_the_place(launch, server, tmp_path):
    go_on = threading.Event()
    server.script = lambda body: Say(echo(body), hold=go_on if user(body) == "3" else None)
    inner = team({"judge": agent("Judge")}, "ask > judge > answer")
    nodes = {
        "each": node("map", team="one", items="{{ range(30) | list }}", concurrency=1),
        "aside": template("{{ input }}!"),
        "check": node("approval"),
    }
    main = team(nodes, "ask > each > answer", "ask > aside > check.approved > answer")
    me = launch(written(tmp_path, project(main, server, one=inner)))
    trace = Tracer(me)
    me.ask()
    me.wait_for(lambda: len(server.requests) == 4)
    for dialog in filter(None, [QApplication.activeModalWidget()]):
        dialog.reject()
    trace.fold("each")
    trace.fold("Item 4")
    trace.click("judge")
    assert trace.story("So far")[:2] == ["So far", "Jud"]
    trace.click("check")
    go_on.set()
    me.wait_for(lambda: me.status() == "Waiting")
    assert (len(trace.rows()), trace.selected()) == (37, ["check"])
    assert trace.view.viewport().rect().contains(trace.view.visualRect(trace.view.currentIndex()))

    run = me.window.control.watch.run
    [ask] = run.poll()["asks"]
    me.window.control.decide(run, ask["id"], approval(ask, "Edited"))
    me.outcome()
    assert trace.story("Decision")[-4:] == ["Decision", "Edited and approved", "As edited", "Edited"]
    small = trace.view.size()
    me.click("Enlarge the trace")
    me.settle()
    assert trace.view.height() > 1.5 * small.height()
    look(me, "trace-enlarged")
    me.press("Ctrl+J")
    me.settle()
    assert (trace.view.size(), me.window.chat.isVisible()) == (small, True)

    me.window.document.pins.set("main", "each", {"port": "out", "value": ["fixed"]})
    me.right_click(me.at("aside"), "Run again from here")
    me.outcome()
    assert trace.spoken("each").endswith("pinned, level 1")

    me.window.control.watch.show(None)
    me.window.control.show_stored(run.id, is_ours=False)
    trace.click("aside")
    assert (trace.story("q!")[:2], trace.cards()) == (["Result", "q!"], [])
    assert "This run is of another project" in me.sees()
