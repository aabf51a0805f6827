"""What Only new remembers when a Map that it does not feed fails, and in a project that was never saved."""

import pytest

from studio.runtime.seen.lists import SeenList, forget_unsaved
from tests.support.teams import node, outcome, parsed, project, team, template, until

ONLY = project(team({"only": node("only_new")}, "ask > only > answer"))
EACH = team({"sum": template("{{ 1 // input }}")}, "ask > sum > answer")


def test_a_new_project_does_not_remember_for_the_last_unsaved_one(runtime, home):
    assert outcome(runtime, ONLY, ["a"])["output"] == ["a"]
    assert outcome(runtime, ONLY, ["a", "b"])["output"] == ["b"]
    remembered = SeenList(home, parsed(ONLY), None, ("main", "only"))
    until(lambda: remembered.counts() == (2, {}))
    forget_unsaved(home)
    assert outcome(runtime, ONLY, ["a", "b"])["output"] == ["a", "b"]


@pytest.mark.parametrize(
    ("edges", "inner"),
    [
        (("ask > first > only > answer", "only > map"), "within"),
        (("ask > only > answer", "ask > first > map"), "beside"),
    ],
)
def test_a_failed_item_of_another_list_makes_none_of_its_items_new_again(runtime, edges, inner):
    mapped = node("map", team="each", items="{{ [0, 1] }}")
    nodes = {"first": template("{{ input }}"), "only": node("only_new")}
    nodes["map"] = node("map", team="within") if inner == "within" else mapped
    within = team({"map": mapped}, "ask > map > answer")
    data = project(team(nodes, *edges), each=EACH, within=within)
    first = outcome(runtime, data, ["a", "b"])
    assert (first["output"], [one for one in first["warnings"] if "remembers" in one]) == (["a", "b"], [])
    assert outcome(runtime, data, ["a", "b", "c"])["output"] == ["c"]
