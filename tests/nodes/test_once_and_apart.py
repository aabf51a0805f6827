"""Agents see only what is theirs, and a tool's work is done once, whatever happens to its step later."""

import pytest

from studio.runtime.runs import Runtime
from tests.support.model_server import Say, Status
from tests.support.one_step import failure, output
from tests.support.teams import agent, decided, in_turn, node, project, settled, start, system, team
from tests.support.tool_use import equipped, extension

APPEND = Say(calls=[("append_to_file", {"path": "log.txt", "text": "A line\n"})])


@pytest.fixture
def log(tmp_path):
    (tmp_path / "desk").mkdir()
    return tmp_path / "desk" / "log.txt"


def clerk(server, log):
    return equipped(server, desk=extension("files", folder=str(log.parent), writable=True, approval="never"))


def test_siblings_get_the_forks_input_and_none_of_each_others_messages(runtime, server):
    # The approval holds one back until the other has answered.
    nodes = {"fork": agent("F"), "a": agent("A"), "hold": node("approval"), "b": agent("B")}
    data = project(team(nodes, "ask > fork > a > answer", "fork > hold.approved > b > answer"), server)
    assert output(decided(start(runtime, data), {"approved": True})) == ["A(F(q))", "B(F(q))"]
    assert {system(body): body["messages"][1:] for body in server.requests[1:]} == {
        name: [{"role": "user", "content": "F(q)"}] for name in "AB"
    }


def test_a_nested_team_that_appends_and_waits_is_resumed_with_one_line_and_one_question(home, server, log):
    data, server.script = clerk(server, log), in_turn(APPEND, "Noted.")
    nodes = {"clerk": data["teams"]["main"]["nodes"]["clerk"], "check": node("approval")}
    data["teams"] = {
        "main": team({"sub": node("team", team="inner")}, "ask > sub > answer"),
        "inner": team(nodes, "ask > clerk > check.approved > answer"),
    }
    with Runtime(home) as first:
        [ask] = settled(run := start(first, data))["asks"]
    with Runtime(home) as second:
        (run := second.open(run.id)).decide(ask["id"], {"approved": True})
        assert output(settled(run)) == "Noted."
    assert (log.read_text(), len(server.requests)) == ("A line\n", 2)


def test_a_tool_that_succeeded_is_not_run_again_when_its_step_is_retried(runtime, server, log):
    server.script = in_turn(APPEND, Status(503, headers={"Retry-After": "0"}), Status(400), "Noted.")
    run = start(runtime, clerk(server, log))
    assert failure(settled(run))[0] == "model_request_refused"
    assert output(settled(runtime.fork(run, run.job, grants=run.job.wants))) == "Noted."
    assert (log.read_text(), len(server.requests)) == ("A line\n", 4)
