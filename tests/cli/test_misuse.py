"""Commands that are given something wrong, and the dialogues that need a person at a terminal."""

import pytest

from studio.cli import asking, chat, consent, records, secrets
from studio.runtime import keychain
from studio.runtime.run import Run
from tests.support.teams import agent, node, project, team, template, two_views, written

ECHO = project(team({"a": template("<{{ input }}>")}, "ask > a > answer"))
FORM = project(team({"a": template("{{ input.topic }}")}, "ask > a > answer"))
FORM["teams"]["main"]["nodes"]["ask"] = node("input", fields=[{"name": "topic"}])


@pytest.fixture(autouse=True)
def files(tmp_path):
    for name, data in {"echo": ECHO, "form": FORM, "waits": two_views()}.items():
        written(tmp_path, data, f"{name}.json")
    (tmp_path / "a.csv").write_text("one,two\n1,2\n")


BATCH = "batch echo.json a.csv --out out.csv"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("run form.json --field topic", "has no '='"),
        ("run echo.json --field topic=a", "The team's Input has no fields"),
        ("run echo.json --input a --detach", "--detach needs a Temporal server"),
        ("trace last --follow --step a", "--follow is for a whole run"),
        (f"{BATCH} --budget 0", "--budget takes an amount above 0"),
        (f"{BATCH} --field colour=red", "There is no field 'colour'"),
        (f"{BATCH} --column one --column two", "no field left for the column 'two'"),
        ("secrets show", "has no such action"),
        ("secrets delete a b", "takes one name"),
        ("secrets delete", "Name the key"),
        ("seen echo.json", "has no Only new step"),
        ("serve echo.json --max-runs 0", "--max-runs is 0"),
        ("triggers --on echo.json", "has no trigger"),
        ("triggers --off lost.json", "has no trigger that is on"),
        ("worker", "Say which Temporal server"),
        ("worker --on temporal://127.0.0.1:9 --at-once 0", "--at-once takes a number"),
    ],
)
def test_a_wrong_command_line(command, line, words):
    done = command(*line.split())
    assert (done.code, words in done.err) == (2, True), done.err


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("port: [1, 2]", "must be a single value"),
        ("allow-host: {a: b}", "must be a value or a list"),
        ("model: [[a]]", "must be [NAME=]PROVIDER:MODEL"),
        ("? [a]\n: b", "a name must be plain text"),
        ("port: 1\nport: 2", "is there twice"),
    ],
)
def test_a_wrong_file_of_settings(command, tmp_path, text, words):
    (tmp_path / "a.yaml").write_text(text)
    done = command("run", "echo.json", "--input", "a", "--settings", "a.yaml")
    assert (done.code, words in done.err) == (2, True), done.err


def test_what_has_nothing_to_do_says_so(command):
    assert "No trigger is on" in command("triggers").err
    assert "Nothing of it was on" in command("triggers", "--off", "echo.json").err
    assert command("worker", "--health", "--json").json == {"healthy": False}


def test_text_fills_the_first_field_unless_it_names_the_fields(command):
    for text, topic in [("tea", "tea"), ('{"topic": "tea"}', "tea"), ('{"other": 1}', '{"other": 1}')]:
        assert command("run", "form.json", "--input", text, "--json").json["output"] == topic


def test_a_waiting_run_takes_no_retry_pause_or_next_turn_and_tells_its_steps(command):
    run_id = command("run", "waits.json", "--input", "skip", "--json").json["run_id"]
    for line, words in [
        (f"retry {run_id}", "has not ended: it is waiting"),
        (f"pause {run_id}", "there is nothing to pause"),
        (f"run echo.json --input a --after {run_id}", "Finish it first"),
        (f"trace {run_id} --step nobody", "'nobody' did not run"),
        (f"fork {run_id} --from con", "'con' did not run"),
        (f"fork {run_id} --from both --model other", "has no model to change"),
    ]:
        assert words in command(*line.split()).err, line
    assert [step["step"] for step in command("trace", run_id, "--step", "pro", "--json").json] == ["pro"]


def test_keys_are_listed_stored_and_deleted(command, monkeypatch):
    kept = {}
    for name, does in {"read": kept.get, "write": kept.__setitem__, "remove": kept.pop}.items():
        monkeypatch.setattr(keychain, name, does)
    assert "No keys yet" in command("secrets").err
    assert "No key was given" in command("secrets", "set", "work", stdin=b" ").err
    assert "A key is text of at most" in command("secrets", "set", "work", stdin=b"x" * 10**6).err
    monkeypatch.setattr(secrets, "has_terminal", lambda: True)
    monkeypatch.setattr(secrets.getpass, "getpass", lambda *_: " typed ")
    assert "--model looks for one named api.openai.com" in command("secrets", "set", "openai").err
    assert (kept, command("secrets").out.split()) == (
        {"openai": "typed"},
        ["NAME", "KEY", "openai", "stored"],
    )
    assert "There is no key 'opnai'" in command("secrets", "delete", "opnai").err
    assert (command("secrets", "delete", "openai", "--json").json["stored"], kept) == (False, {})


def test_what_a_step_has_seen_is_listed(command, tmp_path):
    written(tmp_path, project(team({"new": node("only_new")}, "ask > new > answer")), "new.json")
    command("run", "new.json", "--input", "tea")
    done = command("seen", "new.json")
    assert ("remembers 1 key" in done.err, "tea" in done.out) == (True, True)


def test_a_refusal_at_the_terminal_runs_nothing_and_consent_is_asked_once(command, tmp_path, monkeypatch):
    data = project(team({"a": agent(extensions=["desk"])}, "ask > a > answer"))
    data["extensions"] = {"desk": {"kind": "files", "settings": {"folder": str(tmp_path / "desk")}}}
    (tmp_path / "desk").mkdir()
    written(tmp_path, data, "desk.json")
    answers = [False, True]
    monkeypatch.setattr(consent, "has_terminal", lambda: True)
    monkeypatch.setattr(consent, "agrees", lambda _: answers.pop(0))
    assert [command("run", "desk.json", "--input", "a").code for _ in range(3)] == [2, 0, 0]
    assert answers == []


def test_the_commands_of_a_chat(command, monkeypatch):
    lines = ["/attach lost.txt", "/attach 'a.csv'", "/new", "/what", "", "hi", "/exit", "never"]
    monkeypatch.setattr(chat, "has_terminal", lambda: True)
    monkeypatch.setattr(chat, "_edit_lines", lambda: None)
    monkeypatch.setattr(chat, "prompt", lambda _: lines.pop(0))
    done = command("chat", "echo.json")
    assert (done.code, done.out.strip(), lines) == (0, "<hi>", ["never"])
    for words in ("There is no file lost.txt", "a.csv goes with your next", "This is a new conversation"):
        assert words in done.err


@pytest.mark.parametrize(("typed", "chosen"), [(["?", "c"], Run.proceed), (["l"], None), ([None], None)])
def test_steering_a_paused_run(typed, chosen):
    assert asking.steer_inline(lambda _: typed.pop(0)) is chosen
    assert typed == []


def test_records_that_hold_lists_are_shown_one_below_the_other():
    assert records.laid_out([{"tags": ["a", "b"]}]).split() == ["1.", "tags:", "1.", "a", "2.", "b"]
