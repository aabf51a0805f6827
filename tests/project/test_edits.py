import pytest

from studio.project import chips, edits
from studio.project.chips import Chip
from studio.project.layout import laid_out
from studio.runtime.kinds import CATALOGUE
from tests.support.teams import agent, parsed, project, team, template, two_views


def test_renaming_updates_references_but_not_prose_or_longer_names():
    text = (
        "results.a {{ results.a.x }} {{ results.a_2 }} {% if results['a'] %}{{ input.results.a }}{% endif %}"
    )
    data = project(
        team({"a": agent(), "t": template(text)}, ("ask > a.error > t", {"when": "results.a != 1"}))
    )
    renamed = edits.rename_node(laid_out(parsed(data)), "main", "a", "b", CATALOGUE)
    main = renamed.teams["main"]
    assert list(main.nodes) == ["ask", "b", "t", "answer"]
    assert set(renamed.layout["main"]) == set(main.nodes)
    assert [(edge.origin, edge.to, edge.when) for edge in main.edges] == [
        ("ask", "b", "results.b != 1"),
        ("b.error", "t", "results.b != 1"),
    ]
    assert main.nodes["t"].settings["text"] == (
        "results.a {{ results.b.x }} {{ results.a_2 }} {% if results['b'] %}{{ input.results.a }}{% endif %}"
    )


def test_an_edge_that_leads_back_gets_a_cap():
    before = parsed(two_views())
    caps = [
        edits.connect(before, "main", *ends).teams["main"].edges[-1].max_rounds
        for ends in (("check.rejected", "pro"), ("pro", "con"), ("pro", "pro"))
    ]
    assert caps == [3, None, 3]


def test_an_extension_goes_with_its_last_user():
    both = parsed(two_views())
    for node in ("pro", "con"):
        both = chips.share(both, "main", Chip(node, "calc"))
    one = edits.remove(both, "main", {"pro"}, ())
    assert (list(one.extensions), len(one.teams["main"].edges)) == (["calc"], 4)
    assert edits.detach(one, "main", "con", "calc").extensions == {}
    assert edits.remove_team(one, "main").extensions == {}


@pytest.mark.parametrize(("kind", "names"), [("files", ["files", "files_2", "files"]), ("a2a", ["a2a"] * 3)])
def test_each_agent_gets_its_own_unless_the_kind_links_them(kind, names):
    edited, given = parsed(two_views()), []
    for node in ("pro", "con", "pro"):
        edited, chip = chips.attach(edited, "main", node, kind, CATALOGUE)
        given.append(chip.name)
    assert (given, edited.teams["main"].nodes["pro"].extensions) == (names, (kind,))


def test_a_new_extension_does_not_take_a_name_that_another_node_misses():
    before = parsed(project(team({"a": agent(extensions=["files"]), "b": agent()})))
    assert chips.attach(before, "main", "b", "files", CATALOGUE)[1] == ("b", "files_2")


def test_a_renamed_extension_is_followed_in_every_team_and_by_a_tool_node():
    tool = {"kind": "tool", "extensions": ["calc"], "settings": {"tool": "calc.calculator"}}
    before = parsed(project(team({"a": agent(extensions=["calc"])}), other=team({"t": tool})))
    after = chips.rename(before, "calc", "sums")
    assert (list(after.extensions), chips.users_of(after, "sums")) == (
        ["sums"],
        [("main", "a"), ("other", "t")],
    )
    assert after.teams["other"].nodes["t"].settings == {"tool": "sums.calculator"}


def test_any_title_gives_a_valid_unused_id():
    assert [edits.fresh_id(wish, {"agent"}) for wish in ("Agent", "2nd Opinion!", "翻訳")] == [
        "agent_2",
        "nd_opinion",
        "item",
    ]


def led():
    nodes = {
        "boss": {"kind": "supervisor", "members": ["a", "b"], "policy": {"undo": "back"}},
        "a": agent(policy={"undo": "back"}),
        "b": agent(),
        "back": agent(),
    }
    return parsed(project(team(nodes, "ask > boss > answer")))


def attached(edited):
    return [" ".join(attachment) for attachment in edits.attachments_in(edited.teams["main"])]


def test_attachments_follow_a_rename_and_go_with_either_end():
    assert attached(edits.rename_node(led(), "main", "a", "z", CATALOGUE)) == [
        "boss members z",
        "boss members b",
        "boss undo back",
        "z undo back",
    ]
    left = edits.remove(led(), "main", {"b", "back"}, ())
    assert [node.attached for node in left.teams["main"].nodes.values()] == [(), ("a",), (), ()]
    cut = {edits.Attachment("boss", "members", "a"), edits.Attachment("a", "undo", "back")}
    assert attached(edits.remove(led(), "main", (), (), cut)) == ["boss members b", "boss undo back"]
    assert edits.owners_of(led().teams["main"], "back") == ["boss", "a"]


def test_a_member_is_attached_once_and_a_new_undo_replaces_the_old():
    assert edits.attach_node(led(), "main", edits.Attachment("boss", "members", "a")) == led()
    assert attached(edits.attach_node(led(), "main", edits.Attachment("a", "undo", "b")))[-1] == "a undo b"


@pytest.mark.parametrize(
    ("routes", "origins"),
    [
        ([{"name": "x"}, {"name": "z"}], ["r.x", "r.z", "r"]),
        ([{"name": "y"}, {"name": "x"}], ["r.x", "r.y", "r"]),
        ([{"name": "y"}], ["r.y", "r"]),
        ("wrong", ["r.x", "r.y", "r"]),
    ],
)
def test_edges_follow_their_route(routes, origins):
    router = {"kind": "router", "settings": {"routes": [{"name": "x"}, {"name": "y"}]}}
    before = parsed(project(team({"r": router}, "r.x > answer", "r.y > answer", "r > answer")))
    after = edits.change_settings(before, "main", "r", {"routes": routes}, CATALOGUE)
    assert [edge.origin for edge in after.teams["main"].edges] == origins


def test_attached_nodes_are_laid_out_in_order_below_their_owner():
    assert laid_out(led(), CATALOGUE).layout["main"] == {
        "ask": (0, 0),
        "boss": (240, 0),
        "back": (20, 200),
        "a": (240, 200),
        "b": (460, 200),
        "answer": (480, 0),
    }
