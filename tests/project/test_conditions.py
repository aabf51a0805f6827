"""Rows mean what they say in the real core, and read back as they were written."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studio import _core, bundled
from studio.project.braces import as_prose, pasted
from studio.project.conditions import COMPARISONS, Condition, Row, read_condition
from studio.project.file import load
from studio.project.in_words import condition_in_words, template_in_words
from studio.values import encode
from tests.support.teams import agent, parsed, project, team

ABSENT = object()


def rendered(template, value):
    return json.loads(_core.Template(template).render(encode({"input": value, "request": "", "results": {}})))


def holds(row, value):
    return bool(rendered(f"{{{{ {row.expression} }}}}", {} if value is ABSENT else {"x": value}))


@pytest.mark.parametrize(
    ("comparison", "value", "holding", "others"),
    [
        ("is", "Yes ", ["yes", " YES\n"], ["yes.", "", None, ABSENT]),
        ("is", "ÄRGER", ["ärger"], ["arger"]),
        ("is_not", "yes", ["no", "", None, ABSENT], [" Yes "]),
        ("contains", "No", ["I kNOw"], ["yes", None, ABSENT]),
        ("contains", " no ", ["say no more"], ["know"]),
        ("lacks", "no", ["yes", None, ABSENT], ["NO"]),
        ("starts", "no", ["\n No, thanks"], ["oh no", None, ABSENT]),
        ("starts_not", "no", ["oh no", None], ["No"]),
        ("ends", "done", ["All DONE\n"], ["done it", None]),
        ("empty", None, ["", " \n", [], {}, None, ABSENT], ["a", ["a"]]),
        ("filled", None, ["a", ["a"]], [" ", [], None, ABSENT]),
        ("yes", None, [True], [False, None, ABSENT]),
        ("no", None, [False, None, ABSENT], [True]),
        ("number", None, [0, 1.5], [None, ABSENT]),
        ("no_number", None, [None, ABSENT], [0]),
        ("exists", None, [None, ""], [ABSENT]),
        ("missing", None, [ABSENT], [""]),
        ("includes", "Tea", [["milk", " TEA "]], [["teapot"], [], None, ABSENT]),
        ("excludes", "tea", [["teapot"], None, ABSENT], [["Tea"]]),
        ("equals", "high", ["high"], ["High", None, ABSENT]),
        ("equals", 7, [7, 7.0, " 7 "], [8, "seven"]),
        ("differs", "high", ["low", None], ["high", ABSENT]),
        ("has", "a", [["a", "b"], "cat"], [["b"], None]),
        ("has_not", "a", [["b"]], [["a"], ABSENT]),
        ("only", "a", [["a"]], [["a", "b"], []]),
        ("not_only", "a", [["a", "b"]], [["a"]]),
        ("more", 9, [10, "10"], [9, "many", None, ABSENT]),
        ("less", -0.5, [-1], [-0.5, None, ABSENT]),
        ("at_least", 1e20, [1e20], [1]),
        ("at_most", 3, [3], [3.1]),
        ("after", "2030-01-31", ["2030-02-01"], ["2030-01-31", None]),
        ("before", "2030-01-31", ["2029-12-31"], ["2030-01-31", None]),
        ("from", "2030-01-31", ["2030-01-31"], ["2030-01-30"]),
        ("until", "2030-01-31", ["2030-01-31"], ["2030-02-01"]),
        ("longer", 1, ["ab", [1, 2]], ["a", [1], None, ABSENT]),
        ("shorter", 1, ["", [], None, ABSENT], ["a"]),
    ],
)
def test_what_each_comparison_means(comparison, value, holding, others):
    row = Row(("input", "x"), comparison, value)
    assert [one for one in (*holding, *others) if holds(row, one)] == holding
    [read] = read_condition(row.expression).rows
    assert (read.comparison, Row(read.path, comparison, read.value).expression) == (
        comparison,
        row.expression,
    )


@pytest.mark.parametrize("comparison", ["yes", "no"])
def test_a_whole_result_that_is_yes_or_no_reads_back_as_that(comparison):
    row = Row(("results", "a"), comparison)
    assert read_condition(row.expression).rows == (row,)


PIECES = st.sampled_from([*"'\"\\\n{}%#aÉ😀 ", "{{", "}}", " or ", " and ", "results.x", "VALUE", "\\u0041"])
TEXTS = st.lists(PIECES | st.characters(codec="utf-8"), max_size=8).map("".join).filter(str.strip)


@settings(max_examples=150, deadline=None)
@given(TEXTS, TEXTS, st.sampled_from(["and", "or"]))
def test_whatever_is_typed_stays_a_literal(text, name, join):
    rows = (Row(("input", name), "equals", text), Row(("input", name), "contains", text))
    expression = Condition(rows, join).expression
    assert read_condition(expression) == Condition(rows, join)
    assert rendered(f"{{{{ {rows[0].expression} }}}}", {name: text}) is True
    assert rendered(f"{{{{ {rows[0].expression} }}}}", {name: text + "x"}) is False


@pytest.mark.parametrize("blank", [None, "", " "])
def test_a_row_without_its_value_is_left_out(blank):
    rows = [Row(("input",), name, blank) for name, one in COMPARISONS.items() if one.takes != "nothing"]
    assert Condition((*rows, Row(("input",), "more", 1))).expression == "input > 1"


def test_the_examples_conditions_are_read_as_rows_and_written_back_unchanged():
    teams = [team for path in bundled.EXAMPLES.glob("*.json") for team in load(path).teams.values()]
    written = [edge.when for team in teams for edge in team.edges if edge.when]
    assert len(written) > 10
    assert [read_condition(one).expression for one in written] == written


@pytest.mark.parametrize(
    "expression",
    [
        "input > 1 and input < 3 or input == 7",
        "(input > 1 and input < 3) and input",
        "input == request",
        "'Big' in input | lower",
        "input == 'a' | upper",
        "input ==",
        "input > 1 and",
        "true",
        "{{ input }} {{ input }}",
        "results == 1",
    ],
)
def test_the_rest_stays_an_expression(expression):
    assert (read_condition(expression), condition_in_words(expression, TEAM)) == (None, expression)


TEAM = parsed(project(team({"triage": agent(title="Triage")}))).teams["main"]


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("results.triage.urgency == 'high'", "Triage's urgency is high"),
        ("{{ 'bug' in input }}", "it contains “bug”"),
        (
            "not input.solved or input.due_date < '2030-01-31'",
            "solved is no or due date is before 2030-01-31",
        ),
        ("results['triage'] is defined", "Triage's result exists"),
        ("input.reason != ''", "reason is not empty"),
        ("input == 'empty'", "it is “empty”"),
    ],
)
def test_a_condition_in_words(expression, words):
    assert condition_in_words(expression, TEAM) == words


def test_a_template_in_words():
    text = '{{ input }} {"a": {"b": 1}}{# no #} '
    text += "{% if results.triage %}{{ results.triage.list[0] }}{% endif %} {{"
    assert template_in_words(text, TEAM) == (
        """«what arrives» {"a": {"b": 1}} «if Triage's result is not empty»"""
        "«Triage's list's first item»«end» {{"
    )
    assert template_in_words("{% raw %}{{ input }}{% endraw %}", TEAM) == "{{ input }}"


@settings(max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*"{}%# a", "{{", "{%", "#}", "}}"]), max_size=12).map("".join))
def test_pasted_json_is_rendered_as_it_was(text):
    sample = json.dumps({"a": {"b": [text, {"c": {}}]}})
    assert rendered(f"{{{{ input }}}} {pasted(sample)}", "x") == f"x {sample}"


def test_keeping_braces_as_text_leaves_placeholders_alone():
    assert rendered(as_prose("{{ input }}, {{name}}, 5 {% off"), "x") == "x, {{name}}, 5 {% off"
