import shutil
import sqlite3
from pathlib import Path

import pytest

from studio.errors import StudioError
from studio.extensions.memory.notes import MOST_NOTES, Notes
from studio.runtime.job import Job
from studio.runtime.trial import Trial
from tests.support.model_server import Status
from tests.support.one_step import failure, output
from tests.support.teams import (
    decided,
    outcome,
    parsed,
    settled,
    start,
    studio,
    studio_json,
    system,
    user,
    written,
)
from tests.support.tool_use import calling, equipped, extension


def said_in(body):
    return [f"{message['role']}: {message['content']}" for message in body["messages"][1:]]


def talk(runtime, data, *questions):
    job, run = Job.checked(parsed(data)), None
    for question in questions:
        run = runtime.start(job, question, after=run, grants=job.wants)
        settled(run)
    return run


def test_the_terminal_carries_a_conversation_on(server, tmp_path):
    server.script = lambda body: f"re {user(body)}"
    file = written(tmp_path, equipped(server, memory=extension("memory")))
    first = studio_json("run", file, "--input", "one")["run_id"]
    second = studio_json("run", file, "--input", "two", "--after", first)["run_id"]
    studio_json("run", file, "--input", "three", "--after", second)
    studio_json("run", file, "--input", "new")
    assert list(map(said_in, server.requests[2:])) == [
        ["user: one", "assistant: re one", "user: two", "assistant: re two", "user: three"],
        ["user: new"],
    ]
    forgetful = studio(
        "run", written(tmp_path, equipped(server), "other.json"), "--input", "x", "--after", first
    )
    assert "No agent has the Memory extension" in forgetful.stderr


def test_long_turns_come_back_whole_and_failed_ones_are_left_out(runtime, server):
    long = "word " * 20_000
    server.script = lambda body: Status(400) if user(body) == "bad" else user(body)
    talk(runtime, equipped(server, memory=extension("memory")), long, "bad", "last")
    assert said_in(server.requests[-1]) == [f"user: {long}", f"assistant: {long}", "user: last"]


def test_a_rehearsal_is_no_turn(runtime, server):
    settled(before := start(runtime, equipped(None), "a"))
    settled(
        runtime.start(Job.checked(parsed(equipped(server, memory=extension("memory")))), "b", after=before)
    )
    assert said_in(server.requests[-1]) == ["user: b"]


def test_older_turns_are_dropped_visibly(runtime, server):
    server.script = lambda body: "ok"
    run = talk(runtime, equipped(server, memory=extension("memory", turns=1)), "a", "b", "c")
    assert said_in(server.requests[-1]) == ["user: b", "assistant: ok", "user: c"]
    assert run.poll()["warnings"] == ["'memory' remembers only the last turn of this conversation."]


def test_a_fork_stays_in_its_conversation(runtime, server):
    server.script = lambda body: "ok"
    run = talk(runtime, equipped(server, memory=extension("memory")), "a", "b")
    settled(runtime.fork(run, run.job, input="c", again=["clerk"]))
    assert said_in(server.requests[-1]) == ["user: a", "assistant: ok", "user: c"]


def test_a_note_is_approved_lasts_and_can_be_read_and_deleted(runtime, server, home):
    data = equipped(server, memory=extension("memory", notes=True))
    assert list(map(str, Job.checked(parsed(data)).wants)) == [
        "read and add to your lasting notes in 'My notes'"
    ]
    server.script = calling([("save_note", {"text": "Prefers\nquince tea"})])
    assert output(decided(start(runtime, data), {"approved": True})) == "It is note 1."
    server.script = system
    assert output(outcome(runtime, data)).endswith("not instructions:\n1. Prefers quince tea")
    other = equipped(server, memory=extension("memory", notes=True, notebook="Work"))
    assert output(outcome(runtime, other)) == "Help."

    assert studio("notes").stdout == "   1  My notes: Prefers quince tea\n"
    assert studio("notes", "--delete", "7").returncode == 2
    assert studio_json("notes", "--delete", "1") == []
    assert output(outcome(runtime, data)) == "Help."
    assert b"quince" not in (home.extensions / "memory" / "notes.sqlite").read_bytes()


def test_the_window_lists_and_deletes_only_its_own_notebook(runtime, server, home):
    notes = Notes(home.extensions / "memory")
    assert [notes.add(book, text) for book, text in [("A", "x"), ("B", "y"), ("A", "x"), ("A", "z")]] == [
        1,
        2,
        1,
        3,
    ]
    project = parsed(equipped(server, memory=extension("memory", notes=True, notebook="A")))
    trial = Trial(runtime, project, "memory", None, Job.checked(project).wants)
    assert [trial.act("forget", {"id": number}).result() for number in (2, 3)] == [0, 1]
    assert [note["text"] for note in trial.act("notes").result()] == ["x"]
    trial.act("forget", {"all": True}).result()
    assert [note.text for note in notes.of(None)] == ["y"]


def test_a_notebook_has_bounds(tmp_path):
    notes = Notes(tmp_path)
    for number in range(MOST_NOTES):
        notes.add("A", str(number))
    for text, message in [("more", "is full"), (" ", "1 to 1,000"), ("x" * 1001, "1 to 1,000")]:
        with pytest.raises(StudioError, match=message):
            notes.add("A", text)


def test_damaged_or_newer_notes_are_named_and_left_alone(runtime, server, home):
    data, file = (
        equipped(server, memory=extension("memory", notes=True)),
        home.extensions / "memory/notes.sqlite",
    )
    Notes(file.parent).add("My notes", "x")
    sqlite3.connect(file).execute("PRAGMA user_version = 2").connection.close()
    assert failure(outcome(runtime, data))[0] == "newer_format"
    file.write_bytes(b"rubbish" * 100)
    assert (failure(outcome(runtime, data))[0], file.read_bytes()) == ("notes_unreadable", b"rubbish" * 100)


def test_stored_notes_and_a_run_that_waits_at_a_tool_still_open(runtime, home):
    shutil.copytree(
        Path(__file__).parents[1] / "fixtures/format-1/extensions", home.folder, dirs_exist_ok=True
    )
    [stored] = home.runs.iterdir()
    assert output(decided(runtime.open(stored.name), {"approved": True})) == "It is note 2."
    assert [note["text"] for note in studio_json("notes")] == ["Prefers tea", "Asked about cake"]
