import pytest

from tests.support.teams import (
    agent,
    in_turn,
    node,
    outcome,
    project,
    team,
    template,
    user,
)

REVISE = {"verdict": "revise", "feedback": "Shorter."}
APPROVE = {"verdict": "approve", "feedback": "Good."}


def reviewed(server, *more):
    nodes = {
        "writer": agent("W"),
        "check": node("reviewer"),
        "end": template("{{ input }} {{ details.check.approved }}"),
    }
    edges = ("ask > writer > check.done > end > answer", ("check.revise > writer", {"max_rounds": 2}))
    return project(team(nodes, *edges, *more), server)


def test_the_writer_sees_its_draft_and_the_feedback(runtime, server):
    server.script = in_turn("one", REVISE, "two", APPROVE)
    summary = outcome(runtime, reviewed(server))
    assert (summary["output"], summary["warnings"]) == ("two true", [])
    assert user(server.requests[1]) == "What was asked for:\nq\n\nThe draft:\none"
    assert user(server.requests[2]).startswith(
        "## ask\nq\n\n## check\nYour draft:\none\n\nFeedback:\nShorter."
    )


def test_after_the_last_round_the_draft_goes_on_unapproved(runtime, server):
    server.script = in_turn("one", REVISE, "two", REVISE)
    summary = outcome(runtime, reviewed(server))
    assert summary["output"] == "two false"
    assert summary["warnings"] == ["Unapproved: check still wanted changes when the rounds ran out. Shorter."]


def test_a_wired_exhausted_port_takes_the_unapproved_draft(runtime, server):
    server.script = in_turn("one", REVISE, "two", REVISE)
    assert outcome(runtime, reviewed(server, "check.exhausted > answer"))["output"] == "two"


def looping(server):
    nodes = {
        "a": node("loop_agent"),
        "end": template("{{ input }}|{{ details.a.done }}|{{ details.a.iterations }}"),
    }
    return project(team(nodes, "ask > a > end > answer"), server)


@pytest.mark.parametrize(
    ("replies", "output"),
    [
        (["one", "two\nDONE"], "two|true|2"),
        (["one", "**Done.**"], "one|true|2"),
        (["I am not DONE", "It works. DONE"], "It works.|true|2"),
        (["not done"] * 10, "not done|false|10"),
    ],
)
def test_a_loop_agent_works_until_it_says_that_it_is_done(runtime, server, replies, output):
    server.script = in_turn(*replies)
    summary = outcome(runtime, looping(server))
    assert (summary["output"], len(server.requests)) == (output, len(replies))
    assert server.requests[1]["messages"][2]["content"] == replies[0]
    assert bool(summary["warnings"]) == ("false" in output)
