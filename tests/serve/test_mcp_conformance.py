"""The server scenarios of the MCP conformance suite, against teams that bear the names it expects."""

import contextlib
import json
import select
import socket
import socketserver
import subprocess
import threading
from urllib.parse import urlsplit

from tests.support.node_peers import command_of
from tests.support.protocols import hosted
from tests.support.serving import TOKEN
from tests.support.teams import node, project, team, template

APPLICABLE = """
    server-initialize ping tools-list tools-call-simple-text tools-call-error tools-call-with-progress
    tools-call-elicitation server-sse-multiple-streams dns-rebinding-protection
"""
OTHERS = """
    resources- prompts- completion-complete logging-set-level tools-call-with-logging tools-call-sampling
    tools-call-image tools-call-audio tools-call-embedded-resource tools-call-mixed-content
    json-schema-2020-12 elicitation-sep1034-defaults elicitation-sep1330-enums server-sse-polling
"""
"""How their names begin. docs/protocols.md says why they do not apply."""


def expected_tools():
    def taking_a_message(step, port=""):
        made = team({"step": step}, f"ask > step{port} > answer")
        made["nodes"]["ask"] = node("input", fields=[{"name": "message"}])
        return made

    form = node("ask", answer="form", fields=[{"name": "username"}, {"name": "email"}])
    teams = {
        "simple_text": taking_a_message(template("Plain")),
        "tool_with_progress": taking_a_message(template("Done")),
        "elicitation": taking_a_message(form, ".answered"),
        "error_handling": team({"stop": node("fail", message="On purpose")}, "ask > stop", "ask > answer"),
    }
    teams["error_handling"]["nodes"]["ask"] = teams["simple_text"]["nodes"]["ask"]
    return project(team({}, "ask > answer"), **teams) | {"name": "Test"}, list(teams)


@contextlib.contextmanager
def adding_the_token(url):
    """The suite cannot send one. All else, Host and Origin too, reaches the server as it was sent."""
    line = b" /mcp HTTP/1.1\r\n"

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with (
                socket.create_connection(("127.0.0.1", urlsplit(url).port)) as far,
                contextlib.suppress(OSError),
            ):
                while data := (end := select.select([self.request, far], [], [])[0][0]).recv(65536):
                    if end is far:
                        self.request.sendall(data)
                    else:
                        far.sendall(data.replace(line, line + f"authorization: Bearer {TOKEN}\r\n".encode()))

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{relay.server_address[1]}/mcp"
        relay.shutdown()


def test_every_applicable_scenario_passes(tmp_path):
    data, teams = expected_tools()
    with hosted(tmp_path, data, *teams) as site, adding_the_token(site.url) as url:
        options = ["--url", url, "--suite", "all", "-o", tmp_path / "out"]
        subprocess.run([*command_of("conformance"), "server", *options], capture_output=True, cwd=tmp_path)
    checks = {
        # Each folder is "server-SCENARIO-" and a time.
        file.parent.name.removeprefix("server-").rsplit("-", 6)[0]: json.loads(file.read_text())
        for file in (tmp_path / "out").rglob("checks.json")
    }
    applicable = {name: its for name, its in checks.items() if not name.startswith(tuple(OTHERS.split()))}
    verdicts = {name: {one["status"] for one in its} - {"INFO"} for name, its in applicable.items()}
    assert verdicts == {name: {"SUCCESS"} for name in APPLICABLE.split()}
    # The suite is content with any text, even that of an error.
    texts = [
        checks[f"tools-call-{name}"][0]["details"]["result"]["content"][0]["text"].rpartition("failed: ")[2]
        for name in ("simple-text", "with-progress", "elicitation", "error")
    ]
    assert texts == ["Plain", "Done", '{"username": "testuser", "email": "test@example.com"}', "On purpose."]
