"""What a workflow makes of lost workers and late reports. A script stands in for Temporal's activities."""

import asyncio
import json

import pytest
from temporalio import workflow
from temporalio.exceptions import ActivityError, TimeoutType
from temporalio.exceptions import TimeoutError as TimedOut

from studio.runtime.live_step import LiveStep
from studio.runtime.temporal.attempts import MOST_LOSSES, Attempts
from studio.runtime.temporal.wire import ADMIT, PERFORM, Baton
from studio.values import encode

DONE = {"type": "performed"}
LOST = {"type": "lost", "step": 1, "position": 0}


def report(made=None, cut_off=()):
    return encode({"made": made or {}, "cut_off": list(cut_off)}) + b"\n" + encode(DONE)


def timed_out(kind):
    error = ActivityError(
        "", scheduled_event_id=1, started_event_id=2, identity="", activity_type="", activity_id="",
        retry_state=None,
    )  # fmt: skip
    error.__cause__ = TimedOut("", type=kind, last_heartbeat_details=[])
    return error


class Scripted:
    def __init__(self, home):
        self.baton, self.answers, self.sent, self.orders, self.heard = Baton(), [], [], [], []
        self.attempts = Attempts(self.baton, home, lambda news: news())
        self.attempts.feed = lambda news: self.heard.append(json.loads(news))

    async def execute_activity(self, name, order, task_queue=None, **_):
        self.sent.append((name, task_queue))
        self.orders.append(json.loads(order))
        answer = self.answers.pop(0)
        await asyncio.sleep(0)
        if callable(answer):
            answer = await answer()
        if isinstance(answer, Exception):
            raise answer
        return answer

    def add(self, handler, position=0):
        command = {"step": 1, "position": position, "handler": handler}
        self.attempts.add(LiveStep("a", "main", "a", "A"), command)

    def play(self, *answers):
        async def until_all_have_ended():
            self.attempts.send_out()
            await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)

        self.answers += answers
        asyncio.run(until_all_have_ended())
        assert (self.answers, self.attempts.are_out) == ([], False)


@pytest.fixture
def it(home, monkeypatch):
    scripted = Scripted(home)
    monkeypatch.setattr(workflow, "execute_activity", scripted.execute_activity)
    return scripted


def test_two_tools_share_one_search_for_a_host(it):
    it.add("tool", 0)
    it.add("tool", 1)
    it.play(encode({"host": "one"}), report(), report())
    assert it.sent == [(ADMIT, None), (PERFORM, "one"), (PERFORM, "one")]
    assert it.heard == [DONE, DONE]


def test_an_attempt_that_never_reached_its_host_goes_to_a_new_one_unnoticed(it):
    it.baton.host = "gone"
    it.add("tool")
    it.play(timed_out(TimeoutType.SCHEDULE_TO_START), encode({"host": "new"}), report())
    assert it.sent == [(PERFORM, "gone"), (ADMIT, None), (PERFORM, "new")]
    assert it.heard == [DONE]


def test_a_refusal_by_the_next_host_fails_the_attempt(it):
    it.add("tool")
    it.play(encode({"refusal": {"code": "not_allowed", "message": "Not here."}}))
    [error] = [news["error"] for news in it.heard]
    assert (error["code"], error["message"]) == ("not_allowed", "A cannot go on. Not here.")


def test_an_attempt_that_takes_every_worker_down_is_given_up(it):
    it.baton.host = "bystander"
    for _ in range(MOST_LOSSES):
        it.add("model")
        it.play(timed_out(TimeoutType.HEARTBEAT))
    assert it.heard[:-1] == [LOST] * (MOST_LOSSES - 1)
    assert (it.heard[-1]["error"]["code"], it.baton.host) == ("worker_lost", "bystander")


def test_a_step_that_is_stopped_first_sends_nothing(it):
    it.add("model")
    it.attempts.stop(1)
    it.play()
    assert it.sent == []


@pytest.mark.parametrize("ending", [report(), timed_out(TimeoutType.HEARTBEAT)], ids=["done", "lost"])
def test_the_engine_hears_no_more_of_a_stopped_step(it, ending):
    async def stopped_meanwhile():
        it.attempts.stop(1)
        with pytest.raises(asyncio.CancelledError):
            await asyncio.Event().wait()
        return ending

    it.baton.host = "one"
    it.add("tool")
    it.play(stopped_meanwhile)
    assert (it.heard, it.baton.host) == ([], "one")


def test_a_late_report_does_not_bring_an_older_file_back(it):
    it.baton.host, it.baton.made = "one", {"a.txt": (2, "newer")}
    it.add("tool")
    it.play(report({"a.txt": [1, "older"], "b.txt": [1, "first"]}))
    assert it.baton.made == {"a.txt": (2, "newer"), "b.txt": (1, "first")}
    assert (it.attempts.newly_made, it.baton.host) == ({"b.txt": (1, "first")}, "one")


def test_a_host_that_has_not_seen_a_file_must_take_the_run_in_again(it):
    async def replaced_meanwhile():
        it.baton.host = "two"
        return report({"a.txt": [1, "first"]})

    it.baton.host = "one"
    it.add("tool")
    it.play(replaced_meanwhile)
    assert it.baton.host is None


def test_whichever_worker_comes_next_is_told_that_a_step_was_cut_off(it):
    for answer in (report(cut_off=["a"]), report()):
        it.add("model")
        it.play(answer)
    assert ([order["cut_off"] for order in it.orders], it.baton.cut_off) == ([False, True], ["a"])
