"""Every fenced block of the manual is run, or checked as what it is. A `text` block is sample output."""

import contextlib
import json
import shutil
import subprocess
import sys
import tomllib
from functools import cache

import pytest
import yaml

from studio import bundled
from studio.project.check import check
from studio.project.edits import rehearsed
from studio.runtime.job import Job
from studio.runtime.kinds import CATALOGUE
from tests.support.snippets import Reader, blocks_of, values_in
from tests.support.teams import parsed, settled
from tests.support.temporal import dev_server

ROOT = bundled.EXAMPLES.parent
PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if blocks_of(page)]
ON_THE_CHECKOUT = (
    "./start ",
    "packaging/build ",
    "mypy ",
    "python -X utf8 -m pytest",
    "sudo ",
    "STUDIO_HOME=$(mktemp",
)
"""How the blocks begin that build, test or install the app itself. A test can only parse those."""
MISSPELT = ("unknown_kind", "unknown_key", "unused_setting")


@pytest.fixture(scope="module")
def temporal(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        server = dev_server(tmp_path_factory.mktemp("temporal"))
        yield cache(lambda: stack.enter_context(server).removeprefix("temporal://"))


def as_project(value):
    """A project that holds a part of one. None for what is no such part, like the body of a request."""
    if isinstance(value, list):
        return {"teams": {"main": {"edges": value}}} if all("from" in one for one in value) else None
    if "kind" in value:
        is_extension = value["kind"] not in CATALOGUE.nodes or "provider" in value.get("settings", {})
        return (
            {"extensions": {"it": value}} if is_extension else {"teams": {"main": {"nodes": {"it": value}}}}
        )
    if "fields" in value:
        return as_project({"kind": "agent", "settings": value})
    return (
        value
        if value.keys() & {"teams", "models", "extensions", "limits", "triggers", "sample_input"}
        else None
    )


def check_json(value, runtime):
    if "format" in value and "teams" in value:
        job = Job.checked(rehearsed(parsed(value)))
        assert settled(runtime.start(job, "Hello", grants=job.wants))["status"] in ("completed", "waiting")
    elif data := as_project(value):
        project = parsed({"format": 1, "teams": {"main": {}}} | data)
        for extension in project.extensions.values():
            settings = CATALOGUE.extensions[extension.kind].settings
            assert extension.settings.keys() <= settings.model_fields.keys()
            settings.model_validate(extension.settings)
        for node in project.teams["main"].nodes.values():
            CATALOGUE.nodes[node.kind].settings.model_validate(node.settings)
        wrong = (*MISSPELT, "bad_trigger") if "teams" in data else MISSPELT
        assert [one.message for one in check(project, CATALOGUE) if one.code in wrong] == []


@pytest.mark.skipif(sys.platform == "win32", reason="the manual's commands are for a POSIX shell")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_snippet_runs(page, tmp_path, runtime, temporal):
    folder, blocks = tmp_path / "reader", blocks_of(page)
    shutil.copytree(bundled.EXAMPLES, folder / "projects")
    script = [block for block in blocks if block.language == "python" and not block.file]
    with Reader(folder, temporal) as reader:
        for block in blocks:
            if block.file:
                (folder / block.file).parent.mkdir(parents=True, exist_ok=True)
                (folder / block.file).write_text(block.text, encoding="utf-8")
            match block.language:
                case "sh" if block.text.startswith(ON_THE_CHECKOUT):
                    subprocess.run(["bash", "-n", "-c", block.text], check=True)
                case "sh":
                    reader.shell(block.text)
                case "python" if script and block is script[-1]:
                    reader.python("\n".join(one.text for one in script))
                case "python":
                    compile(block.text, page.name, "exec")
                case "json":
                    for value in values_in(block.text):
                        check_json(value, runtime)
                case "yaml":
                    assert isinstance(yaml.safe_load(block.text), dict)
                case "toml":
                    assert tomllib.loads(block.text)
                case _:
                    assert block.file or block.language == "text", f"Name the language of:\n{block.text}"


@pytest.mark.parametrize(
    "text",
    [
        '{"kind": "agent", "settings": {"instruction": "x"}}',
        '{"kind": "map", "settings": {"max_items": "many"}}',
        '{"kind": "clock", "settings": {"zone": "UTC"}}',
        '{"limits": {"max_call": 1}}',
    ],
)
def test_a_mistake_in_a_part_of_a_project_is_noticed(runtime, text):
    with pytest.raises((AssertionError, ValueError)):
        check_json(json.loads(text), runtime)
