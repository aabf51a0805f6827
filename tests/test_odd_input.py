"""The smallest case of each fault that the parsers' campaign has found outside journals."""

import asyncio
import warnings
from pathlib import Path

import httpx
import pytest

from studio.cli.settings_files import read_yaml
from studio.errors import StudioError
from studio.extensions.calculator import calculate
from studio.extensions.kind import ToolError
from studio.extensions.skills.skill import read_skill
from studio.project.file import load
from studio.project.importing import imported
from studio.providers.listing import list_models
from studio.providers.wire.endpoint import Endpoint
from studio.runtime.bench.sheet import cases_in


@pytest.mark.parametrize("escape", [r"\U99999999", r"\U00110000"])
def test_a_yaml_escape_that_names_no_character(tmp_path, escape):
    (file := tmp_path / "SKILL.md").write_text(f'description: "{escape}"\n')
    for read, code in (
        (lambda: read_yaml(file, set()), "bad_settings"),
        (lambda: imported([file]), "bad_definition"),
    ):
        with pytest.raises(StudioError) as refusal:
            read()
        assert refusal.value.code == code
    file.write_text(f'---\ndescription: "{escape}"\n---\n')
    assert read_skill(file).description == f'"{escape}"'


def test_half_a_surrogate_pair_in_a_list_of_models():
    asked = []

    def answer(request):
        asked.append(request.url.params.get("after_id"))
        return httpx.Response(200, content=rb'{"data": [{"id": "a"}], "has_more": true, "last_id": "\ud800"}')

    client = httpx.AsyncClient(transport=httpx.MockTransport(answer))
    assert asyncio.run(list_models(client, Endpoint("http://peer.invalid/v1", ""))) == ["a"]
    assert asked == [None, "\ufffd"]


@pytest.mark.parametrize("text", ["1in", "2.or 3", "1if 2else 3", r"'\d'"])
def test_the_calculator_refuses_without_a_warning_from_python(text):
    with (
        warnings.catch_warnings(record=True, action="always") as heard,
        pytest.raises(ToolError, match="not an"),
    ):
        calculate(text)
    assert heard == []


def test_a_tolerance_that_no_float_holds(tmp_path):
    (table := tmp_path / "cases.csv").write_text("input,number,tolerance\nHi,2,1e+308%\n")
    file = Path(__file__).parents[1] / "projects" / "first-team.json"
    with pytest.raises(StudioError, match=r"Line 2 .* is too large a number\. Write a smaller one\."):
        cases_in(table, load(file), file)
