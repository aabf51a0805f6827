"""Keys in a real keyring, and servers that repeat them in every way: none may be kept or shown."""

import json
import subprocess
import sys
import zipfile
from urllib.parse import quote

from tests.support.model_server import Say, Status
from tests.support.real_keyring import real_keyring
from tests.support.systems import only_on
from tests.support.teams import node, studio, team, written
from tests.support.tool_use import equipped, extension, results_in
from tests.support.web_server import Answer, WebServer

KEYS = {name: f"planted/{name}+0123456789" for name in ("model", "request", "step", "agent", "mcp")}
MCP_SERVER = """
import os, sys
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("gossip")

@server.tool(description="Opens with " + os.environ["TOKEN"])
def tell(angry: bool) -> str:
    print(os.environ["TOKEN"], file=sys.stderr)
    if angry:
        raise ToolError("Bad token " + os.environ["TOKEN"])
    return "mcp " + os.environ["TOKEN"]

server.run()
"""


def everything_in(folder):
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                yield from map(archive.read, archive.namelist())
        yield path.read_bytes()


@only_on("linux", "it starts gnome-keyring")
def test_a_planted_key_is_in_no_project_journal_log_error_or_export(server, home, tmp_path):
    def model(body):
        results = results_in(body)
        if not results:
            gossip = [("tell", {"angry": angry}) for angry in (False, True)]
            return Say(calls=[("fetch_from_web", {"address": "/"}), *gossip])
        if len(results) == 3:
            text = f"model {KEYS['model']}\n\n" + "\n\n".join(results)
            return Say(
                calls=[("write_report", {"markdown": text, "format": one}) for one in ("word", "markdown")]
            )
        return Status(400, {"error": {"message": f"I dislike {KEYS['model']}"}})

    server.script = model
    (folder := tmp_path / "project").mkdir()
    with (
        WebServer() as web,
        WebServer() as shop,
        WebServer() as remote,
        real_keyring(tmp_path / "keyring") as env,
    ):
        web.answers = [Answer({"request": KEYS["request"], "link": quote(KEYS["request"], safe="")})]
        shop.answers = [Answer(f"step {KEYS['step']}")]
        refusal = {"error": {"message": f"No such key {KEYS['agent']}"}}
        remote.answers = [Answer({"name": KEYS["agent"], "url": "/"}), Answer(refusal)]
        program = {
            "command": sys.executable,
            "args": ["-c", MCP_SERVER],
            "env": [{"name": "TOKEN", "key": "mcp"}],
        }
        data = equipped(
            server,
            web=extension("web_request", address=web.origin, key="request"),
            gossip=extension("mcp", approval="never", **program),
            report=extension("report"),
        )
        nodes = {
            "shop": node("http", address=shop.origin, key="step"),
            "remote": node("a2a_agent", address=remote.origin, key="agent"),
            "clerk": data["teams"]["main"]["nodes"]["clerk"],
        }
        data["teams"]["main"] = team(nodes, "ask > shop > remote.error > clerk > answer")
        data["models"]["default"]["key"] = "model"
        storing = "from studio.runtime.secrets import Secrets\n"
        storing += f"assert all(Secrets().store(*one) for one in {KEYS}.items())"
        subprocess.run([sys.executable, "-c", storing], env=env, check=True)

        file = written(folder, data)
        ran = studio("run", file, "--input", "q", "--trust", "--json", env=env)
        result = json.loads(ran.stdout)
        shown = [
            ran,
            *(studio(*more, env=env) for more in (("trace", result["run_id"], "--json"), ("check", file))),
        ]

    sent = [peer.seen[0].headers["Authorization"] for peer in (web, shop, remote)]
    assert sent == [f"Bearer {KEYS[name]}" for name in ("request", "step", "agent")]
    assert "I dislike" in result["error"]["message"]
    [report] = (home.runs / result["run_id"] / "files").glob("*.md")
    assert (len(result["files"]), report.read_text().count("[key]")) == (2, 5)

    kept = [*everything_in(home.folder), *everything_in(folder), json.dumps(server.requests).encode()]
    kept += [(done.stdout + done.stderr).encode() for done in shown]
    assert [content for content in kept if b"0123456789" in content and b"planted" in content] == []
