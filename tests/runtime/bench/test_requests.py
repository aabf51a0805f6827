"""What stands in for a request, how a changed one is told, and how a recording's are handed out."""

import asyncio

import pytest

from studio.errors import StepError, StudioError
from studio.project.file import MAX_DEPTH
from studio.runtime.bench import holding, recording, replay, turns
from studio.runtime.bench.exchanges import WAIT, Exchange
from studio.runtime.bench.inputs import input_for, stored_input
from studio.runtime.bench.recording import Recording
from studio.runtime.bench.replay import Replay
from studio.runtime.intake import Onlooker
from tests.support.bench import case
from tests.support.teams import agent, node, parsed, project, team

PROJECT = parsed(project(team({"a": agent(), "b": agent()}, "ask > a > b > answer")))
SUM = {"extension": "calc", "tool": "calculator", "arguments": {"expression": "1 + 1"}}


def recorded(step, **more):
    return Exchange(step=step, node=step, handler="tool", request=SUM, **more)


def asked(played, step, handler="tool", request=SUM):
    return played.exchange(step, 0, ("main", step), handler, request)


def test_a_changed_argument_is_named_with_its_tool():
    played = Replay([recorded("a")], PROJECT)
    with pytest.raises(StepError):
        asyncio.run(asked(played, "a", request=SUM | {"arguments": {"expression": "2 + 2"}}))
    assert played.first_change()[2:5] == (
        "a uses calculator differently, with a change in the 'expression' of its request.",
        "1 + 1",
        "2 + 2",
    )


def test_a_new_wait_is_no_change():
    played = Replay([], PROJECT)
    assert asyncio.run(asked(played, "a", WAIT, {"seconds": 5})).error is None
    assert played.first_change() is None


def test_an_earlier_request_that_never_comes_holds_up_no_later_one(monkeypatch):
    monkeypatch.setattr(turns, "_QUIET", 0.001)
    played = Replay([recorded("a", at=1, value="A"), recorded("b", at=2, value="B")], PROJECT)
    assert asyncio.run(asked(played, "b")).value == "B"
    assert played.first_change().text == "a no longer uses calculator, as it did in the recording."


def test_a_step_that_nothing_stops_any_more_is_a_change_once_the_others_have_ended(monkeypatch):
    monkeypatch.setattr(replay, "_NEVER_STOPPED", 0.02)
    played = Replay([recorded("b", at=1, value="B"), recorded("a", at=2, unfinished=True)], PROJECT)

    async def later():
        for _ in range(3):
            await asyncio.sleep(0)
        return (await asked(played, "b")).value

    async def both():
        return await asyncio.gather(asked(played, "a"), later(), return_exceptions=True)

    stopped, other = asyncio.run(both())
    assert (type(stopped), other) == (StepError, "B")
    assert played.first_change().text == "a goes on, where the recording has it stopped."


def test_assemble_really_writes_but_only_among_the_runs_own_files():
    request = {"kind": "assemble", "action": "write", "request": {"folder": "/shared", "name": "a.pdf"}}
    effect = {"type": "perform", "handler": "action", "request": request, "changes_world": True}
    assert holding.changes_something(PROJECT, {"effect": effect}) is False
    assert holding.among_its_own_files("action", request)["request"] == {"folder": "", "name": "a.pdf"}


@pytest.mark.parametrize(
    ("chosen", "before", "service"), [("auto", [], "slack"), ("teams", [], "teams"), ("auto", ["x"], "x")]
)
def test_a_posts_service_is_told_without_its_webhook(chosen, before, service):
    request = {"request": {"service": chosen}}
    assert holding.instead(("post", "service"), "extension", request, before) == service


@pytest.mark.parametrize("wanted", [{"text": "Hi"}, {"message": 1, "text": " "}, {"message": 1, "text": 7}])
def test_only_a_reply_with_words_is_prepared_from_a_recorded_one(wanted):
    was = Exchange(step="a", node="a", handler="extension", request={"request": wanted}, value={"to": "Ann"})
    assert holding.reply_like({"request": wanted}, [was]) == []


def test_a_recording_that_a_project_could_not_hold_is_refused(monkeypatch):
    deep = "x"
    for _ in range(MAX_DEPTH - 8):
        deep = [deep]
    with pytest.raises(StudioError, match="too large for a recording"):
        Recording(effects=[recorded("a", value=deep)]).stored()
    monkeypatch.setattr(recording, "MAX_MEGABYTES", 0)
    with pytest.raises(StudioError, match="can be run, but not replayed"):
        Recording(effects=[recorded("a", value="x")]).stored()


def taking_a_file():
    main = team({}, "ask > answer")
    main["nodes"]["ask"] = node("input", fields=[{"name": "doc", "type": "file"}])
    return parsed(project(main)).teams["main"]


def test_a_replay_opens_no_file_that_its_recording_lacks(tmp_path):
    (tmp_path / "b.txt").write_text("B")
    with pytest.raises(StudioError, match=r"does not have b\.txt\. Record it again"):
        input_for(case({"doc": "b.txt"}), taking_a_file(), tmp_path / "team.json", {"a.txt": {}}, Onlooker())


def test_a_file_from_outside_the_project_is_stored_with_its_text(tmp_path):
    value = {"doc": {"name": "a.txt", "path": str(tmp_path / "a.txt"), "text": "A"}}
    assert stored_input(value, taking_a_file(), tmp_path / "project" / "team.json") == value
