"""Finding out what a run did: the trace, This run, the log and the report."""

import threading

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from studio.runtime.trace import approval
from tests.support.model_server import Say, Status
from tests.support.screens import look
from tests.support.teams import agent, echo, node, project, system, team, template, user, written
from tests.support.tracing import Tracer

PRICES = {"input_price": 3, "output_price": 15}


def test_a_wrong_step_is_found_read_mended_and_run_again(launch, server, tmp_path):
    def script(body):
        if "Find" in system(body):
            return Say("The trip is 120 km each way.", usage=(420, 60))
        if "Write" in system(body):
            return Say(f"You can claim {user(body)} euros.", usage=(510, 85))
        if body["messages"][-1]["role"] == "tool":
            return Say(body["messages"][-1]["content"], usage=(700, 12))
        return Say(calls=[("calculator", {"expression": f"{240 if 'both' in system(body) else 120} / 4"})])

    server.script = script
    nodes = {
        "finder": agent("Find the distance.", title="Finder"),
        "counter": agent("Pay 25 cents a km, one way.", title="Counter", extensions=["calc"]),
        "writer": agent("Write the answer.", title="Writer"),
    }
    data = project(team(nodes, "ask > finder > counter > writer > answer"), server)
    data["models"]["default"] |= PRICES
    me = launch(written(tmp_path, data))
    trace = Tracer(me)
    me.open_tab("This run")
    look(me, "trace-empty")
    me.open_tab("Settings")
    me.ask("What can I claim for my <b>trip</b>?")
    assert me.outcome() == "You can claim 30 euros."
    assert trace.rows() == ["ask", "Finder", "Counter", "Writer", "answer"]

    trace.click("Writer")
    assert (trace.side(), trace.cards()) == ("This run", [("main", "Writer")])
    assert trace.story("Reply")[:4] == ["Result", "You can claim 30 euros.", "What arrived", "30"]
    me.press("Up", "Right")
    assert trace.rows()[2:6] == ["Counter", "  Model call 1", "  calculator", "  Model call 2"]
    story = trace.story("Model call 2")
    assert story[6:15] == [
        "Instructions",
        "Pay 25 cents a km, one way.",
        "Message",
        "The trip is 120 km each way.",
        "1 tool offered",
        "Asks for calculator",
        "expression: 120 / 4",
        "calculator",
        story[14],
    ]
    assert story[5].endswith("10 tokens in, 5 out · $0.0001")
    assert story.count("Pay 25 cents a km, one way.") == 1
    look(me, "trace-step")
    trace.follow("3 messages from before")
    assert trace.story().count("Pay 25 cents a km, one way.") == 2
    trace.follow("Copy", after="Instructions")
    assert QApplication.clipboard().text() == system(server.requests[1])

    me.click("Go to its settings")
    me.fill("Instructions", "Pay 25 cents a km, both ways.")
    server.requests.clear()
    me.open_tab("This run")
    me.click("Run again from here")
    assert me.outcome() == "You can claim 60 euros."
    assert [system(body)[:5] for body in server.requests] == ["Pay 2", "Pay 2", "Write"]
    me.wait_for(lambda: "reused from the earlier run" in trace.spoken("Finder"))
    assert ["reused" in trace.spoken(title) for title in ("Counter", "Writer")] == [False, False]
    assert (trace.side(), trace.selected()) == ("This run", ["Counter"])
    assert "expression: 240 / 4" in trace.story("both ways")
    look(me, "trace-reused")

    # A card leaves the side as it is, unless it has no step or is edited.
    me.click(me.at("Finder"))
    assert (trace.side(), trace.selected()) == ("This run", ["Finder"])
    assert "What can I claim for my <b>trip</b>?" in trace.story("Find the distance.")
    me.click(me.wire(0))
    assert (trace.side(), trace.selected()) == ("Settings", [])
    me.click(me.at("Writer"))
    assert (trace.side(), trace.selected()) == ("Settings", ["Writer"])
    me.fill("Name", "Author")
    trace.click("Finder")
    trace.click("Writer")
    assert (trace.cards(), "It is now called Author." in me.sees()) == ([("main", "Author")], True)
    me.click(me.at("Author"))
    me.press("Delete")
    assert trace.side() == "Settings"
    trace.click("Writer")
    assert (trace.cards(), "deleted since the run" in me.sees()) == ([], True)
    assert trace.story("Reply")[1] == "You can claim 60 euros."

    me.browse("Export the run as a report", tmp_path / "run.html")
    me.wait_for((tmp_path / "run.html").exists)
    assert "<p>You can claim 60 euros.</p>" in (tmp_path / "run.html").read_text(encoding="utf-8")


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
    me.click("Enlarge the trace")
    me.settle()
    assert trace.view.size() == small
