"""What is settled before the server listens, and what it then says."""

import os
import re
import socket
import urllib.request

import psutil
import pytest

from tests.support.one_step import one_step
from tests.support.serving import TOKEN, ask_to_end, launch, serving
from tests.support.teams import agent, project, studio, studio_json, team, template, written

PLAIN = project(team({}, "ask > answer"))


@pytest.mark.parametrize(("given", "shown"), [("", "[0-9a-f]{48}"), (TOKEN, "as in STUDIO_TOKEN")])
def test_it_prints_its_address_and_only_a_token_that_it_made(tmp_path, given, shown):
    with launch(written(tmp_path, PLAIN), token=given) as process:
        try:
            printed = process.stdout.readline() + process.stdout.readline()
            found = re.fullmatch(rf"Serving team at (http://127\.0\.0\.1:(\d+))\nToken: ({shown})\n", printed)
            # A virtual environment's python.exe on Windows only starts the real one.
            family = [own := psutil.Process(process.pid), *own.children()]
            sockets = [one for member in family for one in member.net_connections()]
            # There the ends of an event loop's own pipe are connections too.
            listening = [one.laddr for one in sockets if os.name != "nt" or one.status == psutil.CONN_LISTEN]
            assert listening == [("127.0.0.1", int(found[2]))]
            headers = {"Authorization": f"Bearer {given or found[3]}", "Content-Type": "application/json"}
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(urllib.request.Request(found[1], b'{"input": 1}', headers)) as response:
                assert response.status == 200
        finally:
            ask_to_end(process)
        assert (process.communicate(), process.returncode) == (("", "Press Ctrl-C to stop.\n"), 0)


def test_another_team_is_rehearsed_without_qt(tmp_path, server):
    data = project(PLAIN["teams"]["main"], server, other=team({"a": agent("A")}, "ask > a > answer"))
    with serving(tmp_path, data, "--team", "other", "--rehearse", "--host", "localhost") as served:
        result = served.run("x")
        libraries = " ".join(one.path for one in psutil.Process(served.process.pid).memory_maps())
    assert (result["rehearsal"], result["output"] != "x", server.requests) == (True, True, [])
    assert "_core" in libraries and "Qt" not in libraries


@pytest.mark.parametrize(
    ("data", "flags", "code"),
    [
        (project(team({"a": template("{{ results.b }}")}, "ask > a > answer")), [], "not_upstream"),
        (one_step("python"), [], "not_trusted"),
        (
            project(team({"a": agent()}, "ask > a > answer"))
            | {"models": {"default": {"provider": "builtin"}}},
            [],
            "model_missing",
        ),
        (PLAIN, ["--port", "65536"], "usage"),
        (PLAIN, ["--allow-host", "https://team.example/"], "usage"),
        (PLAIN, ["--host", "a..b"], "cannot_listen"),
    ],
)
def test_what_cannot_be_served_exits_2(tmp_path, data, flags, code):
    result = studio_json("serve", written(tmp_path, data), "--port", "0", *flags, code=2)
    assert result["error"]["code"] == code


def test_a_token_that_could_never_be_sent_is_refused_unprinted(tmp_path):
    done = studio("serve", written(tmp_path, PLAIN), env=os.environ | {"STUDIO_TOKEN": "two words"})
    assert (done.returncode, done.stdout, "two words" in done.stderr) == (2, "", False)
    assert done.stderr.startswith("error: STUDIO_TOKEN has a space")


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = studio("serve", written(tmp_path, PLAIN), "--port", port)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"error: Port {port} is in use by another program. Choose another")
