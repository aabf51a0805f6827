"""Each kind of check, where it holds and where it does not."""

import pytest

from tests.support.bench import case, tried
from tests.support.model_server import Say, Status
from tests.support.teams import agent, in_turn, node, project, system, team, template, user

ECHO = project(team({}, "ask > answer"))
RECORD = {"Total": 1234.5, "paid": False, "note": None, "lines": [{"item": 'A "mug"'}], "a.b": 1}


@pytest.mark.parametrize(
    ("answer", "check", "holds"),
    [
        ("We’ll  REFUND\nyou.", {"kind": "contains", "value": "we'll refund you"}, True),
        ("No.", {"kind": "contains", "value": "refund"}, False),
        (RECORD, {"kind": "contains", "value": 'a "mug"'}, True),
        ("No.", {"kind": "lacks", "value": "refund"}, True),
        ("A refund.", {"kind": "lacks", "value": "Refund"}, False),
        (" Spam\n", {"kind": "equals", "value": "spam"}, True),
        ("spam!", {"kind": "equals", "value": "spam"}, False),
        ("42", {"kind": "equals", "value": 42}, True),
        ("", {"kind": "equals"}, True),
        (1, {"kind": "equals", "value": True}, False),
        ({"a": [1]}, {"kind": "equals", "value": '{"a": [1.0]}'}, True),
        ({"a": [1]}, {"kind": "equals", "value": {"a": [1, 2]}}, False),
        ("Order A-17", {"kind": "pattern", "value": r"A-\d+$"}, True),
        ("Order a-17", {"kind": "pattern", "value": r"A-\d+$"}, False),
        ("It is 1,234.50 euros.", {"kind": "number", "value": 1234, "tolerance": 0.5}, True),
        ("It is 1.234,51 euros.", {"kind": "number", "value": 1234, "tolerance": 0.5}, False),
        ("About 1,234.", {"kind": "number", "value": "1234"}, True),
        ("About 1,234.", {"kind": "number", "value": 234}, False),
        ("It is −3,5 degrees", {"kind": "number", "value": -3.5}, True),
        ("It is -3", {"kind": "number", "value": 3}, False),
        ("Pages 2-3", {"kind": "number", "value": 3}, True),
        (0.1 + 0.2, {"kind": "number", "value": 0.3}, True),
        (10_000_000_001, {"kind": "number", "value": 10_000_000_000}, False),
        (True, {"kind": "number", "value": 1}, False),
        (RECORD, {"kind": "field", "field": "total", "value": "1.234,5"}, True),
        (RECORD, {"kind": "field", "field": "paid", "value": "No"}, True),
        (RECORD, {"kind": "field", "field": "paid", "value": ""}, False),
        (RECORD, {"kind": "field", "field": "note", "value": ""}, True),
        (RECORD, {"kind": "field", "field": "lines.1.item", "value": 'a "mug"'}, True),
        (RECORD, {"kind": "field", "field": "a.b", "value": 1}, True),
        (RECORD, {"kind": "lacks", "field": "lines.2", "value": "x"}, False),
        ('{"urgency": "high"}', {"kind": "field", "field": "urgency", "value": "High"}, True),
        ("q", {"kind": "time", "value": 3600}, True),
        ("q", {"kind": "time", "value": -1}, False),
        ("q", {"kind": "fails"}, False),
    ],
)
def test_a_check_of_the_answer(runtime, answer, check, holds):
    assert tried(runtime, case(answer, check), ECHO).state == ("passed" if holds else "failed")


@pytest.mark.parametrize(
    ("check", "why"),
    [
        ({"kind": "contanis", "value": "x"}, "Did you mean 'contains'?"),
        ({"kind": "contains", "value": " "}, "has an empty 'Text'"),
        ({"kind": "contains", "valeu": "x"}, "Did you mean 'value'?"),
        ({"kind": "not_through", "node": "gone"}, "names the node 'gone', which is not there"),
        ({"kind": "not_through"}, "names no node"),
        ({"kind": "field", "value": 1}, "names no field"),
        ({"kind": "number", "value": "1,234"}, "It could mean two things"),
        ({"kind": "pattern", "value": "("}, "cannot be used"),
        ({"kind": "judged", "value": "Polite", "model": "gone"}, "the model 'gone', which is not there"),
        ({"kind": "judged", "value": "Polite"}, "A rehearsal judges nothing"),
    ],
)
def test_a_check_that_cannot_be_judged_never_passes(runtime, check, why):
    outcome = tried(runtime, case("q", check), ECHO)
    assert (outcome.state, why in outcome.why) == ("unjudged", True)


def test_routes_tools_and_cost(runtime, server):
    nodes = {"sum": agent("Add", extensions=["calc"], title="Adder"), "other": template("no")}
    data = project(team(nodes, "ask > sum > answer", ("ask > other", {"when": "false"})), server)
    server.script = lambda body: (
        Say(calls=[("calculator", {"expression": "1+1"})]) if len(body["messages"]) == 2 else "2"
    )
    checks = [{"kind": kind, "node": at} for kind in ("through", "not_through") for at in ("sum", "other")]
    checks += [("tool", "Calculator"), ("tool", "calc"), ("tool", "web"), ("no_tool", "calculator")]
    checks += [{"kind": "tool", "value": "calc", "node": "other"}, {"kind": "equals", "node": "other"}]
    checks += [("cost", 0.03), ("cost", 0.029)]
    data["models"]["default"] |= {"input_price": 1000, "output_price": 1000}
    outcome = tried(runtime, case("q", *checks), data)
    assert [int(one.passed) for one in outcome.verdicts] == [1, 0, 0, 1, 1, 1, 0, 0, 0, 0, 1, 0]
    assert outcome.why == "Expected: It goes through other. It did not."


def test_a_failed_run_fails_its_case_unless_that_is_expected(runtime):
    data = project(team({"stop": node("fail", message="Out of stock")}, "ask > stop", "ask > answer"))
    states = [
        tried(runtime, case("q", *checks), data).state
        for checks in ([], [("fails", "out of stock")], [("fails", "other")])
    ]
    assert states == ["failed", "passed", "failed"]


def test_a_refused_key_says_nothing_about_the_team(runtime, server):
    server.script = lambda body: Status(401)
    data = project(team({"say": agent()}, "ask > say > answer"), server)
    assert [tried(runtime, case("q", *checks), data).state for checks in ([], [("fails", "")])] == [
        "unjudged",
        "unjudged",
    ]


def test_a_judge_gets_the_rubric_as_text_and_is_named(runtime, server):
    server.script = in_turn({"reason": "It is rude.", "meets_rubric": False})
    rubric = {"kind": "judged", "value": "Polite {{ 6 * 7 }}", "like": "Please."}
    data = project(team({}, "ask > answer"), server)
    outcome = tried(runtime, case("Go away.", rubric), data)
    assert outcome.why == (
        "Expected: The answer meets the rubric “Polite {{ 6 * 7 }}” (model-judged, by demo). It is rude."
    )
    [request] = server.requests
    assert ("Polite {{ 6 * 7 }}" in system(request), "Go away." in user(request)) == (True, True)
    [verdict] = tried(runtime, case("Please.", rubric), data).verdicts
    assert (verdict.passed, verdict.judge, len(server.requests)) == (True, "", 1)
