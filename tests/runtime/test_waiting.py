import shutil
import time

import pytest

from studio import _core
from studio.errors import StudioError
from studio.runtime.decisions import decisions_made
from studio.runtime.run import Run
from studio.runtime.runs import Runtime
from studio.runtime.trace import rejection
from studio.runtime.waiting import Waiting, ready_to_wake, why_unheard
from tests.support.teams import decided, node, project, settled, start, team, until

YES = {"approved": True}


def gate(**settings):
    return project(team({"gate": node("approval", **settings)}, "ask > gate > answer")) | {"name": "Gate"}


def let_go(runtime, data, value="q"):
    """A run that waits, and that nobody owns."""
    settled(run := start(runtime, data, value))
    run.release()
    until(lambda: not run.is_owned)
    return run


def test_a_run_that_was_just_let_go_still_tells_what_it_did(runtime):
    gates = {name: node("approval") for name in ("one", "two")}
    [ask] = settled(run := start(runtime, project(team(gates, "ask > one > two > answer")), "q"))["asks"]
    decided(run, YES)
    before = (run.steps(), run.log())
    run.release()
    until(lambda: not run.is_owned)
    assert (why_unheard(run, ask), run.steps(), run.log()) == (None, *before)


def test_requests_of_all_runs_are_listed_until_they_are_gone(runtime, home, monkeypatch):
    waiting = Waiting(home)
    assert waiting.requests() == []
    first = let_go(runtime, gate(time_limit=60, default="approve"), "one")
    settled(second := start(runtime, gate(), "two"))
    third = let_go(runtime, gate(), "three")
    timed, plain, _ = waiting.requests()
    assert [(one.origin.project, one.origin.question, one.ask["node"]) for one in (timed, plain)] == [
        ("Gate", "one", "gate"),
        ("Gate", "two", "gate"),
    ]
    assert (timed.ask["due"] - timed.since, timed.default["approved"], plain.default) == (60_000, True, None)
    with monkeypatch.context() as patch:
        patch.setattr(_core, "Details", None)
        patch.setattr("studio.runtime.waiting.catch_up", None)
        assert waiting.requests()[:2] == [timed, plain]
    decided(second, YES)
    shutil.rmtree(third.folder)
    assert [one.key[0] for one in waiting.requests()] == [first.id]


def test_an_answer_that_did_not_count_says_why(runtime):
    mine = let_go(runtime, gate())
    [ask] = mine.poll()["asks"]
    decided(other := Run(runtime, mine.id), YES)
    mine.decide(ask["id"], rejection())
    settled(mine)
    assert why_unheard(other, ask) is None
    assert why_unheard(mine, ask) == "It was decided somewhere else first, and that answer counts."

    [ask] = settled(stopped := start(runtime, gate()))["asks"]
    stopped.cancel()
    settled(stopped)
    assert why_unheard(stopped, ask) == "Its step had been stopped or had failed, so no answer counts."


def test_a_run_is_not_woken_if_that_would_start_work_or_fail_it(runtime, home, monkeypatch):
    settled(owned := start(runtime, gate()))
    assert ready_to_wake(runtime, owned.id, unasked=True) is None

    nodes = {"gate": node("approval"), "slow": node("wait", seconds=600)}
    with Runtime(home) as other:
        cut = start(other, project(team(nodes, "ask > gate > answer", "ask > slow > answer")))
        until(lambda: cut.poll()["asks"])
    with pytest.raises(StudioError, match="The run is interrupted, so it does not go on by itself"):
        ready_to_wake(runtime, cut.id, unasked=True)
    assert ready_to_wake(runtime, cut.id, unasked=False).id == cut.id

    data = project(team({"gate": node("approval"), "a": node("agent")}, "ask > gate > a > answer"))
    model = {"provider": "openai-compatible", "base_url": "http://127.0.0.1:9/v1", "model": "m"}
    keyless = let_go(runtime, data | {"models": {"default": model | {"key_env": "NO_SUCH_KEY"}}})
    with pytest.raises(StudioError, match="NO_SUCH_KEY"):
        ready_to_wake(runtime, keyless.id, unasked=True)


def test_the_record_tells_each_kind_of_decision_newest_first(runtime):
    asking = project(team({"who": node("ask")}, "ask > who > answer"))
    for data, answer in [
        (gate(), YES),
        (gate(), YES | {"value": "q"}),
        (gate(), YES | {"value": "other"}),
        (gate(), rejection("No")),
        (asking, YES | {"value": "Ada"}),
        (asking, rejection()),
    ]:
        ended = decided(start(runtime, data), answer)["updated"]
        until(lambda ended=ended: time.time() * 1000 > ended + 1)
    timed = start(runtime, gate(time_limit=0.01))
    until(lambda: timed.poll()["status"] == "completed")
    found, has_more = decisions_made(runtime, 7)
    verdicts = ["rejected", "declined", "answered", "rejected", "edited", "approved", "approved"]
    assert ([one.verdict for one in found], has_more) == (verdicts, False)
    assert [one.by_time_limit for one in found] == [True] + [False] * 6
    assert decisions_made(runtime, 2) == (found[:2], True)
