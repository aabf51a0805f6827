"""The team that both processes run, and its model. A question's first word says what becomes of it."""

import sys
import threading
import time
from pathlib import Path

from tests.support.mcp_projects import program
from tests.support.model_server import DONE, Cut, Raw, Say, Status, delta
from tests.support.teams import agent, node, project, team, user

_TOOL_SERVER = (sys.executable, "-S", Path(__file__).with_name("tool_server.py"))
_NOTES = "\n\n## Notes\n\n" + "- a **bold** point, with `code`\n" * 6 + "\n| a | b |\n|---|---|\n| 1 | 2 |\n"
_PIECE = 24


def desk(server, edition=0):
    """Each edition names another MCP server, as after an edit of its arguments."""
    nodes = {
        "clerk": agent("Clerk", extensions=["memory", "peer"], title="Clerk", policy={"retries": 0}),
        "gate": node("approval", title="Gate", prompt="Send it?"),
        "code": node("python", title="Code", code="def run(input):\n    return input.upper()"),
    }
    main = team(
        nodes,
        "ask > clerk",
        ("clerk > gate", {"when": "'check' in request"}),
        ("clerk > code", {"when": "'python' in request"}),
        ("clerk > answer", {"when": "'check' not in request and 'python' not in request"}),
        "gate.approved > answer",
        "code > answer",
    )
    peer = program(*_TOOL_SERVER, edition, approval="never")
    extensions = {"memory": {"kind": "memory"}, "peer": {"kind": "mcp", "settings": peer}}
    whole = project(main, server) | {"name": "Desk", "extensions": extensions}
    # A shuffle may put several cut answers in a row, and the breaker would then rightly fail the next act.
    whole["models"]["default"]["breaker_failures"] = 1000
    return whole


def reply_to(question):
    return f"Noted: {question}{_NOTES}"


class Model:
    def __init__(self):
        self.go_on = threading.Event()
        """Ends the answers to "held"."""

    def __call__(self, body):
        question = user(body)
        match question.split()[0]:
            case "refuse":
                return Status(400, "No.")
            case "cut":
                return Cut("Half an answer")
            case "endless":
                return Say(reply_to(question), hold=threading.Event())
            case "held":
                return Say(reply_to(question), hold=self.go_on)
            case "look_up" | "crash" as tool if body["messages"][-1]["role"] != "tool":
                names = (offered["function"]["name"] for offered in body["tools"])
                return Say(calls=[(next(name for name in names if name.endswith(tool)), {})])
        return Raw(_in_pieces(reply_to(question)))


def _in_pieces(text):
    for start in range(0, len(text), _PIECE):
        yield delta(content=text[start : start + _PIECE])
        # So that the window draws a reply that is still growing.
        time.sleep(0.006)
    yield delta("stop")
    yield DONE
