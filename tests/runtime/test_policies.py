"""Failure policies, from the project file to the server."""

import threading

import pytest

from studio.project.edits import rehearsed
from studio.runtime.job import InvalidProjectError, Job
from tests.support.model_server import Cut, ModelServer, Say, Status
from tests.support.teams import (
    agent,
    echo,
    in_turn,
    node,
    outcome,
    parsed,
    project,
    settled,
    start,
    system,
    team,
    template,
    until,
    user,
)

NEVER = threading.Event()
ONCE = {"retries": 0}


def single(server, *, model=None, limits=None, **more):
    data = project(team({"a": agent("A", **more)}, "ask > a > answer"), server)
    data["models"]["default"] |= model or {}
    return data | {"limits": limits or {}}


def many(server, **options):
    data = single(server, **options)
    main = team({"map": node("map", team="each", concurrency=20)}, "ask > map > answer")
    return data | {"teams": {"main": main, "each": data["teams"]["main"]}}


def test_a_step_past_its_time_limit_hangs_up_and_takes_its_error_route(runtime, server):
    server.script = lambda body: Say("never", hold=NEVER)
    nodes = {
        "a": agent(),
        "instead": template("{{ input.code }}: {{ input.message }}") | {"policy": {"timeout": 600}},
    }
    main = team(nodes, "ask > a > answer", "a.error > instead > answer") | {"policy": {"timeout": 0.5}}
    output = outcome(runtime, project(main, server))["output"]
    assert (
        output == "step_timeout: a took longer than its time limit of 0.5 s. Raise it (timeout), then retry."
    )
    assert not server.requests or server.hung_up.wait()


def test_no_optional_node_catches_the_time_limit_of_the_run(runtime, server):
    server.script = lambda body: Say("never", hold=NEVER)
    data = single(server, limits={"timeout": 0.05}, policy={"optional": True})
    assert outcome(runtime, data)["error"]["code"] == "run_timeout"


def test_a_node_overrules_its_teams_retries(runtime, server):
    server.script = lambda body: Status(503)
    for policy, requests in (({}, 1), ({"retries": 1}, 2)):
        server.requests.clear()
        data = single(server, policy=policy)
        data["teams"]["main"]["policy"] = ONCE
        assert (outcome(runtime, data)["status"], len(server.requests)) == ("failed", requests)


def test_the_fallback_model_takes_over_and_the_user_hears_of_it(runtime, server):
    server.script = lambda body: Status(503) if body["model"] == "demo" else "from the spare"
    data = single(server, policy={"retries": 1, "fallback_model": "spare"})
    data["models"]["spare"] = data["models"]["default"] | {"model": "other"}
    summary = outcome(runtime, data)
    assert summary["output"] == "from the spare"
    assert [body["model"] for body in server.requests] == ["demo", "demo", "other"]
    assert summary["warnings"][0].startswith("The fallback 'spare' took over: a got error 503")


def test_a_fallback_on_another_host_needs_trust_too(server):
    data = single(server, policy={"fallback_model": "spare"})
    data["models"]["spare"] = data["models"]["default"] | {"base_url": "https://models.example/v1"}
    assert [want.what for want in Job.checked(parsed(data)).wants] == ["https://models.example"]


def test_five_failures_open_the_breaker_for_every_run_and_no_other_endpoint(runtime, server):
    server.script = lambda body: Status(500)
    codes = [outcome(runtime, single(server, policy=ONCE))["error"]["code"] for _ in range(7)]
    assert (codes, len(server.requests)) == (["model_server_error"] * 5 + ["circuit_open"] * 2, 5)
    with ModelServer(echo) as other:
        assert outcome(runtime, single(other))["output"] == "A(q)"


def test_after_its_rest_a_probe_closes_the_breaker(runtime, server):
    server.script = lambda body: Status(500)
    data = single(server, model={"breaker_failures": 1, "breaker_seconds": 0.05}, policy=ONCE)
    outcome(runtime, data)
    server.script = echo
    assert until(lambda: outcome(runtime, data)["output"]) == "A(q)"
    assert len(server.requests) == 2


@pytest.mark.parametrize("refusal", [400, 429])
def test_a_server_that_answers_is_not_down(runtime, server, refusal):
    server.script = lambda body: Status(refusal)
    for _ in range(7):
        outcome(runtime, single(server, policy=ONCE))
    assert len(server.requests) == 7


def test_runs_share_a_servers_limit_on_calls_at_once(runtime, server):
    pair, busy, most = threading.Barrier(2), [], []

    def script(body):
        busy.append(1)
        most.append(len(busy))
        pair.wait()
        busy.pop()
        return "ok"

    server.script = script
    runs = [start(runtime, many(server, model={"max_concurrent": 2}), list("abcd")) for _ in range(3)]
    assert ([settled(run)["output"] for run in runs], max(most)) == ([["ok"] * 4] * 3, 2)


def test_calls_past_the_rate_limit_wait_and_can_be_cancelled(runtime, server):
    run = start(runtime, many(server, model={"max_per_minute": 3}), list("abcde"))
    until(lambda: sum(step["state"] == "done" and step["node"] == "a" for step in run.steps()) == 3)
    run.cancel()
    assert (settled(run)["status"], len(server.requests)) == ("cancelled", 3)


def test_a_budget_of_calls_stops_parallel_items_and_no_map_catches_it(runtime, server):
    error = outcome(runtime, many(server, limits={"max_calls": 3}), list("abcdef"))["error"]
    assert (error["code"], len(server.requests)) == ("budget_exceeded", 3)
    assert "past its budget of 3 model calls. Raise it (max_calls)" in error["message"]


@pytest.mark.parametrize("limits", [{"max_tokens": 5000}, {"max_cost": 0.05}])
def test_a_model_that_uses_all_it_is_allowed_never_overspends(runtime, server, limits):
    spent = []

    def greedy(body):
        spent.append(100 + body["max_tokens"])
        return Say("ok", usage=(100, body["max_tokens"]))

    server.script = greedy
    prices = {"input_price": 10, "output_price": 10}
    data = many(server, model=prices, limits=limits, settings={"max_tokens": 1000})
    assert outcome(runtime, data, list("abcdefgh"))["error"]["code"] == "budget_exceeded"
    assert 4400 <= sum(spent) <= 5000


def test_what_a_reply_did_not_use_is_given_back(runtime, server):
    assert outcome(runtime, many(server, limits={"max_tokens": 1000}), ["x"] * 20)["output"] == ["A(x)"] * 20


def test_a_refused_attempt_costs_no_tokens_but_a_cut_one_may_have(runtime, server):
    data = single(server, limits={"max_tokens": 1000})
    server.script = in_turn(Status(503), "ok")
    assert outcome(runtime, data)["output"] == "ok"
    server.script = in_turn(Cut("half"), "ok")
    assert outcome(runtime, data)["error"]["code"] == "budget_exceeded"


def test_a_reply_that_the_budget_cut_short_is_no_answer(runtime, server):
    server.script = lambda body: Say("half", finish="length")
    assert outcome(runtime, single(server, limits={"max_tokens": 1000}))["error"]["code"] == "budget_exceeded"


def test_a_money_cap_refuses_a_model_with_no_price(runtime, server):
    with pytest.raises(InvalidProjectError, match="which has no price"):
        start(runtime, single(server, limits={"max_cost": 1}))


def test_finished_steps_are_undone_last_first_and_a_failed_undo_stops_no_other(runtime, server):
    server.script = lambda body: Status(400) if system(body) == "Unbook" else echo(body)
    nodes = {
        "hold": agent("Hold", policy={"undo": "free"}),
        "free": agent("Free {{ results.hold }}"),
        "inner": node("team", team="booking"),
        "stop": node("fail", message="No seats."),
    }
    booking = team(
        {"book": agent("Book", policy={"undo": "unbook"}), "unbook": agent("Unbook")}, "ask > book > answer"
    )
    summary = outcome(runtime, project(team(nodes, "ask > hold > inner > stop"), server, booking=booking))
    assert [(system(body), user(body)) for body in server.requests[2:]] == [
        ("Unbook", "Book(Hold(q))"),
        ("Free Hold(q)", "Hold(q)"),
    ]
    assert summary["error"]["message"] == "No seats. Undone: hold. Not undone: book."
    assert summary["warnings"][0].startswith("book could not be undone. unbook had its request refused")


def test_a_rehearsal_sends_nothing(runtime, server):
    post = node("http", address=f"{server.url}/chat/completions", method="POST")
    job = Job.checked(rehearsed(parsed(project(team({"send": post}, "ask > send > answer")))))
    summary = settled(runtime.start(job, {"messages": []}, grants=job.wants))
    assert (summary["output"], server.requests) == ("[Rehearsal] A stand-in result of send.", [])
    assert summary["warnings"] == ["send was passed over, because a rehearsal changes nothing."]
