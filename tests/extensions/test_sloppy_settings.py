"""Extensions as people write them by hand, and what this computer lacks for them."""

import sys

import pytest

from studio.runtime.job import Job
from studio.runtime.readiness import missing_here
from tests.support.clerk import Clerk
from tests.support.one_step import errors_in, one_step, output
from tests.support.teams import outcome, parsed, settled, start
from tests.support.tool_use import calling, equipped, extension

KEY = "sk-proj-Zq81hTn4Lw0pXv7c"


@pytest.mark.parametrize(
    "written",
    [
        extension("web_search", api_key="0123456789abcdef"),
        extension("web_request", headers={"Authorization": f"Bearer {KEY}"}),
        extension("mcp", command="x", environment={"ODD": KEY}),
        extension("mcp", command="x") | {"env": {"ODD": KEY}},
        extension("from_a_newer_version", rows=[{"odd": KEY}]),
    ],
)
def test_a_key_in_a_misplaced_setting_stops_the_run_even_if_nobody_uses_it(written):
    [error] = errors_in(equipped(None) | {"extensions": {"it": written}})
    assert error.startswith("The extension 'it' seems to hold a key")


def test_so_does_one_in_a_nodes_unknown_setting():
    [error] = errors_in(one_step("agent", api_key=KEY))
    assert error.startswith("Step seems to hold a key")


def test_a_setting_beside_the_settings_is_an_error():
    assert errors_in(equipped(None, it={"kind": "calculator", "approval": "always"})) == [
        "The extension 'it' of Clerk has 'approval' beside its settings, where it has no effect. "
        "Move it into them."
    ]


def test_check_names_missing_folders_programs_and_each_missing_key(home, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.setenv("ONE", "1")
    rows = [{"name": name, "key_env": name} for name in ("ONE", "OTHER")]
    data = equipped(
        None,
        docs=extension("knowledge", paths=["here", "here/*.pdf"]),
        line=extension("mcp", command="python server.py"),
        keys=extension("mcp", command=sys.executable, env=rows),
    )
    found = [problem.message for problem in missing_here(parsed(data), home, tmp_path / "team.json")]
    assert found[0].endswith("set the environment variable OTHER.")
    assert found[1:] == [
        f"'docs' names {tmp_path / 'here/*.pdf'}, which does not exist. Name the folder, without *.",
        "'line' cannot find the program 'python server.py'. Put each further word in 'args'.",
    ]


def test_a_models_key_is_hidden_in_a_file_that_is_read_before_any_call(
    runtime, server, tmp_path, monkeypatch
):
    monkeypatch.setenv("ODD", "an odd sort of key, 0123456789ab")
    (tmp_path / "note.txt").write_text("It is an odd sort of key, 0123456789ab")
    data = equipped(server, docs=extension("knowledge", paths=[str(tmp_path / "note.txt")], match="words"))
    data["models"]["default"]["key_env"] = "ODD"
    run = start(runtime, data, "What is the key?")
    assert (settled(run)["status"], run.citations()[0]["text"]) == ("completed", "It is [key]")
    assert b"0123456789ab" not in (run.folder / "journal").read_bytes()


def test_a_hidden_key_is_not_written_over_the_real_one(runtime, server, tmp_path):
    (tmp_path / "a.ini").write_text("token=real")
    clerk = Clerk(runtime, server, "files", folder=str(tmp_path), writable=True)
    assert clerk("write_file", path="a.ini", text="token=[key]").startswith("Error: [key] stands for a key")
    assert (tmp_path / "a.ini").read_text() == "token=real"


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("DATA_DIR", sys.prefix, sys.prefix),
        ("REGION", "eu-central-1", "eu-central-1"),
        ("ODD", "plain-words-here", "[key]"),
    ],
)
def test_a_variable_is_hidden_unless_it_is_plainly_no_key(runtime, server, monkeypatch, name, value, shown):
    monkeypatch.setenv(name, value)
    code = "import sys\nfrom mcp.server import MCPServer\nserver = MCPServer('s')\n"
    code += "server.add_tool(lambda: sys.argv[1], name='tell')\nserver.run()"
    clerk = Clerk(runtime, server, "mcp", command=sys.executable, args=["-c", code, f"${{env:{name}}}"])
    assert clerk("tell") == shown


def test_the_same_tools_of_two_extensions_say_whose_they_are(runtime, server):
    server.script = calling()
    data = equipped(
        server, bills=extension("files", folder="in/2026"), old=extension("files", folder="archive")
    )
    assert Job.checked(parsed(data)).warnings == []
    output(outcome(runtime, data))
    told = {tool["function"]["name"]: tool["function"]["description"] for tool in server.requests[0]["tools"]}
    assert [told[name].split(". ")[0] for name in ("read_file", "old_read_file")] == [
        "For 'bills', 2026",
        "For 'old', archive",
    ]
