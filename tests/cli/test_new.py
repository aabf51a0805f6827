"""`studio new`, `studio schema`, and words that are no command."""

import json
import subprocess
import sys

import pytest
from jsonschema import Draft202012Validator

from studio.bundled import EXAMPLES
from studio.cli.arguments import parse
from studio.project.schema import project_schema
from studio.runtime.kinds import CATALOGUE
from tests.support.teams import agent, node, project, team, two_views, written


@pytest.fixture(scope="module")
def validator():
    return Draft202012Validator(project_schema(CATALOGUE))


def test_every_template_is_written_with_all_that_it_names(command, tmp_path):
    listed = [one["template"] for one in command("new", "--json").json]
    assert sorted(listed) == sorted(path.stem for path in EXAMPLES.glob("*.json"))
    for name in listed:
        made = command("new", name, f"{name}/team.json", "--json").json
        problems = command("check", made["file"], "--json").json["problems"]
        assert [one for one in problems if one["severity"] == "error" or one["code"] == "file_missing"] == []
    assert (tmp_path / "invoices" / "samples" / "invoices" / "spoke-and-rim.pdf").is_file()


def test_nothing_is_overwritten(command, tmp_path):
    (notes := tmp_path / "samples" / "notes").mkdir(parents=True)
    (notes / "todo.txt").write_text("mine")
    done = command("new", "documents-map-reduce")
    assert (done.out, (notes / "todo.txt").read_text()) == ("documents-map-reduce.json\n", "mine")
    assert (
        command("new", "two-views", "samples/notes/todo.txt", "--json").json["error"]["code"] == "file_exists"
    )
    assert (notes / "todo.txt").read_text() == "mine"
    assert "Did you mean 'two-views'?" in command("new", "two-view").err


def test_a_project_that_is_named_like_a_new_command_still_opens(command, tmp_path):
    written(tmp_path, two_views(), "plan")
    (tmp_path / "schema").write_text(command("schema").out)
    assert [parse([name]).command for name in ("plan", "schema")] == ["open", "schema"]
    assert parse(["plan", "plan"]).command == "plan"
    Draft202012Validator.check_schema(json.loads((tmp_path / "schema").read_text()))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("rn x", "Did you mean 'run'?"),
        ("run x --inptu=hunter2", "Did you mean '--input'?"),
        ("secrets set a b hunter2", "a word too many"),
        ("run x hunter2", 'Give the team its text as --input "TEXT".'),
        ("run x --input a hunter2", "Put quotes around"),
        ("--json runs", "The command comes first, as in: studio runs ... --json"),
        ("--input=hunter2 run x", "as in: studio run ... --input"),
    ],
)
def test_a_mistyped_word_is_refused_and_no_value_is_repeated(capsys, line, words):
    with pytest.raises(SystemExit) as ended:
        parse(line.split())
    said = capsys.readouterr().err
    assert (ended.value.code, words in said, "hunter2" in said) == (2, True, False)


def test_the_schema_takes_every_example_and_the_short_forms(validator):
    short = project(team({"g": node("guardrail", json_schema={"type": "object"}, policy="first")}))
    short["extensions"]["m"] = {"kind": "mcp", "settings": {"command": "x", "args": [1], "env": {"A": "b"}}}
    examples = [json.loads(path.read_bytes()) for path in EXAMPLES.glob("*.json")]
    for data in (*examples, short | {"$schema": "schema.json", "_note": ""}):
        assert [error.message for error in validator.iter_errors(data)] == []


@pytest.mark.parametrize(
    ("wrong", "where"),
    [
        ({"format": 2}, "format"),
        ({"models": {"default": {"provider": "opnai"}}}, "models.default.provider"),
        ({"limits": {"max_cost": -1}}, "limits.max_cost"),
        (
            {"extensions": {"k": {"kind": "knowledge", "settings": {"paths": "docs"}}}},
            "extensions.k.settings.paths",
        ),
        (
            {"triggers": {"t": {"kind": "schedule", "settings": {"every": "year"}}}},
            "triggers.t.settings.every",
        ),
        ({"teams": {"main": {"edges": [{"from": "a"}]}}}, "teams.main.edges[0]"),
        ({"teams": {"main": team({"A b": agent()})}}, "teams.main.nodes"),
        ({"teams": {"main": team({"a": node("agnet")})}}, "teams.main.nodes.a.kind"),
        ({"teams": {"main": team({"a": node("agent", instruction="x")})}}, "teams.main.nodes.a.settings"),
        ({"teams": {"main": team({"a": node("map", max_items=0)})}}, "teams.main.nodes.a.settings.max_items"),
    ],
)
def test_the_schema_refuses_a_mistake_where_it_stands(validator, wrong, where):
    assert {error.json_path for error in validator.iter_errors(two_views() | wrong)} == {f"$.{where}"}


@pytest.mark.parametrize(("line", "usage"), [("help", "[FILE]"), ("help run", "run FILE [options]")])
def test_help_is_also_a_word(capsys, line, usage):
    with pytest.raises(SystemExit) as ended:
        parse(line.split())
    assert (ended.value.code, capsys.readouterr().out.splitlines()[0]) == (0, f"usage: studio {usage}")


def test_reading_the_arguments_imports_no_heavy_library():
    code = "import sys, studio.cli.arguments; print({'pydantic', 'yaml'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
