"""Pausing, stepping, retrying, and running again from a node."""

import json
import threading

import pytest
from PySide6.QtWidgets import QApplication

from tests.support.model_server import Say, Status
from tests.support.screens import look
from tests.support.teams import agent, echo, project, system, team, user, written
from tests.support.tracing import Tracer


@pytest.fixture
def me(blank):
    blank.add("Input", 0)
    for column, name in enumerate("ABC", 1):
        blank.add("Agent", column, name=name)
        blank.fill("Instructions", name)
    blank.add("Output", 4)
    blank.join("Input", "A", "B", "C", "Output")
    return blank


def asked(server):
    return "".join(body["messages"][0]["content"] for body in server.requests)


def paused_before(me, title):
    me.wait_for(lambda: f"Paused before {title}." in me.sees())
    assert (me.status(), me.states()[title]) == ("Paused", "paused")


def test_pause_step_and_continue(me, server):
    go_on = threading.Event()
    server.script = lambda body: Say(echo(body), hold=go_on)
    me.ask()
    me.wait_for(lambda: server.requests)
    me.click("Pause")
    me.wait_for(lambda: not any(me.window.runtime.home.inbox.glob("*.json")))
    go_on.set()
    paused_before(me, "B")
    me.click("Step")
    paused_before(me, "C")
    assert asked(server) == "AB"
    me.click("Continue")
    assert (me.outcome(), asked(server)) == ("C(B(A(q)))", "ABC")


def test_a_breakpoint_follows_its_node_is_not_saved_and_holds_over_a_restart(me, server, launch, tmp_path):
    me.press("Ctrl+S")
    me.right_click(me.at("B"), "Breakpoint")
    assert (me.card("B").has_breakpoint, "Not saved" in me.sees()) == (True, False)
    me.fill("Name", "Second")
    me.ask()
    paused_before(me, "Second")
    me.click(me.at("C"))
    me.press("F9")
    me.wait_for(lambda: me.status() == "Paused")
    me.press("F5")
    paused_before(me, "C")
    me.press("Ctrl+S")

    me = launch(tmp_path / "team.json")
    paused_before(me, "C")
    me.click("Continue")
    assert (me.outcome(), asked(server)) == ("C(B(A(q)))", "ABC")


def test_a_retry_takes_the_correction_and_repeats_nothing_that_went_well(me, server):
    server.script = lambda body: Status(400) if echo(body).startswith("B") else echo(body)
    me.ask()
    me.outcome()
    assert me.states() == {"Input": "done", "A": "done", "B": "failed"}
    me.click(me.at("B"))
    me.fill("Instructions", "b")
    me.click("Retry")
    assert (me.outcome(), asked(server)) == ("C(b(A(q)))", "ABbC")


def test_run_again_from_here(me, server):
    me.click(me.at("B"))
    assert not me.find("Run again from here").isEnabled()
    me.ask()
    me.outcome()
    me.click("Run again from here")
    assert (me.outcome(), asked(server)) == ("C(B(A(q)))", "ABCB")
    me.fill("Instructions", "b")
    me.right_click(me.at("B"), "Run again from here")
    assert (me.outcome(), asked(server)) == ("C(b(A(q)))", "ABCBbC")


def test_a_supervisor_that_is_run_again_has_its_members_work_again(launch, server, tmp_path):
    plan = {"delegations": [{"member": "one", "task": "q"}], "together": False, "reasoning": "Only one."}
    server.script = lambda body: json.dumps(plan) if "response_format" in body else "done"
    nodes = {"boss": {"kind": "supervisor", "members": ["one"]}, "one": agent("One")}
    me = launch(written(tmp_path, project(team(nodes, "ask > boss > answer"), server)))
    me.ask()
    assert (me.outcome(), len(server.requests)) == ("done", 3)
    for title, requests in (("one", 4), ("boss", 7)):
        me.right_click(me.at(title), "Run again from here")
        assert (me.outcome(), len(server.requests)) == ("done", requests)


def test_a_rehearsal_that_is_run_again_stays_one(me, server):
    me.click("Rehearse")
    first = me.outcome()
    me.right_click(me.at("B"), "Run again from here")
    assert (me.outcome(), server.requests, "Rehearsal" in me.sees()) == (first, [], True)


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
    data["models"]["default"] |= {"input_price": 3, "output_price": 15}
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
    me.press("Up")
    me.wait_for(lambda: trace.view.outline.rows[2].children)
    me.press("Right")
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
