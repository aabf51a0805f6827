import threading

import pytest

from tests.support.model_server import Say, Status
from tests.support.teams import (
    agent,
    decision,
    events,
    node,
    outcome,
    path_of,
    project,
    settled,
    start,
    system,
    team,
    template,
    until,
    user,
    wanted_keys,
)


def led(server, *edges, nodes=None, teams=None, **settings):
    boss = node("supervisor", **{"members": ["a", "b"], "instructions": "Lead."} | settings)
    members = {"a": agent("A", description="Knows apples."), "b": agent("B")}
    main = team({"boss": boss} | members | (nodes or {}), *(edges or ["ask > boss > answer"]))
    return project(main, server, **(teams or {}))


def deciding(server, *decisions, members=lambda body: f"from {system(body)}"):
    decisions = list(decisions)

    def script(body):
        if wanted_keys(body):
            return decisions.pop(0)
        return "the answer" if "final answer" in system(body) else members(body)

    server.script = script


def test_members_work_in_turn_and_each_stage_is_a_trace_event(runtime, server):
    deciding(server, decision("b", "a"))
    run = start(runtime, led(server))
    assert settled(run)["output"] == "the answer"
    assert path_of(run) == ["ask", "boss", "boss#3/b", "boss#6/a", "answer"]
    assert events(run) == [
        ("routing", "chooses b, then a: Because."),
        ("delegation", "gives b the task: task for b"),
        ("completion", "has the result of b"),
        ("delegation", "gives a the task: task for a"),
        ("completion", "has the result of a"),
        ("synthesis", "writes the answer from 2 results"),
    ]
    assert "- a: Knows apples.\n- b: B" in system(server.requests[0])
    assert [user(body) for body in server.requests[1:]] == [
        "task for b\n\nThis is part of the request:\nq",
        "task for a\n\nThis is part of the request:\nq\n\nResults so far:\n\n## b\nfrom B",
        "q\n\nThe team's results:\n\n## b\nfrom B\n\n## a\nfrom A",
    ]


@pytest.mark.parametrize(("strategy", "together"), [("auto", True), ("parallel", False)])
def test_members_work_together(runtime, server, strategy, together):
    both = threading.Barrier(2)
    deciding(
        server, decision("a", "b", together=together), members=lambda body: both.wait() * "" + system(body)
    )
    assert (
        outcome(runtime, led(server, strategy=strategy, synthesise=False))["output"] == "## a\nA\n\n## b\nB"
    )
    assert len(server.requests) == 3


def test_sequential_overrules_the_decision(runtime, server):
    deciding(server, decision("a", "b", together=True))
    outcome(runtime, led(server, strategy="sequential"))
    assert user(server.requests[2]).endswith("Results so far:\n\n## a\nfrom A")


def test_adaptive_decides_again_after_each_result(runtime, server):
    deciding(server, decision("a", "a"), decision("b"), decision())
    summary = outcome(runtime, led(server, strategy="adaptive"))
    assert (summary["output"], summary["warnings"]) == ("the answer", [])
    assert [system(body)[:1] for body in server.requests] == list("LALBLL")
    assert "## a\nfrom A" in user(server.requests[2])


def test_adaptive_stops_at_ten_delegations_and_says_so(runtime, server):
    deciding(server, *[decision("a")] * 10)
    summary = outcome(runtime, led(server, strategy="adaptive"))
    assert (summary["output"], len(server.requests)) == ("the answer", 21)
    assert summary["warnings"][0].startswith("boss stopped at its maximum of 10 delegations")


def test_the_decision_is_readable_in_conditions(runtime, server):
    deciding(server, decision("b"))
    nodes = {"yes": template("{{ input }}: {{ details.boss.delegations[0].task }}"), "no": template("no")}
    edges = (
        "ask > boss",
        ("boss > yes", {"when": "'b' in details.boss.members"}),
        ("boss > no", {"when": "'a' in details.boss.members"}),
        "yes > answer",
        "no > answer",
    )
    assert (
        outcome(runtime, led(server, *edges, nodes=nodes, synthesise=False))["output"] == "from B: task for b"
    )


@pytest.mark.parametrize(
    ("wrong", "why"),
    [
        ("Ask a.", "it is not JSON"),
        (decision("ghost"), "in delegations › no. 1 › member, 'ghost' is not one of ['a', 'b']"),
        (decision(*"a" * 11), "is too long"),
        ('{"delegations": []}', "is a required property"),
        (Say('{"delegations": [', finish="length"), "it was cut off before its end"),
    ],
)
def test_an_invalid_decision_is_repaired_once_and_then_fails(runtime, server, wrong, why):
    deciding(server, wrong, f"Here it is:\n```json\n{decision('a')}\n```")
    assert outcome(runtime, led(server))["output"] == "the answer"
    assert why in user(server.requests[1])

    server.requests.clear()
    deciding(server, wrong, wrong)
    error = outcome(runtime, led(server))["error"]
    assert (error["code"], error["node"], len(server.requests)) == ("invalid_answer", "boss", 2)
    assert error["message"].startswith("boss got no usable decision") and why in error["message"]


@pytest.mark.parametrize("strategy", ["auto", "sequential", "parallel", "adaptive"])
def test_a_rehearsal_delegates_to_each_member_once_at_any_depth(runtime, strategy):
    nodes = {
        "b": node("supervisor", members=["c", "d"]),
        "c": template("{{ request }}"),
        "d": node("team", team="inner"),
    }
    inner = team({"e": agent()}, "ask > e > answer")
    run = start(runtime, led(None, nodes=nodes, teams={"inner": inner}, strategy=strategy))
    assert settled(run)["output"].startswith("[Rehearsal]")
    tasks = [step for step in run.steps() if step["node"] not in ("ask", "answer")]
    assert sorted(step["node"] for step in tasks) == ["a", "b", "boss", "c", "d", "e"]
    assert [step["text"] for step in tasks if step["node"] == "c"] == ["q"]


def test_a_member_uses_its_own_model_and_what_came_before_its_supervisor(runtime, server):
    deciding(server, decision("a"))
    nodes = {"first": template("one"), "a": agent("After {{ results.first }}", settings={"model": "other"})}
    data = led(server, "ask > first > boss > answer", nodes=nodes)
    data["models"]["other"] = data["models"]["default"] | {"model": "large"}
    outcome(runtime, data)
    assert (server.requests[1]["model"], system(server.requests[1])) == ("large", "After one")


def test_a_failed_member_stops_the_others_unless_it_is_optional(runtime, server):
    held = threading.Event()

    def members(body):
        if system(body) == "B":
            return Say("from B", hold=held)
        until(lambda: len(server.requests) >= 3)
        return Status(400)

    deciding(server, decision("a", "b", together=True), members=members)
    assert outcome(runtime, led(server))["error"]["node"] == "a"
    server.hung_up.wait()

    held.set()
    deciding(server, decision("a", "b", together=True), members=members)
    data = led(server, nodes={"a": agent("A", policy={"optional": True})}, synthesise=False)
    assert outcome(runtime, data)["output"] == "## a\n(It gave no result.)\n\n## b\nfrom B"
