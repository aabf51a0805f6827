"""The A2A agent node, against an agent built with the official SDK."""

import pytest

from studio.errors import StepError
from studio.nodes.a2a import wire
from studio.runtime.job import Job
from studio.runtime.runs import Runtime
from studio.runtime.trace import answer, rejection
from tests.support.a2a_peer import TravelAgent
from tests.support.model_server import Status
from tests.support.one_step import failure, one_step, output
from tests.support.teams import (
    decided,
    decision,
    in_turn,
    node,
    outcome,
    parsed,
    project,
    settled,
    start,
    team,
    until,
)


@pytest.fixture
def peer():
    with TravelAgent() as serving:
        yield serving


def calling(peer, **settings):
    return one_step("a2a_agent", **{"address": peer.url} | settings)


def followed(runtime, peer):
    """A run whose slow task is being polled."""
    peer.requests.clear()
    run = start(runtime, calling(peer), "slow")
    until(lambda: len(peer.requests) > 2)
    return run


@pytest.mark.parametrize("speaking", [("JSONRPC", "1.0"), ("HTTP+JSON", "1.0"), ("JSONRPC", "0.3")])
def test_a_whole_exchange_in_each_binding_and_version(runtime, speaking):
    with TravelAgent(*speaking) as peer:
        data = calling(peer)
        assert [output(outcome(runtime, data, text)) for text in ("hello", "Oslo", "data")] == [
            "Good day",
            "Booked: Oslo",
            {"room": "12a"},
        ]
        run = start(runtime, data, "files")
        assert output(settled(run)) == "Here.\n\n[File ../ticket.bin]\n\n[File map: https://example.com/map]"
        assert [(path.parent, path.read_bytes()) for path in run.files()] == [
            (run.folder / "files", b"\xff\xfe ticket")
        ]

        run = start(runtime, data, "ask")
        for reply in ("unsure", "Rome"):
            [ask] = settled(run)["asks"]
            assert (ask["question"]["prompt"], ask["question"]["value"]) == (
                "Travel desk asks:",
                "Which city?",
            )
            run.decide(ask["id"], answer(ask, {"answer": reply}))
        assert output(settled(run)) == "Booked: Rome"

        run = followed(runtime, peer)
        run.cancel()
        assert len(until(lambda: peer.cancelled)) == 1


def test_a_cancel_reaches_the_agent_though_the_app_ends_at_once(home, peer):
    with Runtime(home) as runtime:
        run = followed(runtime, peer)
        run.cancel()
        until(lambda: not run.is_owned)
    assert len(peer.cancelled) == 1


def test_it_is_a_supervisors_member(runtime, server, peer):
    nodes = {
        "boss": node("supervisor", members=["travel"]),
        "travel": node("a2a_agent", address=peer.url, task="Trip:"),
    }
    server.script = in_turn(decision("travel"), decision(), "All set", "All set")
    assert outcome(runtime, project(team(nodes, "ask > boss > answer"), server))["status"] == "completed"
    [heard] = peer.heard
    assert heard.startswith("Trip:\n\n") and "task for travel" in heard


def test_a_task_outlives_the_app_and_is_collected_not_sent_again(home, peer):
    with Runtime(home) as first:
        run = followed(first, peer)
    peer.go_on.set()
    with Runtime(home) as second:
        (run := second.open(run.id)).resume()
        assert (output(settled(run)), peer.heard, peer.cancelled) == ("Booked: slow", ["slow"], [])


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("fail", "a2a_failed", 'that the task failed. It said: "Not today."'),
        ("reject", "a2a_failed", "that the task was turned down."),
        ("login", "a2a_sign_in", "to sign in first."),
        ("slow", "a2a_too_slow", "after 1 s, and cancelled its task."),
    ],
)
def test_a_task_that_is_not_done_fails_the_step(runtime, peer, text, code, words):
    found, message = failure(outcome(runtime, calling(peer, max_seconds=1 if text == "slow" else 60), text))
    assert (found, words in message) == (code, True)


def test_a_declined_question_fails_the_step(runtime, peer):
    assert failure(decided(start(runtime, calling(peer), "ask"), rejection()))[0] == "a2a_declined"


@pytest.mark.parametrize("ending", ["/", "/rpc", "/.well-known/agent-card.json"])
def test_the_card_is_found_from_any_address_that_people_give(runtime, peer, ending):
    assert output(outcome(runtime, calling(peer, address=peer.url + ending), "hello")) == "Good day"


def test_the_key_goes_with_each_request_and_is_asked_for_first(runtime, peer, monkeypatch):
    monkeypatch.setenv("TRAVEL", "open-sesame")
    data = calling(peer, key_env="TRAVEL")
    assert [want.kind for want in Job.checked(parsed(data)).wants] == ["host", "variable"]
    outcome(runtime, data, "hello")
    assert [headers[b"authorization"] for _, headers in peer.requests] == [b"Bearer open-sesame"] * 2


def test_a_server_without_a_card_is_named(runtime, server):
    server.script = lambda _: Status(404)
    assert failure(outcome(runtime, one_step("a2a_agent", address=server.url)))[0] == "a2a_no_card"


@pytest.mark.parametrize(
    ("named", "allowed", "used"),
    [
        ("/rpc", "", "https://a.example/rpc"),
        ("http://0.0.0.0:9999/rpc", "", "https://a.example/rpc"),
        ("http://localhost:22/rpc", "", "https://a.example/rpc"),
        ("https://b.example/rpc", "https://b.example", "https://b.example/rpc"),
        ("https://b.example/rpc", "", "a2a_elsewhere"),
        ("http://a.example/rpc", "", "a2a_elsewhere"),
        ("file:///rpc", "", "a2a_bad_reply"),
    ],
)
def test_a_card_cannot_send_the_task_or_the_key_to_a_server_that_was_not_allowed(named, allowed, used):
    try:
        found = wire.interface_in({"url": named}, "https://a.example/.well-known/agent-card.json", allowed)[
            "url"
        ]
    except StepError as error:
        found = error.code
    assert found == used


@pytest.mark.parametrize(
    "body",
    [
        "<html>",
        [],
        {},
        {"result": {"status": {}}},
        {"result": {"parts": [{"text": 1}]}},
        {"result": {"parts": [{}]}},
    ],
)
def test_a_reply_that_is_not_a2a_is_named(body):
    with pytest.raises(StepError, match="that is not A2A"):
        wire.standing_in(body, wire.interface_in({"url": "/"}, "https://a.example", ""))
