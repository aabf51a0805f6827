"""Whole teams, built from an empty canvas in few actions, or by keys alone."""

import pytest
from PySide6.QtWidgets import QApplication

from tests.support.drawing import Counting, click_choice, in_turn, offered, routes, tip_at, type_choice
from tests.support.screens import look
from tests.support.teams import project, written


@pytest.fixture
def me(launch, server, tmp_path):
    person = launch(written(tmp_path, project({}, server) | {"extensions": {}}))
    return Counting(person.qtbot, person.window)


def instructions(server):
    return [body["messages"][0]["content"].split("\n")[0] for body in server.requests]


def test_a_supervisor_with_two_specialists_answers_within_fifteen_actions(me, server):
    plan = [{"member": "historian", "task": "When?"}, {"member": "engineer", "task": "How?"}]
    decision = {"delegations": plan, "together": False, "reasoning": "Both."}
    in_turn(server, decision, "In 1889.", "From iron.", "In 1889, from iron.")
    look(me, "canvas-empty")

    me.click("A supervisor")
    for name, task in (("Historian", "Give the dates."), ("Engineer", "Say how it was built.")):
        me.click(me.hook("Supervisor", "members"))
        click_choice(me, "Agent")
        me.type(name)
        me.click("Instructions")
        me.type(task)
    me.click(me.window.chat.question)
    me.type("How did the Eiffel Tower come about?")
    me.press("Return")

    assert (me.outcome(), me.actions) == ("In 1889, from iron.", 14)
    assert instructions(server)[1:3] == ["Give the dates.", "Say how it was built."]
    assert routes(me) == ["input > supervisor", "supervisor > output"]
    assert me.states() == dict.fromkeys(("Input", "Supervisor", "Historian", "Engineer", "Output"), "done")
    assert me.card("Historian").x() + me.card("Engineer").x() == 2 * me.card("Supervisor").x()
    assert [tether.taken for tether in me.canvas.board.tethers.values()] == [True, True]
    assert (me.window.document.problems, me.canvas.shows_all()) == ([], True)
    look(me, "canvas-supervisor")


def test_a_capped_review_loop_is_drawn_and_stops_at_its_cap(me, server):
    me.click("One agent")
    me.type("Writer")
    me.fill("Instructions", "Write a slogan.")
    me.click(me.window.kinds.entries["reviewer"])
    me.fill("What a good draft is", "It is short.")
    me.drag(me.port("Reviewer", "revise"), me.at("Writer"))
    me.fill("Maximum rounds", "3")
    assert me.team()["edges"] == [
        {"from": "input", "to": "writer"},
        {"from": "reviewer.done", "to": "output"},
        {"from": "writer", "to": "reviewer"},
        {"from": "reviewer.revise", "to": "writer", "max_rounds": 3},
    ]
    assert tip_at(me, me.wire(3)) == "Loop from Reviewer › revise to Writer, max 3 rounds."

    revise = {"verdict": "revise", "feedback": "Shorter."}
    in_turn(server, "first", revise, "second", revise, "third", revise)
    me.ask("Tea")
    assert me.outcome().endswith("third")
    assert instructions(server) == ["Write a slogan.", "It is short."] * 3
    assert me.card("Writer").activity.detail == "round 3"
    look(me, "canvas-review-loop")

    me.drag("Template", me.wire(3))
    assert "Reviewer counts the rounds, so this edge must lead straight back." in me.sees()
    assert len(me.team()["nodes"]) == 4


def test_a_team_is_built_and_run_by_keys_alone(me, server):
    me.mouse = None

    def said():
        return me.canvas.accessibleDescription()

    def add(key, kind, name=None):
        me.press(key)
        type_choice(me, kind)
        if name:
            me.type(name)
            me.press("Esc")

    def tab_to(name):
        for _ in range(80):
            if QApplication.focusWidget().accessibleName() == name:
                return
            me.press("Tab")
        raise AssertionError(f"Tab never reaches {name}")

    add("N", "input")
    add("N", "guardrail", "Check")
    add("N", "supervisor", "Boss")
    add("M", "agent", "Counter")
    add("X", "calculator")
    me.press("E", "Return")
    tab_to("Instructions")
    me.type("Do sums.")
    me.press("Esc", "Up")
    assert said() == "Boss, Supervisor. After Check. Members: Counter."
    add("N", "output")
    me.press("Left", "Left", "C")
    assert offered(me)[:4] == [
        "blocked → Boss",
        "blocked → Output",
        "blocked → Check",
        "blocked → A new node…",
    ]
    look(me, "canvas-connect")
    type_choice(me, "blocked output")
    me.press("E", "E")
    assert said() == "Edge from Check › blocked to Output."
    me.press("Shift+E")
    add("N", "wait", "Pause")
    me.press("Ctrl+Z", "Ctrl+Z", "Right")
    assert said().startswith("Boss, Supervisor.")
    assert routes(me) == ["input > check", "check.passed > boss", "boss > output", "check.blocked > output"]
    assert me.chips("Counter") == ["Calculator"]

    plan = {"delegations": [{"member": "counter", "task": "Add"}], "together": False, "reasoning": "Sums."}
    in_turn(server, plan, "4", "It is 4.")
    tab_to("Question")
    me.type("2 + 2?")
    me.press("Return")
    assert (me.outcome(), instructions(server)[1]) == ("It is 4.", "Do sums.")
    marks = [(wire.taken, wire.faded) for _, wire in sorted(me.canvas.board.wires.items())]
    assert marks == [(True, False)] * 3 + [(False, True)]
