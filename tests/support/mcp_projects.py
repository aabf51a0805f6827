"""Projects around one MCP extension called `peer`."""

import sys
from pathlib import Path

from studio.runtime.trial import Trial, trial_job
from tests.support.model_server import Say
from tests.support.one_step import one_step, output
from tests.support.teams import agent, parsed, project, settled, start, team, until

TROUBLES = [sys.executable, str(Path(__file__).with_name("mcp_server.py"))]
KEY = "planted-0123456789-key"


def program(*words, **more):
    return {"command": str(words[0]), "args": list(map(str, words[1:]))} | more


def with_peer(data, settings):
    return data | {"extensions": {"peer": {"kind": "mcp", "settings": settings}}}


def tool_project(settings, tool, retries=0):
    """Its input is the tool's arguments."""
    return with_peer(
        one_step("tool", extensions=["peer"], tool=tool, retries=retries), {"approval": "never"} | settings
    )


def begin(runtime, settings, tool, retries=0, /, **arguments):
    data = tool_project(settings, tool, retries)
    rows = [{"name": name, "value": f"{{{{ input['{name}'] }}}}"} for name in arguments]
    data["teams"]["main"]["nodes"]["step"]["settings"]["arguments"] = rows
    return start(runtime, data, arguments)


def used(runtime, settings, tool, /, **arguments):
    return output(settled(begin(runtime, settings, tool, **arguments)))


def trial(runtime, settings, file=None):
    loaded = parsed(tool_project(settings, ""))
    return Trial(runtime, loaded, "peer", file, trial_job(loaded, "peer").wants)


def offered(runtime, settings):
    return [tool.name for tool in trial(runtime, settings).tools().result()]


def calling(server, *calls):
    """The model makes these calls in one turn, and answers with their results, one a line."""

    def script(body):
        results = [message["content"] for message in body["messages"] if message["role"] == "tool"]
        return "\n".join(results) if results else Say(calls=calls)

    server.script = script


def agent_project(server, settings):
    return with_peer(
        project(team({"a": agent("A", extensions=["peer"])}, "ask > a > answer"), server), settings
    )


def finished(run):
    return until(lambda: (summary := run.poll())["status"] not in ("running", "waiting") and summary)
