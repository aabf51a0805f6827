"""`studio mcp` as a real process, on its standard streams."""

import asyncio
import json
import os
import subprocess

import pytest
from mcp import Client, StdioServerParameters
from mcp_types import ElicitResult

from studio.runtime.history import list_runs
from tests.support.protocols import Clerk, desk
from tests.support.serving import ask_to_end, studio_that_can_be_ended
from tests.support.teams import STUDIO, node, project, studio, team, until, written

NOISE = "def run(input):\n    print('noise')\n    return 'quiet'"


@pytest.fixture
def file(tmp_path, server):
    server.script = Clerk()
    return written(tmp_path, desk(server))


@pytest.mark.parametrize("era", ["auto", "legacy"])
def test_the_official_client_calls_the_teams_of_several_projects(tmp_path, home, file, era):
    other = written(tmp_path, project(team({}, "ask > answer")), "Say again.json")
    words = [*STUDIO[1:], "mcp", str(file), str(other), str(file), "--offer", "order", "--trust"]
    program = StdioServerParameters(command=STUDIO[0], args=words, env=dict(os.environ))

    async def approve(*_):
        return ElicitResult(action="accept", content={"decision": "approve"})

    async def use():
        async with Client(program, mode=era, elicitation_callback=approve) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            echoed = await client.call_tool("say_again", {"input": "Grüße\u2028客服"})
            fetched = await client.call_tool(
                "get_run_result", {"run_id": echoed.structured_content["run_id"]}
            )
            approved = await client.call_tool("front_desk", {"input": "check"})
            return names, [one.content[0].text for one in (fetched, approved)]

    assert asyncio.run(use()) == (
        ["front_desk", "front_desk_order", "say_again", "get_run_result"],
        ["Grüße\u2028客服", "Sent: Noted: check"],
    )
    assert [run.status for run in list_runs(home)] == ["completed"] * 2


@pytest.mark.parametrize("ending", ["end of input", "signal"])
def test_stdout_has_only_the_protocol_and_leaving_cancels_no_run(tmp_path, home, file, server, ending):
    noisy = written(
        tmp_path, project(team({"code": node("python", code=NOISE)}, "ask > code > answer")), "a.json"
    )
    # What a careless library would do: print, and start a program that prints and reads.
    (tmp_path / "sitecustomize.py").write_text(
        "import atexit, subprocess, sys\n"
        "if 'mcp' in sys.orig_argv:\n"
        "    atexit.register(subprocess.run, [sys.executable, '-Ic', 'print(\"child\", open(0).read())'])\n"
        "    atexit.register(print, 'library')\n"
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [*studio_that_can_be_ended(tmp_path / "end"), "mcp", file, noisy, "--trust"]
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(tmp_path)}, **pipes) as process:

        def send(number, method, start=b"", **parameters):
            message = {"jsonrpc": "2.0", "id": number, "method": method, "params": parameters}
            process.stdin.write(start + json.dumps(message).encode() + b"\r\n\r\n")
            process.stdin.flush()

        about = {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "t", "version": "1"},
        }
        send(1, "initialize", b"\xef\xbb\xbf", **about)
        send(2, "tools/call", name="a", arguments={"input": ""})
        answers = [json.loads(process.stdout.readline()) for _ in range(2)]
        assert answers[1]["result"]["structuredContent"]["output"] == "quiet"
        send(3, "tools/call", name="front_desk", arguments={"input": "slow"})
        until(lambda: server.requests)
        if ending == "signal":
            process.ending = tmp_path / "end"
            ask_to_end(process)
            process.wait()
        out, errors = process.communicate()
    assert (process.returncode, [json.loads(line)["id"] for line in out.splitlines()]) == (0, [3])
    assert (b"library" in errors, b"child" in errors, b"Traceback" in errors) == (True, True, False)
    assert [run.status for run in list_runs(home)] == ["interrupted", "completed"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "team.json: This project wants to:"),
        (["--trust"], "Two tools would be called 'front_desk'."),
        (["--offer", "odrer"], "No project has a team 'odrer'."),
    ],
)
def test_it_says_on_stderr_why_it_cannot_start(tmp_path, flags, cause):
    code = team({"code": node("python", code=NOISE)}, "ask > code > answer")
    files = [
        written(tmp_path, project(code) | {"name": "Front desk"}, name) for name in ("team.json", "b.json")
    ]
    done = studio("mcp", *files, *flags)
    assert (done.returncode, done.stdout, cause in done.stderr) == (2, "", True), done.stderr
