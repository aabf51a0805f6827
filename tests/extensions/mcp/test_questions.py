"""A server's questions to the person."""

import asyncio
import json
from types import SimpleNamespace

import pytest

from studio.extensions.mcp.calls import Call
from studio.runtime.trace import answer, fields_of, rejection
from tests.support.mcp_projects import TROUBLES, agent_project, begin, calling, finished, program, used
from tests.support.one_step import output
from tests.support.teams import decided, settled, start, studio_json, until, written

NEW, OLD = (program(*TROUBLES, era) for era in ("new", "old"))
APPROVED = {"approved": True}


def asked(run, unlike=None):
    return until(lambda: (asks := run.poll()["asks"]) and asks[0] != unlike and asks[0])


def test_declining_reaches_the_server(shared, peer):
    assert output(decided(begin(shared, peer, "ask", who="a"), rejection(""))) == '["a", "decline", null]'


def test_what_does_not_fit_is_asked_again_and_the_rest_is_kept(shared):
    fields = {
        "mail": {"type": "string", "format": "email", "title": "Your address"},
        "age": {"type": "integer", "minimum": 18},
        "size": {"type": "integer"},
        "when": {"type": "string", "format": "date-time"},
        "code": {"type": "string", "maxLength": 2},
        "loud": {"type": "boolean", "default": False},
        "tags": {"type": "array", "minItems": 1, "items": {"type": "string", "enum": ["x"]}},
    }
    schema = {"type": "object", "properties": fields, "required": ["mail", "loud", "tags"]}
    run = begin(shared, NEW, "ask", question={"message": "Who?", "requestedSchema": schema})
    first = asked(run)
    shown = {one.name: (one.type, one.description, one.required) for one in fields_of(first)}
    assert (shown["mail"], shown["loud"]) == (
        ("text", "Your address", True),
        ("yes_no", "If left empty: no", False),
    )
    typed = {"mail": "kim", "age": "17", "size": "1.5", "when": "2030-01-31 14:30+01:00", "code": "abc"}
    run.decide(first["id"], answer(first, typed))
    second = asked(run, first)
    assert second["question"]["prompt"].split("\n\n") == [
        "'peer' asks: Who?",
        "'mail' must be an email address. Enter it again.",
        "'age' must be at least 18. Enter it again.",
        "'size' must be a whole number. Enter it again.",
        "'code' must be at most 2 characters long. Enter it again.",
        "'tags' must be at least 1 of its choices. Enter it again.",
    ]
    run.decide(second["id"], answer(second, {"mail": "kim@example.com", "age": "18.0", "tags.x": "yes"}))
    assert output(finished(run)) == json.dumps(
        [
            None,
            "accept",
            {
                "when": "2030-01-31T14:30:00+01:00",
                "loud": False,
                "mail": "kim@example.com",
                "age": 18,
                "tags": ["x"],
            },
        ]
    )


def test_a_page_is_opened_only_once_the_person_agrees_and_only_if_it_is_on_the_web(shared, pages):
    def visit(url):
        return begin(shared, NEW, "ask", question={"mode": "url", "message": "Link it.", "url": url})

    assert output(settled(visit("file:///bin/sh"))) == '[null, "decline", null]'
    assert output(decided(visit("https://a.example/no"), rejection(""))) == '[null, "decline", null]'
    run = visit("https://bank.example@b.example/x")
    assert asked(run)["question"]["prompt"] == (
        "'peer' asks: Link it.\n\nOpen this page of https://b.example in your browser?\n"
        "https://bank.example@b.example/x"
    )
    assert pages == []
    assert output(decided(run, APPROVED)) == '[null, "accept", null]'
    assert until(lambda: pages) == ["https://bank.example@b.example/x"]


def test_a_call_that_needs_a_page_first_is_made_again_when_the_person_has_finished(shared, pages):
    run = begin(shared, OLD, "pay")
    run.decide((first := asked(run))["id"], APPROVED)
    second = asked(run, first)
    assert (until(lambda: pages), used(shared, OLD, "count", of="pay")) == (["https://pay.example/1"], "1")
    run.decide(second["id"], APPROVED)
    assert output(finished(run)) == "done"


@pytest.mark.parametrize(
    ("settings", "tool", "meet"),
    [(NEW, "ask", "both"), (OLD, "ask", None), (program(*TROUBLES, "old", "unasked"), "ask_reading", "both")],
    ids=["new", "old, changing", "old, reading"],
)
def test_the_questions_of_parallel_runs_reach_their_own_runs(shared, settings, tool, meet):
    before = int(used(shared, settings, "count", of=tool))
    runs = {who: begin(shared, settings, tool, who=who, meet=meet) for who in "ab"}
    asks = {who: asked(run) for who, run in runs.items()}
    for who in "ba":
        assert asks[who]["question"]["prompt"] == f"'peer' asks: For {who}?"
        runs[who].decide(asks[who]["id"], answer(asks[who], {"word": who * 2}))
        assert json.loads(output(finished(runs[who]))) == [who, "accept", {"word": who * 2}]
    # The new protocol sends each call again with its answer. In the old, only a call that reads is repeated.
    assert int(used(shared, settings, "count", of=tool)) - before == (4 if meet else 2)


def test_two_questions_and_a_plain_call_in_one_turn(shared, server, peer):
    calling(server, ("ask", {"who": "a"}), ("repeat", {}), ("ask", {"who": "b"}))
    run = start(shared, agent_project(server, peer | {"approval": "never"}))
    for who in "ab":
        [ask] = settled(run)["asks"]
        run.decide(ask["id"], answer(ask, {"word": who}))
    assert output(settled(run)) == '["a", "accept", {"word": "a"}]\n{}\n["b", "accept", {"word": "b"}]'


def test_the_persons_time_does_not_count():
    async def wait():
        loop, now = asyncio.get_running_loop(), [0.0]
        loop.time = lambda: now[0]
        call, reached = Call(SimpleNamespace(settings=SimpleNamespace(timeout=10))), []

        async def pass_time(seconds):
            now[0] += seconds
            for _ in range(3):
                await asyncio.sleep(0)
            reached.append(now[0])

        with pytest.raises(TimeoutError):
            async with call.timed():
                await pass_time(6)
                with call.paused():
                    await pass_time(1000)
                await pass_time(3)
                await pass_time(2)
        return reached

    assert asyncio.run(wait()) == [6, 1006, 1009]


@pytest.mark.parametrize("peer", ["old", "http"], indirect=True)
def test_a_question_outlasts_the_process_that_asked_it(server, tmp_path, peer):
    calling(server, ("ask_reading", {"who": "a"}))
    waiting = studio_json(
        "run", written(tmp_path, agent_project(server, peer)), "--input", "q", "--trust", code=3
    )
    done = studio_json("answer", waiting["run_id"], "--field", "word=later")
    assert (done["output"], len(server.requests)) == ('["a", "accept", {"word": "later"}]', 2)
