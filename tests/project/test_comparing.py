from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from studio import bundled
from studio.project import edits
from studio.project.comparing import compare
from studio.project.comparing_words import differing
from studio.project.edits import Attachment
from studio.project.file import load
from studio.project.layout import laid_out
from studio.runtime.kinds import CATALOGUE
from tests.support.teams import agent, node, parsed, project, team, template, two_views


def told(before, after):
    return [(one.mark, one.text, one.before, one.after) for one in compare(before, after, CATALOGUE).changes]


def placed(data):
    spots = {"ask": 0, "a": 1, "b": 2, "c": 2, "boss": 3, "answer": 4}
    layout = {
        name: {one: [240 * spots[one], 0] for one in held["nodes"]} for name, held in data["teams"].items()
    }
    return parsed(data | {"layout": layout})


def test_nodes_edges_and_members_are_told_and_marked_in_every_team():
    inner = {"a": agent(), "b": agent()}
    before = project(
        team({"a": agent("Be brief."), "b": template("x")}, "ask > a > b > answer"),
        inner=team(inner | {"boss": node("supervisor", members=["a"])}),
    )
    after = project(
        team({"a": agent("Be kind."), "c": agent("New")}, ("ask > a", {"when": "input"}), "a > c > answer"),
        inner=team(inner | {"boss": node("supervisor", members=["b"])}),
    )
    assert told(placed(before), placed(after)) == [
        ("changed", "a: Instructions", "Be brief.", "Be kind."),
        ("added", "Agent “c”", "", "Instructions: New"),
        ("removed", "Template “b”", "Text: x", ""),
        ("changed", "Edge from ask to a: Condition", "", "input"),
        ("added", "Edge from a to c", "", ""),
        ("added", "Edge from c to answer", "", ""),
        ("removed", "Edge from a to b", "", ""),
        ("removed", "Edge from b to answer", "", ""),
        ("added", "b as a member of boss", "", ""),
        ("removed", "a as a member of boss", "", ""),
    ]
    found = compare(placed(before), placed(after), CATALOGUE)
    edges = {0: "changed", 1: "added", 2: "added", 3: "removed", 4: "removed"}
    assert found.marks == {
        "main": {"a": "changed", "c": "added", "b": "removed"} | edges,
        "inner": {Attachment("boss", "members", "b"): "added", Attachment("boss", "members", "a"): "removed"},
    }
    assert [(edge.source, edge.to) for edge in found.overlay.teams["main"].edges[3:]] == [
        ("a", "b"),
        ("b", "answer"),
    ]
    assert [found.overlay.layout["main"][one] for one in "cb"] == [(480, 0), (480, 160)]


def test_a_renamed_node_is_one_change():
    before = laid_out(parsed(two_views()), CATALOGUE)
    after = edits.rename_node(before, "main", "pro", "fan", CATALOGUE)
    assert told(before, edits.change_node(after, "main", "fan", title="Fan")) == [
        ("changed", "Fan: Name", "pro", "Fan")
    ]


def test_what_has_no_card_is_told_too():
    data = project(team({"a": agent(extensions=["docs"])}, "ask > a > answer"))
    before = placed(data | {"extensions": {"docs": {"kind": "files", "settings": {"folder": "x"}}}})
    changes = {
        "extensions": {"docs": {"kind": "files", "settings": {"folder": "x", "writable": True}}},
        "limits": {"max_calls": 5},
        "models": {"default": {"provider": "builtin"}},
        "sticky_notes": {"main": {"n": {"text": "Ask Ann"}}},
    }
    after = edits.move(placed(data | changes), "main", {"ask": (0, 50)})
    assert told(before, after) == [
        ("added", "Sticky note", "", "Text: Ask Ann"),
        ("changed", "Position of ask", "", ""),
        ("changed", "Files “docs”: It may write files there", "No", "Yes"),
        ("changed", "Model “default”: Provider", "rehearsal", "builtin"),
        ("changed", "Project: Most model calls", "", "5"),
    ]
    assert compare(before, after, CATALOGUE).marks == {"main": {"a": "changed"}}


def test_any_two_examples_can_be_laid_over_each_other():
    examples = [load(path) for path in sorted(bundled.EXAMPLES.glob("*.json"))]
    for before, after in pairwise(examples):
        found = compare(before, after, CATALOGUE)
        assert found.overlay.teams.keys() == before.teams.keys() | after.teams.keys()
        assert all(
            held.nodes.keys() <= found.overlay.layout[name].keys()
            for name, held in found.overlay.teams.items()
        )
        assert told(before, before) == []


def test_only_the_words_that_differ_are_marked():
    assert differing("Be very brief, and calm.", "Be brief, and kind.") == (
        [("Be ", False), ("very ", True), ("brief, and ", False), ("calm", True), (".", False)],
        [("Be ", False), ("brief, and ", False), ("kind", True), (".", False)],
    )


@given(st.text("ab ,\n"), st.text("ab ,\n"))
def test_no_word_is_lost_in_marking(before, after):
    assert ["".join(text for text, _ in side) for side in differing(before, after)] == [before, after]
