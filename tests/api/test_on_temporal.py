import asyncio

import studio
from studio.runtime.sent import sent_from
from tests.support.model_server import Status
from tests.support.teams import agent, node, project, team, written
from tests.support.temporal import dev_server, worker


def test_a_run_on_a_worker_is_streamed_answered_from_another_home_and_retried(tmp_path, server, monkeypatch):
    nodes = {"check": node("approval"), "say": agent("A")}
    runnable = studio.load(written(tmp_path, project(team(nodes, "ask > check > say > answer"), server)))
    answers, ended = [Status(400, "no"), "done"], []
    server.script = lambda body: answers.pop(0)
    runnable.on("step_end", lambda step: ended.append((step.key, step.state)))
    with dev_server(tmp_path) as address, worker(address, tmp_path):
        waiting = list(runnable.stream("q", on=address))[-1]
        monkeypatch.setenv("STUDIO_HOME", str(tmp_path / "elsewhere"))
        failed = studio.open_run(waiting.run_id, runnable, on=address).approve("edited")
        retried = asyncio.run(studio.open_run(failed.run_id, runnable).aretry())
    assert (failed.status, retried.output, retried.steps[2].input) == ("failed", "done", "edited")
    assert ended[:3] == [("ask", "done"), ("check", "done"), ("say", "failed")]
    assert sent_from(tmp_path / "elsewhere" / "runs" / retried.run_id)
