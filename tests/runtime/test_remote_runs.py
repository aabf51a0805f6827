"""Runs that are sent to a real Temporal server, as their senders and other homes see them."""

import json
import shutil
import subprocess
import sys
import threading

import pytest

import studio
from studio import _core, bundled
from studio.cli import main
from studio.errors import StudioError
from studio.runtime.deleting import delete_runs
from studio.runtime.events import EventReader
from studio.runtime.history import list_runs
from studio.runtime.home import Home
from studio.runtime.runs import Runtime
from studio.runtime.sent import NOTE, Sent, keep_note, sent_from
from studio.runtime.temporal import mirror
from studio.runtime.temporal.copying import Copy
from studio.runtime.trace import rejection
from studio.runtime.triggers.board import run_now
from tests.support import temporal
from tests.support.model_server import ModelServer, Say, Status
from tests.support.node_peers import free_port
from tests.support.teams import (
    agent,
    decided,
    echo,
    node,
    path_of,
    project,
    settled,
    start,
    system,
    team,
    two_views,
    until,
    written,
)
from tests.support.triggered import Triggered, saying, with_trigger

YES = {"approved": True}
KEY = "sk-planted-0123456789abcdef"


@pytest.fixture(scope="module")
def provider():
    with ModelServer(echo) as serving:
        yield serving


def keyed(server):
    data = two_views(server)
    data["models"]["default"]["key_env"] = "SHOP_KEY"
    return data


@pytest.fixture(scope="module")
def on(tmp_path_factory, provider):
    """With one worker, which alone has the key."""
    folder = tmp_path_factory.mktemp("temporal")
    known = written(folder, keyed(provider))
    with (
        temporal.dev_server(folder) as address,
        temporal.worker(address, folder, known, "--trust", env={"SHOP_KEY": KEY}),
    ):
        yield address


@pytest.fixture
def model(provider):
    provider.script, provider.requests[:], provider.headers[:] = echo, [], []
    return provider


@pytest.fixture
def sender(home, on):
    with Runtime(home, on) as runtime:
        yield runtime


@pytest.fixture
def command(capsys):
    """Gives the exit code, what was printed as JSON, and what was said."""

    def run(*words):
        code, printed = main([*map(str, words), "--json"]), capsys.readouterr()
        return code, json.loads(printed.out), printed.err

    return run


def gate():
    return project(team({"gate": node("approval")}, "ask > gate.approved > answer"))


def nowhere():
    return f"temporal://127.0.0.1:{free_port()}"


def journal_of(home, run_id):
    return (home.runs / run_id / "journal").read_bytes()


def test_it_gives_the_steps_and_events_of_a_local_run_and_is_announced_once(sender, runtime, model):
    announced, stirred = [], threading.Event()
    sender.onlookers.append(announced.append)
    here, there = (start(one, two_views(model)) for one in (runtime, sender))
    there.on_stirred = stirred.set
    with EventReader(there) as reader:
        ask = settled(there)["asks"][0]
        there.decide(ask["id"], YES)
        # Though the copy still ends with the request.
        assert there.poll()["status"] != "waiting"
        assert settled(there)["output"] == decided(here, YES)["output"] == "For(q) / Against(q)"
        assert len([one for one in reader.read() if one["type"] == "log"]) == len(here.log())
    assert (path_of(there), there.was_overtaken(ask["id"])) == (path_of(here), False)
    assert stirred.wait() and announced == [there]


def test_the_terminal_needs_no_key_and_after_the_start_no_address(on, model, command, tmp_path):
    model.script = lambda body: Status(400) if system(body) == "Against" else echo(body)
    file = written(tmp_path, keyed(model))
    code, failed, _ = command("run", file, "--input", "q", "--trust", "--on", on)
    assert (code, failed["error"]["node"]) == (1, "con")

    model.script = echo
    code, sent, said = command("retry", failed["run_id"], "--detach")
    assert (code, sent["status"]) == (0, "running")
    assert f"studio trace {sent['run_id']} --follow" in said
    until(lambda: command("runs")[1][0]["status"] == "waiting")
    code, done, _ = command("approve", sent["run_id"][-8:], "--edit", "Both.")
    assert (code, done["output"]) == (0, "Both.")
    assert {one["authorization"] for one in model.headers} == {f"Bearer {KEY}"}


def test_another_home_finds_it_and_its_answer_overtakes_the_senders(
    sender, on, command, monkeypatch, tmp_path
):
    run, other = start(sender, gate()), start(sender, gate())
    [ask], _ = settled(run)["asks"], settled(other)
    monkeypatch.setenv("STUDIO_HOME", str(tmp_path / "elsewhere"))
    assert command("approve", run.id)[1]["error"]["code"] == "unknown_run"
    assert command("approve", "20200101-000000-0123abcd", "--on", on)[1]["error"]["code"] == "unknown_run"
    assert not Home.find().runs.exists()

    assert command("approve", run.id, "--on", on)[1]["output"] == "q"
    run.decide(ask["id"], rejection())
    assert (settled(run)["output"], run.was_overtaken(ask["id"])) == ("q", True)
    assert journal_of(Home.find(), run.id) == journal_of(sender.home, run.id)

    until(lambda: other.id in [one["run_id"] for one in command("runs", "--on", on)[1]])
    assert command("cancel", other.id)[1]["status"] == "cancelled"
    assert command("retry", other.id)[1]["status"] == "waiting"


def test_it_goes_on_with_its_sender_closed_and_never_here(home, on, model, command):
    held = threading.Event()
    model.script = lambda body: Say("Late", hold=held)
    data = project(
        team({"one": agent(), "two": node("template", text="{{ input }}!")}, "ask > one > two > answer"),
        model,
    )
    with Runtime(home, on) as sender:
        run = start(sender, data)
        until(lambda: model.requests)
        run.pause()
    assert [one.status for one in list_runs(home)] == ["running"]
    with Runtime(home) as later:
        assert later.open(run.id).resume() and not later.owned
        # As an older release would try it, which knows nothing of the note.
        with pytest.raises(_core.JournalError):
            later.dispatcher.resume(1, run.folder, run.job.plan)
    held.set()
    until(lambda: command("trace", run.id)[1]["status"] == "paused")
    assert (command("resume", run.id)[1]["output"], len(model.requests)) == ("Late!", 1)


def test_python_sends_it_and_decides_without_the_address(on, model, tmp_path):
    waiting = studio.load(written(tmp_path, keyed(model)), trust=True).run("q", on=on)
    assert studio.open_run(waiting.run_id).approve().output == "For(q) / Against(q)"


def test_a_triggers_item_waits_for_the_server_and_then_runs_once(sender, home, tmp_path):
    data = with_trigger(saying(), "schedule", every="day", at="08:00")
    with Runtime(home, nowhere()) as cut_off:
        trigger = Triggered(cut_off, tmp_path, data)
        run_now(home, trigger.id)
        trigger.tick()
        assert ("Temporal cannot be reached" in str(trigger.told()), list_runs(home)) == (True, [])
    trigger.runtime = sender
    trigger.restart()
    until(lambda: trigger.tick() or (list_runs(home) and not trigger.standing.running))
    [listed] = list_runs(home)
    assert (listed.status, sender.open(listed.run_id).on) == ("completed", sender.on)


def test_the_files_that_a_worker_made_are_named_where_they_are_here(on, command, home):
    example = bundled.EXAMPLES / "spreadsheet-report.json"
    _, result, _ = command("run", example, "--input", "Hello", "--rehearse", "--on", on)
    report = home.runs / result["run_id"] / "files" / "Sales report.docx"
    assert (str(report) in result["files"], report.read_bytes()[:2]) == (True, b"PK")


def test_copies_that_are_written_at_once_or_over_damage_come_out_whole(sender, home, tmp_path):
    run = start(sender, gate(), "x" * 5000)
    decided(run, YES)
    whole = journal_of(home, run.id)
    lines = whole.splitlines(keepends=True)

    slow, quick = Copy(tmp_path), Copy(tmp_path)
    quick.add(b"".join(lines[:2]))
    late = Copy(tmp_path)
    quick.add(whole[quick.offset :])
    # What these two had read before arrives only now.
    slow.add(lines[0])
    late.add(b"".join(lines[1:3]))
    assert (tmp_path / "journal").read_bytes() == whole
    with pytest.raises(StudioError, match="not the one that was copied"):
        Copy(tmp_path).add(lines[0])

    for damaged in (whole[:-9], whole[:40] + bytes(50) + whole[90:-200], b""):
        (run.folder / "journal").write_bytes(damaged)
        shutil.rmtree(home.snapshots)
        with Runtime(home) as later:
            mended = later.open(run.id)
            assert (mended.poll()["status"], mended.job.team) == ("completed", "main")
        assert journal_of(home, run.id) == whole


def test_a_queue_with_no_worker_is_named_and_the_run_is_kept(on, command, monkeypatch, tmp_path):
    monkeypatch.setattr(mirror, "PATIENCE", 0)
    monkeypatch.setattr(mirror, "_QUIET", 0)
    lonely, file = f"{on}?queue=lonely", written(tmp_path, gate())
    code, left, said = command("run", file, "--input", "Anybody?", "--on", lonely)
    assert (code, left["error"]["code"]) == (1, "interrupted")
    assert "No worker takes runs from the queue 'lonely'" in said
    assert f'studio worker --on "{lonely}"' in left["error"]["message"]
    assert [(one.status, one.question) for one in list_runs(Home.find())] == [("running", "Anybody?")]
    with Runtime(Home.find()) as later:
        assert later.open(left["run_id"]).input == "Anybody?"
    with pytest.raises(StudioError, match="No worker"):
        studio.load(file).run("q", on=lonely)

    server = on.removeprefix("temporal://")
    terminate = ["workflow", "terminate", "--address", server, "--workflow-id", left["run_id"]]
    subprocess.run([temporal.program(), *terminate], check=True, capture_output=True)
    assert command("resume", left["run_id"])[1]["error"]["code"] == "terminated"
    assert command("retry", left["run_id"], "--on", on)[1]["error"]["code"] == "never_began"


def test_the_copy_stays_readable_when_the_server_is_away(on, home, command, tmp_path):
    with Runtime(home, on) as sender:
        settled(run := start(sender, gate()))
    keep_note(home, run.id, sent_from(run.folder)._replace(address=(away := nowhere())))
    code, refused, _ = command("run", written(tmp_path, gate()), "--input", "q", "--on", away)
    assert (code, refused["error"]["code"], len(list_runs(home))) == (2, "temporal_unreachable", 1)
    for words in (["trace", run.id], ["runs"]):
        code, shown, said = command(*words)
        assert (code, '"status": "waiting"' in json.dumps(shown)) == (0, True)
        assert "Temporal cannot be reached" in said
    code, refused, _ = command("approve", run.id)
    assert (code, refused["error"]["code"]) == (2, "temporal_unreachable")

    without_extra = (
        "import sys; sys.modules['temporalio'] = None; from studio.cli import main; sys.exit(main())"
    )
    done = subprocess.run(
        [sys.executable, "-c", without_extra, "trace", run.id], capture_output=True, text=True
    )
    assert (done.returncode, ": waiting" in done.stdout, "optional extra" in done.stderr) == (0, True, True)

    (run.folder / NOTE).write_text("{")
    assert "--on" in command("approve", run.id)[1]["error"]["message"]
    assert command("approve", run.id, "--on", on)[1]["output"] == "q"


def test_a_run_that_the_server_no_longer_has_is_not_left_running(sender, on, home, command):
    run = start(sender, gate())
    settled(run)
    gone = shutil.copytree(run.folder, home.runs / "20200101-000000-0123abcd").name
    keep_note(home, gone, Sent(on))
    code, result, _ = command("resume", gone)
    assert (code, "no longer has this run" in result["error"]["message"]) == (2, True)
    assert {one.run_id: one.status for one in list_runs(home)}[gone] == "interrupted"
    assert delete_runs(home, [gone], pause=lambda _: None).run_ids == [gone]


def test_a_local_run_imports_nothing_of_temporal(tmp_path):
    script = (
        "import sys; from studio.cli import main; "
        "[main(one) for one in (['run', sys.argv[1]], ['runs'], ['trace', 'last'], ['approve', 'last'])]; "
        "print([name for name in sys.modules if 'temporal' in name])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, written(tmp_path, gate())],
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
    )
    assert "Run completed" in done.stderr
    assert done.stdout.endswith("[]\n")
