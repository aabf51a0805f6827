import random
from itertools import combinations

import pytest

from studio.project import adding, edits
from studio.project.check import check
from studio.project.format import StickyNote
from studio.project.hearing import hears_request, told_the_request
from studio.project.joining import End, Targets
from studio.project.layout import WIDTH, heights_of, laid_out
from studio.project.sticky_notes import colour_of, size_of, with_notes
from studio.runtime.kinds import CATALOGUE, NODES
from tests.support.teams import agent, parsed, project, team, template


def made(nodes, *edges):
    return laid_out(parsed(project(team(nodes, *edges))), CATALOGUE)


def add(to, kind, slot, at=None):
    return adding.added(to, "main", NODES[kind], slot, at, CATALOGUE)[0]


def edges_of(one):
    return [edge.model_dump(exclude_defaults=True) for edge in one.teams["main"].edges]


def test_a_node_in_a_loop_edge_takes_over_the_cap_and_the_way_out_but_not_the_condition():
    loop = ("b > a", {"when": "input != 'ok'", "max_rounds": 4})
    before = made({"a": agent(), "b": agent()}, "ask > a > b", loop, "b.exhausted > answer")
    after = add(before, "wait", 2)
    assert edges_of(after)[2:] == [
        {"from": "wait", "to": "a", "max_rounds": 4},
        {"from": "wait.exhausted", "to": "answer"},
        {"from": "b", "to": "wait", "when": "input != 'ok'"},
    ]
    assert check(after, CATALOGUE) == []


def test_a_split_edge_keeps_its_place_in_a_join_and_still_guards_its_target():
    nodes = {"gate": {"kind": "approval"}, "send": agent()}
    before = made(nodes, ("gate.approved > send", {"required": True}), "ask > gate", "ask > send > answer")
    edges = edges_of(add(before, "guardrail", 0))
    assert edges[0] == {"from": "guardrail.passed", "to": "send", "required": True}
    assert edges[-1] == {"from": "gate.approved", "to": "guardrail"}


def test_members_and_notes_make_way_with_their_cards():
    before = made(
        {"boss": {"kind": "supervisor", "members": ["a", "b"]}, "a": agent(), "b": agent()},
        "ask > boss > answer",
    )
    before = with_notes(before, "main", {"near": StickyNote(at=(0, -150)), "far": StickyNote(at=(240, -150))})
    after = add(before, "agent", 0)
    shifts = {node: after.layout["main"][node][0] - x for node, (x, _) in before.layout["main"].items()}
    assert shifts == {"ask": 0, "boss": 240, "a": 240, "b": 240, "answer": 240}
    assert [note.at[0] for note in after.sticky_notes["main"].values()] == [0, 480]


@pytest.mark.parametrize(
    ("selected", "kind", "slot"),
    [
        ("ask", "agent", 0),
        ("gate", "agent", End("gate", "outlet", "rejected")),
        ("boss", "fail", End("boss", "outlet", "out")),
        ("answer", "template", 2),
        ("one", "agent", End("boss", "members")),
        ("one", "approval", None),
    ],
)
def test_the_next_node_goes_where_it_is_expected(selected, kind, slot):
    nodes = {"gate": {"kind": "approval"}, "boss": {"kind": "supervisor", "members": ["one"]}, "one": agent()}
    main = made(nodes, "ask > gate.approved > boss > answer").teams["main"]
    assert adding.slot_after(main, selected, NODES[kind], CATALOGUE) == slot


def test_a_second_edge_is_refused_only_from_the_same_port_without_a_condition():
    edges = "ask > gate.approved > answer", ("ask > answer", {"when": "true"})
    main = made({"gate": {"kind": "approval"}}, *edges).teams["main"]
    into = Targets(main, End("answer", "inlet"), CATALOGUE)
    refused = [
        bool(into.refusal(*end)) for end in (("gate", "approved"), ("gate", "rejected"), ("ask", "out"))
    ]
    assert refused == [True, False, False]


@pytest.mark.parametrize("seed", range(5))
def test_nodes_added_after_any_others_never_overlap_or_break_the_wiring(seed):
    chance = random.Random(seed)
    built, _ = adding.started(edits.new_project(), "main", "supervisor", CATALOGUE)
    for _ in range(30):
        main, kind = built.teams["main"], NODES[chance.choice(["agent", "supervisor", "approval", "fail"])]
        node = chance.choice(list(main.nodes))
        slot = adding.slot_after(main, node, kind, CATALOGUE)
        if main.nodes[node].kind == "supervisor" and chance.random() < 0.6:
            slot = End(node, "members")
        if slot is not None and not adding.refusal_to_add(main, kind, slot, CATALOGUE):
            built = add(built, kind.name, slot)
    places, heights = built.layout["main"], heights_of(built.teams["main"], CATALOGUE)
    assert len(places) > 15
    for above, below in combinations(sorted(places, key=lambda node: places[node][1]), 2):
        is_beside = abs(places[above][0] - places[below][0]) >= WIDTH
        assert is_beside or places[above][1] + heights[above] <= places[below][1], (above, below)
    errors = [problem.message for problem in check(built, CATALOGUE) if problem.severity == "error"]
    assert [message for message in errors if "has no members" not in message] == []


@pytest.mark.parametrize(
    ("between", "hears"),
    [
        ({"kind": "guardrail"}, True),
        (template("Read: {{ input | trim }}"), True),
        (template("{{ request }}"), True),
        (template("{{ input.title }} {{ 'request' }} input"), False),
        (agent("{{ request }}"), False),
    ],
)
def test_an_agent_hears_the_question_only_if_the_steps_before_pass_it_on(between, hears):
    nodes = {"x": between, "boss": {"kind": "supervisor", "members": ["a"]}, "a": agent()}
    before = made(nodes, "ask > x > boss > answer")
    assert hears_request(before.teams["main"], "a", CATALOGUE) == hears
    assert hears_request(told_the_request(before, "main", "a").teams["main"], "a", CATALOGUE)


def test_a_condition_gets_room_in_an_automatic_layout():
    places = made({"a": agent()}, "ask > a", ("a > answer", {"when": "true"})).layout["main"]
    assert places == {"ask": (0, 0), "a": (240, 0), "answer": (580, 0)}


def test_a_note_of_any_size_or_colour_can_be_shown():
    note = StickyNote(size=(-5, 0), colour="mauve")
    assert (size_of(note), colour_of(note)) == ((100, 50), "yellow")
