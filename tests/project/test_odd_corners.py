"""Rare shapes of a project, in the small functions that read one."""

import pytest

from studio.errors import StudioError
from studio.project.adding import started
from studio.project.boundary import titles
from studio.project.check import check
from studio.project.entries import entries_of
from studio.project.fields import Field
from studio.project.importing.conditions import NotRewritableError, rewritten
from studio.project.overrides import model_from, with_models
from studio.runtime.kinds import CATALOGUE
from tests.support.teams import agent, parsed, project, team, template


def test_a_team_without_a_first_step_joins_input_to_output():
    made, last = started(parsed(project({"nodes": {}})), "main", "", CATALOGUE)
    main = made.teams["main"]
    assert [node.kind for node in main.nodes.values()] == ["input", "output"]
    assert [(edge.source, main.nodes[edge.to].kind) for edge in main.edges] == [(last, "output")]


def test_of_many_nodes_only_the_first_are_named():
    nodes = {name: template("") | {"title": name.upper()} for name in "abcdefghij"}
    assert titles(parsed(project(team(nodes))).teams["main"], nodes) == "A, B, C and 7 others"


def test_a_setting_beside_the_settings_of_an_extension_is_an_error():
    data = project(team({"a": agent("A", extensions=["calc"])}, "ask > a > answer"))
    data["extensions"]["calc"]["approval"] = "always"
    [problem] = check(parsed(data), CATALOGUE)
    assert (problem.severity, problem.code, problem.name) == ("error", "bad_settings", "approval")


def test_a_yes_in_a_sample_is_shown_as_the_form_spells_it():
    assert entries_of([Field(name="ok", type="yes_no")], {"ok": "yes"}) == {"ok": "Yes"}


def test_an_imported_condition_may_spell_truth_its_own_way_but_not_be_endless():
    assert rewritten("TRUE", {}) == ("true", [])
    with pytest.raises(NotRewritableError, match="it is longer than"):
        rewritten("1 + " * 100_000 + "1", {})


def test_a_model_is_given_as_text_or_as_a_record():
    with pytest.raises(StudioError, match="Give a model as PROVIDER:MODEL"):
        model_from(7)


def test_another_model_does_not_inherit_the_prices():
    data = project(team({}, "ask > answer"))
    data["models"]["default"] = {"provider": "ollama", "model": "small", "input_price": 1, "output_price": 2}
    changed = [with_models(parsed(data), {"default": {"model": name}}) for name in ("small", "large")]
    assert [one.models["default"].input_price for one in changed] == [1, None]
