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


def talk(runtime, server, *replies, c=None, **settings):
    server.script = in_turn(*replies)
    nodes = {
        "group": node("group", members=list("abc"), **settings),
        "a": agent("A"),
        "b": agent("B", title="Bea"),
        "c": c or agent("C"),
        "end": template("{{ dict(details.group, value=input) }}"),
    }
    return outcome(runtime, project(team(nodes, "ask > group > end > answer"), server))["output"]


def senders(result):
    return "".join(message["sender"] for message in result["messages"])


def test_turns_go_round_ten_times(runtime, server):
    result = talk(runtime, server, *"0123456789")
    assert (senders(result), result["value"], result["ended"]) == ("abcabcabca", "9", "max_rounds")


def test_a_direct_message_reaches_only_its_recipient(runtime, server):
    result = talk(runtime, server, "@c: psst", "@nobody hello", "bye\nDONE", result="transcript")
    assert (
        result["value"] == "## a to c\npsst\n\n## Bea to everybody\n@nobody hello\n\n## c to everybody\nbye"
    )
    assert [("psst" in user(body), "hello" in user(body)) for body in server.requests[1:]] == [
        (False, False),
        (True, True),
    ]


def test_the_stop_condition_reads_each_message_with_its_metadata(runtime, server):
    voter = agent("C", settings={"fields": [{"name": "text"}, {"name": "score", "type": "number"}]})
    replies = ("1", "2", {"text": "hm", "score": 2}, "4", "5", {"text": "yes", "score": 9})
    result = talk(runtime, server, *replies, c=voter, stop_when="input.metadata.score > 5")
    assert result["ended"] == "condition"
    assert result["messages"][-1] == {
        "sender": "c",
        "to": None,
        "text": "yes",
        "round": 6,
        "metadata": {"score": 9},
    }


def test_a_moderator_picks_and_ends(runtime, server):
    def pick(name):
        return {"next": name, "reasoning": "So."}

    result = talk(
        runtime, server, pick("c"), "first", pick("a"), "second", pick("(nobody)"), mode="moderator"
    )
    assert (senders(result), result["value"], result["ended"]) == ("ca", "second", "done")


def test_a_swarm_hands_off_until_somebody_does_not(runtime, server):
    result = talk(
        runtime, server, "over\nNEXT: c", "yours\n**Next:** Bea", "Plan\nNext: buy milk", mode="handoff"
    )
    assert (senders(result), result["value"]) == ("acb", "Plan\nNext: buy milk")
    assert [message["text"] for message in result["messages"][:2]] == ["over", "yours"]
