"""How the courier words a server's troubles, and when a leg holds its attempts back. No server is needed."""

import asyncio
from collections import deque
from types import SimpleNamespace

import pytest
from temporalio import workflow

from studio.errors import StudioError
from studio.runtime.history import new_run_id
from studio.runtime.temporal import courier as module
from studio.runtime.temporal.courier import Courier
from studio.runtime.temporal.leg import Leg
from studio.runtime.temporal.wire import Baton, Opening, Pace

ADDRESS = "temporal://127.0.0.1:1"


@pytest.fixture
def courier(home, monkeypatch):
    """Its server gives `answer` to whatever it is asked."""

    async def ask(*_):
        if made.answer is None:
            await asyncio.Event().wait()
        if isinstance(made.answer, Exception):
            raise made.answer
        return made.answer

    async def connect(_):
        made.connections += 1
        return SimpleNamespace(runs=ask, opened_with=ask)

    made = Courier(home)
    made.connections = 0
    monkeypatch.setattr(made, "_connect", connect)
    yield made
    made.close()


@pytest.mark.parametrize(
    ("answer", "code", "connections"),
    [
        (None, "temporal_unreachable", 2),
        (KeyError("odd"), "internal", 2),
        (StudioError("unknown_run", "No such run."), "unknown_run", 1),
    ],
)
def test_only_a_link_that_has_failed_is_made_anew(courier, monkeypatch, answer, code, connections):
    monkeypatch.setattr(module, "_SECONDS_TO_ASK", 0)
    courier.answer = answer
    with pytest.raises(StudioError) as raised:
        courier.runs(ADDRESS)
    courier.answer = ["a parcel", run_id := new_run_id()]
    assert (raised.value.code, courier.runs(ADDRESS), courier.connections) == (code, [run_id], connections)


def test_a_server_that_is_away_is_not_taken_to_lack_the_run(courier):
    courier.answer = StudioError("unknown_run", "No such run.")
    assert not courier.has(ADDRESS, new_run_id())
    courier.answer = StudioError("temporal_unreachable", "Away.")
    with pytest.raises(StudioError, match="Away"):
        courier.has(ADDRESS, new_run_id())


def test_a_survey_warns_of_an_absent_server_but_refuses_a_wrong_address(courier):
    courier.answer = StudioError("temporal_unreachable", "Away.")
    assert courier.survey([], ADDRESS) == ["Only the runs that are known here are shown. Away."]
    with pytest.raises(StudioError) as raised:
        courier.survey([], "ftp://127.0.0.1")
    assert raised.value.code == "bad_address"


def test_a_closed_courier_takes_no_more_work(courier):
    courier.close()
    with pytest.raises(StudioError, match="This program is ending"):
        courier.runs(ADDRESS)


def test_a_long_leg_holds_attempts_back_ever_longer_and_at_last_for_good(monkeypatch):
    def room(second, events):
        info = SimpleNamespace(
            get_current_history_length=lambda: events,
            get_current_history_size=int,
            is_continue_as_new_suggested=bool,
        )
        monkeypatch.setattr(workflow, "info", lambda: info)
        leg._now = second * 1000
        return leg._room()

    baton = Baton(Pace(at_once=7, leg_events=10, patience=30))
    leg = Leg(Opening(baton.packed(), b"", b"", b"", b""), deque())
    assert [room(0, 9), room(0, 10), room(29, 10), room(30, 10)] == [7, 0, 0, 7]
    assert [room(100, 20), room(159, 20), room(160, 20)] == [0, 0, 7]
    assert [room(200, 50), room(10**9, 50)] == [0, 0]
