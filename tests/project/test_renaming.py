"""Whatever is renamed, all that names it follows."""

import copy

import pytest

from studio.project import edits, renaming
from studio.project.check import check
from studio.project.collapsing import collapse
from studio.project.format import StickyNote
from studio.project.layout import laid_out
from studio.project.sticky_notes import with_notes
from studio.project.uses import uses_in
from studio.runtime.kinds import CATALOGUE
from tests.support.teams import agent, node, parsed, project, team, template

TRIAGE = agent(settings={"fields": [{"name": "urgency"}, {"name": "topic"}]})


def texts(edited, name="main"):
    nodes = edited.teams[name].nodes
    return {at: one.settings["text"] for at, one in nodes.items() if "text" in one.settings}


def with_rows(edited, node_id, change, key="fields", name="main"):
    settings = copy.deepcopy(edited.teams[name].nodes[node_id].settings)
    change(settings[key])
    return edits.change_settings(edited, name, node_id, settings, CATALOGUE)


def typed(edited, node_id, at, *names, **where):
    for name in names:
        edited = with_rows(edited, node_id, lambda rows, name=name: rows[at].update(name=name), **where)
    return edited


def retyped(old, new):
    """Backspace until it is empty, then letter by letter."""
    return [old[:at] for at in reversed(range(len(old)))] + [new[: at + 1] for at in range(len(new))]


def test_only_what_is_evaluated_counts_as_reading():
    text = (
        "input.a {# {{ input.b }} #} {% raw %}{{ input.c }}{% endraw %} {{ 'input.d }}' ~ input . e }} "
        """{{ {"k": {"l": 1}} and request["f"][0].input | input }} """
        "{{ dict(input=results.g) }} {# {{ details"
    )
    assert [use.path for use in uses_in(text)] == [
        ("input", "e"),
        ("request", "f", "0", "input"),
        ("results", "g"),
        ("details",),
    ]


def test_a_field_is_followed_wherever_its_record_goes():
    nodes = {
        "triage": TRIAGE,
        "other": TRIAGE,
        "check": node("approval"),
        "next": template("{{ input.urgency }} {{ results.triage['urgency'] }} urgency {{ input.topic }}"),
        "later": template("{{ input.urgency }} {{ results.check.urgency }}"),
        "no": template("{{ input.value.urgency }} {{ input.urgency }}"),
        "both": template("{{ input[0].urgency }} {{ input[1].urgency }} {{ results.other.urgency }}"),
    }
    edges = (
        "ask > triage > check.approved > next > later",
        "check.rejected > no",
        ("triage > both", {"when": "input.urgency == 'urgency'"}),
        ("ask > other > both", {"when": "input.urgency"}),
    )
    after = typed(parsed(project(team(nodes, *edges))), "triage", 0, *retyped("urgency", "priority"))
    assert texts(after) == {
        "next": "{{ input.priority }} {{ results.triage['priority'] }} urgency {{ input.topic }}",
        "later": "{{ input.urgency }} {{ results.check.priority }}",
        "no": "{{ input.value.priority }} {{ input.urgency }}",
        "both": "{{ input[0].priority }} {{ input[1].urgency }} {{ results.other.urgency }}",
    }
    conditions = [edge.when for edge in after.teams["main"].edges if edge.when]
    assert conditions == ["input.priority == 'urgency'", "input.urgency", "input.urgency"]


@pytest.fixture
def two_fields():
    nodes = {"triage": TRIAGE, "t": template("{{ input.urgency }} {{ input.topic }} {{ input.gone }}")}
    return parsed(project(team(nodes, "ask > triage > t > answer")))


@pytest.mark.parametrize("name", ["topic_2", "gone_by", "due date"])
def test_mentions_stay_apart_through_empty_and_clashing_names(two_fields, name):
    after = typed(two_fields, "triage", 0, *retyped("urgency", name), "last")
    assert texts(after) == {"t": "{{ input.last }} {{ input.topic }} {{ input.gone }}"}


def test_two_fields_can_swap_names_and_places_while_they_clash(two_fields):
    clashing = with_rows(
        typed(two_fields, "triage", 0, "topic"), "triage", lambda rows: rows[0].update(type="date")
    )
    after = typed(with_rows(clashing, "triage", list.reverse), "triage", 0, "urgency")
    assert texts(after) == {"t": "{{ input.topic }} {{ input.urgency }} {{ input.gone }}"}


def test_no_field_inherits_the_mentions_of_one_that_was_removed_without_a_name(two_fields):
    after = with_rows(typed(two_fields, "triage", 0, ""), "triage", lambda rows: rows.pop(0))
    after = typed(after, "triage", 0, "", "subject")
    assert texts(after) == {"t": "{{ input._removed }} {{ input.subject }} {{ input.gone }}"}


def test_an_inputs_field_is_followed_by_the_request_the_sample_and_into_a_team():
    main = team(
        {"t": template("{{ request.name }}"), "in": node("team", team="inner")}, "ask > t", "ask > in"
    )
    main["nodes"]["ask"] = node("input", fields=[{"name": "name"}])
    inner = team({"t": template("{{ request.name }} {{ input.name }}")}, "ask > t > answer")
    before = parsed(project(main, inner=inner) | {"sample_input": {"name": "Ada"}})
    after = typed(before, "ask", 0, *retyped("name", "who"))
    assert (texts(after), texts(after, "inner"), after.sample_input) == (
        {"t": "{{ request.who }}"},
        {"t": "{{ request.who }} {{ input.who }}"},
        {"who": "Ada"},
    )


def test_a_field_is_followed_out_of_a_team_and_out_of_a_map():
    nodes = {
        "one": node("team", team="inner"),
        "all": node("map", team="inner"),
        "t": template("{{ results.one.urgency }} {% for x in results.all %}{{ x.urgency }}{% endfor %}"),
    }
    before = parsed(
        project(team(nodes, "ask > one > all > t"), inner=team({"a": TRIAGE}, "ask > a > answer"))
    )
    assert texts(typed(before, "a", 0, "", "u", name="inner")) == {
        "t": "{{ results.one.u }} {% for x in results.all %}{{ x.u }}{% endfor %}"
    }


def test_a_field_is_followed_into_a_collapsed_team():
    nodes = {"triage": TRIAGE, "a": template("a"), "b": template("{{ results.triage.urgency }}")}
    before = laid_out(parsed(project(team(nodes, "ask > triage > a > b > answer"))))
    folded = collapse(before, "main", {"b"}, (), "Part", CATALOGUE).project
    assert texts(typed(folded, "triage", 0, "u"), "part")["b"] == "{{ request.triage.u }}"


def test_a_field_of_a_lists_items_is_followed():
    nodes = {
        "a": agent(settings={"fields": [{"name": "tasks", "type": "list", "fields": [{"name": "what"}]}]}),
        "t": template("{{ input.tasks[0].what }}{% for one in input.tasks %}{{ one.what }}{% endfor %}"),
        "each": node("map", team="inner", items="{{ input.tasks }}"),
    }
    inner = team({"t": template("{{ input.what }}")}, "ask > t > answer")
    before = parsed(project(team(nodes, "ask > a > t", "a > each"), inner=inner))
    after = with_rows(before, "a", lambda rows: rows[0]["fields"][0].update(name="job"))
    after = typed(after, "a", 0, "todo")
    assert (texts(after), texts(after, "inner")) == (
        {"t": "{{ input.todo[0].job }}{% for one in input.todo %}{{ one.job }}{% endfor %}"},
        {"t": "{{ input.job }}"},
    )


def test_a_route_is_followed_where_it_is_compared():
    text = (
        "{{ details.r.route == '%s' }} {{ \"%s\" not in details.r.routes }} {{ details.r.route != 'b' }} 'a'"
    )
    nodes = {"r": node("router", routes=[{"name": "a"}, {"name": "b"}]), "t": template(text % ("a", "a"))}
    after = typed(parsed(project(team(nodes, "ask > r > t"))), "r", 0, "", "b", "bills", key="routes")
    assert texts(after) == {"t": text % ("bills", "bills")}


def test_a_team_is_followed_by_nodes_extensions_tools_places_and_notes():
    nodes = {
        "t": node("team", team="inner"),
        "m": node("map", team="inner"),
        "use": node("tool", tool="helper.inner", extensions=["helper"]),
    }
    data = project(team(nodes, "ask > t > m > use > answer"), inner=team({}, "ask > answer"))
    data["extensions"] = {"helper": {"kind": "team_tool", "settings": {"team": "inner"}}}
    before = with_notes(laid_out(parsed(data)), "inner", {"note": StickyNote(text="Hello")})
    after = renaming.rename_team(before, "inner", "desk", CATALOGUE)
    assert "inner" not in after.model_dump_json()
    assert check(after, CATALOGUE) == check(before, CATALOGUE)
    assert renaming.rename_team(after, "desk", "inner", CATALOGUE) == before
    assert edits.remove_team(after, "desk").sticky_notes == {}


def test_a_model_is_followed_by_nodes_fallbacks_and_extensions():
    nodes = {"a": agent("big", settings={"model": "big"}), "b": agent(policy={"fallback_model": "big"})}
    data = project(team(nodes) | {"policy": {"fallback_model": "big"}})
    data["models"]["big"] = {"provider": "rehearsal"}
    [key] = [
        name
        for name, one in CATALOGUE.extensions["knowledge"].settings.model_fields.items()
        if "model" in name
    ]
    data["extensions"] = {"docs": {"kind": "knowledge", "settings": {key: "big"}}}
    after = renaming.rename_model(parsed(data), "big", "large", CATALOGUE).model_dump_json()
    assert (after.count('"large"'), after.count('"big"'), '"instructions":"big"' in after) == (5, 1, True)


def test_a_supervisors_examples_follow_a_member():
    boss = node("supervisor", members=["writer"], examples=[{"request": "r", "members": ["Writer", "other"]}])
    before = laid_out(parsed(project(team({"boss": boss, "writer": agent(title="Writer")}))))
    after, new = renaming.retitled(before, "main", "writer", "The poet", CATALOGUE)
    boss = after.teams["main"].nodes["boss"]
    assert (new, boss.members, boss.settings["examples"][0]["members"]) == (
        "the_poet",
        (new,),
        [new, "other"],
    )
