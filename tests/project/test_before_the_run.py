"""What `check` finds in the patterns, and the worst case that it reports."""

import json

import pytest

from studio.project.check import check
from studio.project.estimate import worst_case
from studio.runtime.kinds import CATALOGUE
from tests.support.model_server import Say
from tests.support.teams import (
    agent,
    decision,
    node,
    outcome,
    parsed,
    project,
    studio_json,
    system,
    team,
    template,
    user,
    wanted_keys,
    written,
)

FIELDS = {"fields": [{"name": "urgency"}]}
RULE = {"name": "one", "when": "input == 1"}


def errors(nodes, *edges):
    data = project(team(nodes, *(edges or ["ask > a > answer"])))
    return [one for one in check(parsed(data), CATALOGUE) if one.severity == "error"]


@pytest.mark.parametrize(
    ("nodes", "code", "said"),
    [
        ({"a": node("supervisor")}, "bad_settings", "a has no members."),
        ({"a": node("group", members=["bob"]), "bib": agent()}, "unknown_member", "Did you mean 'bib'?"),
        ({"a": node("supervisor", members=["b"]), "b": node("approval")}, "bad_member", "Put it in a team"),
        (
            {"a": node("supervisor", members=["b"]), "b": node("group", members=["b"])},
            "recursive_member",
            "b is attached to itself",
        ),
        (
            {"a": node("group", members=["b"]), "b": template("{{ results.answer }}")},
            "not_upstream",
            "b: Text names results.answer",
        ),
        ({"a": agent(policy={"undo": "nothing"})}, "unknown_member", "has 'nothing' as the undo"),
        ({"a": agent(policy={"fallback_model": "spare"})}, "unknown_model", "the model 'spare'"),
        ({"a": node("map", team="main")}, "recursive_team", "leads back to itself"),
        ({"a": node("router", routes=[RULE, RULE])}, "bad_settings", "two routes called 'one'"),
        ({"a": node("router", routes=[{"name": "one"}])}, "bad_settings", "no rule for the route 'one'"),
        ({"a": node("router", routes=[RULE | {"when": "inptu"}])}, "bad_template", "Routes no. 1, Rule"),
        ({"a": agent(settings={"fields": [{"name": "due date"}]})}, "bad_settings", "Use only letters"),
        (
            {"a": node("ask", answer="choice", choices=["x"], default="y")},
            "bad_settings",
            "none of its choices",
        ),
    ],
)
def test_a_wrong_pattern_is_named_with_a_remedy(nodes, code, said):
    [problem] = errors(nodes)
    assert (problem.code, said in problem.message) == (code, True), problem.message


@pytest.mark.parametrize(
    ("when", "said"),
    [
        (
            "results.a.urgncy == 'high'",
            "names results.a.urgncy, but a has no such field. Did you mean 'urgency'?",
        ),
        ("input['Urgency']", "names input.Urgency, but a has no such field. Did you mean 'urgency'?"),
        ("details.a.members", "names details.a.members, but a has no such field. Remove the name."),
        ("details.b.members", "names details.b, but no node has that id."),
    ],
)
def test_a_misspelt_name_is_found(when, said):
    [problem] = errors({"a": agent(settings=FIELDS)}, "ask > a", ("a > answer", {"when": when}))
    assert said in problem.message


def test_a_member_has_no_edges_and_a_route_must_exist():
    [problem] = errors({"a": node("group", members=["b"]), "b": agent()}, "ask > a > answer", "b > answer")
    assert (problem.code, problem.edges) == ("attached_has_edge", (2,))
    [problem] = errors({"a": node("router", routes=[RULE])}, "ask > a.onw > answer")
    assert problem.message.endswith("Did you mean 'one'?")


def test_a_setting_that_is_switched_off_is_pointed_out():
    data = project(team({"a": node("guardrail", rule="Be kind.")}, "ask > a > answer", "a.blocked > answer"))
    [problem] = check(parsed(data), CATALOGUE)
    assert problem.message.startswith("a does not use its 'Rule' (rule). If it should, change")


def nested(server=None):
    """Two rounds of three items, each a supervisor with two delegations to an agent of four turns."""
    boss = node("supervisor", members=["few", "many"], max_delegations=2, strategy="sequential")
    many = agent("Many", extensions=["calc"], settings={"max_turns": 4})
    each = team({"boss": boss, "few": agent(), "many": many}, "ask > boss > answer")
    nodes = {"list": template("{{ [1, 2, 3] }}"), "map": node("map", team="each", max_items=3)}
    edges = ("ask > list > map.exhausted > answer", ("map > list", {"max_rounds": 2}))
    return project(team(nodes, *edges), server, each=each)


def test_a_model_that_does_its_worst_makes_exactly_the_reported_calls(runtime, server):
    def worst(body):
        if wanted_keys(body):
            return decision("many", "many") if "cannot be used" in user(body) else "Hm."
        uses_tool = system(body) == "Many" and len(body["messages"]) < 8
        return Say(calls=[("calculator", {"expression": "1"})]) if uses_tool else "ok"

    server.script = worst
    assert outcome(runtime, nested(server))["status"] == "completed"
    found = worst_case(parsed(nested(server)), CATALOGUE)
    assert (found.calls, len(server.requests), found.requests, found.cost) == (66, 66, 264, None)
    assert str(found).endswith("The cost is unknown, because the model 'default' has no price.")


def test_cost_needs_prices_and_a_budget_caps_both():
    data = nested()
    data["models"]["default"] |= {"input_price": 1, "output_price": 10, "context_tokens": 9040}
    assert str(worst_case(parsed(data), CATALOGUE)) == (
        "A run makes at most 66 model calls (264 with every retry), which cost at most $3.30."
    )
    capped = worst_case(parsed(data | {"limits": {"max_calls": 10, "max_cost": 0.25}}), CATALOGUE)
    assert (capped.calls, capped.requests, capped.cost) == (10, 10, 0.25)


def test_check_names_what_this_computer_lacks(tmp_path):
    nodes = {
        "a": agent(),
        "b": agent(settings={"model": "local"}),
        "c": node("http", address="https://shop.example/", key_env="SHOP_TOKEN_NOT_SET"),
    }
    hosted = {"provider": "openai-compatible", "base_url": "https://api.openai.com/v1", "model": "any"}
    data = project(team(nodes, "ask > a > b > c > answer")) | {
        "models": {"default": hosted, "local": {"provider": "builtin"}}
    }
    found = studio_json("check", written(tmp_path, data))
    assert [problem["code"] for problem in found["problems"]] == [
        "key_missing",
        "key_missing",
        "model_missing",
    ]
    assert "OPENAI_API_KEY" in json.dumps(found)
    assert found["worst_case"] == {"calls": 4, "requests": 16, "cost": None}


def test_fields_are_checked_behind_a_single_edge_and_so_are_choices():
    triage = agent(settings={"fields": [{"name": "urgency", "type": "choice", "choices": ["low", "high"]}]})
    [problem] = errors({"a": triage, "b": template("{{ input.urgncy }}")}, "ask > a > b > answer")
    assert problem.message.startswith("b: Text names input.urgncy")
    group = node("group", members=["c"], stop_when="input.round > 2")
    assert errors({"a": triage, "b": group, "c": agent()}, "ask > a > b > answer") == []

    router = node("router", routes=[{"name": "one", "when": "input.urgency == 'hihg'"}])
    edges = (("a > b", {"when": 'results.a.urgency != "Low"'}), "ask > a", "b.one > answer", "b > answer")
    found = check(parsed(project(team({"a": triage, "b": router}, *edges))), CATALOGUE)
    assert [problem.message.rpartition(". ")[2] for problem in found] == [
        "Did you mean 'low'?",
        "Did you mean 'high'?",
    ]


def test_members_nest_a_hundred_deep_and_no_deeper(runtime):
    def chain(depth):
        nodes = {f"n{at}": node("group", members=[f"n{at + 1}"], max_rounds=1) for at in range(depth)}
        return nodes | {f"n{depth}": template("deep")}

    data = project(team(chain(100), "ask > n0 > answer"))
    assert (worst_case(parsed(data), CATALOGUE).calls, outcome(runtime, data)["output"]) == (0, "deep")
    assert [problem.code for problem in errors(chain(101), "ask > n0 > answer")] == ["nested_too_deep"]
