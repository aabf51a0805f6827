"""Against the MCP project's own servers."""

import json
import shutil

import pytest

from studio import bundled, pictures
from studio.runtime.trace import answer, rejection
from tests.support.mcp_projects import agent_project, begin, calling, finished, offered, program, trial, used
from tests.support.node_peers import SERVERS, command_of, free_port, listening
from tests.support.one_step import output
from tests.support.teams import decided, project, settled, start, studio_json, written


@pytest.fixture(scope="module", params=["stdio", "streamableHttp", "sse"])
def everything(request, tmp_path_factory):
    command = [*command_of("server-everything"), request.param]
    if request.param == "stdio":
        yield program(*command)
        return
    with listening(command, free_port(), tmp_path_factory.mktemp("everything") / "log") as address:
        yield {"url": f"{address}/{'sse' if request.param == 'sse' else 'mcp'}"}


def test_text_structure_and_pictures(shared, everything):
    assert used(shared, everything, "get-sum", a="2", b=3) == "The sum of 2 and 3 is 5."
    assert used(shared, everything, "get-structured-content", location="Chicago") == {
        "temperature": 36,
        "conditions": "Light rain / drizzle",
        "humidity": 82,
    }
    [(title, file, _)] = pictures.MARK.findall(used(shared, everything, "get-tiny-image"))
    assert (title, (shared.home.pictures / file).read_bytes()[:4]) == ("get-tiny-image", b"\x89PNG")


def test_resources_templates_and_prompts(shared, everything):
    listed = used(shared, everything, "list_resources")
    assert "- demo://resource/static/document/features.md: features.md" in listed
    assert "- demo://resource/dynamic/text/{resourceId}: " in listed.partition("Templates")[2]
    assert used(shared, everything, "read_resource", uri="demo://resource/dynamic/text/7").startswith(
        "Resource 7:"
    )
    assert "  - city (required): Name of the city" in used(shared, everything, "list_prompts").splitlines()
    prompt = used(shared, everything, "get_prompt", name="args-prompt", arguments={"city": "Oslo"})
    assert prompt == "What's weather in Oslo?"


def test_selection_and_switches_leave_the_description_whole(shared, everything):
    readers = ["list_resources", "read_resource", "list_prompts", "get_prompt"]
    assert offered(shared, everything | {"tools": ["echo"]}) == ["echo", *readers]
    few = everything | {"tools": ["echo"], "resources": False, "prompts": False}
    assert offered(shared, few) == ["echo"]
    described = trial(shared, few).act("describe").result()
    assert (described["server"], described["resources"], described["prompts"]) == (
        "Everything Reference Server 2.0.0",
        9,
        4,
    )
    changes = {tool["name"]: tool["changes_world"] for tool in described["tools"]}
    assert (changes["get-sum"], changes["toggle-simulated-logging"]) == (False, True)


def test_a_form_with_every_kind_of_field(shared, everything):
    run = begin(shared, everything, "trigger-elicitation-request")
    [ask] = settled(run)["asks"]
    typed = {
        "name": "Kim",
        "check": "yes",
        "birthdate": "31 Jan 1990",
        "titledSingleSelectEnum": "Wonder Woman",
    }
    typed |= {"untitledMultipleSelectEnum.Piano": "yes", "legacyTitledEnum": "Dogs"}
    text = output(decided(run, answer(ask, typed)))
    assert json.loads(text.partition("Raw result: ")[2])["content"] == {
        "name": "Kim",
        "check": True,
        "firstLine": "It was a dark and stormy night.",
        "birthdate": "1990-01-31",
        "integer": 42,
        "number": 3.14,
        "untitledSingleSelectEnum": "Monica",
        "untitledMultipleSelectEnum": ["Guitar", "Piano"],
        "titledSingleSelectEnum": "hero-3",
        "titledMultipleSelectEnum": ["fish-1"],
        "legacyTitledEnum": "pet-2",
    }


def test_a_restarted_web_server_gets_a_new_session_even_for_a_tool_that_changes_something(runtime, tmp_path):
    command, port = [*command_of("server-everything"), "streamableHttp"], free_port()
    for _ in range(2):
        with listening(command, port, tmp_path / "log") as address:
            assert used(runtime, {"url": f"{address}/mcp"}, "toggle-subscriber-updates").startswith("Started")


def test_nothing_is_written_before_approval_or_after_rejection(runtime, server, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    data = agent_project(server, program(*command_of("server-filesystem"), folder))
    calling(
        server,
        *(("write_file", {"path": str(folder / name), "content": name}) for name in ("a.txt", "b.txt")),
        ("list_directory", {"path": str(tmp_path)}),
    )
    run = start(runtime, data)
    first, second = settled(run)["asks"]
    assert list(folder.iterdir()) == []
    run.decide(first["id"], rejection("Not that."))
    run.decide(second["id"], {"approved": True})
    refused, done, outside = output(finished(run)).splitlines()
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"b.txt": "b.txt"}
    assert (refused.endswith("Their reason: Not that."), done.startswith("Successfully wrote")) == (
        True,
        True,
    )
    assert outside.startswith("Error: Access denied")


def test_the_example_reads_freely_and_asks_before_it_writes(server, tmp_path):
    notes = shutil.copytree(bundled.EXAMPLES / "samples" / "notes", tmp_path / "samples" / "notes")
    data = json.loads((bundled.EXAMPLES / "file-assistant.json").read_bytes())
    settings = data["extensions"]["notes"]["settings"]
    *launch, folder = [settings["command"], *settings["args"]]
    assert launch == ["npx", "-y", f"@modelcontextprotocol/server-filesystem@{SERVERS}"]
    settings |= program(*command_of("server-filesystem"), folder)
    path = written(tmp_path, data | {"models": project({}, server)["models"]})
    calling(
        server,
        ("read_text_file", {"path": "shopping.txt"}),
        ("write_file", {"path": "new.txt", "content": "Hi"}),
    )
    waiting = studio_json("run", path, "--input", "Go", "--trust", code=3)
    assert (len(waiting["waiting"]), (notes / "new.txt").exists()) == (1, False)
    done = studio_json("approve", waiting["run_id"])
    assert done["output"].startswith((notes / "shopping.txt").read_text())
    assert [tool["function"]["name"] for tool in server.requests[0]["tools"]] == settings["tools"]
    assert (notes / "new.txt").read_text() == "Hi"
