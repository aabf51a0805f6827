"""A preview sees what the step saw: its own scope and round, and the pins."""

import pytest

from studio.project import edits
from studio.project.layout import laid_out
from studio.project.readable import Reader, mentions_for
from studio.runtime.job import Job
from studio.runtime.kinds import CATALOGUE
from studio.runtime.last_values import values_for
from studio.runtime.suggestions import SOURCES, Asker
from tests.support.teams import node, parsed, project, settled, team, template

SEEN = "{{ request }}|{{ input }}|{{ results.first }}|{{ results.last }}"


def ran(runtime, data, value="q"):
    built = laid_out(parsed(data))
    run = runtime.start(job := Job.checked(built), value, grants=job.wants)
    assert settled(run)["status"] == "completed"
    return built, run


def last_result(run, name):
    return run.detail([step for step in run.steps() if step["node"] == name][-1]["step"])["gave"]["value"]


def test_in_a_loop_inside_a_map_the_preview_is_what_the_last_step_gave(runtime):
    nodes = {
        "first": template("f{{ input | length }}"),
        "seen": template(SEEN),
        "last": template("l{{ input | length }}"),
    }
    inner = team(
        nodes, "ask > first > seen > last", ("last > first", {"max_rounds": 3}), "last.exhausted > answer"
    )
    main = team({"each": node("map", team="inner", concurrency=1)}, "ask > each > answer")
    built, run = ran(runtime, project(main, inner=inner), ["a", "bb"])
    values = values_for(Reader("inner", "seen"), built, run, {})
    assert (values.render(SEEN), values.origin) == (last_result(run, "seen"), "the last run, round 3")
    assert values.render(SEEN).startswith("bb|f2|f2|l")


def test_an_inner_loop_starts_afresh_in_each_outer_round(runtime):
    nodes = {
        "first": template("{{ input | length }}"),
        "seen": template(SEEN),
        "last": template("x"),
        "end": template("y"),
    }
    again = {"max_rounds": 5, "when": "results.first == 1 and not results.seen is endingwith('x')"}
    edges = ("ask > first > seen > last > end", ("last > seen", again), ("end > first", {"max_rounds": 2}))
    built, run = ran(runtime, project(team(nodes, *edges, "end.exhausted > answer")))
    assert (
        values_for(Reader("main", "seen"), built, run, {}).render(SEEN)
        == last_result(run, "seen")
        == "q|2|2|"
    )


@pytest.fixture
def line(runtime):
    nodes = {"first": template("{{ {'rows': [{'price': 3}], 'ok': true} }}"), "seen": template("x")}
    return ran(runtime, project(team(nodes, "ask > first > seen > answer")))


def test_pins_renames_and_new_nodes(line):
    built, run = line
    pins = {("main", "first"): {"port": "out", "value": "pinned"}}
    values = values_for(Reader("main", "seen"), built, run, pins)
    assert (values.render("{{ input }} {{ results.first }}"), values.origin) == (
        "pinned pinned",
        "the last run, with pins",
    )
    alone = values_for(Reader("main", "seen"), built, None, pins)
    assert (
        alone.preview("{{ input }} {{ request }}", built.teams["main"]) == "pinned «the question: no value»"
    )

    built = edits.rename_node(built, "main", "first", "start", CATALOGUE)
    built = edits.add_node(
        built, "main", "new", parsed(project(team({"a": node("list")}))).teams["main"].nodes["a"], (0, 0)
    )
    built = edits.connect(built, "main", "start", "new")
    values = values_for(reader := Reader("main", "new"), built, run, {})
    assert values.render("{{ input.ok }} {{ results.start.rows[0].price }}") == "true 3"
    assert SOURCES["columns"](Asker(built, reader, values)) == {"price": "3"}
    listed = mentions_for(built.teams["main"], reader, CATALOGUE, values.names)
    assert [(one.words, one.type) for one in listed if one.is_listed] == [
        ("What arrives here", "any"),
        ("Start's result", "any"),
        ("Start's rows", "records"),
        ("Start's ok", "yes_no"),
        ("The team's question", "any"),
    ]


def test_a_member_sees_what_its_owner_saw_and_a_stop_condition_the_last_message(runtime):
    nodes = {
        "first": template("f"),
        "talk": node("group", members=["one"], max_rounds=2),
        "one": template("hi"),
    }
    built, run = ran(runtime, project(team(nodes, "ask > first > talk > answer")))
    assert (
        values_for(Reader("main", "one"), built, run, {}).render("{{ request }}{{ results.first }}") == "qf"
    )
    message = values_for(Reader("main", "talk", is_condition=True), built, run, {})
    assert message.holds("input.text == 'hi' and input.round == 2")


def test_an_error_edge_carries_the_error(runtime):
    built, run = ran(
        runtime, project(team({"sum": node("tool", extensions=["calc"])}, "ask > sum.error > answer")), "1/0"
    )
    reader = Reader("main", "sum", built.teams["main"].edges[1])
    assert values_for(reader, built, run, {}).holds("input.code == 'tool_failed'")
