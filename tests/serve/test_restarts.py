"""What a server that was stopped or killed takes up again."""

import contextlib
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

from studio.runtime.history import list_runs
from studio.runtime.job import Job
from studio.runtime.runs import Runtime
from tests.support.hosted import Client, audit_of, chain, holding, hosted
from tests.support.serving import serving
from tests.support.teams import echo, node, parsed, project, team, until, written

CLIENTS = 200


def test_200_clients_lose_no_run_and_double_none_though_the_server_is_killed_among_them(
    tmp_path, server, home
):
    go, accepted, together = holding(server, "B"), {}, threading.Barrier(CLIENTS)

    def send(served, number, path):
        together.wait()
        return served.ask({"input": str(number)}, "POST", path, idempotency_key=f"key {number}")[1]

    def first_try(served, number):
        with contextlib.suppress(OSError, HTTPException):
            accepted[number] = send(served, number, "/workflow/start" if number % 2 else "/")["run_id"]

    with ThreadPoolExecutor(CLIENTS) as pool:
        with serving(tmp_path, chain(server)) as served:
            tries = [pool.submit(first_try, served, number) for number in range(CLIENTS)]
            until(lambda: len(accepted) >= 10 and len(server.requests) >= 10)
            served.process.kill()
            served.process.wait()
            assert [one.result() for one in tries] == [None] * CLIENTS
        go.set()
        with serving(tmp_path, chain(server)) as served, Client(served.url) as client:
            # These go on unasked.
            for number, run_id in accepted.items():
                assert client.settled(run_id)["output"] == f"B(A({number}))"
            results = list(pool.map(lambda number: send(served, number, "/"), range(CLIENTS)))
    assert [result["output"] for result in results] == [f"B(A({number}))" for number in range(CLIENTS)]
    assert all(results[number]["run_id"] == run_id for number, run_id in accepted.items())
    assert sorted(run[:2] for run in list_runs(home)) == sorted(
        (one["run_id"], "completed") for one in results
    )
    log = (home.folder / "audit.jsonl").read_text()
    assert all(result["run_id"] in log for result in results)


def test_a_stream_goes_on_across_a_restart_and_anothers_run_is_left_alone(tmp_path, server, home):
    go, job = holding(server, "B"), Job.checked(parsed(chain(server)))
    with Runtime(home) as terminal:
        other = terminal.start(job, "other", file=written(tmp_path, chain(server)), grants=job.wants).id
        until(lambda: len(server.requests) == 2)
    with hosted(tmp_path, chain(server)) as client, client.events(run_id := client.start()) as events:
        until(lambda: len(server.requests) == 4)
        client.hosting.stop()
        before = list(events)
    assert "result" not in [event["type"] for event in before]
    last = max(event.get("id", 0) for event in before)
    with hosted(tmp_path, chain(server)) as client, client.events(run_id, last) as events:
        go.set()
        after = list(events)
        with client.events(run_id) as afresh:
            log = [event for event in afresh if event["type"] == "log"]
        assert [event for event in before + after if event["type"] == "log"] == log
        assert (after[-1]["output"], client.told) == ("B(A(x))", [f"Run {run_id} goes on."])
        assert client.status(other)["error"]["code"] == "interrupted"
        assert [echo(body) for body in server.requests[2:]] == ["A(x)", "B(A(x))", "B(A(x))"]
        assert client.act("retry", other).json()["run_id"] == other
        assert client.settled(other)["output"] == "B(A(other))"
    assert [entry["action"] for entry in audit_of(home)] == ["run", "resume"]


def test_a_time_limit_is_kept_and_an_accepted_decision_is_delivered(tmp_path, home, monkeypatch):
    def checked(**settings):
        return project(team({"check": node("approval", **settings)}, "ask > check.approved > answer"))

    with hosted(tmp_path, checked()) as client:
        decided, untouched = client.run("decided"), client.run("untouched")
    message = {"type": "decide", "id": decided["waiting"][0]["id"], "answer": {"approved": True}, "by": "x"}
    home.write(home.inbox / f"{decided['run_id']}.{time.time_ns()}-x.json", json.dumps(message).encode())
    with monkeypatch.context() as patch:
        # However slow the computer is, the first server is gone before it would act.
        patch.setattr("studio.serve.carrying.Carrying._wake_at", lambda *_: None)
        with hosted(tmp_path, checked(time_limit=0.5, default="approve")) as client:
            timed = client.run("timed")
            assert client.settled(decided["run_id"])["output"] == "decided"
    with hosted(tmp_path, checked()) as client:
        until(lambda: client.status(timed["run_id"])["output"] == "timed")
        assert client.status(untouched["run_id"])["status"] == "waiting"


def test_a_run_that_lacks_its_key_waits_for_a_server_that_has_it(tmp_path, server, monkeypatch):
    go, data = holding(server, "B"), chain(server)
    data["models"]["default"]["key_env"] = "A_KEY"
    monkeypatch.setenv("A_KEY", "sesame")
    with hosted(tmp_path, data) as client:
        run_id = client.start()
        until(lambda: len(server.requests) == 2)
    go.set()
    monkeypatch.delenv("A_KEY")
    with hosted(tmp_path, data) as client:
        assert client.told[0].startswith(f"warning: Run {run_id} does not go on. The run has no key")
    monkeypatch.setenv("A_KEY", "sesame")
    with hosted(tmp_path, data) as client:
        assert client.settled(run_id)["output"] == "B(A(x))"
