"""Finding, starting, restarting and ending a server on this computer."""

import json
import signal
import sys

import psutil
import pytest

from studio.runtime.runs import Runtime
from tests.support.mcp_projects import (
    KEY,
    TROUBLES,
    agent_project,
    begin,
    calling,
    offered,
    program,
    tool_project,
    used,
)
from tests.support.one_step import failure
from tests.support.systems import only_on
from tests.support.teams import settled, spawn, studio, until, written

TOUCHY = """
import json, sys
about = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "t", "version": "1"}}
tools = [{"name": "only", "inputSchema": {"type": "object"}}]
results = {"initialize": about, "tools/list": {"tools": tools}}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = results[request["method"]]
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""
STUBBORN = """
import os, signal, subprocess, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if sys.platform == "win32":
    if len(sys.argv) == 2:
        subprocess.Popen([*sys.orig_argv, "helper"], creationflags=subprocess.DETACHED_PROCESS)
elif os.fork() == 0:
    # macOS has no way to find a process that has left its group.
    if sys.platform == "linux":
        os.setsid()
    if os.fork():
        os._exit(0)
with open(sys.argv[1], "a") as file:
    print(os.getpid(), os.getppid(), file=file)
time.sleep(600)
"""


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_dead_server_is_started_anew_and_a_call_in_doubt_is_not_repeated(runtime, tmp_path):
    settings = program(*TROUBLES, "old")
    first = used(runtime, settings, "pid")
    assert used(runtime, settings | {"tools": ["pid"]}, "pid") == first
    assert failure(settled(begin(runtime, settings, "crash", 3, log=str(tmp_path / "log")))) == (
        "mcp_cut_off",
        'Step lost its connection to the MCP server mcp_server.py. It printed: "Out of cheese" '
        "The tool may have done its work all the same, so check that before you run it again.",
    )
    assert (tmp_path / "log").read_text() == "done\n"
    assert used(runtime, settings, "pid") != first


def test_a_server_that_exits_at_the_new_greeting_gets_the_old_one(runtime):
    assert offered(runtime, program(sys.executable, "-c", TOUCHY)) == ["only"]


def test_a_failed_start_quotes_the_end_of_what_was_printed(runtime, capfd):
    runtime.secrets.store("short", "pw1234")
    code = "import os, sys; sys.exit('noise ' * 50_000 + '\\x1b[31mBad login\\x1b[0m ' + os.environ['PW'])"
    settings = program(sys.executable, "-c", code, env=[{"name": "PW", "key": "short"}])
    code, message = failure(settled(begin(runtime, settings, "any")))
    assert (code, len(message) < 1500) == ("mcp_not_started", True)
    assert message.endswith('noise Bad login [key]" Check its program, arguments and keys.')
    assert capfd.readouterr() == ("", "")


@only_on("posix", "Windows has no login shell")
def test_a_launcher_on_the_login_shells_path_is_found_and_a_missing_one_is_named(
    runtime, tmp_path, monkeypatch
):
    (folder := tmp_path / "only here").mkdir()
    for name, text in {"launch": "exec inner", "inner": "echo Found both >&2"}.items():
        (folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (folder / name).chmod(0o755)
    (tmp_path / ".profile").write_text(f'echo Welcome\nexport PATH="{folder}:$PATH"\n')
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SHELL", "/bin/sh")
    assert '"Found both"' in failure(settled(begin(runtime, program("launch"), "any")))[1]
    assert failure(settled(begin(runtime, program("absent"), "any"))) == (
        "mcp_not_found",
        "Step cannot find the program 'absent' on this computer. Install it, or browse for it beside Program "
        "in the extension's settings (command).",
    )


def stubborn(tmp_path, **more):
    """Behind a launcher, with a helper in a session of its own. None of them reads, or heeds SIGTERM."""
    launcher = ("/bin/sh", "-c", 'trap "" TERM; "$@"; true', "launcher")
    if sys.platform == "win32":
        launcher = (sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])")
    return program(*launcher, sys.executable, "-c", STUBBORN, tmp_path / "pids", **more)


def started(tmp_path):
    lines = until(
        lambda: (
            (tmp_path / "pids").exists()
            and len(found := (tmp_path / "pids").read_text().splitlines()) == 2
            and found
        )
    )
    return [int(line.split()[0]) for line in lines]


@pytest.mark.parametrize(
    "blow", ["kill", pytest.param("ctrl-c", marks=only_on("posix", "it sends a signal"))]
)
def test_no_process_outlives_an_app_that_is_killed(tmp_path, blow):
    with spawn(
        "run", written(tmp_path, tool_project(stubborn(tmp_path), "any")), "--input", "q", "--trust"
    ) as app:
        pids = {
            *started(tmp_path),
            *(child.pid for child in psutil.Process(app.pid).children(recursive=True)),
        }
        if blow == "kill":
            app.kill()
        else:
            app.send_signal(signal.SIGINT)
        assert "Traceback" not in app.communicate()[1]
    assert len(pids) >= 3 + (sys.platform != "win32"), "the launcher, the server, its helper and the keeper"
    until(lambda: all(map(is_gone, pids)))


def test_no_process_outlives_an_app_that_closes(home, tmp_path):
    with Runtime(home) as runtime:
        pid = int(used(runtime, program(*TROUBLES), "pid"))
        begin(runtime, stubborn(tmp_path), "any")
        pids = [pid, *started(tmp_path)]
    assert list(map(is_gone, pids)) == [True] * 3


def test_a_start_has_a_time_limit(runtime):
    settings = program(sys.executable, "-c", "import sys; sys.stdin.read()", timeout=0.2)
    assert failure(settled(begin(runtime, settings, "any")))[0] == "mcp_timeout"


def test_a_key_that_a_server_echoes_is_stored_and_shown_nowhere(server, tmp_path, home, monkeypatch):
    monkeypatch.setenv("PLANTED", KEY)
    monkeypatch.setenv("UNRELATED", "not for servers")
    settings = program(*TROUBLES, "--with=${env:ODD}", env=[{"name": "ODD", "key_env": "PLANTED"}])
    calling(server, ("secrets", {}))
    done = studio("run", written(tmp_path, agent_project(server, settings)), "--input", "q", "--trust")
    assert done.stdout == "[key] --with=[key] None\n"
    stored = b"".join(path.read_bytes() for path in home.folder.rglob("*") if path.is_file())
    assert b"--with=[key]" in stored
    assert KEY not in stored.decode(errors="replace") + done.stderr + json.dumps(server.requests)
