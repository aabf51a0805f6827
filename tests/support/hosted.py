"""The real server on a thread of the test's process, which spares starting Python, and a client for it."""

import contextlib
import json
import threading

import httpx

from studio.runtime.home import Home
from studio.runtime.job import Job
from studio.runtime.runs import Runtime
from studio.serve.access import Access
from studio.serve.hosting import Hosting
from studio.serve.limits import Limits
from tests.support.model_server import Say
from tests.support.serving import TOKEN
from tests.support.teams import agent, echo, parsed, project, team, until, written


class Client(httpx.Client):
    def __init__(self, url, token=TOKEN):
        headers = {"authorization": f"Bearer {token}"}
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
        super().__init__(base_url=url, headers=headers, timeout=None, trust_env=False, limits=limits)

    def start(self, value="x", key=None, **more):
        headers = {"idempotency-key": key} if key else {}
        response = self.post("/workflow/start", json={"input": value, **more}, headers=headers)
        assert response.status_code == 202, response.text
        return response.json()["run_id"]

    def run(self, value="x", **more):
        return self.post("/", json={"input": value, **more}).raise_for_status().json()

    def status(self, run_id):
        return self.get(f"/workflow/status/{run_id}").raise_for_status().json()

    def settled(self, run_id):
        return until(lambda: (result := self.status(run_id))["status"] != "running" and result)

    def act(self, action, run_id, **body):
        return self.post(f"/workflow/{action}/{run_id}", json=body or None)

    @contextlib.contextmanager
    def events(self, run_id, after=None):
        headers = {} if after is None else {"last-event-id": str(after)}
        with self.stream("GET", f"/workflow/events/{run_id}", headers=headers) as response:
            assert (response.status_code, response.headers["content-type"][:17]) == (200, "text/event-stream")
            yield _events_in(response.iter_lines())


def _events_in(lines):
    """A comment comes as an event of that type."""
    frame = {}
    for line in lines:
        if line:
            name, _, text = line.partition(": ")
            frame[name] = text
            continue
        event = json.loads(frame["data"]) if "data" in frame else {"type": "comment"}
        assert frame.get("event", "comment") == event["type"]
        assert frame.get("id") == (str(event["id"]) if event["type"] == "log" else None)
        frame = {}
        yield event


def chain(server):
    return project(team({"a": agent("A"), "b": agent("B")}, "ask > a > b > answer"), server)


def holding(server, start):
    """Replies that begin so stop after their first piece, until the event is set."""
    go = threading.Event()
    server.script = lambda body: Say(echo(body), hold=go if echo(body).startswith(start) else None)
    return go


def refusal_in(response):
    result = response.json()
    assert (result["run_id"], result["status"]) == (None, "failed")
    assert ". " in result["error"]["message"], "It needs a cause and a remedy."
    return response.status_code, result["error"]["code"]


def audit_of(home):
    return [json.loads(line) for line in (home.folder / "audit.jsonl").read_text().splitlines()]


@contextlib.contextmanager
def hosted(folder, data, *, team="main", name="team.json", home=None, access=None, **limits):
    """Gives a client, with the `hosting` and what it has `told`. With no `name`, the project has no file."""
    told, file = [], name and written(folder, data, name)
    with Runtime(home or Home.find()) as runtime:
        jobs, access = [Job.checked(parsed(data), team)], access or Access(TOKEN, "127.0.0.1")
        hosting = Hosting(runtime, jobs, file, access, "127.0.0.1", 0, told.append, limits=Limits(**limits))
        thread = threading.Thread(target=hosting.run)
        thread.start()
        try:
            with Client(hosting.url) as client:
                client.hosting, client.told = hosting, told
                client.get("/health")
                yield client
        finally:
            hosting.stop()
            thread.join()
    assert [line for line in told if line.startswith("error")] == []
