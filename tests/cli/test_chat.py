"""`studio chat` from a pipe, and `cancel` and `trace --follow`."""

import json
import threading

from tests.support.model_server import Say, Status
from tests.support.teams import agent, echo, project, spawn, start, team, two_views, until, user, written


def remembering(server):
    data = project(team({"a": agent("A", extensions=["memory"])}, "ask > a > answer"), server)
    return data | {"extensions": {"memory": {"kind": "memory"}}}


def test_each_line_is_a_turn_and_a_later_chat_goes_on(command, tmp_path, server):
    path = written(tmp_path, remembering(server))
    done = command("chat", path, stdin="\ufeffé\r\n\n/exit".encode())
    assert (done.code, done.out) == (0, "A(é)\nA(/exit)\n")
    run_id = done.err.split()[-1]
    assert command("chat", path, "--after", run_id, "--json", stdin=b"three").json["output"] == "A(three)"
    heard = [message["content"] for message in server.requests[-1]["messages"][1:]]
    assert heard == ["é", "A(é)", "/exit", "A(/exit)", "three"]
    assert "not UTF-8" in command("chat", path, stdin="é".encode("utf-16")).err


def test_a_pipe_stops_at_a_failure_and_its_lines_approve_nothing(command, tmp_path, server):
    done = command("chat", written(tmp_path, two_views(server)), stdin=b"x\napprove\n")
    assert (done.code, done.out, "To decide: studio approve" in done.err) == (3, "", True)
    server.script = lambda body: Status(400) if user(body) == "bad" else echo(body)
    done = command("chat", written(tmp_path, remembering(server)), stdin=b"good\nbad\nnever\n")
    assert (done.code, done.out, user(server.requests[-1])) == (1, "A(good)\n", "bad")


def test_a_run_is_followed_and_cancelled_from_other_processes(command, runtime, server):
    server.script = lambda body: Say("late", hold=threading.Event())
    run = start(runtime, two_views(server))
    with spawn("trace", "last", "--follow", "--json") as watcher:
        until(lambda: "asks its model" in watcher.stdout.readline())
        cancelled = command("cancel", run.id, "--json")
        last = json.loads(watcher.stdout.readlines()[-1])
    assert (cancelled.code, cancelled.json["status"]) == (0, "cancelled")
    assert (watcher.returncode, last["type"], last["status"]) == (1, "result", "cancelled")
    assert command("cancel", run.id).code == 0


def test_a_waiting_run_is_cancelled_and_a_completed_one_is_not(command, tmp_path, server):
    line = ("run", written(tmp_path, two_views(server)), "--input", "x")
    assert (command("cancel", "last").code, command(*line).code) == (2, 3)
    assert command("trace", "last", "--follow").code == 3
    assert command("cancel", "last", "--json").json["status"] == "cancelled"
    assert (command(*line).code, command("approve", "last").code) == (3, 0)
    assert "has completed, so there is nothing to cancel" in command("cancel", "last").err
    step = command("trace", "last", "--step", "pro").out.splitlines()
    assert step[1:] == [
        "  Got: x",
        "pro asks its model",
        "  System: For",
        "  User: x",
        "  Reply: For(x)",
        "  Gave: For(x)",
    ]
