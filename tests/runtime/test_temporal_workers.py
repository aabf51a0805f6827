"""Runs on a real Temporal server, with real `studio worker` processes that have homes of their own."""

import base64
import io
import json
import os
import random
import re
import threading
import zlib
from collections import Counter

import pytest
from PIL import Image
from temporalio.worker import Replayer

from studio import bundled, pictures
from studio.errors import StudioError
from studio.nodes.input import input_fields
from studio.nodes.only_new import is_used_in
from studio.project.edits import rehearsed
from studio.project.entries import sample_entries
from studio.project.file import load
from studio.runtime.intake import take_in
from studio.runtime.job import Job
from studio.runtime.temporal.link import Link
from studio.runtime.temporal.wire import PARCEL
from studio.runtime.temporal.workflow import RunWorkflow
from tests.support.mcp_projects import TROUBLES, program
from tests.support.model_server import ModelServer, Say, Status
from tests.support.teams import (
    agent,
    decided,
    echo,
    node,
    project,
    settled,
    start,
    studio,
    system,
    team,
    two_views,
    until,
    user,
)
from tests.support.temporal import dev_server, worker
from tests.support.temporal_runs import Sender, Sent
from tests.support.tool_use import calling, equipped, extension, results_in
from tests.support.web_server import Answer, WebServer

KEY = "sk-planted-{}-0123456789abcdef"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with dev_server(tmp_path_factory.mktemp("temporal")) as started:
        yield started


@pytest.fixture(scope="module")
def provider():
    with ModelServer(echo) as serving:
        yield serving


@pytest.fixture
def server(provider):
    provider.script = echo
    provider.requests.clear()
    provider.headers.clear()
    provider.hung_up.clear()
    return provider


def keyed(provider, name):
    """Each worker has a key of its own, by which the model's server tells them apart."""
    return {"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": KEY.format(name)}


@pytest.fixture(scope="module")
def steady(address, provider, tmp_path_factory):
    with worker(address, tmp_path_factory.mktemp("steady"), "--trust", env=keyed(provider, "steady")) as one:
        yield one


@pytest.fixture
def connect(address, home):
    senders = []

    def connected(queue="studio"):
        senders.append(Sender(f"{address}?queue={queue}", home))
        return senders[-1]

    yield connected
    for sender in senders:
        sender.close()


@pytest.fixture
def sender(connect, steady):
    return connect()


def mapped(server, count, at_once):
    each = team({"work": agent("Do", policy={"retries": 0})}, "ask > work > answer")
    spread = node("map", team="each", max_items=count, concurrency=at_once, on_error="fail")
    return project(team({"all": spread}, "ask > all > answer"), server, each=each)


def outline(steps):
    return sorted((step["step"], step["state"]) for step in steps)


def everything_in(histories):
    """With what is compressed spread out."""
    whole = bytearray()
    for event in (event for history in histories for event in history.events):
        whole += (raw := event.SerializeToString())
        for found in re.finditer(rb"\x78\x9c", raw):
            try:
                whole += zlib.decompressobj().decompress(raw[found.start() :])
            except zlib.error:
                continue
    return bytes(whole)


def test_an_approval_is_kept_while_no_worker_is_up_and_the_ended_run_is_read_with_none(
    address, connect, server, runtime, tmp_path
):
    sender, queue = connect("alone"), f"{address}?queue=alone"
    run = sender.start(two_views(server), rest=0.2)
    assert (run.poll()["about"], run.standing()) == (None, (True, 0, None))
    log = tmp_path / "log.jsonl"
    with worker(queue, tmp_path, "--json-log", log) as first:
        [ask] = run.settled()["asks"]
        health = {"env": os.environ | {"STUDIO_HOME": str(first.home)}}
        assert studio("worker", "--health", **health).returncode == 0
        run.until(lambda: len(run.legs()) == 2)
        first.stop()
    assert studio("worker", "--health", **health).returncode == 1
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    assert sorted((one["step"], one["request_id"]) for one in lines) == [("con", run.id), ("pro", run.id)]

    run.send("finish", step=1, port="out", value="No message may speak for a step.")
    run.send("decide", id=ask["id"], answer={"approved": True})
    assert run.standing() == (True, 2, None)
    with worker(queue, tmp_path):
        assert run.settled()["output"] == "For(q) / Against(q)"
    run.send("cancel")

    followed, reader = run.journal.read_bytes(), connect("alone")
    assert (afresh := Sent(reader, run.id)).poll()["status"] == "completed"
    assert (afresh.journal.read_bytes(), afresh.standing()) == (followed, (False, 0, None))
    assert reader.do(reader.link.read(run.id, 100)) == followed[100:]
    assert until(lambda: reader.do(reader.link.runs())) == [run.id]
    assert json.loads(reader.do(reader.link.project(run.id)))["teams"].keys() == {"main"}
    assert len(server.requests) == 2
    decided(local := start(runtime, two_views(server)), {"approved": True})
    assert outline(afresh.steps()) == outline(local.steps())


def test_two_workers_share_a_map_of_1000_and_killing_one_loses_nothing(address, sender, server, tmp_path):
    caught = threading.Event()

    def script(body):
        with server.lock:
            at = next(at for at in reversed(range(len(server.requests))) if server.requests[at] is body)
        if at > 400 and "victim" in server.headers[at]["Authorization"]:
            caught.set()
            return Say("Never finished", hold=threading.Event())
        return echo(body)

    server.script = script
    with worker(address, tmp_path, env=keyed(server, "victim")) as victim:
        run = sender.start(mapped(server, 1000, 25), list(range(1000)), task=10, leg_events=2000)
        run.until(caught.is_set)
        victim.kill()
    summary = run.settled()
    assert summary["output"] == [f"Do({number})" for number in range(1000)]
    assert summary["warnings"] == ["work lost the worker that was doing its work."]
    shares = Counter(headers["Authorization"].split("-")[2] for headers in server.headers)
    assert min(shares["steady"], shares["victim"]) > 50
    # Only what was lost is asked again, though the run went on in new histories.
    assert len(server.requests) <= 1000 + run.log().count(summary["warnings"][0])
    assert len(run.legs()) > 1


def test_a_change_lost_with_its_worker_is_asked_about_and_files_follow_the_run(
    address, connect, server, tmp_path
):
    def script(body):
        if system(body) == "Write":
            call = (
                "write_report",
                {"markdown": f"# {user(body)[:5]}", "format": "markdown", "name": "Notes"},
            )
            return "done" if results_in(body) else Say(calls=[call])
        return echo(body)

    server.script = script
    sender, queue = connect("loss"), f"{address}?queue=loss"
    with WebServer() as web, worker(queue, tmp_path, "--trust") as victim:
        web.answers = [Answer(trouble="stall"), Answer("sent")]
        nodes = {
            "before": agent("Write", extensions=["files"]),
            "send": node("http", address=web.origin, method="POST"),
            "after": agent("Write", extensions=["files"]),
        }
        data = project(team(nodes, "ask > before > send > after > answer"), server)
        run = sender.start(data | {"extensions": {"files": extension("report")}}, "First", heartbeat=4)
        run.until(lambda: web.seen)
        victim.kill()
        with worker(queue, tmp_path, "--trust") as heir:
            [ask] = run.settled()["asks"]
            assert (ask["question"]["kind"], len(web.seen)) == ("outcome_unknown", 1)
            assert (run.decided(approved=True)["output"], len(web.seen)) == ("done", 2)
    here = {path.name: path.read_text().strip() for path in (run.folder / "files").iterdir()}
    assert here == {"Notes.md": "# First", "Notes 2.md": "# sent"}
    on_heir = heir.home / "worker" / run.id / "files" / "Notes 2.md"
    assert sender.link.home.where_now(on_heir) == run.folder / "files" / "Notes 2.md"


@pytest.mark.parametrize("by_temporal", [False, True])
def test_a_cancel_ends_the_run_and_reaches_the_model_call(sender, server, by_temporal):
    server.script = lambda body: Say("Slowly", hold=threading.Event())
    run = sender.start(project(team({"slow": agent()}, "ask > slow > answer"), server))
    run.until(lambda: server.requests)
    handle = sender.link.client.get_workflow_handle(run.id)
    sender.do(handle.cancel()) if by_temporal else run.send("cancel")
    assert run.settled()["status"] == "cancelled"
    assert sender.do(handle.describe()).status.name == ("CANCELED" if by_temporal else "COMPLETED")
    server.hung_up.wait()


def test_retries_time_limits_defaults_and_pauses_are_the_engines(sender, server):
    def script(body):
        if system(body) == "Slow":
            return Say("Slowly", hold=threading.Event())
        return Status(503) if len(server.requests) == 1 else echo(body)

    server.script = script
    nodes = {
        "flaky": agent("Flaky"),
        "check": node("approval", time_limit=1.5, default="approve"),
        "slow": agent("Slow", policy={"timeout": 0.3}),
    }
    data = project(team(nodes, "ask > flaky > check.approved > slow > answer"), server)
    run = sender.start(data, rest=0.1)
    run.until(lambda: server.requests)
    run.send("pause")
    run.until(lambda: run.poll()["status"] == "paused")
    run.send("proceed")
    error = run.until(lambda: run.poll()["error"])
    assert (error["code"], error["node"]) == ("step_timeout", "slow")
    assert [system(body) for body in server.requests[:2]] == ["Flaky", "Flaky"]
    assert sender.do(sender.link.client.get_workflow_handle(run.id).describe()).status.name == "FAILED"


def test_no_key_reaches_the_server_and_none_goes_where_the_sender_says(sender, server):
    secret, padding = KEY.format("steady"), random.Random(1).randbytes(40_000).hex()
    server.script = lambda body: (
        Status(400, f"Bad key {secret}") if system(body) == "Two" else f"Marked {secret} {padding}"
    )
    nodes = {"one": agent("One"), "two": agent("Two")}
    run = sender.start(project(team(nodes, "ask > one > two > answer"), server))
    assert run.settled()["status"] == "failed"
    assert server.headers[0]["Authorization"] == f"Bearer {secret}"

    async def parcels():
        names = set(re.findall(rb'"([0-9a-f]{32})"\]\]', stored))
        handles = (sender.link.client.get_workflow_handle(f"{run.id}/{name.decode()}") for name in names)
        return [await handle.fetch_history() for handle in handles]

    stored = everything_in(run.legs())
    assert b"Marked" not in stored
    stored += everything_in(sender.do(parcels()))
    assert (b"Marked" in stored, b"Bad key" in stored, b"planted" in stored) == (True, True, False)

    with ModelServer(echo) as other:
        data = project(team({"one": agent()}, "ask > one > answer"), other)
        assert sender.start(data).settled()["status"] == "completed"
        data["models"]["default"]["key_env"] = "OPENAI_API_KEY"
        error = (refused := sender.start(data)).settled()["error"]
    assert [headers["Authorization"] for headers in other.headers] == [None]
    assert (error["code"], refused.steps()) == ("not_trusted", [])
    assert f"send the environment variable OPENAI_API_KEY to http://{other.address}" in error["message"]


def test_values_larger_than_a_message_pass_every_way_and_into_a_new_history(sender, server):
    given, reply, edit = (
        base64.b64encode(random.Random(at).randbytes(3_300_000)).decode() for at in range(3)
    )
    server.script = lambda body: reply[:2_900_000] if user(body) == given else "It was not whole."
    nodes = {"read": agent(), "check": node("approval")}
    run = sender.start(project(team(nodes, "ask > read > check.approved > answer"), server), given, rest=0.1)
    assert run.settled()["asks"][0]["question"]["value"] == reply[:2_900_000]
    run.until(lambda: len(run.legs()) == 2)
    assert run.decided(approved=True, value=edit)["output"] == edit
    assert max(event.ByteSize() for history in run.legs() for event in history.events) < 30_000


def test_attempts_that_would_overfill_a_message_together_go_out_in_turn(sender):
    """Each is just small enough to stay in the history."""
    items = [base64.b64encode(random.Random(at).randbytes(23_000)).decode() for at in range(200)]
    run = sender.start(mapped(None, 200, 200), items)
    assert len(run.settled()["output"]) == 200
    scheduled = [
        event.activity_task_scheduled_event_attributes for history in run.legs() for event in history.events
    ]
    assert sum(one.ByteSize() for one in scheduled) > 4 << 20


def test_short_histories_and_a_narrow_window_repeat_and_skip_nothing(sender, server):
    lock, going = threading.Lock(), Counter()

    def script(body):
        with lock:
            going.update(now=1)
            going["most"] = max(going["most"], going["now"])
        threading.Event().wait(0.01)
        with lock:
            going.subtract(now=1)
        return echo(body)

    server.script = script
    data = mapped(server, 30, 30) | {"limits": {"max_calls": 30}}
    run = sender.start(data, list(range(30)), at_once=4, leg_events=60)
    assert run.settled()["output"] == [f"Do({number})" for number in range(30)]
    assert sorted(int(user(body)) for body in server.requests) == list(range(30))
    assert (going["most"] <= 4, len(run.legs()) > 2) == (True, True)


def test_a_slow_attempt_puts_off_the_new_history_and_not_the_other_attempts(sender, server):
    last = threading.Event()

    def script(body):
        if user(body) == "19":
            last.set()
        return Say("Do(0)", hold=last) if user(body) == "0" else echo(body)

    server.script = script
    run = sender.start(mapped(server, 20, 2), list(range(20)), leg_events=70, patience=0.2)
    assert run.settled()["output"] == [f"Do({number})" for number in range(20)]
    assert len(server.requests) == 20


def test_a_picture_and_the_earlier_turns_go_along(sender, server, runtime, home):
    data = equipped(server, memory=extension("memory"))
    settled(before := start(runtime, data, "My name is Ada."))
    Image.new("RGB", (9, 9), "red").save(drawn := io.BytesIO(), "png")
    mark = pictures.keep(home.pictures, drawn.getvalue(), "Red")
    server.script = lambda body: "Seen."
    assert sender.start(data, mark, about={"follows": before.id}).settled()["output"] == "Seen."
    asked = json.dumps(server.requests[-1]["messages"])
    assert "My name is Ada." in asked
    assert base64.b64encode(next(home.pictures.iterdir()).read_bytes()).decode() in asked


def test_a_tool_that_asks_a_person_gets_its_answer_where_it_waits(sender, server):
    server.script = calling([("ask_reading", {"who": "Ada"})])
    run = sender.start(equipped(server, peer=extension("mcp", **program(*TROUBLES), approval="never")))
    answer = run.decided(approved=True, value={"word": "plum"})["output"]
    assert json.loads(answer) == ["Ada", "accept", {"word": "plum"}]


def test_the_examples_take_the_same_steps_as_on_one_computer(sender, runtime):
    def through(run, settle, decide):
        summary = settle(run)
        while summary["asks"]:
            is_form = summary["asks"][0]["question"]["kind"] == "form"
            summary = decide(
                run, {"approved": True} | ({"value": {"solved": True, "reply": None}} if is_form else {})
            )
        return summary["status"], summary["output"], outline(run.steps())

    histories = []
    for path in sorted(bundled.EXAMPLES.glob("*.json")):
        loaded = load(path)
        fields, job = input_fields(loaded.teams["main"]), Job.checked(rehearsed(loaded))
        value = (
            take_in(fields, sample_entries(fields, loaded.sample_input, path))[0] if fields else "An error"
        )
        sent = sender.start(job, value, file=path)
        if is_used_in(loaded):
            assert sent.settled()["error"]["code"] == "not_on_temporal"
            continue
        here = through(runtime.start(job, value, file=path, grants=job.wants), settled, decided)
        assert through(sent, Sent.settled, lambda run, answer: run.decided(**answer)) == here, path.name
        histories += sent.legs()

    async def replay():
        """In this process, whose sets have another order."""
        converter = sender.link.client.data_converter
        replayer = Replayer(workflows=[RunWorkflow], data_converter=converter, debug_mode=True)
        for history in histories:
            await replayer.replay_workflow(history)

    sender.do(replay())


def test_a_parcel_ends_only_after_its_run(sender, connect):
    waiting, ended = connect("nobody").start(two_views()), sender.start(two_views())
    ended.send("cancel")
    ended.settled()
    kept, dropped = (
        sender.do(sender.link.client.start_workflow(PARCEL, b"", id=f"{run.id}/chunk", task_queue="studio"))
        for run in (waiting, ended)
    )
    sender.do(dropped.result())
    until(lambda: sender.do(kept.fetch_history()).events[-1].HasField("timer_started_event_attributes"))


def test_what_cannot_be_reached_or_was_terminated_is_said(address, connect):
    sender = connect("nobody")
    for work, code in (
        (sender.link.read("20260101-000000-00000000", 0), "unknown_run"),
        (sender.link.send("20260101-000000-00000000", {"type": "cancel"}), "unknown_run"),
        (Link.connect("localhost:7233"), "bad_address"),
    ):
        with pytest.raises(StudioError) as raised:
            sender.do(work)
        assert raised.value.code == code
    run = sender.start(two_views())
    sender.do(sender.link.start(run.id, b"{}", b'{"team": "other", "about": {}}'))
    assert b"teams" in sender.do(sender.link.project(run.id))
    sender.do(sender.link.client.get_workflow_handle(run.id).terminate())
    assert run.standing()[:2] == (False, 0)
    assert "terminated" in run.standing().trouble
    assert "has no namespace 'missing'" in studio("worker", "--on", f"{address}/missing").stderr
