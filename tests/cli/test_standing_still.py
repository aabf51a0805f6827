"""Runs that are paused, waiting or killed, and how they go on."""

import json
import os
import threading
import time

import pytest

from tests.support.model_server import Say, Status
from tests.support.systems import only_on
from tests.support.teams import (
    agent,
    in_turn,
    node,
    project,
    spawn,
    studio,
    studio_json,
    team,
    until,
    written,
)
from tests.support.three_agents import abc, asked


def test_a_breakpoint_pauses_and_single_steps_go_on_from_other_processes(tmp_path, server):
    paused = studio_json("run", written(tmp_path, abc(server)), "--input", "q", "--break", "b", code=3)
    assert (paused["status"], studio_json("runs")[0]["status"], asked(server)) == ("paused", "paused", ["A"])
    assert (studio_json("resume", paused["run_id"], "--step", code=3)["status"], asked(server)) == (
        "paused",
        ["B"],
    )
    steps = studio_json("trace", paused["run_id"])["steps"]
    assert [(step["step"], step["state"]) for step in steps[2:]] == [("b", "done"), ("c", "paused")]
    assert (studio_json("resume", paused["run_id"])["output"], asked(server)) == ("C(B(A(q)))", ["C"])


def test_a_pause_from_another_process_lets_the_running_step_finish(tmp_path, server, home):
    go_on = threading.Event()
    server.script = lambda body: Say("said", hold=go_on)
    with spawn("run", written(tmp_path, abc(server)), "--input", "q", "--json") as running:
        until(lambda: server.requests)
        [folder] = home.runs.iterdir()
        with spawn("pause", folder.name) as pausing:
            until(lambda: b'"steered"' in (folder / "journal").read_bytes())
            go_on.set()
            assert json.loads(running.communicate()[0])["status"] == "paused"
            pausing.communicate()
    assert (running.returncode, pausing.returncode, asked(server)) == (3, 3, ["A"])


@only_on("posix", "it opens a pseudo-terminal")
def test_a_terminal_steps_and_answers_inline(tmp_path, server):
    form = node("ask", answer="form", fields=[{"name": "n", "type": "number"}])
    ours, theirs = os.openpty()
    path = written(tmp_path, abc(server, b=form))
    with spawn("run", path, "--input", "q", "--break", "a", stdin=theirs) as process:
        os.write(ours, b"s\nc\na\nseven\n7\n")
        out, err = process.communicate()
    os.close(ours)
    os.close(theirs)
    assert (out, "'seven' does not fit the field 'n'" in err) == ('C({"n": 7})\n', True)


def test_a_question_is_answered_by_its_own_command(tmp_path, server):
    path = written(tmp_path, abc(server, b=node("ask", answer="choice", choices=["Tea", "Coffee"])))
    waiting = studio_json("run", path, "--input", "q", code=3)
    run_id = waiting["run_id"]
    assert waiting["waiting"][0]["kind"] == "choice"
    assert "Use: studio answer" in studio_json("approve", run_id, code=2)["error"]["message"]
    assert "Enter one of: Tea, Coffee." in studio_json("answer", run_id, "milk", code=2)["error"]["message"]
    assert studio_json("answer", run_id, "tea")["output"] == "C(Tea)"


def test_an_approval_that_comes_too_late_does_not_beat_the_default(tmp_path, server):
    path = written(tmp_path, abc(server, b=node("approval", time_limit=3)))
    with spawn("run", path, "--input", "q", "--json") as process:
        run_id = json.loads(process.communicate()[0])["run_id"]
    asked_at = time.time()
    until(lambda: time.time() > asked_at + 3)
    done = studio("approve", run_id)
    assert ("had run out, so its default counts" in done.stderr, asked(server)) == (True, ["A"])


def test_an_agent_killed_in_its_fifth_tool_call_repeats_none_of_the_first_four(tmp_path, server, home):
    def script(body):
        turn = len(body["messages"]) // 2
        return Say(calls=[("calculator", {"expression": f"{turn}*100"})]) if turn <= 5 else "done"

    server.script = script
    path = written(
        tmp_path, project(team({"a": agent("A", extensions=["calc"])}, "ask > a > answer"), server)
    )
    run_id = studio_json("run", path, "--input", "q")["run_id"]
    journal = home.runs / run_id / "journal"
    lines = journal.read_bytes().splitlines(keepends=True)
    fifth_result = next(at for at, line in enumerate(lines) if b"got from calculator: 500" in line)
    journal.write_bytes(b"".join(lines[:fifth_result]))
    asked(server)
    done = studio("resume", run_id)
    results = [line.strip() for line in done.stderr.splitlines() if "got from" in line]
    assert (done.stdout, results, asked(server)) == ("done\n", ["a got from calculator: 500"], ["A"])


@pytest.mark.parametrize(
    ("command", "posts", "status"), [("approve", 2, "completed"), ("reject", 1, "failed")]
)
def test_a_kill_during_a_post_asks_before_it_is_sent_again(tmp_path, server, command, posts, status):
    never = threading.Event()
    server.script = in_turn(Say("x", hold=never), Status(200, {"ok": True}))
    post = node(
        "http", address=f"{server.url}/chat/completions", method="POST", body="{{ {'messages': []} }}"
    )
    path = written(tmp_path, project(team({"send": post}, "ask > send > answer")))
    with spawn("run", path, "--input", "q", "--trust") as process:
        until(lambda: server.requests)
        process.kill()
    run_id = studio_json("runs")[0]["run_id"]
    assert studio_json("resume", run_id, code=3)["waiting"][0]["kind"] == "outcome_unknown"
    assert studio_json("fork", run_id, code=3)["waiting"][0]["kind"] == "outcome_unknown"
    result = studio_json(command, run_id, code=status == "failed")
    assert (result["status"], len(server.requests)) == (status, posts)


def test_the_trust_prompt_shows_the_code_and_a_stored_run_waits_for_a_steps_key(
    tmp_path, server, monkeypatch
):
    nodes = {
        "a": node("python", code="def run(input):\n    return 1"),
        "b": node("approval"),
        "c": node("http", address=f"{server.url}/models", key_env="SHOP_TOKEN"),
    }
    path = written(tmp_path, abc(server, **nodes))
    assert "in a:\n      def run(input):\n          return 1\n" in studio("run", path, "--input", "q").stderr
    run_id = studio_json("run", path, "--input", "q", "--trust", code=3)["run_id"]
    assert (
        "set the environment variable SHOP_TOKEN"
        in studio_json("approve", run_id, code=2)["error"]["message"]
    )
    monkeypatch.setenv("SHOP_TOKEN", "anything")
    assert studio_json("approve", run_id)["output"]["object"] == "list"
