"""What the commands ask of a person, with the typing scripted."""

from unittest import mock

import pytest

from studio.cli import chat, consent, output, running
from studio.cli.arguments import parse
from studio.cli.asking import ask_inline
from studio.errors import StudioError
from studio.runtime.job import Job
from tests.support.batches import records, table_of
from tests.support.teams import agent, node, parsed, project, team, template, written

CHECKED = project(
    team(
        {"check": node("approval"), "no": template("No: {{ input.reason }}")},
        "ask > check.approved > answer",
        "check.rejected > no > answer",
    )
)
ECHO = project(team({"say": template("<{{ input }}>")}, "ask > say > answer"))
RECORD = {"kind": "approval", "prompt": "Right?", "value": {"total": 1}}


@pytest.fixture
def typing(command, monkeypatch):
    def run(lines, *arguments):
        with monkeypatch.context() as patch:
            patch.setattr(output, "is_terminal", lambda _: True)
            patch.setattr(running, "discard_typed", lambda: None)
            patch.setattr(chat, "_edit_lines", lambda: None)
            return command(*arguments, stdin="".join(f"{line}\n" for line in lines).encode())

    return run


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ([], None),
        (["maybe", "r", "Too dear"], {"approved": False, "reason": "Too dear"}),
        (["e", "total=2"], None),
        (["e", '{"total": 3}'], {"approved": True, "value": {"total": 3}}),
    ],
)
def test_nothing_but_a_finished_reply_decides(typed, answer):
    lines = iter(typed)
    assert ask_inline({"title": "T", "question": RECORD, "due": None}, lambda _: next(lines, None)) == answer


def test_a_form_that_is_left_half_filled_goes_on_waiting(typing, command, tmp_path):
    form = node("ask", answer="form", fields=[{"name": "day"}, {"name": "place"}])
    file = written(tmp_path, project(team({"plan": form}, "ask > plan.answered > answer")))
    done = typing(["a", "Friday"], "run", file, "--input", "x")
    assert (done.code, done.out, "place (may be empty):" in done.err) == (3, "", True)


def test_a_batch_puts_its_waiting_rows_to_the_person_until_they_leave_one(typing, tmp_path):
    table = table_of(tmp_path, ["one", "two", "three"])
    batch = ["batch", written(tmp_path, CHECKED), table, "--column", "question", "--out", "out.csv"]

    def results():
        return [(row["output"], row["status"]) for row in records(tmp_path / "out.csv")]

    assert typing(["a", "r", "Bad", "l"], *batch).code == 3
    assert results() == [("one", "completed"), ("No: Bad", "completed"), ("", "waiting")]
    done = typing(["e", "3"], *batch)
    assert (done.code, "Row 4:" in done.err, results()[2]) == (0, True, ("3", "completed"))


def test_a_chat_recalls_its_last_turns_to_a_person_and_ends_with_their_input(typing, command, tmp_path):
    file = written(tmp_path, ECHO)
    first = command("run", file, "--input", "one", "--json").json["run_id"]
    done = typing(["two"], "chat", file, "--after", first)
    assert (done.code, done.out) == (0, "<two>\n")
    assert "\n> one\n<one>\n" in done.err
    assert command("chat", file, "--rehearse").err.startswith("This is a rehearsal: stand-in answers")


def test_a_piped_line_is_not_sent_while_the_turn_before_waits(command, tmp_path):
    file = written(tmp_path, CHECKED)
    first = command("run", file, "--input", "one", "--json").json["run_id"]
    assert command("chat", file, "--after", first, stdin=b"yes\n").code == 3
    assert [run["status"] for run in command("runs", "--json").json] == ["waiting"]


def test_a_message_that_does_not_fit_ends_a_pipe_but_not_a_persons_chat(typing, command, tmp_path):
    data = project(team({"say": template("{{ input.count + 1 }} left")}, "ask > say > answer"))
    data["teams"]["main"]["nodes"]["ask"] = node("input", fields=[{"name": "count", "type": "number"}])
    file = written(tmp_path, data)
    piped, typed = command("chat", file, stdin=b"lots\n2\n"), typing(["lots", "2"], "chat", file)
    assert [(one.code, one.out, one.err.count("error: ")) for one in (piped, typed)] == [
        (2, "", 1),
        (0, "3 left\n", 1),
    ]


@pytest.fixture
def built_in():
    data = project(team({"a": agent("A")}, "ask > a > answer"))
    return Job.checked(parsed(data | {"models": {"default": {"provider": "builtin"}}}))


def test_a_model_is_not_fetched_against_the_persons_no_or_when_it_has_come_meanwhile(built_in, monkeypatch):
    library = mock.Mock()
    monkeypatch.setattr(consent, "missing_offers", lambda *_: [("", consent.SMALL)])
    monkeypatch.setattr(consent, "has_terminal", lambda: True)
    monkeypatch.setattr(consent, "agrees", lambda _: False)
    consent.obtain_models(built_in, library, parse(["run", "team.json"]))
    library.locate.return_value = None
    with pytest.raises(StudioError, match=r"Nothing was run\. Use --model-from"):
        consent.obtain_models(built_in, library, parse(["run", "team.json"]))
    assert library.fetch.call_count == 0


def test_a_model_of_ones_own_is_adopted_before_any_is_missed(built_in, monkeypatch, tmp_path, capsys):
    library = mock.Mock()
    library.adopt.return_value.title = "Mine"
    monkeypatch.setattr(consent, "missing_offers", lambda *_: [] if library.adopt.called else 1 / 0)
    consent.obtain_models(built_in, library, parse(["run", "team.json", "--model-from", str(tmp_path)]))
    assert library.adopt.call_args.args[0] == tmp_path
    assert capsys.readouterr().err == "The built-in model is now Mine.\n"
