"""A server in this process, and the projects that the tests of MCP and A2A offer on it."""

import contextlib
import threading
from dataclasses import dataclass

from studio.project.file import load
from studio.runtime.home import Home
from studio.runtime.job import Job
from studio.runtime.runs import Runtime
from studio.serve.access import Access
from studio.serve.hosting import Hosting
from tests.support.model_server import Say
from tests.support.serving import TOKEN
from tests.support.teams import agent, node, project, team, template, user, written

BEARER = {"authorization": f"Bearer {TOKEN}"}
PUBLIC_NAME = "team.example.com"


@dataclass
class Hosted:
    url: str
    runtime: Runtime
    told: list[str]

    def status_of(self, run_id):
        return self.runtime.open(run_id).poll()["status"]


@contextlib.contextmanager
def hosted(folder, data, *teams, limits=None):
    """With a home of its own in the folder."""
    file, told = written(folder, data), []
    jobs = [Job.checked(load(file), name) for name in teams or ["main"]]
    with Runtime(Home(folder / "served-home")) as runtime:
        access = Access(TOKEN, "127.0.0.1", [PUBLIC_NAME])
        hosting = Hosting(runtime, jobs, file, access, "127.0.0.1", 0, told.append, limits=limits)
        thread = threading.Thread(target=hosting.run, daemon=True)
        thread.start()
        try:
            yield Hosted(hosting.url, runtime, told)
        finally:
            hosting.stop()
            thread.join()
    assert [line for line in told if line.startswith("error")] == []


class Clerk:
    """A model that says back all that the user has said, and holds a reply to "slow" until it is let go."""

    def __init__(self):
        self.hold = threading.Event()

    def __call__(self, body):
        said = "+".join(one["content"] for one in body["messages"] if one["role"] == "user")
        return Say(f"Noted: {said}", hold=self.hold if user(body).startswith("slow") else None)


def desk(server):
    """`main` goes by a word in its input. `order` takes a form, and `inner` is offered to nobody."""
    form = [
        {"name": "day", "type": "choice", "choices": ["Monday", "Friday"], "required": True},
        {"name": "guests", "type": "number", "description": "How many"},
    ]
    nodes = {
        "clerk": agent("Clerk", extensions=["memory"], title="Clerk"),
        "first": node("approval", title="First check", prompt="Send it?"),
        "second": node("approval", title="Second check", prompt="Really?"),
        "sent": node("team", team="inner"),
        "refused": template("Refused: {{ input.reason }}"),
        "plan": node("ask", title="Plan", prompt="When?", answer="form", fields=form),
        "stop": node("fail", message="The ledger is closed."),
    }
    main = team(
        nodes,
        "ask > clerk",
        ("clerk > first", {"when": "'check' in request"}),
        ("clerk > plan", {"when": "'plan' in request"}),
        ("clerk > stop", {"when": "'fail' in request"}),
        ("clerk > answer", {"when": "'check' not in request and 'plan' not in request"}),
        "first.approved > second.approved > sent > answer",
        "first.rejected > refused > answer",
        "plan.answered > answer",
    )
    fields = [
        {"name": "item", "description": "What to order", "required": True},
        {"name": "count", "type": "number"},
        {"name": "note", "type": "file"},
    ]
    order = team({}, "ask > answer")
    order["nodes"]["ask"] = node("input", fields=fields)
    inner = team({"stamp": template("Sent: {{ input }}")}, "ask > stamp > answer")
    about = {"name": "Front desk", "description": "Takes notes.", "sample_input": "Hello"}
    return (
        project(main, server, order=order, inner=inner)
        | about
        | {"extensions": {"memory": {"kind": "memory"}}}
    )
