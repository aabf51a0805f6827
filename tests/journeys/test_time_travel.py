"""Pausing, stepping, retrying, and running again from a node."""

import json
import threading

import pytest

from tests.support.model_server import Say, Status
from tests.support.teams import agent, echo, project, team, written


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
