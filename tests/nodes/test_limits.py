"""A step that is given too much, or something that it cannot use, says so and names the remedy."""

import pytest

from studio.extensions.kind import ToolError
from studio.nodes.arguments import fitted
from studio.nodes.pieces.markers import marked
from studio.nodes.pieces.sameness import is_worth_keeping
from studio.nodes.structured import objects_in
from tests.support.one_step import errors_in, failure, one_step, output
from tests.support.teams import node, outcome, project, team, template


@pytest.mark.parametrize(
    ("kind", "settings", "words"),
    [
        ("list", {"items": " "}, "has no items to work on"),
        ("ask", {"answer": "form"}, "has a form with no fields"),
        ("router", {"routes": [{"name": "error", "when": "true"}]}, "which is the name of a port"),
        (
            "http",
            {"address": "https://a.example", "method": "POST", "body": '{"a": {% if input %}1{% endif %}}'},
            "where only {{ }} can stand",
        ),
    ],
)
def test_before_the_run(kind, settings, words):
    errors = errors_in(one_step(kind, **settings))
    assert any(words in error for error in errors), errors


@pytest.mark.parametrize(
    ("limit", "kind", "settings", "value", "words"),
    [
        ("only_new.MAX_ITEMS", "only_new", {}, ["a", "b", "c"], "got 3 items, and takes at most 2"),
        ("sheets.rows.MAX_ROWS", "table", {"file": "a.csv", "action": "add"}, [{"a": 1}] * 3, "got 3 rows"),
        ("pieces.work.MAX_PIECES", "split", {}, "# A\n\na\n\n# B\n\nb\n\n# C\n\nc", "more than 2 pieces"),
    ],
)
def test_too_many_items(runtime, monkeypatch, limit, kind, settings, value, words):
    monkeypatch.setattr(f"studio.nodes.{limit}", 2)
    code, message = failure(outcome(runtime, one_step(kind, **settings), value))
    assert (code, words in message) == ("too_many_items", True), message


def test_what_a_maps_items_share_counts_once_for_each(runtime, monkeypatch):
    monkeypatch.setattr("studio.nodes.map.MAX_SHARED_MEGABYTES", 1)
    main = team({"each": node("map", team="one", shared="x" * 2**14)}, "ask > each > answer")
    data = project(main, one=team({"say": template("done")}, "ask > say > answer"))
    assert output(outcome(runtime, data, [1, 2])) == ["done", "done"]
    assert failure(outcome(runtime, data, list(range(65))))[0] == "value_too_large"


def test_split_says_when_it_finds_no_pages(runtime):
    summary = outcome(runtime, one_step("split", by="page", size=500), "A sentence of some length. " * 30)
    assert len(output(summary)) == 2
    assert summary["warnings"] == ["Step cut by size, because the document does not say where pages begin."]


def test_marked_pieces_are_assembled_into_paragraphs_without_their_markers(runtime):
    pieces = [marked(["One.", "Two."]), marked(["Three."])]
    data = one_step("assemble", pieces="{{ input }}", into="text")
    assert output(outcome(runtime, data, pieces)) == "One.\n\nTwo.\n\nThree."


@pytest.mark.parametrize(("value", "words"), [("0", "at least 1"), (10, "at most 9")])
def test_a_number_is_held_to_its_range(value, words):
    schema = {"type": "object", "properties": {"n": {"type": "integer", "minimum": 1, "maximum": 9}}}
    assert [fitted({"n": one}, schema) for one in ("1", 9)] == [{"n": 1}, {"n": 9}]
    with pytest.raises(ToolError, match=words):
        fitted({"n": value}, schema)


def test_a_failed_answer_is_not_kept_for_later_runs():
    answers = [None, {"error": "Broke."}, ["Fine.", {"error": "Broke."}], "Fine."]
    assert [is_worth_keeping("text", one) for one in answers] == [False, False, False, True]


def test_the_search_for_an_answer_among_many_objects_ends(monkeypatch):
    monkeypatch.setattr("studio.nodes.structured._MOST_OBJECTS", 2)
    assert list(objects_in('{"a": 1} {"a": 2} {"a": 3}')) == [{"a": 1}, {"a": 2}]
