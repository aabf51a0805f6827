"""Copying and pasting, within a project and between two."""

import pytest

from studio import bundled
from studio.errors import StudioError
from studio.project import clipboard, edits
from studio.project.check import check
from studio.project.file import dumps, load, loads
from studio.project.format import StickyNote
from studio.project.layout import laid_out
from studio.project.limits import MAX_NODES
from studio.project.sticky_notes import notes_of, with_notes
from studio.runtime.kinds import CATALOGUE
from tests.support.teams import agent, node, parsed, project, team, template


def opened(data):
    return laid_out(parsed(data), CATALOGUE)


def paste(source, nodes, target, into="main", notes=()):
    text = dumps(clipboard.copied(source, "main", nodes, notes, CATALOGUE))
    return clipboard.pasted(target, into, clipboard.clip_in(loads(text), CATALOGUE), (0, 500), CATALOGUE)


def test_two_linked_copies_have_their_own_edge_and_name_each_other():
    nodes = {
        "first": agent(),
        "writer": agent(title="Writer"),
        "writer_2": agent("{{ results.writer }} {{ results.first }}", title="Writer 2"),
    }
    edges = "ask > first > writer", ("writer > writer_2", {"when": "results.writer"}), "writer_2 > answer"
    before = with_notes(opened(project(team(nodes, *edges))), "main", {"note": StickyNote(at=(500, -200))})
    done = paste(before, {"writer", "writer_2"}, before, notes={"note"})
    main = done.project.teams["main"]
    assert [(one, main.title_of(one)) for one in sorted(done.nodes)] == [
        ("writer_3", "Writer 3"),
        ("writer_4", "Writer 4"),
    ]
    assert main.nodes["writer_4"].settings == {"instructions": "{{ results.writer_3 }} {{ results.first }}"}
    assert [(edge.origin, edge.to, edge.when) for edge in main.edges[4:]] == [
        ("writer_3", "writer_4", "results.writer_3")
    ]
    assert (done.project.layout["main"]["writer_3"], notes_of(done.project, "main")["note_2"].at) == (
        (0, 700),
        (20, 500),
    )
    assert edits.remove(done.project, "main", done.nodes, ()).teams == before.teams


def test_members_go_with_their_owner_but_a_shared_one_survives_a_cut():
    nodes = {
        "boss": node("supervisor", members=["a", "b"], policy={"undo": "back"}),
        "other": node("group", members=["b"]),
    } | dict.fromkeys(("a", "b", "back"), agent())
    before = opened(project(team(nodes)))
    assert paste(before, {"boss"}, before).project.teams["main"].nodes["boss_2"].attached == (
        "a_2",
        "b_2",
        "back_2",
    )
    assert list(clipboard.cut(before, "main", {"boss"}, ()).teams["main"].nodes) == [
        "ask",
        "other",
        "b",
        "answer",
    ]


def test_a_second_input_or_output_is_left_out_and_the_first_is_meant_instead():
    source = opened(project(team({"t": template("{{ results.ask }}")}, "ask > t > answer")))
    target = edits.rename_node(opened(project(team({}))), "main", "ask", "start", CATALOGUE)
    done = paste(source, source.teams["main"].nodes, target)
    main = done.project.teams["main"]
    assert (done.nodes, done.left_out, main.edges) == ({"t"}, ("Input", "Output"), ())
    assert main.nodes["t"].settings == {"text": "{{ results.start }}"}


def equipped(word):
    inner = team({"a": agent(word, settings={"model": "big"}, extensions=["calc"])}, "ask > a > answer")
    data = project(team({"user": agent(extensions=["helper"])}), inner=inner, unused=team({}))
    data["models"] = {name: {"provider": "ollama", "model": word} for name in ("default", "big")}
    data["extensions"]["helper"] = {"kind": "team_tool", "settings": {"team": "inner"}}
    return opened(data)


def test_what_clashes_gets_a_new_name_and_what_is_equal_is_reused():
    source, target = equipped("source"), equipped("target")
    once = paste(source, {"user"}, target).project
    twice = paste(source, {"user"}, once).project
    for edited in (once, twice):
        assert list(edited.teams) == ["main", "inner", "unused", "inner_2"]
        assert {name: one.model for name, one in edited.models.items()} == {
            "default": "target",
            "big": "target",
            "big_2": "source",
        }
        assert {name: one.settings.get("team") for name, one in edited.extensions.items()} == {
            "calc": None,
            "helper": "inner",
            "helper_2": "inner_2",
        }
    assert twice.teams["inner_2"].nodes["a"].settings == {"instructions": "source", "model": "big_2"}
    assert twice.teams["main"].nodes["user_3"].extensions == ("helper_2",)
    assert twice.layout["inner_2"] == source.layout["inner"]


def test_a_team_node_pasted_into_its_own_team_gets_a_copy_of_it():
    before = opened(project(team({"t": node("team", team="inner")}), inner=team({}, "ask > answer")))
    after = paste(before, {"t"}, before, "inner").project
    assert after.teams["inner"].nodes["t"].settings == {"team": "inner_2"}
    assert [one.code for one in check(after, CATALOGUE) if one.severity == "error"] == []


@pytest.mark.parametrize("path", sorted(bundled.EXAMPLES.glob("*.json")), ids=lambda path: path.stem)
def test_the_text_of_a_whole_example_pastes_into_an_empty_project(path):
    example = load(path)
    clip = clipboard.clip_in(example, CATALOGUE)
    after = clipboard.pasted(edits.new_project(), "main", clip, (0, 0), CATALOGUE).project
    assert after.extensions == example.extensions
    assert {name: (one.nodes, one.edges) for name, one in after.teams.items()} == {
        name: (one.nodes, one.edges) for name, one in example.teams.items()
    }


def test_a_member_that_is_missing_does_not_come_to_mean_a_stranger():
    source = opened(project(team({"boss": node("supervisor", members=["a"], policy={"undo": "a"})})))
    after = paste(source, {"boss"}, opened(project(team({"a": agent()})))).project
    assert after.teams["main"].nodes["boss"].attached == ()


def test_more_than_a_team_may_hold_is_refused():
    crowd = parsed(project(team({f"n{number}": {"kind": "template"} for number in range(MAX_NODES)})))
    with pytest.raises(StudioError, match="more than 15,000 nodes"):
        clipboard.clip_in(crowd, CATALOGUE)
