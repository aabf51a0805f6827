"""The saved history of a run in mid-work, under this version and under one that differs.

`python -m tests.runtime.test_temporal_replay` saves it anew, for a release that means to break with it.
"""

import asyncio
import json
import tempfile
import threading
from pathlib import Path

import pytest
from temporalio.client import WorkflowHistory
from temporalio.converter import DataConverter
from temporalio.worker import Replayer

from studio.nodes import effects
from studio.runtime.home import Home
from studio.runtime.temporal.parcels import Codec
from studio.runtime.temporal.workflow import RunWorkflow
from tests.support.model_server import ModelServer, Say, Status
from tests.support.teams import agent, echo, node, project, system, team
from tests.support.temporal import dev_server, worker
from tests.support.temporal_runs import Sender
from tests.support.tool_use import calling

SAVED = Path(__file__).parents[1] / "fixtures" / "temporal-1" / "history.json"


def replay():
    async def work():
        converter = DataConverter(payload_codec=Codec(None))
        replayer = Replayer(workflows=[RunWorkflow], data_converter=converter, debug_mode=True)
        await replayer.replay_workflow(WorkflowHistory.from_json("saved", json.loads(SAVED.read_bytes())))

    asyncio.run(work())


def test_the_saved_history_replays():
    """If this fails, workers of this version cannot take over runs that older ones have in hand."""
    replay()


def test_a_worker_that_would_have_asked_otherwise_says_so(monkeypatch):
    monkeypatch.setattr(effects.chat, "__defaults__", ("consults its model",))
    with pytest.raises(RuntimeError, match=r"Supervisor Studio [\d.]+ began this work, and a worker with"):
        replay()


def save(folder):
    """A map with a retry, a tool and an approval, and then a call that is still out."""

    def script(body):
        if system(body) == "Count":
            return calling([("calculator", {"expression": "6*7"})])(body)
        if system(body) == "Last":
            return Say("Never", hold=threading.Event())
        return Status(503) if len(server.requests) == 1 else echo(body)

    nodes = {
        "all": node("map", team="each", concurrency=2),
        "count": agent("Count", extensions=["calc"]),
        "check": node("approval"),
        "last": agent("Last"),
    }
    main = team(nodes, "ask > all > count > check.approved > last > answer")
    each = team({"work": agent("Do")}, "ask > work > answer")
    with ModelServer(script) as server, dev_server(folder) as address, worker(address, folder):
        run = Sender(address, Home(folder / "home")).start(project(main, server, each=each), ["a", "b", "c"])
        run.send("decide", id=run.settled()["asks"][0]["id"], answer={"approved": True})
        run.until(lambda: system(server.requests[-1]) == "Last")
        SAVED.write_text(run.legs()[0].to_json() + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        save(Path(temporary))
