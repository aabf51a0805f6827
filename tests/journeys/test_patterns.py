"""Each pattern is drawn on an empty canvas, and then run."""

import json

import pytest

from tests.support.drawing import in_turn
from tests.support.inspecting import add_check, insert
from tests.support.teams import echo


@pytest.fixture
def me(blank):
    blank.add("Input", 0)
    blank.add("Output", 4)
    return blank


def add_agent(me, name, column, row=0, kind="Agent"):
    me.add(kind, column, row, name)
    me.fill("Instructions", name.upper())


def add_text(me, name, text, column, row=0):
    me.add("Template", column, row, name)
    me.fill("Text", text)


def asked(server):
    return [body["messages"][0]["content"].split()[0] for body in server.requests]


def test_a_supervisor_with_two_members(me, server):
    add_agent(me, "Boss", 2, kind="Supervisor")
    for column, name in ((1, "Sums"), (3, "Facts")):
        add_agent(me, name, column, 1)
        me.drag(me.hook("Boss", "members"), me.at(name))
    me.fill("What it is good for", "Looks things up")
    me.join("Input", "Boss", "Output")
    me.click(me.at("Boss"))
    me.click("Move Facts up")
    plan = [{"member": "sums", "task": "Add"}, {"member": "facts", "task": "Check"}]
    in_turn(server, {"delegations": plan, "together": False, "reasoning": "Both."}, "4", "true", "It is 4.")
    me.ask()
    assert me.outcome() == "It is 4."
    assert asked(server) == ["BOSS", "SUMS", "FACTS", "BOSS"]
    assert "- facts: Looks things up\n- sums: SUMS" in server.requests[0]["messages"][0]["content"]
    assert me.states() == dict.fromkeys(("Input", "Boss", "Sums", "Facts", "Output"), "done")
    assert me.window.document.problems == []


def test_a_router_with_routes(me):
    add_text(me, "Pay", "pay {{ input }}", 3)
    add_text(me, "Mend", "mend {{ input }}", 3, 1)
    me.add("Router", 1)
    for number, (name, word) in enumerate((("billing", "invoice"), ("repairs", "broken")), 1):
        me.click("Add route")
        me.type(name)
        add_check(me, f"Route {number}, Rule", "What arrives here", "contains", word)
    me.join("Input", "Router.billing", "Pay", "Output")
    me.join("Router.repairs", "Mend", "Output")
    me.ask("broken lamp")
    assert me.outcome() == "mend broken lamp"
    assert (me.states()["Pay"], me.states()["Mend"]) == ("skipped", "done")


def test_a_map_over_a_new_team(me):
    me.add("Map", 2)
    me.join("Input", "Map", "Output")
    me.choose("Team to run", "A new team")
    me.click("Open")
    me.drag("Template", me.spot(440, 90))
    me.fill("Text", "{{ input * 2 }}")
    me.join("Input", "Template", "Output")
    me.ask(json.dumps(list(range(12))))
    assert json.loads(me.outcome()) == list(range(0, 24, 2))
    assert (me.card("Template").activity.state, me.card("Template").activity.detail) == ("done", "12×")


def test_a_review_loop_ends_unapproved_and_says_so(me, server):
    add_agent(me, "Writer", 1)
    me.add("Reviewer", 3)
    me.fill("What a good draft is", "SHORT")
    me.join("Input", "Writer", "Reviewer.done", "Output")
    me.join("Reviewer.revise", "Writer")
    assert (me.find("Maximum rounds").text(), me.card("Reviewer").face.ports) == ("2", ("done", "revise"))
    revise = {"verdict": "revise", "feedback": "Shorter."}
    in_turn(server, "first", revise, "second", revise)
    me.ask()
    warning = "Warning: Unapproved: Reviewer still wanted changes when the rounds ran out. Shorter."
    assert me.outcome() == f"{warning}\nsecond"
    assert asked(server) == ["WRITER", "SHORT", "WRITER", "SHORT"]
    assert me.window.document.problems == []


def test_a_loop_agent(me, server):
    add_agent(me, "Worker", 2, kind="Loop agent")
    me.fill("Maximum iterations", "3")
    me.join("Input", "Worker", "Output")
    in_turn(server, "rough", "polished\nDONE")
    me.ask()
    assert (me.outcome(), len(server.requests)) == ("polished", 2)
    me.click(me.spot(20, 20))
    me.wait_for(lambda: "A run makes at most 6 model calls" in me.sees())


def test_a_group(me, server):
    me.add("Group", 2)
    me.fill("Maximum rounds", "3")
    me.choose("What goes on", "The whole talk")
    for column, name in ((1, "Ann"), (3, "Bob")):
        add_agent(me, name, column, 1)
        me.drag(me.hook("Group", "members"), me.at(name))
    me.join("Input", "Group", "Output")
    in_turn(server, "one", "@ann two", "three")
    me.ask()
    assert me.outcome() == "## Ann to everybody\none\n\n## Bob to Ann\ntwo\n\n## Ann to everybody\nthree"
    assert (asked(server), me.card("Ann").activity.detail) == (["ANN", "BOB", "ANN"], "2×")


def test_a_guardrail(me, server):
    add_agent(me, "Helper", 3)
    add_text(me, "Refusal", "Passed: ", 3, 1)
    me.add("Guardrail", 1)
    me.click("Add pattern")
    me.type("secret plan")
    me.join("Input", "Guardrail.passed", "Helper", "Output")
    me.join("Guardrail.blocked", "Refusal", "Output")
    me.click(me.at("Refusal"))
    me.click("Text")
    insert(me, "Text", "Guardrail's passed")
    me.ask("the secret plan")
    assert (me.outcome(), server.requests) == ("Passed: false", [])
    me.ask("hello")
    me.wait_for(lambda: me.answer() == "HELPER(hello)")


def test_an_agents_fields_decide_a_condition(me, server):
    add_text(me, "Alarm", "Now: ", 3)
    add_text(me, "Queue", "later", 3, 1)
    add_agent(me, "Triage", 1)
    me.click("Add field")
    me.type("urgency")
    me.choose("Field 1, Type", "Choice")
    me.click("Field 1, Add choice")
    me.type("high")
    me.press("Return")
    me.type("low")
    me.join("Triage", "Alarm", "Output")
    me.join("Input", "Triage", "Queue", "Output")
    for at, level in ((0, "high"), (3, "low")):
        me.click(me.wire(at))
        add_check(me, "Condition", "Triage's urgency", value=level)
    me.click(me.at("Alarm"))
    me.click("Text")
    insert(me, "Text", "Triage's urgency")
    assert me.team()["nodes"]["triage"]["settings"]["fields"] == [
        {"name": "urgency", "type": "choice", "choices": ["high", "low"]}
    ]
    assert me.team()["edges"][0]["when"] == "results.triage.urgency == 'high'"
    in_turn(server, {"urgency": "high"})
    me.ask()
    assert (me.outcome(), me.states()["Queue"]) == ("Now: high", "skipped")


def test_a_fail_node_has_an_earlier_step_undone(me, server):
    server.script = echo
    add_agent(me, "Release", 1, 1)
    me.add("Fail", 3, 1)
    me.fill("Message", "No money.")
    add_agent(me, "Reserve", 1)
    me.drag(me.hook("Reserve", "undo"), me.at("Release"))
    me.join("Input", "Reserve", "Fail")
    me.join("Reserve", "Output")
    assert (me.card("Fail").face.ports, me.card("Release").face.ports) == ((), ())
    me.click(me.at("Release"))
    me.fill("Instructions", "Free ")
    insert(me, "Instructions", "Reserve's result")
    me.ask()
    assert me.outcome() == "No money. Undone: Reserve."
    assert [echo(body) for body in server.requests] == ["RESERVE(q)", "Free RESERVE(q)(RESERVE(q))"]
    assert (me.states()["Fail"], me.states()["Release"]) == ("failed", "done")


def test_code_is_asked_about_again_when_a_retry_changes_it(me):
    me.add("Python", 2)
    me.join("Input", "Python", "Output")

    def write(expression):
        me.fill("Code", "def run(input):")
        me.press("Return")
        me.type(f"return {expression}")

    write("1 / 0")
    me.ask("abc")
    me.click("Allow and run")
    assert "division by zero" in me.outcome()
    me.open_tab("Settings")
    write("input.upper()")
    me.click("Retry")
    assert "run Python code" in me.sees()
    me.click("Allow and run")
    assert me.outcome() == "ABC"
