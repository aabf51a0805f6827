"""Cases stay in step with the project around them."""

import pytest

from studio.errors import StudioError
from studio.project import cases
from studio.project.cases import fresh_name, rename_case, with_cases, without_cases
from studio.project.collapsing import collapse
from studio.project.comparing import compare
from studio.project.edits import changed
from studio.project.file import dumps, loads
from studio.project.layout import laid_out
from studio.project.renaming import rename_model, rename_team
from studio.project.unpacking import unpack
from studio.runtime.kinds import CATALOGUE
from studio.runtime.loose_keys import with_keys_from, without_keys
from tests.support.bench import case
from tests.support.teams import agent, parsed, project, team, template

CASE = case("q", {"kind": "through", "node": "a"}, ("judged", "Kind"), faults=[{"node": "b"}])
BARE = parsed(project(team({"a": template("a"), "b": template("b")}, "ask > a > b > answer")))
WHOLE = laid_out(with_cases(BARE, {"c": CASE}), CATALOGUE)


def named(edited):
    return edited.tests["c"].checks[0].node, edited.tests["c"].faults[0].node


def test_a_case_follows_nodes_into_a_team_and_out_again():
    done = collapse(WHOLE, "main", ["a"], (), "Part", CATALOGUE)
    assert named(done.project) == ("part/a", "b")
    assert named(rename_team(done.project, "part", "piece", CATALOGUE)) == ("piece/a", "b")
    assert named(unpack(done.project, "main", done.added[0], CATALOGUE).project) == ("a", "b")


def test_a_case_follows_its_team_and_its_judge():
    assert rename_team(WHOLE, "main", "old", CATALOGUE).tests["c"].team == "old"
    assert [one.model for one in rename_model(WHOLE, "default", "big", CATALOGUE).tests["c"].checks] == [
        "default",
        "big",
    ]


def test_names_are_short_free_and_keep_their_place():
    assert [fresh_name(wish, ["A b", "A b (2)"]) for wish in ("A\nb", " ", "word " * 20)] == [
        "A b (3)",
        "Case",
        "word " * 11 + "word…",
    ]
    both = with_cases(WHOLE, {"d": CASE})
    assert list(rename_case(both, "c", "d")[0].tests) == ["d (2)", "d"]
    assert without_cases(both, ["d"]) == WHOLE == loads(dumps(WHOLE))


def test_cases_never_make_a_project_too_large_or_too_deep_to_open(monkeypatch):
    deep = "x"
    for _ in range(61):
        deep = [deep]
    assert loads(dumps(with_cases(BARE, {"c": case(deep)}))).tests["c"].input == deep
    monkeypatch.setattr(cases, "MAX_CASES", 2)
    for added in ({"c": case([deep])}, {"c": case("x" * (13 << 20))}, dict.fromkeys("abc", CASE)):
        with pytest.raises(StudioError):
            with_cases(BARE, added)


def test_versions_tell_cases_apart_without_spelling_out_recordings():
    later = with_cases(WHOLE, {"c": changed(CASE, input="r", recording={"effects": []}), "d": case()})
    assert [(one.mark, one.text) for one in compare(WHOLE, later, CATALOGUE).changes] == [
        ("changed", "Test case “c”: Input"),
        ("changed", "Test case “c”: Recording"),
        ("added", "Test case “d”"),
    ]


def test_a_key_in_a_prompt_is_taken_out_of_recordings_too():
    prompt = "The password is hunter2hunter2."
    recorded = changed(CASE, recording={"effects": [{"request": prompt}]})
    leaky = with_cases(parsed(project(team({"a": agent(prompt)}, "ask > a > answer"))), {"c": recorded})
    assert "hunter2" not in dumps(clean := without_keys(leaky))
    assert with_keys_from(clean, leaky) == (leaky, 0)
