"""The server when its port, its disk or its own end gets in the way."""

import asyncio
import errno
import runpy
import socket
import sys
from concurrent.futures import Future
from types import SimpleNamespace
from unittest import mock

import pytest

from studio.errors import StudioError
from studio.project.fields import Field
from studio.runtime.history import new_run_id
from studio.runtime.job import Job
from studio.serve import carrying, health, loop, openapi, schemas, server
from studio.serve.a2a import listing, old, replies, rpc
from studio.serve.a2a.notes import Notes, Turn
from studio.serve.a2a.parts import Content, input_of
from studio.serve.a2a.tasks import Tasks
from studio.serve.access import Access
from studio.serve.callers import Caller
from studio.serve.held import Held
from studio.serve.hosting import Hosting
from studio.serve.inputs import fitted_to
from studio.serve.ledger import Key, Ledger
from studio.serve.limits import Load
from studio.serve.mcp import call
from studio.serve.own_runs import OwnRuns
from studio.serve.service import Service
from tests.support.hosted import hosted, refusal_in
from tests.support.serving import TOKEN
from tests.support.systems import pretend
from tests.support.teams import node, parsed, project, team, template

ECHO = project(team({"say": template("<{{ input }}>")}, "ask > say > answer"))
CALLER = Caller("http")


@pytest.fixture
def job():
    return Job.checked(parsed(ECHO))


def refused(call, *arguments):
    with pytest.raises(StudioError) as caught:
        call(*arguments)
    return caught.value.code, caught.value.message


@pytest.fixture
def listener(monkeypatch):
    made = mock.MagicMock()
    made.__enter__.return_value = made
    fake = vars(socket) | {"socket": lambda *_: made, "SO_EXCLUSIVEADDRUSE": -5}
    monkeypatch.setattr(server, "socket", SimpleNamespace(**fake))
    return made


@pytest.mark.parametrize(
    ("number", "code", "remedy"),
    [
        (errno.EADDRINUSE, "port_in_use", "or --port 0 for any free one."),
        (errno.EACCES, "cannot_listen", "or --port 0 for any free one."),
        (errno.EADDRNOTAVAIL, "cannot_listen", "an address of this computer, such as 127.0.0.1."),
    ],
)
def test_a_port_that_cannot_be_had_gets_the_remedy_that_fits(listener, number, code, remedy):
    listener.bind.side_effect = OSError(number, "No")
    given, message = refused(server.Server, "127.0.0.1", 80)
    assert (given, message[-len(remedy) :], listener.__exit__.call_count) == (code, remedy, 1)


def test_on_windows_the_port_is_held_exclusively(listener, monkeypatch):
    pretend(monkeypatch, "win32", server)
    server._listening("127.0.0.1", 0)
    assert listener.setsockopt.mock_calls == [mock.call(socket.SOL_SOCKET, -5, 1)]


def test_on_windows_a_caller_who_hangs_up_early_does_not_end_the_listening(monkeypatch):
    def broken(number):
        error = OSError()
        error.winerror = number
        return error

    proactor = type("Proactor", (), {"accept": mock.AsyncMock(side_effect=[broken(64), "next", broken(6)])})
    with monkeypatch.context() as patch:
        patch.setattr(asyncio, "IocpProactor", proactor, raising=False)
        patch.setattr(sys, "platform", "win32")
        patient = runpy.run_path(loop.__file__)["_Patient"]()

    async def accept():
        return await patient.accept(None)

    assert asyncio.run(accept()) == "next"
    with pytest.raises(OSError) as caught:
        asyncio.run(accept())
    assert caught.value.winerror == 6


def test_a_server_that_is_stopped_before_it_runs_ends_at_once(runtime, job):
    hosting = Hosting(runtime, [job], None, Access(TOKEN, "127.0.0.1"), "127.0.0.1", 0, print)
    hosting.stop()
    hosting.run()
    assert hosting.site.service.is_stopping


def test_only_a_stray_error_of_our_own_is_noted_as_a_fault():
    stand_in, fault = mock.Mock(), KeyError()
    for error in (None, ConnectionResetError(), StudioError("stopping", "."), fault):
        server._Uvicorn._on_stray_error(stand_in, None, {"exception": error})
    assert stand_in._site.service.note_fault.mock_calls == [mock.call(fault)]


def test_a_stopping_service_takes_nothing_on(runtime, job, home):
    service = Service(runtime, job, None, print)
    asyncio.run(service.stop())
    assert refused(service.require_room)[0] == "stopping"
    assert refused(asyncio.run, service.run("x", CALLER))[0] == "stopping"
    assert list(home.runs.glob("*")) == []


def test_a_project_without_a_file_knows_its_keys_and_stores_none(tmp_path, home):
    with hosted(tmp_path, ECHO, name=None) as client:
        assert client.start(key="k") == (run_id := client.start(key="k"))
        assert refusal_in(client.post(f"/workflow/reject/{run_id}", json=[1])) == (400, "bad_request")
    assert not (home.folder / "served").exists()


def test_a_ledger_that_fails_but_is_not_damaged_is_kept(home, job, tmp_path):
    ledger = Ledger(home, job, tmp_path / "team.json", (told := []).append)
    ledger.add("a")
    ledger._do("PRAGMA query_only = 1")
    assert refused(ledger.claim, Key.of("me", "k", 1), "b")[0] == "home_unwritable"
    assert (ledger.unfinished(), told) == (["a"], [])
    ledger.close()


def test_a_restart_forgets_runs_that_are_gone_or_elsewhere_but_not_one_that_may_be_starting(
    runtime, job, monkeypatch
):
    ledger, now = Ledger(runtime.home, job, None, print), new_run_id()
    monkeypatch.setattr(carrying, "new_run_id", lambda: now)
    monkeypatch.setattr(carrying, "sent_from", lambda folder: folder.name == f"{now}-sent")
    for run_id in ("0" * 8 + now[8:], now, f"{now}-sent"):
        ledger.add(run_id)
    asyncio.run(carrying.Carrying(runtime, ledger, Load(), print).recover())
    assert ledger.unfinished() == [now]
    ledger.close()


def test_the_owner_is_told_how_to_go_on_with_a_paused_run():
    result = {"run_id": "r", "status": "paused", "error": None, "waiting": []}
    assert carrying._news(result) == "is paused. To go on: studio resume r"


def test_health_asks_temporal_once_for_callers_that_come_together(monkeypatch):
    up, down = Future(), Future()
    up.set_result(None)
    down.set_exception(StudioError("temporal_unreachable", "temporal://secret"))
    runtime = mock.Mock(on="temporal://secret")
    runtime.courier.ping.side_effect = [up, down]

    async def answers():
        check = health.Health(runtime)
        monkeypatch.setattr(health, "SECONDS_FRESH", 3600)
        first = [await check.answer(None), await check.answer(None)]
        monkeypatch.setattr(health, "SECONDS_FRESH", 0)
        return [*first, await check.answer(None)]

    given = [(one.status_code, b"secret" in one.body) for one in asyncio.run(answers())]
    assert given == [(200, False), (200, False), (503, False)]


def test_the_description_offers_a_signature_for_the_webhook_alone(runtime, job):
    access = Access(TOKEN, "127.0.0.1", webhook_secret="s" * 32)
    hosting = Hosting(runtime, [job], None, access, "127.0.0.1", 0, print)
    described = openapi.document(hosting.site)
    signed = [
        path
        for path, its in described["paths"].items()
        if "signature" in str(its.get("post", {}).get("security"))
    ]
    assert (signed, list(described["components"]["securitySchemes"])) == (
        [openapi.webhook.PATH],
        ["token", "signature"],
    )
    hosting.site.routes[:] = [one for one in hosting.site.routes if getattr(one, "path", "") != "/health"]
    assert described["paths"].keys() - openapi.document(hosting.site)["paths"].keys() == {"/health"}
    hosting.stop()
    hosting.run()


def test_only_required_text_must_not_be_blank():
    fields = [Field(name="item", required=True), Field(name="count", type="number", required=True)]
    assert [one.get("pattern") for one in schemas._input(fields)["properties"].values()] == [r"\S", None]


def test_a_folder_takes_all_the_files_of_a_message_and_only_a_list():
    fields, files = [Field(name="papers", type="folder")], [{"name": name, "text": "x"} for name in "ab"]
    assert input_of(Content("", [], files), fields) == {"papers": files}
    code, message = refused(fitted_to, fields, {"papers": files[0]})
    assert (code, message.startswith("The server opens no folder for a caller.")) == ("bad_field", True)


def test_a2a_says_how_to_answer_a_question_and_takes_no_field_twice():
    request = {"kind": "question", "fields": [{"name": "day", "type": "date"}]}
    assert replies.how_to_reply(request) == "Reply with a date."
    decision = replies.decision_in(Content("", [{"id": "a", "value": "1 May"}], []), request)
    assert decision == {"approved": True, "value": "1 May"}
    twice = Content("day: 1 May\nDay: 2 May", [], [])
    assert refused(replies.decision_in, twice, request) == ("bad_field", "The field 'day' is given twice.")


def test_the_old_a2a_gets_a_record_as_it_is_and_a_list_wrapped():
    assert [old._part({"data": data})["data"] for data in ({"a": 1}, [1])] == [{"a": 1}, {"value": [1]}]


def test_a2a_passes_over_notes_that_it_does_not_know(home):
    notes = Notes(home, "me")
    home.make(home.runs / "r")
    notes.add("r", later="x")
    notes.add("r", shown="a")
    notes.add_turn("c", Turn("k", "", "r"))
    notes.add_turn("c", Turn("other", "", None))
    assert (notes.of_task("r"), notes.of_context("c")) == (("r", "r-input", {"a"}, {}), [("k", "", "r")])


def test_a2a_tells_a_forms_schema_an_answer_that_never_came_and_that_it_pushes_nothing(tmp_path):
    data = project(team({}, ("ask > answer", {"when": "input.item == 'never'"})))
    data["teams"]["main"]["nodes"]["ask"] = node("input", fields=[{"name": "item"}])

    def send(**more):
        message = {"messageId": "m", "role": "ROLE_USER", "parts": [{"text": "x"}]}
        body = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": message} | more}
        return client.post("/a2a", json=body, headers={"a2a-version": "1.0"}).json()

    with hosted(tmp_path, data) as client:
        [skill] = client.get("/.well-known/agent-card.json").json()["skills"]
        assert '"item"' in skill["description"].partition("It takes a data part of this schema: ")[2]
        assert send(configuration={"taskPushNotificationConfig": {}})["error"]["code"] == -32003
        task = send()["result"]["task"]
        note = client.status(task["id"])["note"]
        assert (task["status"]["state"], task["status"]["message"]["parts"]) == (
            "TASK_STATE_COMPLETED",
            [{"text": note}],
        )


def test_an_a2a_stream_keeps_a_silent_line_alive_and_ends_when_its_caller_has_left(monkeypatch):
    async def frames(seconds):
        async def stream():
            for batch in ([], ["one"], ["two"]):
                yield batch

        monkeypatch.setattr(rpc, "SECONDS_BETWEEN_KEEP_ALIVES", seconds)
        request = SimpleNamespace(is_disconnected=mock.AsyncMock(side_effect=[False, False, True]))
        asked = SimpleNamespace(answer=str)
        return [frame async for frame in rpc.Agent._frames(None, ["first"], stream(), asked, request)]

    first, one = 'data: "first"\n\n', 'data: "one"\n\n'
    assert asyncio.run(frames(3600)) == [first, one]
    assert asyncio.run(frames(0)) == [first, ": keep-alive\n\n", one]


def test_a2a_lists_more_runs_than_one_page_of_the_history_holds(monkeypatch):
    runs = [{"run_id": name} for name in "abc"]
    history = mock.AsyncMock(side_effect=[runs[:2], runs[2:]])
    monkeypatch.setattr(listing, "LONGEST_PAGE", 2)
    lister = listing.Lister(mock.Mock(service=SimpleNamespace(history=history)), None)
    assert (asyncio.run(lister._runs()), history.mock_calls) == (runs, [mock.call(2), mock.call(2, "b")])


def test_a_context_goes_on_from_its_last_ended_task_and_hides_no_outage():
    tasks = Tasks(site := mock.Mock())
    ended, waiting = ({"status": status, "error": None} for status in ("completed", "waiting"))
    answers = [waiting, StudioError("unknown_run", "."), ended, StudioError("temporal_unreachable", ".")]
    site.service.status = mock.AsyncMock(side_effect=answers)
    assert asyncio.run(tasks._last_ended(["a", "b", "c", "d"])) == "b"
    assert refused(asyncio.run, tasks._last_ended(["a"]))[0] == "temporal_unreachable"


def test_an_outage_does_not_pass_for_an_unknown_run(runtime, job, monkeypatch):
    monkeypatch.setattr(runtime, "open", mock.Mock(side_effect=StudioError("temporal_unreachable", ".")))
    assert refused(OwnRuns(runtime, job, None).open, new_run_id())[0] == "temporal_unreachable"


def test_a_later_listener_of_a_run_is_kept_and_a_stopping_server_waits_for_no_answer():
    held, window = Held(mock.Mock(), lambda: True), object()

    async def listen():
        with held.listening():
            held.run.on_stirred = window
        return await held.until(lambda _: False, 3600)

    assert (asyncio.run(listen()), held.run.on_stirred) == (False, window)


def test_an_mcp_call_breaks_its_silence_but_floods_no_client(monkeypatch):
    context = mock.Mock(session=mock.AsyncMock(client_capabilities=None))
    one = call.Call(None, context, CALLER)
    one._allowance = mock.Mock(**{"take.side_effect": [0, 0.1]})
    monkeypatch.setattr(call, "_SECONDS_OF_SILENCE", 0)
    for words in ("First", "Too soon"):
        asyncio.run(one._break_silence(words))
    assert context.session.report_progress.mock_calls == [mock.call(1, message="First")]


def test_an_mcp_reply_decides_nothing_if_it_is_late_or_no_form_and_warns_once():
    service = mock.AsyncMock(**{"status.return_value": {"waiting": [{"id": "open"}]}})
    one = call.Call(service, mock.Mock(**{"session.client_capabilities": None}), CALLER)
    yes = call.types.ElicitResult(action="accept", content={})
    asyncio.run(one._take_replies({"old": yes, "older": yes, "open": call.types.ListRootsResult(roots=[])}))
    assert (service.decide.called, one._state.warnings) == (
        False,
        ["A reply did not count, because its request had been settled in the meantime."],
    )


def test_a_restart_follows_a_run_that_is_at_work_and_a_stopping_server_wakes_none(runtime):
    carrier = carrying.Carrying(runtime, None, Load(), print)
    held = mock.AsyncMock(**{"do.return_value": {"status": "running"}})
    carrier.carry, carrier.spawn = mock.Mock(), mock.Mock()
    asyncio.run(carrier._take_up(held, has_mail=False))
    asyncio.run(carrier.stop())
    carrier._wake_at(0, "r")
    assert (carrier.carry.mock_calls, carrier.spawn.mock_calls) == ([mock.call(held)], [])
