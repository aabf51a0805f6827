import json

import pytest

from tests.support.one_step import failure, one_step, output
from tests.support.teams import outcome, project, team, template
from tests.support.web_server import Answer, WebServer


@pytest.fixture
def web():
    with WebServer() as serving:
        yield serving


def test_it_sends_the_task_the_input_the_request_and_the_results_that_it_names(runtime, web):
    settings = {"address": f"{web.origin}/agent", "task": "Check {{ results.a }}"}
    nodes = {"a": template("A"), "b": template("B"), "far": {"kind": "remote_agent", "settings": settings}}
    assert output(outcome(runtime, project(team(nodes, "ask > a > b > far > answer")))) == "ok"
    [seen] = web.seen
    assert (seen.method, seen.target, seen.headers["Content-Type"]) == ("POST", "/agent", "application/json")
    assert json.loads(seen.body) == {"task": "Check A", "input": "B", "request": "q", "results": {"a": "A"}}


@pytest.mark.parametrize(
    ("reply", "value"),
    [({"status": "completed", "output": [1]}, [1]), ({"score": 3}, {"score": 3}), ([1], [1]), ("hi", "hi")],
)
def test_the_answer_is_the_output_or_else_the_whole(runtime, web, reply, value):
    web.answers = [Answer(reply)]
    assert output(outcome(runtime, one_step("remote_agent", address=web.origin))) == value


def test_a_failed_reply_fails_the_step(runtime, web):
    web.answers = [Answer({"status": "failed", "output": None, "error": {"message": "No such\norder."}})]
    assert failure(outcome(runtime, one_step("remote_agent", address=web.origin))) == (
        "remote_agent_failed",
        'Step was told by the remote agent that the task was not done. It said: "No such order." '
        "Check the task, or ask whoever runs that agent.",
    )


@pytest.mark.parametrize(
    ("changes_world", "status", "requests"), [(True, "failed", 1), (False, "completed", 2)]
)
def test_only_one_that_changes_nothing_is_asked_again(runtime, web, changes_world, status, requests):
    web.answers = [Answer("", 500), Answer()]
    data = one_step("remote_agent", address=web.origin, changes_world=changes_world, retries=1)
    assert (outcome(runtime, data)["status"], len(web.seen)) == (status, requests)


def test_only_a_run_that_is_cancelled_counts_as_not_done(runtime, web):
    order = {"order": 17, "status": "cancelled"}
    web.answers = [Answer(order), Answer({"run_id": "r", "status": "cancelled", "output": None})]
    data = one_step("remote_agent", address=web.origin)
    assert output(outcome(runtime, data)) == order
    assert failure(outcome(runtime, data))[0] == "remote_agent_failed"


def test_it_can_be_a_member_of_a_supervisor(runtime, web):
    nodes = {
        "boss": {"kind": "supervisor", "members": ["far"]},
        "far": {"kind": "remote_agent", "description": "Checks orders", "settings": {"address": web.origin}},
    }
    output(outcome(runtime, project(team(nodes, "ask > boss > answer"))))
    assert [json.loads(seen.body)["request"] for seen in web.seen] == ["q"]
