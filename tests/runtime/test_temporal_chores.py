"""A worker's files, pulse and tidying up, with a dictionary in place of the server."""

import asyncio
import contextlib
import json
import logging
import os
from types import SimpleNamespace

import pytest
from temporalio import workflow
from temporalio.api.history.v1 import HistoryEvent
from temporalio.service import RPCError, RPCStatusCode

from studio.errors import StudioError
from studio.originals import digest_of
from studio.runtime.history import new_run_id
from studio.runtime.home import Home
from studio.runtime.temporal import activities, parcels, pulse, worker
from studio.runtime.temporal.luggage import Luggage
from studio.runtime.temporal.wire import FORMAT, Baton
from studio.values import encode
from tests.support.teams import project, team, template


class Server:
    def __init__(self):
        self.kept, self.stored, self.loaded = {}, [], []

    async def start_workflow(self, _, chunk, *, id, **__):
        self.kept[id] = chunk.payload
        self.stored.append(id)

    def get_workflow_handle(self, name):
        async def events(**_):
            self.loaded.append(name)
            if name not in self.kept:
                raise RPCError("", RPCStatusCode.NOT_FOUND, b"")
            event = HistoryEvent()
            event.workflow_execution_started_event_attributes.input.payloads.append(self.kept[name])
            yield event

        return SimpleNamespace(fetch_history_events=events)


def luggage_of(server, home):
    return Luggage(parcels.Parcels(server, "queue"), home)


def test_a_parcel_is_sent_once_and_what_is_forgotten_is_fetched_again(monkeypatch):
    monkeypatch.setattr(parcels, "_CHUNKS_AT_HAND", 1)
    monkeypatch.setattr(parcels, "_NAMES_AT_HAND", 1)
    post = parcels.Parcels(server := Server(), "queue")

    async def play():
        one, _, two = [await post.put("run", data) for data in (b"one", b"one", b"two")]
        assert server.stored == [f"run/{one[0]}", f"run/{two[0]}"]
        assert (await post.get("run", two), await post.get("run", one)) == (b"two", b"one")
        assert server.loaded == [f"run/{one[0]}"]

    asyncio.run(play())


def test_a_parcel_asks_ever_more_rarely_until_its_run_has_ended(monkeypatch):
    answers, asked, hours = [True] * 6 + [False], set(), []

    async def is_open(_, run_id, **__):
        asked.add(run_id)
        return answers.pop(0)

    async def sleep(pause):
        hours.append(round(pause.total_seconds() / 3600))

    monkeypatch.setattr(workflow, "info", lambda: SimpleNamespace(workflow_id="run/file/a"))
    monkeypatch.setattr(workflow, "execute_activity", is_open)
    monkeypatch.setattr(workflow, "sleep", sleep)
    asyncio.run(parcels.Parcel().run(None))
    assert (asked, hours) == ({"run"}, [1, 3, 11, 43, 168, 168])


def test_an_original_arrives_only_if_it_is_what_its_name_says(home):
    good, forged, missing = map(digest_of, (b"good", b"promised", b"missing"))
    post = parcels.Parcels(server := Server(), "queue")

    async def play():
        await post.put_named("run", good, b"good")
        await post.put_named("run", forged, b"other")
        names = [f"original:{name}" for name in (good, forged, missing)]
        await luggage_of(server, home).fetch_named_in("run", encode(names))

    asyncio.run(play())
    assert {path.name: path.read_bytes() for path in home.originals.iterdir()} == {good: b"good"}


def test_a_run_from_a_newer_version_is_refused():
    with pytest.raises(StudioError, match="sent by a newer Supervisor Studio"):
        Baton.of(encode(json.loads(Baton().packed()) | {"format": FORMAT + 1}))


def host(home, server, troubles=()):
    opened, troubles = [], list(troubles)

    async def opened_with(run_id, *_):
        opened.append(run_id)
        if troubles:
            raise troubles.pop(0)
        data = project(team({"t": template("x")}, "ask > t > answer"))
        return encode(data), encode({"about": {}, "team": "main", "earlier": []})

    link = SimpleNamespace(
        home=home, luggage=luggage_of(server, home), worded=contextlib.nullcontext, opened_with=opened_with
    )
    admission = SimpleNamespace(file_for=lambda *_: None)
    return activities.Activities(link, admission, "own", lambda _: None, None), opened


def test_an_absent_server_is_no_reason_to_refuse_a_run(home):
    troubles = [StudioError("temporal_unreachable", "Away."), StudioError("not_allowed", "No.")]
    work, _ = host(home, Server(), troubles)

    async def play():
        with pytest.raises(StudioError, match="Away"):
            await work._admit("run", {})
        return [json.loads(await work._admit("run", {})) for _ in range(2)]

    refusal = {"code": "not_allowed", "node": None, "message": "No."}
    assert asyncio.run(play()) == [{"refusal": refusal}, {"host": "own"}]


def test_a_worker_forgets_the_run_that_it_has_not_seen_for_longest(home, monkeypatch):
    monkeypatch.setattr(activities, "_MOST_VISITS", 2)
    work, opened = host(home, Server())

    async def play():
        for run_id in "abacab":
            await work._admit(run_id, {})

    asyncio.run(play())
    assert opened == list("abcb")


def test_the_files_that_a_tool_made_reach_the_next_host_without_drafts_and_links(home, tmp_path):
    work, _ = host(home, server := Server())
    other, _ = host(other_home := Home(tmp_path / "other"), server)
    (files := home.worker / "run" / "files").joinpath("sub").mkdir(parents=True)
    (files / "sub" / "a.txt").write_bytes(b"one")
    (files / ".draft").write_bytes(b"half")
    (files / "link").symlink_to(files / "sub" / "a.txt")

    async def play():
        visit = await work._visit("run")
        assert await work._pack(visit, b"", True) == {"sub/a.txt": (1, digest_of(b"one"))}
        assert await work._pack(visit, b"", True) == {}
        (files / "sub" / "a.txt").write_bytes(b"longer")
        made = await work._pack(visit, b"", True)
        assert made == {"sub/a.txt": (2, digest_of(b"longer"))}
        await other._admit("run", made)
        assert await other._pack(await other._visit("run"), b"", True) == {}

    asyncio.run(play())
    assert (other_home.worker / "run" / "files" / "sub" / "a.txt").read_bytes() == b"longer"


def test_an_outage_is_told_once_and_so_is_its_end(home, monkeypatch):
    monkeypatch.setattr(pulse, "SECONDS_BETWEEN", 0)
    away, told = StudioError("temporal_unreachable", "Away."), []
    answers = [away, away, None, None, EOFError()]

    async def ping():
        if error := answers.pop(0):
            raise error

    with pytest.raises(EOFError):
        asyncio.run(worker._beat(SimpleNamespace(home=home, ping=ping), told.append))
    assert told == ["warning: Away.\nThe worker keeps trying.", "The worker is at work again."]
    assert pulse.is_alive(home)


def test_only_the_old_folders_of_ended_runs_are_swept(home, monkeypatch):
    ended, still_open, recent = (new_run_id() for _ in range(3))
    for name in (ended, still_open, recent, "no run"):
        (home.worker / name).mkdir(parents=True)
        if name != recent:
            os.utime(home.worker / name, (1e9, 1e9))

    async def is_open(run_id):
        return run_id == still_open

    async def end(_):
        raise EOFError

    monkeypatch.setattr(worker, "asyncio", SimpleNamespace(to_thread=asyncio.to_thread, sleep=end))
    with pytest.raises(EOFError):
        asyncio.run(worker._sweep(SimpleNamespace(home=home, is_open=is_open)))
    assert {path.name for path in home.worker.iterdir()} == {still_open, recent, "no run"}


def test_a_worker_that_fails_by_itself_does_not_wait_to_be_stopped():
    async def run():
        raise EOFError

    async def play():
        await worker._until_stopped(SimpleNamespace(run=run), asyncio.Future())

    with pytest.raises(EOFError):
        asyncio.run(play())


def test_of_temporals_warnings_only_those_about_a_run_are_told():
    handler = worker._Refusals((told := []).append)
    failed = {"exc_info": (StudioError, StudioError("newer_run", "Update it."), None)}
    about = {"temporal_workflow": {"workflow_id": "r1"}}
    for record in (failed, about, failed | about):
        handler.emit(logging.makeLogRecord(record))
    assert told == ["warning: Left run r1 to other workers. Update it."]
