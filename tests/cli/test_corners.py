"""Refusals and rarer outputs of the commands."""

import json
from pathlib import Path
from unittest import mock

import pytest

from studio.cli import drafting, new, plan, running, serving, testing, testing_report, testing_store
from studio.cli.arguments import parse
from studio.cli.following import Follower
from studio.cli.live import Live
from studio.cli.settings import settle
from studio.cli.worker import _known
from studio.errors import StudioError
from studio.project.edits import changed
from studio.project.file import load
from studio.runtime import keychain
from tests.cli.test_testing import asking, atlas
from tests.support.batches import table_of
from tests.support.model_server import Status
from tests.support.teams import agent, node, parsed, project, team, template, two_views, written

ECHO = project(team({"say": template("<{{ input }}>")}, "ask > say > answer"))
BROKEN = project(
    team({"a": template("{{ nothing }}"), "b": template("{{ nobody }}")}, "ask > a > b > answer")
)


@pytest.fixture
def file(tmp_path):
    return written(tmp_path, ECHO)


def test_flags_after_a_file_need_a_command(command, file, capsys):
    with pytest.raises(SystemExit, match="2"):
        command("team.json", "--json")
    assert "The command comes first, as in: studio run team.json" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["settings", "rnu"], "There is no command 'rnu'. Did you mean 'run'?"),
        (["test", "team.json", "--junit", "."], ". is a folder. Give --junit a file, such as report.xml."),
        (["plan", "led.json"], "A plan is made for a request. Give one with --input TEXT."),
        (
            ["run", "team.json", "--input", "x", "--fail", "say", "--after", "last"],
            "A drill is no turn of a conversation. Leave out --after.",
        ),
        (
            ["run", "twice.json", "--input", "x", "--fail", "say"],
            "Several teams have a node 'say'. Write main/say or other/say.",
        ),
        (
            ["runs", "--settings", "long.yaml"],
            "long.yaml is too long to be a file of settings. Name another.",
        ),
        (["runs", "--settings", "pasted.yaml"], "Use plain spaces in their place."),
    ],
)
def test_wrong_usage_is_refused_with_its_remedy(command, tmp_path, file, home, arguments, message):
    led = team({"lead": node("supervisor", members=["a"]), "a": agent("A")}, "ask > lead > answer")
    written(tmp_path, project(led), "led.json")
    written(tmp_path, project(ECHO["teams"]["main"], other=ECHO["teams"]["main"]), "twice.json")
    (tmp_path / "long.yaml").write_text("#\n" * 400_000)
    (tmp_path / "pasted.yaml").write_text("run:\n\u00a0\u00a0a: [\n", encoding="utf-8")
    done = command(*arguments)
    assert (done.code, done.err.endswith(f"{message}\n"), list(home.runs.glob("*"))) == (2, True, []), done


def test_check_and_run_list_every_error_and_promise_no_worst_case(command, tmp_path):
    file = written(tmp_path, BROKEN)
    checked, ran = command("check", file), command("run", file, "--input", "x")
    assert (checked.code, ran.code, len(checked.out.splitlines())) == (2, 2, 2)
    assert [("nothing" in text, "nobody" in text) for text in (checked.out, ran.err)] == [(True, True)] * 2


def test_a_worker_refuses_a_project_of_which_no_team_can_run(tmp_path, home):
    with pytest.raises(StudioError) as caught:
        _known(written(tmp_path, BROKEN), home, parse(["worker"]))
    assert caught.value.code == "bad_template"


def test_an_empty_list_says_so_and_leaves_stdout_empty(command, file):
    assert command("agents", file) == (0, "", "This project has no agents: none of its steps asks a model.\n")
    assert command("notes") == (0, "", "No agent has kept a note.\n")
    assert command("triggers", "--retry").err.startswith("Nothing has failed in a trigger that is on.\n")


def test_the_templates_are_the_same_as_json_and_as_a_table(command):
    listed = [line.split()[0] for line in command("new").out.splitlines()[1:]]
    assert listed == [one["template"] for one in command("new", "--json").json] != []


def test_blank_settings_set_nothing_and_a_found_file_says_what_it_has_set(command, tmp_path, file):
    (tmp_path / "blank.env").write_text("STUDIO_TEAM=\nSTUDIO_MODEL=rehearsal\n")
    (tmp_path / "blank.yaml").write_text("team:\n")
    for name in ("blank.env", "blank.yaml"):
        done = command("run", file, "--input", "x", "--settings", name, "--model", "rehearsal")
        assert done[:2] == (0, "<x>\n"), done.err
    (tmp_path / "studio.yaml").write_text("plain: true\n")
    assert command("run", file, "--input", "x").err.splitlines()[0].endswith("studio.yaml: plain")


def test_a_keyring_that_only_pretends_is_not_believed(command, tmp_path, monkeypatch):
    monkeypatch.setattr(keychain, "read", {"old": "kept"}.get)
    monkeypatch.setattr(keychain, "write", lambda *_: None)
    monkeypatch.setattr(keychain, "remove", lambda _: None)
    for action in (["set", "new"], ["delete", "old"]):
        done = command("secrets", *action, "--json", stdin=b"secret\n")
        assert (done.code, done.json["error"]["code"]) == (2, "no_keyring")
    data = two_views() | {"models": {"default": {"provider": "openai", "model": "m", "key": "old"}}}
    assert command("secrets", "list", written(tmp_path, data), "--json").json == [
        {"name": "old", "stored": True}
    ]


def test_a_file_goes_into_the_field_that_takes_one_or_is_attached_to_the_text(command, tmp_path, file):
    (tmp_path / "note.txt").write_text("Bolts")
    data = project(
        team({"say": template("{{ input.paper.name }}: {{ input.paper.text }}")}, "ask > say > answer")
    )
    data["teams"]["main"]["nodes"]["ask"] = node("input", fields=[{"name": "paper", "type": "file"}])
    assert command("run", written(tmp_path, data, "form.json"), "--input-file", "note.txt").out == (
        "note.txt: Bolts\n"
    )
    said = command("run", file, "--input", "See", "--attach", "note.txt").out
    assert (said[:4], "note.txt" in said, "Bolts" in said) == ("<See", True, True)


def test_a_failed_step_is_traced_with_its_prompt_and_its_error_and_no_reply(command, tmp_path, server):
    server.script = lambda _: Status(400)
    file = written(tmp_path, project(team({"a": agent("Be brief")}, "ask > a > answer"), server))
    ran = command("run", file, "--input", "Why?", "--json").json
    told = command("trace", ran["run_id"], "--step", "a").out
    parts = [word for word in ("Got", "System", "User", "Reply", "Gave", "Failed") if f"{word}:" in told]
    assert (parts, "Be brief" in told) == (["Got", "System", "User", "Failed"], True), told


def test_a_fork_takes_a_step_by_its_key_and_a_record_as_a_record(command, tmp_path):
    nodes = {"part": node("team", team="inner"), "say": template("Got {{ input.n }}")}
    inner = team({"make": template("{{ {'n': 1} }}")}, "ask > make > answer")
    file = written(tmp_path, project(team(nodes, "ask > part > say > answer"), inner=inner))
    ran = command("run", file, "--input", "x", "--json").json["run_id"]
    [key] = [one["step"] for one in command("trace", ran, "--json").json["steps"] if one["node"] == "make"]
    assert command("fork", ran, "--from", key, "--value", '{"n": 2}')[:2] == (0, "Got 2\n")


def test_pausing_twice_is_harmless(command, tmp_path, file):
    ran = command("run", file, "--input", "x", "--break", "say", "--json").json
    again = command("pause", ran["run_id"], "--json").json
    assert (ran["status"], again["status"], again["run_id"]) == ("paused", "paused", ran["run_id"])


def test_a_drill_that_waits_says_only_what_it_has_held_back(command, tmp_path):
    nodes = {"check": node("approval"), "a": agent("A")}
    file = written(tmp_path, project(team(nodes, "ask > check.approved > a > answer")))
    done = command("run", file, "--input", "x", "--fail", "a")
    assert (done.code, "This is a drill.\n  Nothing was held back.\n" in done.err) == (3, True), done.err


def test_a_batch_says_that_it_rehearses_and_that_an_earlier_ones_rows_still_wait(command, tmp_path):
    flags = ["--column", "question", "--out", "out.csv"]
    data = project(team({"check": node("approval")}, "ask > check.approved > answer"))
    table = table_of(tmp_path, ["one"])
    assert command("batch", written(tmp_path, data), table, *flags).code == 3
    done = command("batch", "team.json", table, *flags, "--again")
    assert "warning: 1 row of an earlier batch waits for a decision too." in done.err
    done = command("batch", written(tmp_path, ECHO), table, *flags, "--rehearse")
    assert (done.code, "This is a rehearsal: stand-in answers took" in done.err) == (0, True)


def test_a_draft_overwrites_no_file_that_appeared_meanwhile(tmp_path, file):
    with pytest.raises(StudioError) as taken:
        drafting._write(parsed(BROKEN), file)
    assert (taken.value.message, json.loads(file.read_text())) == (drafting._exists(file).message, ECHO)
    with pytest.raises(StudioError, match="could not be written"):
        drafting._write(parsed(BROKEN), file / "team.json")


def test_recordings_are_not_stored_over_a_file_that_keeps_changing_or_is_gone(tmp_path, file, home):
    names = []

    def change(before):
        names.append(f"Edit {len(names)}")
        written(tmp_path, ECHO | {"name": names[-1]})
        return changed(before, description="Ours")

    with pytest.raises(StudioError, match="keeps changing, so nothing was stored"):
        testing_store._edit(file, home, change)
    assert (load(file).name, load(file).description) == (names[-1], "")
    with pytest.raises(StudioError, match="or its folder is read-only"):
        testing_store.require_writable(tmp_path / "gone.json")


def test_an_edit_during_recording_is_kept_and_an_unwritable_report_fails(command, tmp_path, server):
    cases = {"France": "Paris"}

    def editing(body):
        written(tmp_path, asking(server, "Edited", cases))
        (tmp_path / "report.xml").mkdir()
        return atlas(body)

    server.script = editing
    file = written(tmp_path, asking(server, cases=cases))
    done = command("test", file, "--record", "--junit", "report.xml")
    assert (done.code, "The edit is kept, but the recordings are from before it." in done.err) == (1, True)
    assert done.err.splitlines()[-1].startswith("error: ")
    saved = load(file)
    assert saved.teams["main"].nodes["guide"].settings["instructions"] == "Edited"
    assert saved.tests["France"].recording is not None


def test_the_cases_progress_is_drawn_on_a_terminal_and_said_now_and_then_elsewhere(
    command, tmp_path, server, monkeypatch
):
    server.script = atlas
    file = written(tmp_path, asking(server, cases={"France": "Paris"}))
    reports = []

    def unwatched(sitting, report):
        reports.append(report)
        sitting.wait(None)

    monkeypatch.setattr(testing, "_see_through", unwatched)
    done = command("test", file, "--allow-changes")
    assert (done.code, "Changes were allowed, so nothing was held back." in done.out) == (0, True)
    report = reports[0]
    monkeypatch.setattr(testing_report, "_SECONDS_BETWEEN_PROGRESS", -1)
    monkeypatch.setattr(testing_report, "say", say := mock.Mock())
    monkeypatch.setattr(testing_report, "draw", draw := mock.Mock())
    report.go_on(is_stopping=False)
    report.go_on(is_stopping=False)
    assert (say.mock_calls, draw.mock_calls) == ([mock.call("1 of 1 run done.")], [])
    report._is_live = True
    report.go_on(is_stopping=True)
    report.end()
    shown, *erased = draw.mock_calls
    assert shown.args[1][0][1] == ("dim", f" 1 of 1 run {testing_report.symbols().between} stopping")
    assert erased == [mock.call([], [])] * 3


def test_ctrl_c_leaves_a_run_alone_that_another_process_works_on(command, file, monkeypatch):
    run = mock.Mock(id="r", is_owned=False, on=None)
    monkeypatch.setattr(running, "run_named", lambda *_: run)
    monkeypatch.setattr(running, "view_of", mock.Mock())
    monkeypatch.setattr(running, "_see_through", lambda follower, *_: follower.follow())
    monkeypatch.setattr(Follower, "_follow", mock.Mock(side_effect=KeyboardInterrupt))
    for status, says_so in (("running", True), ("completed", False)):
        run.poll.return_value = {"status": status, "log_lines": 0}
        done = command("resume", "r")
        assert (done.code, "goes on" in done.err, run.cancel.called) == (1, says_so, False), done.err


def test_a_cancel_that_is_not_heard_yet_is_no_failure(monkeypatch, capsys):
    follower = mock.Mock()
    follower.run.poll.return_value = follower.follow.return_value = {"status": "running"}
    monkeypatch.setattr(running, "report", mock.Mock())
    assert (running._cancel(follower, None), follower.run.cancel.call_count) == (0, 1)
    assert capsys.readouterr().err.startswith("The cancel is on its way.")


def test_the_live_view_counts_the_steps_that_do_not_fit():
    view = Live(mock.MagicMock(is_owned=True))
    step = {"team": "main", "node": "a", "title": "A", "state": "waiting", "started": 0, "text": ""}
    view.take([], [step | {"step": f"a{at}", "thought": ""} for at in range(30)])
    summary = {"progress": "Page 2 of 3", "started": 0, "usage": None, "cost": 0}
    *steps, more, progress, _ = view._rows(summary)
    assert (more, progress) == ([("dim", f"  and {30 - len(steps)} more")], [("", "  Page 2 of 3")])


def test_a_fork_refuses_a_value_for_a_step_that_the_project_has_lost(command, tmp_path, file):
    ran = command("run", file, "--input", "x", "--json").json["run_id"]
    written(tmp_path, project(team({"other": template("y")}, "ask > other > answer")))
    done = command("fork", ran, "--from", "say", "--value", "z")
    assert done.code == 2
    assert done.err.endswith("error: say is no longer in the project. Name another step.\n")


def test_the_doctor_examines_on_despite_a_broken_file_of_settings(tmp_path):
    (tmp_path / "bad.yaml").write_text("nonsense: 1\n")
    argv = ["doctor", "--settings", str(tmp_path / "bad.yaml")]
    [note] = settle(parse(argv), argv)
    assert (note.startswith("warning: "), "bad.yaml, line 1" in note) == (True, True)


def test_serving_warns_of_a_short_token_and_not_of_an_address_that_is_private(command, file, monkeypatch):
    monkeypatch.setattr(serving, "Hosting", hosting := mock.Mock())
    hosting.return_value.url = "http://127.0.0.1:1"
    done = command("serve", file, STUDIO_TOKEN="short")
    [warning] = [line for line in done.err.splitlines() if line.startswith("warning")]
    assert (done.code, warning.partition(". ")[0]) == (0, "warning: STUDIO_TOKEN is short enough to guess")


def test_a_new_project_is_tried_with_the_first_line_of_its_sample():
    words = new._first_command(parsed(ECHO | {"sample_input": "One\nTwo"}), Path("a.json"))
    assert words == "studio run a.json --rehearse --input One"


def test_a_plan_says_when_the_supervisor_would_decide_again():
    decision = {
        "title": "Lead",
        "delegations": [],
        "together": False,
        "decides_again": True,
        "reasoning": "So",
    }
    rows = ["".join(text for _, text in row) for row in plan._in_words(decision)]
    assert rows == ["Lead would ask nobody.", "Then it would decide again.", "Why: So"]
