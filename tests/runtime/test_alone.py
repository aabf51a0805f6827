import pytest

from studio.runtime.alone import Arrival, alone, surroundings
from studio.runtime.job import InvalidProjectError, Job
from tests.support.teams import (
    agent,
    decided,
    decision,
    echo,
    node,
    parsed,
    project,
    settled,
    start,
    team,
    template,
    two_views,
    until,
    wanted_keys,
)


def run_alone(runtime, data, name, run=None, pins=None, arrivals=None, within="main"):
    given = surroundings(parsed(data), within, name, run, pins or {}, "typed")
    trial = alone(parsed(data), within, name, given._replace(arrivals=arrivals) if arrivals else given)
    tried = runtime.start(trial.job, trial.request, grants=trial.job.wants, pinned=trial.pins)
    assert settled(tried)["error"] is None
    return tried.detail(trial.step)["gave"]


def chain(server, last="B {{ request }} {{ results.a }} {{ details.r.route }}"):
    router = node("router", routes=[{"name": "yes", "when": "true"}])
    nodes = {"a": agent("A"), "r": router, "c": template("[{{ input }}]"), "b": agent(last)}
    return project(team(nodes, "ask > a > r.yes > c > b > answer"), server)


def test_a_node_gets_what_it_got_and_names_what_it_could(runtime, server):
    run = start(runtime, chain(server))
    assert settled(run)["output"] == "B q A(q) yes([A(q)])"
    gave = run_alone(
        runtime, chain(server, "New {{ request }} {{ results.a }} {{ details.r.route }}"), "b", run
    )
    assert (gave["value"], len(server.requests)) == ("New q A(q) yes([A(q)])", 3)
    edited = run_alone(runtime, chain(server, "{{ results.c }}"), "b", run, arrivals=[Arrival("c", "mine")])
    assert edited["value"] == "mine(mine)"
    assert run_alone(runtime, chain(server), "r", run)["port"] == "yes"


def test_without_a_run_it_gets_the_question_or_what_is_pinned(runtime, server):
    assert run_alone(runtime, chain(server), "b")["value"] == "B typed  (typed)"
    assert run_alone(runtime, chain(server), "a")["value"] == "A(typed)"
    pins = {("main", "c"): {"port": "out", "value": "pinned"}}
    assert run_alone(runtime, chain(server), "b", pins=pins)["value"] == "B typed  (pinned)"


def test_a_new_node_gets_the_results_that_would_reach_it_under_their_titles(runtime, server):
    data = two_views(server)
    settled(run := start(runtime, data))
    data["teams"]["main"]["nodes"] |= {"new": agent("N"), "broken": node("team", team="missing")}
    data["teams"]["main"]["edges"] += [{"from": one, "to": "new"} for one in ("con", "pro", "broken")]
    assert run_alone(runtime, data, "new", run)["value"] == "N(## con\nAgainst(q)\n\n## pro\nFor(q))"
    with pytest.raises(InvalidProjectError, match="missing"):
        run_alone(runtime, data, "broken", run)


def test_in_a_loop_and_a_map_it_gets_the_last_round_of_the_last_item(runtime):
    body = team(
        {
            "a": template("{{ input }}+{{ results.b }}{{ results.a }}"),
            "b": template("b{{ input | length }}{{ request }}"),
        },
        "ask > a > b",
        ("b > a", {"max_rounds": 2}),
        "b.exhausted > answer",
    )
    data = project(team({"each": node("map", team="body", concurrency=1)}, "ask > each > answer"), body=body)
    settled(run := start(runtime, data, ["x", "yy"]))
    for name in "ab":
        assert run_alone(runtime, data, name, run, within="body") == run.detail(f"each#1/{name}@2")["gave"]


def test_a_supervisor_brings_its_members_and_a_member_gets_its_task(runtime, server):
    server.script = lambda body: decision("one") if wanted_keys(body) else echo(body)
    nodes = {
        "boss": node("supervisor", members=["one", "two"]),
        "one": agent("{{ results.ask }}"),
        "two": agent(),
    }
    data = project(team(nodes, "ask > boss > answer"), server)
    whole = settled(run := start(runtime, data))["output"]
    assert run_alone(runtime, data, "boss", run)["value"] == whole
    assert (
        run_alone(runtime, data, "one", run)["value"] == "q(task for one\n\nThis is part of the request:\nq)"
    )


def test_a_pinned_node_never_runs_also_after_a_restart_and_a_fork_is_told_its_own_pins(runtime, server):
    job = Job.checked(parsed(two_views(server)))
    run = runtime.start(job, "q", grants=job.wants, pinned={("main", "pro"): {"port": "out", "value": "Set"}})
    [ask] = settled(run)["asks"]
    assert (ask["question"]["value"], len(server.requests)) == ("Set / Against(q)", 1)
    run.release()
    until(lambda: not run.is_owned)
    assert decided(run, {"approved": True})["output"] == "Set / Against(q)"
    assert [step["node"] for step in run.steps() if step["pinned"]] == ["pro"]
    assert [run.log(at, 1)[0]["text"] for at in run.find("PINNED pro")] == [
        "does not run, since its result is pinned"
    ]
    [made] = run.decisions()
    assert (made["node"], made["question"], made["answer"]) == ("check", ask["question"], {"approved": True})

    fork = runtime.fork(run, job, grants=job.wants)
    assert settled(fork)["asks"][0]["question"]["value"] == "For(q) / Against(q)"
    assert [fork.detail(step)["effects"][0]["reused"] for step in ("pro", "con")] == [False, True]
