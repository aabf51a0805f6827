import pytest

from studio.errors import StudioError
from studio.runtime.trace import answer, rejection
from tests.support.model_server import Say
from tests.support.teams import (
    agent,
    decided,
    in_turn,
    node,
    outcome,
    project,
    settled,
    start,
    system,
    team,
    template,
    until,
)

FIELDS = [
    {"name": "urgency", "type": "choice", "choices": ["low", "high"], "required": True},
    {"name": "due", "type": "date", "description": "When it must be done"},
    {"name": "amount", "type": "number"},
    {"name": "paid", "type": "yes_no"},
    {"name": "tasks", "type": "list", "fields": [{"name": "what"}]},
]
FOUND = {
    "urgency": "high",
    "due": None,
    "amount": None,
    "paid": True,
    "tasks": [{"what": "x"}, {"what": None}],
}


def triaged(server, **more):
    nodes = {"triage": agent(settings={"fields": FIELDS}, **more), "each": node("map", team="one")}
    edges = (
        "ask > triage",
        ("triage > each", {"when": "results.triage.urgency == 'high'"}),
        ("triage > answer", {"when": "input.amount < 5 or input.amount >= 5"}),
        "each > answer",
    )
    return project(
        team(nodes, *edges), server, one=team({"t": template("{{ input.what }}")}, "ask > t > answer")
    )


def test_fields_steer_conditions_and_feed_a_map_and_what_was_not_found_compares_false(runtime, server):
    server.script = in_turn(FOUND)
    assert outcome(runtime, triaged(server))["output"] == ["x", None]
    [body] = server.requests
    assert body["response_format"]["json_schema"]["strict"]
    assert '- "due" (a date as YYYY-MM-DD, or null if not found): When it must be done' in system(body)


@pytest.mark.parametrize("wrong", [{"due": "2030-02-30"}, {"urgency": None}, {"amount": "7"}, {"other": 1}])
def test_a_field_of_the_wrong_type_is_repaired(runtime, server, wrong):
    server.script = in_turn(FOUND | wrong, FOUND)
    assert (outcome(runtime, triaged(server))["output"], len(server.requests)) == (["x", None], 2)


@pytest.mark.parametrize(
    ("reply", "requests"),
    [
        ('Use {braces}. Here: {"urgency": "high", "tasks": [{"what": "x"}, {"what": null}]} Bye.', 1),
        ('Like {"urgency": "low"}, so: {"urgency": "high"}', 2),
        ('{"urgency": "high", "note": oops, "inner": {"urgency": "low"}}', 2),
    ],
)
def test_a_server_that_ignores_the_schema_is_understood_but_never_guessed_at(
    runtime, server, reply, requests
):
    server.script = in_turn(reply, FOUND)
    assert (outcome(runtime, triaged(server))["output"], len(server.requests)) == (["x", None], requests)


def test_tools_come_first_and_the_fields_afterwards(runtime, server):
    server.script = in_turn(Say(calls=[("calculator", {"expression": "2+2"})]), "It is 4.", FOUND)
    assert outcome(runtime, triaged(server, extensions=["calc"]))["output"] == ["x", None]
    shapes = [("tools" in body, "response_format" in body) for body in server.requests]
    assert shapes == [(True, False), (True, False), (False, True)]


def asking(runtime, kind="ask", **settings):
    no = "declined" if kind == "ask" else "rejected"
    nodes = {"a": node(kind, **settings), "no": template("No: {{ input.reason }}")}
    return start(runtime, project(team(nodes, "ask > a > answer", f"a.{no} > no > answer")))


def test_a_person_answers_with_text_a_choice_or_a_form(runtime):
    for settings, typed, value in [
        ({}, {"answer": "Monday"}, "Monday"),
        ({"answer": "choice", "choices": ["Tea", "Coffee"]}, {"answer": " tea"}, "Tea"),
        (
            {"answer": "form", "fields": FIELDS[:3]},
            {"Urgency": "low", "amount": "1,5"},
            {"urgency": "low", "due": None, "amount": 1.5},
        ),
    ]:
        run = asking(runtime, **settings)
        [ask] = settled(run)["asks"]
        with pytest.raises(StudioError, match="is required"):
            answer(ask, {})
        assert decided(run, answer(ask, typed))["output"] == value
    assert decided(asking(runtime), rejection("busy"))["output"] == "No: busy"


@pytest.mark.parametrize(
    ("kind", "settings", "output"),
    [
        ("approval", {}, "No: Nobody answered in time."),
        ("approval", {"default": "approve"}, "q"),
        ("ask", {}, "No: Nobody answered in time."),
        ("ask", {"default": "Friday"}, "Friday"),
    ],
)
def test_the_default_counts_when_the_time_is_up(runtime, kind, settings, output):
    run = asking(runtime, kind, time_limit=0.01, **settings)
    assert until(lambda: run.poll()["output"]) == output
