import json
import shutil
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from studio.errors import StudioError
from studio.runtime.history import list_runs
from studio.runtime.kinds import EXTENSIONS
from studio.runtime.runs import Runtime
from studio.runtime.trace import approval, rejection
from tests.support.model_server import Say, Status
from tests.support.teams import (
    agent,
    decided,
    echo,
    outcome,
    project,
    settled,
    start,
    team,
    template,
    two_views,
    until,
)

APPROVED = {"approved": True}


def test_branches_run_at_once_and_an_edit_goes_on(runtime, server):
    both_asked = threading.Barrier(2)
    server.script = lambda body: (both_asked.wait(), echo(body))[1]
    run = start(runtime, two_views(server))
    [ask] = settled(run)["asks"]
    assert (ask["node"], ask["question"]["value"]) == ("check", "For(q) / Against(q)")
    assert decided(run, approval(ask, "edited"))["output"] == "edited"


def test_a_skipped_branch_renders_as_empty_text(runtime, server):
    assert decided(start(runtime, two_views(server), "skip"), APPROVED)["output"] == "For(skip) / "


def test_a_rejection_carries_the_value_and_the_reason(runtime):
    data = project(team({"gate": {"kind": "approval"}}, "ask > gate.rejected > answer"))
    assert decided(start(runtime, data), rejection("no"))["output"] == {"value": "q", "reason": "no"}


def test_an_edit_of_a_list_must_stay_json(runtime):
    run = start(runtime, project(team({"gate": {"kind": "approval"}}, "ask > gate > answer")), [1])
    [ask] = settled(run)["asks"]
    with pytest.raises(StudioError, match="line 1, column 4"):
        approval(ask, "[1,")
    assert decided(run, approval(ask, "[1, null]"))["output"] == [1, None]


def test_a_loop_counts_with_typed_values(runtime):
    edges = ("ask > n", ("n > n", {"max_rounds": 500, "when": "input < 500"}), "n > answer")
    assert (
        outcome(runtime, project(team({"n": template("{{ (results.n or 0) + 1 }}")}, *edges)))["output"]
        == 500
    )


def test_a_nested_team_has_its_own_request_and_results(runtime):
    inner = team({"x": template("<{{ request }}>")}, ("ask > x", {"when": "input != 'no!'"}), "x > answer")
    nodes = {"x": template("{{ input }}!"), "sub": {"kind": "team", "settings": {"team": "inner"}}}
    data = project(team(nodes, "ask > x > sub > answer"), inner=inner)
    assert outcome(runtime, data, "a")["output"] == "<a!>"
    skipped = outcome(runtime, data, "no")
    assert (skipped["status"], skipped["output"]) == ("completed", None)
    assert "input != 'no!'" in skipped["note"]


def test_a_failure_inside_a_nested_team_can_take_the_outer_error_port(runtime, server):
    server.script = lambda _: Status(400)
    nodes = {
        "sub": {"kind": "team", "settings": {"team": "inner"}},
        "sorry": template("{{ input.node }} failed"),
    }
    data = project(
        team(nodes, "ask > sub > answer", "sub.error > sorry > answer"),
        server,
        inner=team({"a": agent()}, "ask > a > answer"),
    )
    assert outcome(runtime, data)["output"] == "a failed"


def test_text_streams_into_the_trace_and_cancel_hangs_up(runtime, server):
    server.script = lambda _: Say("abcdef", hold=threading.Event())
    run = start(runtime, project(team({"a": agent()}, "ask > a > answer"), server))
    until(lambda: [step["text"] for step in run.steps()] == ["q", "ab"])
    run.cancel()
    assert settled(run)["status"] == "cancelled"
    assert server.hung_up.wait(30)


def test_a_journal_cut_after_any_line_resumes_without_repeating_a_finished_call(runtime, home, server):
    def script(body):
        asks_for_tool = "tools" in body and len(body["messages"]) == 2
        return Say(calls=[("calculator", {"expression": "6*7"})]) if asks_for_tool else echo(body)

    server.script = script
    inner = team(
        {"a": agent("In", extensions=["calc"]), "gate": {"kind": "approval"}}, "ask > a > gate > answer"
    )
    nodes = {"sub": {"kind": "team", "settings": {"team": "inner"}}, "b": agent("Out")}
    run = start(runtime, project(team(nodes, "ask > sub > answer", "ask > b > answer"), server, inner=inner))
    assert decided(run, APPROVED)["output"] == ["In(42)", "Out(q)"]
    until(lambda: not run.is_owned)
    lines = (run.folder / "journal").read_bytes().splitlines(keepends=True)
    for kept in range(next(at for at, line in enumerate(lines) if b"run_started" in line) + 1, len(lines)):
        (run.folder / "journal").write_bytes(b"".join(lines[:kept]) + lines[kept][:20])
        server.requests.clear()
        again = runtime.open(run.id)
        replies = sum(line["text"].startswith("got a reply") for line in again.log())
        assert again.resume()
        until(lambda again=again: any(line["text"] == "Run resumed" for line in again.log()))
        summary = decided(again, APPROVED) if settled(again)["asks"] else settled(again)
        assert (summary["output"], len(server.requests)) == (["In(42)", "Out(q)"], 3 - replies)
        until(lambda again=again: not again.is_owned)


def test_two_answers_from_two_owners_both_count_and_the_first_of_two_wins(runtime, home):
    nodes = {"a": {"kind": "approval"}, "b": {"kind": "approval"}}
    run = start(runtime, project(team(nodes, "ask > a > answer", "ask > b > answer")))
    first, second = sorted(settled(run)["asks"], key=lambda ask: ask["node"])
    with Runtime(home) as other:
        elsewhere = other.open(run.id)
        assert not elsewhere.resume()
        elsewhere.decide(first["id"], approval(first, "from there"))
        run.decide(first["id"], rejection())
        run.decide(second["id"], approval(second, "from here"))
        assert settled(run)["output"] == settled(elsewhere)["output"] == ["from there", "from here"]
        assert (elsewhere.was_overtaken(first["id"]), run.was_overtaken(first["id"])) == (False, True)
    until(lambda: not any(home.inbox.iterdir()))


def test_an_answer_that_crosses_the_owner_letting_go_is_not_lost(runtime, home):
    for _ in range(10):
        run = start(runtime, project(team({"a": {"kind": "approval"}}, "ask > a > answer")))
        [ask] = settled(run)["asks"]
        home.write(
            home.inbox / f"{run.id}.1.json",
            json.dumps({"type": "decide", "id": ask["id"], "answer": APPROVED}).encode(),
        )
        run.release()
        assert until(lambda run=run: run.poll()["output"]) == "q"


def test_a_tool_that_changes_the_world_is_not_repeated_unasked(home, server, monkeypatch):
    sent, stop = [], threading.Event()

    def send(desk, arguments):
        sent.append(arguments)
        stop.wait()
        return "sent"

    kind = EXTENSIONS["calculator"]
    sending = replace(kind.tools(None)[0], run=send, changes_world=True)
    monkeypatch.setitem(EXTENSIONS, "calculator", replace(kind, tools=lambda settings: [sending]))
    server.script = lambda body: (
        Say(calls=[("calculator", {"expression": "x"})]) if len(body["messages"]) == 2 else echo(body)
    )
    with Runtime(home) as first:
        run = start(first, project(team({"a": agent("A", extensions=["calc"])}, "ask > a > answer"), server))
        run_id = run.id
        run.decide(settled(run)["asks"][0]["id"], APPROVED)
        until(lambda: sent)
    stop.set()
    with Runtime(home) as second:
        run = second.open(run_id)
        run.resume()
        assert (settled(run)["asks"][0]["question"]["kind"], len(sent)) == ("outcome_unknown", 1)
        assert (decided(run, APPROVED)["output"], len(sent)) == ("A(sent)", 2)


def test_a_damaged_journal_is_listed_and_refused_but_left_alone(runtime, home):
    run = start(runtime, two_views())
    settled(run)
    run.release()
    until(lambda: not run.is_owned)
    damaged = (run.folder / "journal").read_bytes().replace(b"attempt_started", b"attempt_stxrted", 1)
    (run.folder / "journal").write_bytes(damaged)
    assert [listed.status for listed in list_runs(home)] == ["interrupted"]
    with pytest.raises(StudioError, match="damaged at line"):
        runtime.open(run.id).resume()
    assert (run.folder / "journal").read_bytes() == damaged


def test_the_history_survives_the_loss_of_its_index(runtime, home):
    runs = [start(runtime, project(team({}, "ask > answer")), str(number)) for number in range(3)]
    assert [settled(run)["status"] for run in runs] == ["completed"] * 3
    listed = list_runs(home)
    assert (sorted(run.question for run in listed), list_runs(home)) == (["0", "1", "2"], listed)
    (home.folder / "index.sqlite").write_bytes(b"rubbish" * 100)
    assert list_runs(home) == listed


def test_a_document_passed_along_a_chain_is_stored_once(runtime):
    nodes = {f"t{at}": template("{{ input }}") for at in range(50)}
    run = start(runtime, project(team(nodes, " > ".join(["ask", *nodes, "answer"]))), "é" * 50_000)
    assert settled(run)["output"] == "é" * 50_000
    assert (run.folder / "journal").stat().st_size < 130_000


def test_many_runs_at_once_keep_to_themselves(runtime, server):
    data = project(team({"a": agent("A"), "b": agent("B")}, "ask > a > b > answer"), server)
    runs = [start(runtime, data, str(number)) for number in range(40)]
    assert [settled(run)["output"] for run in runs] == [f"B(A({number}))" for number in range(40)]


def test_a_run_stored_in_format_1_still_resumes(runtime, home):
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "format-1" / "home", home.folder)
    [listed] = list_runs(home)
    assert (listed.status, listed.name) == ("interrupted", "Draft until approved")
    run = runtime.open(listed.run_id)
    run.resume()
    assert decided(run, APPROVED)["output"].startswith("[Rehearsal]")
