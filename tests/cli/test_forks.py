"""Retrying, forking and playing back, each command in a process of its own."""

import json
import os

import pytest

from tests.support.model_server import Cut, Say, Status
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
    written,
)
from tests.support.three_agents import abc, asked


@pytest.fixture
def first(tmp_path, server):
    run_id = studio_json("run", written(tmp_path, abc(server)), "--input", "q")["run_id"]
    asked(server)
    return run_id


@pytest.mark.parametrize(
    ("flags", "output", "calls"),
    [
        ([], "C(B(A(q)))", []),
        (["--from", "b"], "C(B(A(q)))", ["B"]),
        (["--from", "b", "--prompt", "New"], "C(New(A(q)))", ["New", "C"]),
        (["--from", "b", "--model", "other"], "C(B(A(q)))", ["B"]),
        (["--from", "b", "--value", "mine"], "C(mine)", ["C"]),
        (["--input", "r"], "C(B(A(r)))", ["A", "B", "C"]),
    ],
)
def test_a_fork_pays_only_for_what_changed(server, first, flags, output, calls):
    forked = studio_json("fork", first, *flags)
    assert (forked["output"], asked(server)) == (output, calls)
    again = studio_json("fork", forked["run_id"])
    assert (again["output"], asked(server)) == (output, [])
    assert studio_json("trace", forked["run_id"])["parent"] == first


def test_a_fork_follows_the_file_and_notices_another_model_behind_the_same_name(tmp_path, server, first):
    data = abc(server, c=agent("C", settings={"model": "other"}))
    written(tmp_path, data)
    second = studio_json("fork", first)["run_id"]
    assert asked(server) == ["C"]
    data["models"]["other"]["model"] = "larger"
    studio_json("fork", second, "--project", written(tmp_path, data, "copy.json"))
    assert asked(server) == ["C"]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--from", "bb"], "There is no node 'bb'. Did you mean 'b'?"),
        (["--prompt", "x"], "Name it with --from STEP."),
        (["--from", "b", "--model", "nope"], "the model 'nope', which does not exist"),
        (["--from", "ask", "--value", "x"], "only passes a value on"),
    ],
)
def test_a_wrong_fork_starts_nothing(first, flags, said):
    assert said in studio_json("fork", first, *flags, code=2)["error"]["message"]
    assert len(studio_json("runs")) == 1


def test_a_retry_goes_on_from_the_failure_and_runs_no_tool_again(tmp_path, server):
    uses_tool = Say(calls=[("calculator", {"expression": "6*7"})])
    server.script = in_turn("one", uses_tool, Status(400), "two", "three")
    path = written(tmp_path, abc(server, b=agent("B", extensions=["calc"])))
    failed = studio_json("run", path, "--input", "q", code=1)
    asked(server)
    path.unlink()
    done = studio("retry", failed["run_id"])
    assert (done.stdout, asked(server), "got from calculator" in done.stderr) == (
        "three\n",
        ["B", "C"],
        False,
    )


def test_a_retry_asks_again_for_an_answer_that_could_not_be_used(tmp_path, server):
    server.script = in_turn("one", "no", "no", {"x": "y"}, "three")
    path = written(tmp_path, abc(server, b=agent("B", settings={"fields": [{"name": "x"}]})))
    failed = studio_json("run", path, "--input", "q", code=1)
    assert (studio_json("retry", failed["run_id"])["output"], len(server.requests)) == ("three", 5)


def test_a_retry_takes_the_raised_budget_from_the_file(tmp_path, server):
    failed = studio_json(
        "run", written(tmp_path, abc(server) | {"limits": {"max_calls": 2}}), "--input", "q", code=1
    )
    written(tmp_path, abc(server))
    assert (studio_json("retry", failed["run_id"])["output"], asked(server)) == (
        "C(B(A(q)))",
        ["A", "B", "C"],
    )


def test_playback_runs_nothing(server, first):
    lines = studio("trace", first).stdout.splitlines()
    assert (lines[0], lines[-6:-4], server.requests) == (
        f"Run {first} of team: completed",
        ["Steps:", "  done       ask"],
        [],
    )


def sending(server, what, **more):
    body = f"{{{{ {{'messages': [], 'what': {what}}} }}}}"
    return node("http", address=f"{server.url}/chat/completions", method="POST", body=body, **more)


def sent(server):
    return [body["what"] for body in server.requests]


def test_a_second_retry_of_one_run_knows_what_the_first_sent_and_undid(tmp_path, server):
    nodes = {
        "charge": sending(server, "'charge'", policy={"undo": "refund"}),
        "refund": sending(server, "'refund'"),
        "check": node("approval"),
        "ship": sending(server, "'ship'"),
    }
    shipping = [Status(400), Status(200, {})]
    server.script = lambda body: shipping.pop(0) if body["what"] == "ship" else Status(200, {})
    path = written(tmp_path, project(team(nodes, "ask > charge > check > ship > answer")))
    first = studio_json("run", path, "--input", "q", "--trust", code=3)["run_id"]
    studio_json("approve", studio_json("fork", first, code=3)["run_id"], code=1)
    studio_json("approve", studio_json("fork", first, code=3)["run_id"])
    studio_json("approve", studio_json("fork", first, code=3)["run_id"])
    assert sent(server) == ["charge", "ship", "refund", "charge", "ship"]


def test_a_retry_asks_before_it_repeats_a_post_that_got_half_an_answer(tmp_path, server):
    server.script = lambda body: Cut("half")
    path = written(tmp_path, project(team({"send": sending(server, "1")}, "ask > send > answer")))
    failed = studio_json("run", path, "--input", "q", "--trust", code=1)
    again = studio_json("retry", failed["run_id"], code=3)
    assert (again["waiting"][0]["kind"], sent(server)) == ("outcome_unknown", [1])


def test_a_list_that_gains_an_item_sends_only_that(tmp_path, server):
    server.script = lambda body: Status(200, {})
    each = team({"send": sending(server, "input")}, "ask > send > answer")
    data = project(team({"map": node("map", team="each", concurrency=1)}, "ask > map > answer"), each=each)
    first = studio_json("run", written(tmp_path, data), "--input", '["a", "b"]', "--trust")
    studio_json("fork", first["run_id"], "--input", '["z", "a", "b"]')
    assert sent(server) == ["a", "b", "z"]


def test_a_forks_prompt_outlives_a_save_without_change_and_its_value_is_pointed_out(tmp_path, server, first):
    second = studio_json("fork", first, "--from", "a", "--prompt", "New")["run_id"]
    written(tmp_path, abc(server))
    third = studio_json("fork", second, "--from", "c", "--prompt", "Z")
    assert third["output"] == "Z(B(New(q)))"
    pinned = studio_json("fork", third["run_id"], "--from", "b", "--value", "mine")
    later = studio_json("fork", pinned["run_id"], "--input", "r")
    assert (later["output"], later["warnings"]) == (
        "Z(mine)",
        ["b did not run, but gave the value that a fork has set."],
    )


def test_a_value_for_a_gate_passes_it_and_one_for_fields_must_have_them(tmp_path, server):
    server.script = in_turn({"x": "y"}, "last")
    data = abc(server, a=agent(settings={"fields": [{"name": "x"}]}), b=node("approval"))
    first = studio_json("run", written(tmp_path, data), "--input", "q", code=3)["run_id"]
    studio_json("reject", first)
    refused = studio_json("fork", first, "--from", "a", "--value", "hello", code=2)
    assert refused["error"]["message"].endswith('Write its value as {"x": "..."}')
    assert studio_json("fork", first, "--from", "b", "--value", "better")["output"] == "last"


@only_on("posix", "it opens a pseudo-terminal")
def test_the_prompt_ends_when_the_time_is_up_and_a_retry_asks_again(tmp_path, server):
    ours, theirs = os.openpty()
    nodes = {"a": node("approval", time_limit=2), "stop": node("fail")}
    path = written(tmp_path, project(team(nodes, "ask > a > answer", "a.rejected > stop")))
    with spawn("run", path, "--input", "q", "--json", stdin=theirs) as process:
        failed = json.loads(process.communicate()[0])
    os.close(ours)
    os.close(theirs)
    assert failed["error"]["code"] == "failed_on_purpose"
    assert studio_json("retry", failed["run_id"], code=3)["status"] == "waiting"
