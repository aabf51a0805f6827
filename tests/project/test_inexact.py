"""Collapsing and unpacking refuse, by name, whatever could change a team's answers."""

import pytest

from studio.project.boundary import Inexact
from studio.project.collapsing import collapse
from studio.project.layout import laid_out
from studio.project.unpacking import unpack
from studio.runtime.kinds import CATALOGUE
from tests.support.teams import agent, node, parsed, project, team, template

PLAIN = {name: template(name) for name in "abc"}
LINE = "ask > a > b > c > answer"
TALKING = agent(extensions=["talk"])


def opened(main, **teams):
    data = project(main, **teams) | {"extensions": {"talk": {"kind": "a2a"}}}
    data["models"]["spare"] = data["models"]["default"]
    return laid_out(parsed(data), CATALOGUE)


def back(route):
    return route, {"max_rounds": 2}


@pytest.mark.parametrize(
    ("nodes", "edges", "chosen", "words"),
    [
        ({"a": TALKING, "c": TALKING}, [LINE], "ab", "exchanges messages with agents outside the selection"),
        ({}, [LINE, "a > nobody"], "ab", "The edge from a to nobody has a loose end"),
        ({}, ["ask > a > c > answer", "b > c"], "ab", "Nothing leads to b."),
        (
            {"d": template("d")},
            ["ask > a > b > c > answer", back("c > a"), "b > d"],
            "bd",
            "Only a part of the selection repeats in the loop from c to a",
        ),
        ({"a": template("{% set input = 1 %}{{ input }}")}, [LINE], "ab", "a meaning of its own"),
        (
            {"b": template("{{ results.b }}")},
            [LINE, back("c > a")],
            "b",
            "b reads what b gave in the round before",
        ),
        (
            {"c": template("{{ results }}")},
            [LINE],
            "ab",
            "c reads all earlier results at once, and would miss",
        ),
        (
            {"b": node("remote_agent", address="https://a.example")},
            [LINE],
            "bc",
            "b sends this team's request along",
        ),
    ],
)
def test_collapsing(nodes, edges, chosen, words):
    with pytest.raises(Inexact, match=words):
        collapse(opened(team(PLAIN | nodes, *edges)), "main", list(chosen), (), "Part", CATALOGUE)


PART = {"part": node("team", team="inner")}
AROUND = team(PART, "ask > part > answer")


def inner(one, **policy):
    return team({"x": one}, "ask > x > answer") | {"policy": policy}


@pytest.mark.parametrize(
    ("main", "called", "words"),
    [
        (AROUND, {"nodes": {"x": template("x")}}, "does not run another team with an Input and an Output"),
        (
            team(PART | {"s": node("supervisor", members=["part"])}, "ask > s > answer"),
            inner(template("x")),
            "s calls part as one step",
        ),
        (
            team(PART | PLAIN, "ask > a > part > b > answer", back("b > a")),
            team({"x": template("x"), "y": template("y")}, "ask > x > answer", "ask > y"),
            "y would no longer run in every round",
        ),
        (AROUND, inner(template("{{ results }}")), "x takes its team's request or results as a whole"),
        (
            team(PART | {"a": TALKING}, "ask > a > part > answer"),
            inner(TALKING),
            "x could then exchange messages with a",
        ),
        (AROUND | {"policy": {"fallback_model": "spare"}}, inner(agent()), "x has no fallback model"),
    ],
)
def test_unpacking(main, called, words):
    with pytest.raises(Inexact, match=words):
        unpack(opened(main, inner=called), "main", "part", CATALOGUE)


def test_an_unpacked_agent_keeps_the_fallback_model_of_its_team():
    before = opened(AROUND, inner=inner(agent(), fallback_model="spare"))
    assert (
        unpack(before, "main", "part", CATALOGUE).project.teams["main"].nodes["x"].policy.fallback_model
        == "spare"
    )
