import threading
import time
from datetime import datetime

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from studio.runtime import deleting
from studio.runtime.history import list_runs
from studio.runtime.retention import Retention
from studio.runtime.runs import Runtime
from studio.runtime.trial import trial_job
from studio.ui.history import clearing
from tests.support.history_page import (
    cells,
    expect,
    expect_questions,
    expect_words,
    preview,
    row_of,
    select,
    sort_by,
)
from tests.support.model_server import Say
from tests.support.past import DAY, let_go, moody, newsroom, ran, timed
from tests.support.screens import look
from tests.support.teams import agent, echo, parsed, project, settled, start, team, until, written
from tests.support.tool_use import calling, equipped, extension

GATE = project(team({"gate": {"kind": "approval"}}, "ask > gate > answer")) | {"name": "Sign-off"}
CTRL = Qt.KeyboardModifier.ControlModifier


def ago(days):
    return time.time() * 1000 - days * DAY


def help_desk(server):
    """Its model has no price."""
    return project(team({"clerk": agent("Help", title="Clerk")}, "ask > clerk > answer"), server) | {
        "name": "Help desk"
    }


def test_runs_are_listed_live_searched_filtered_sorted_and_exported(launch, runtime, server, tmp_path):
    server.script = moody()
    file = written(tmp_path, newsroom(server))
    me = launch(file)
    me.press("Ctrl+3")
    expect_words(me, "No runs yet")
    look(me, "history-empty")
    ran(runtime, newsroom(server) | {"rehearsal": True}, "A dry run")
    let_go(runtime.start(trial_job(parsed(GATE), "calc"), {"expression": "1"}))
    expect_words(me, "2 runs of another kind are hidden")

    harbour, memo, printer = "The **harbour** reopens <b>today</b>", "A secret memo", "My printer is stuck"
    timed(ran(runtime, newsroom(server), harbour, file=file), ago(40), writer=2000, editor=500)
    timed(ran(runtime, newsroom(server), memo, file=file), ago(3), writer=900)
    timed(ran(runtime, help_desk(server), printer), ago(2), clerk=70_000)
    timed(ran(runtime, GATE, "Pay the invoice"), ago(0))
    # The page may have read a journal before its times were set.
    (runtime.home.folder / "history.sqlite").unlink()
    me = launch(file)
    me.click("History")
    expect(
        me,
        lambda: cells(me, "State", "Project", "Question", "Duration", "Tokens", "Cost"),
        [
            ("Waiting", "Sign-off", "Pay the invoice", "0 ms", "–", "Free"),
            ("Completed", "Help desk", printer, "1 min 10 s", "15", "Unknown"),
            ("Failed", "Newsroom", memo, "900 ms", "15", "$0.0200"),
            ("Completed", "Newsroom", harbour, "2.5 s", "30", "$0.0400"),
        ],
    )
    select(me, harbour)
    expect(me, lambda: preview(me), [harbour, "Edit(Write(The harbour reopens <b>today</b>))"])
    look(me, "history-runs")

    sort_by(me, "Cost")
    expect_questions(me, harbour, memo, "Pay the invoice", printer)
    me.press("Space")
    expect_questions(me, memo, printer, "Pay the invoice", harbour)
    sort_by(me, "When")
    me.press("Ctrl+F")
    me.type("FOR print")
    expect_questions(me, memo)
    me.wait_for(lambda: "Not for print" in "".join(preview(me)[-1:]))
    me.type(" zebra")
    expect_words(me, "No run fits")
    look(me, "history-no-match")
    me.click("Clear the filters")
    expect_words(me, "4 of 6 runs")
    me.choose("Project", "Newsroom")
    expect_questions(me, memo, harbour)
    me.choose("Period", "Last 7 days")
    expect_questions(me, memo)
    me.choose("Period", "Any time")
    me.choose("Kind of run", "Rehearsals")
    me.choose("Project", "All projects")
    expect_questions(me, "Rehearsal · A dry run")
    me.choose("Kind of run", "Real runs")
    me.choose("State", "Completed")
    expect_questions(me, printer, harbour)

    select(me, harbour)
    hold = threading.Event()
    server.script = lambda body: Say("Late", hold=hold)
    me.choose("State", "Any state")
    start(runtime, help_desk(server), "Still at work")
    me.wait_for(lambda: cells(me, "State")[0] == "Running")
    hold.set()
    me.wait_for(lambda: cells(me, "State", "Question")[0] == ("Completed", "Still at work"))

    me.browse("Export…", tmp_path / "report")
    expect_words(me, f"Saved the report as {tmp_path / 'report.html'}")
    assert "reopens &lt;b&gt;today" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_run_opens_in_its_project_or_as_it_was_and_resumes(launch, home, server, tmp_path):
    layout = {"main": {"ask": [0, 0], "writer": [300, 170], "editor": [600, 0], "answer": [900, 0]}}
    data = newsroom(server) | {"layout": layout}
    same, edited, gone = (written(tmp_path, data, f"{name}.json") for name in ("same", "edited", "gone"))
    with Runtime(home) as earlier:
        for file in (same, edited, gone):
            ran(earlier, data, file.stem, file=file)
        server.script = lambda body: Say("", hold=threading.Event()) if "Write(" in str(body) else echo(body)
        start(earlier, data, "cut short")
        until(lambda: len(server.requests) == 8)
    server.script = echo
    gone.unlink()
    later = data | {
        "teams": {"main": team({"writer": agent("Rewrite", title="Writer")}, "ask > writer > answer")}
    }
    before = written(tmp_path, later, edited.name).read_bytes()
    me = launch(written(tmp_path, GATE))
    document, watch = me.window.document, me.window.control.watch
    all_done = dict.fromkeys(("ask", "Writer", "Editor", "answer"), "done")

    def shows(answer, path):
        me.wait_for(
            lambda: me.window.page == "Canvas" and watch.summary and watch.summary["output"] == answer
        )
        assert (document.path, me.states()) == (path, all_done)
        me.press("Ctrl+3")

    me.press("Ctrl+3")
    me.mouse(QTest.mouseDClick, row_of(me, "same"))
    shows("Edit(Write(same))", same)

    select(me, "edited")
    expect_words(me, "The project has changed since this run.")
    look(me, "history-changed")
    me.press("Return")
    me.dialog()
    look(me, "history-changed-question")
    me.click("As it was")
    shows("Edit(Write(edited))", None)
    assert (document.name.startswith("Newsroom as on "), document.project.layout["main"]["writer"]) == (
        True,
        (300, 170),
    )
    me.press("Ctrl+2", "Ctrl+S")
    assert (me.dialog().windowTitle(), edited.read_bytes()) == ("Save the project", before)
    me.press("Escape")
    me.press("Ctrl+3")

    me.right_click(row_of(me, "gone"), "Open on the canvas")
    shows("Edit(Write(gone))", None)

    select(me, "cut short")
    me.wait_for(lambda: preview(me)[:1] == ["cut short"])
    look(me, "history-interrupted")
    me.click("Resume")
    shows("Edit(Write(cut short))", None)
    assert len(server.requests) == 9


def test_runs_are_deleted_after_asking_and_when_their_time_is_up(
    launch, runtime, home, server, tmp_path, desktop, monkeypatch
):
    monkeypatch.setattr(deleting, "_GRACE", 0)
    file = written(tmp_path, help_desk(server))
    for days in (50, 40, 20, 10):
        timed(ran(runtime, help_desk(server), f"{days} days old", file=file), ago(days))
    ran(runtime, GATE, "left waiting")
    server.script = calling([("write_report", {"markdown": "# Plums", "format": "markdown"})])
    writer = ran(runtime, equipped(server, reports=extension("report")), "Write about plums")
    held = start(runtime, GATE, "in use")
    settled(held)
    me = launch(file)
    me.press("Ctrl+3")
    select(me, "10 days old")
    me.click("Open")
    me.wait_for(lambda: me.window.page == "Canvas")
    me.press("Ctrl+3")

    select(me, "in use")
    me.press("Delete")
    expect_words(me, "This run is in use")
    me.click("OK")
    for question in ("Write about plums", "10 days old", "left waiting"):
        select(me, question, CTRL)
    expect_words(me, "4 runs selected")
    me.click("Delete…")
    for words in ("Delete 3 runs?", "1 of them has not finished", "1 more is in use", "Plums.md"):
        expect_words(me, words)
    look(me, "history-delete")
    me.press("Return")
    assert (me.front(), len(list_runs(home))) == (me.window, 7)
    me.click("Delete…")
    me.dialog()
    me.click("Delete")
    expect_words(me, "Deleted 3 runs. 1 file is under Kept files.")
    expect_questions(me, "in use", "20 days old", "40 days old", "50 days old")
    assert me.window.control.watch.run is None
    me.click("Kept files")
    assert [path.relative_to(desktop[0]).parts for path in desktop[0].glob("*/*")] == [
        (writer.id, "Plums.md")
    ]

    me.click("Keep runs for ever")
    expect_words(me, "No run is deleted unless you delete it.")
    me.fill("Runs to keep", "1")
    expect_words(me, "This deletes 2 runs now")
    me.fill("Days to keep", "45")
    size = (home.runs / list_runs(home)[-1].run_id / "journal").stat().st_size
    expect_words(me, f"This deletes 1 run now, and frees {round(size / 1000)} kB.")
    look(me, "history-retention")
    me.click("Delete 1 run and save")
    expect_questions(me, "in use", "20 days old", "40 days old")
    assert (me.find("Keep runs for 45 days").isVisible(), Retention.of(home)) == (True, Retention(days=45))

    Retention(days=30).save(home)
    monkeypatch.setattr(clearing, "_AFTER_START", 0)
    me = launch(file)
    expect(me, lambda: [run.question for run in list_runs(home)], ["in use", "20 days old"])


def test_the_rest_of_a_conversation_stays_and_damage_is_explained(launch, runtime, home, server, tmp_path):
    (ran(runtime, GATE).folder / "journal").write_bytes(b"not\na journal\n")
    ran(runtime, newsroom(server), "lost")
    next(path for path in home.snapshots.iterdir() if b"Newsroom" in path.read_bytes()).unlink()
    me = launch(written(tmp_path, help_desk(server)))
    watch = me.window.control.watch
    for question in ("first", "second"):
        me.ask(question)
        me.wait_for(
            lambda question=question: watch.summary and watch.summary["output"] == f"Help({question})"
        )
    me.press("Ctrl+3")
    select(me, "second")
    me.press("Delete")
    me.dialog()
    me.click("Delete")
    expect_words(me, "Deleted 1 run.")
    expect_questions(me, "first", "lost", "")
    assert (watch.summary["output"], len(me.window.control.turns.ids())) == ("Help(first)", 1)

    select(me, "")
    me.wait_for(lambda: "damaged at line 1" in "".join(preview(me)[-1:]))
    assert [me.find(name).isEnabled() for name in ("Open", "Export…", "Delete…")] == [False, False, True]
    select(me, "lost")
    me.press("Return")
    expect_words(me, "The stored copy of its project is gone")
    me.click("Show them")
    assert (me.window.page, watch.summary["output"], watch.is_ours) == ("Canvas", "Edit(Write(lost))", False)


def test_the_charts_follow_the_filters_and_can_be_read_as_text(launch, runtime, server, tmp_path):
    server.script = moody()
    for number, question in enumerate(
        ["news", "secret", "rush", "news", "news", "secret", "news", "news"], 1
    ):
        timed(
            ran(runtime, newsroom(server), question), ago(number // 2 * 3), writer=number * 1000, editor=400
        )
    timed(ran(runtime, help_desk(server), "help"), ago(0), clerk=600)
    ran(runtime, GATE, "sign")
    me = launch(written(tmp_path, GATE))
    me.press("Ctrl+3")
    me.open_tab("Charts")
    titles = (
        "Name",
        "Runs",
        "Median time",
        "95th percentile",
        "Completed",
        "Errors",
        "Retries",
        "Tokens",
        "Cost",
    )

    def ranking():
        return cells(me, *titles, table="Ranking")

    expect(
        me,
        ranking,
        [
            ("Newsroom", "8", "4.9 s", "8.4 s", "75%", "2", "1", "210", "$0.28"),
            ("Sign-off", "1", "–", "–", "–", "0", "0", "–", "Free"),
            ("Help desk", "1", "600 ms", "600 ms", "100%", "0", "0", "15", "Unknown"),
        ],
    )
    for words in (
        "Runs\n10\n1 not finished",
        "78%\n7 of 9 that ended",
        "$0.28\n+ 1 run of unknown cost",
        "2× Editor",
    ):
        expect_words(me, words)
    chart = me.find("Runs over time")
    me.mouse(QTest.mouseMove, chart.mapToGlobal(chart.column_area(12).center().toPoint()))
    today = f"{datetime.now():%a %d %b %Y}"
    assert chart.accessibleDescription() == f"{today}, 2 completed, 1 not finished"
    look(me, "history-charts")

    me.click("As a table")
    figures = cells(me, "Started", "Completed", "Failed", "Not finished", table="Runs over time, as a table")
    assert (figures[0], figures[3][1:], len(figures)) == ((today, "2", "0", "1"), ("1", "1", "0"), 13)
    me.open_tab("By agent")
    sort_by(me, "Median time", "Ranking")
    assert ranking() == [
        ("Writer\nNewsroom", "8", "4.5 s", "8.0 s", "100%", "0", "1", "120", "$0.16"),
        ("Clerk\nHelp desk", "1", "600 ms", "600 ms", "100%", "0", "0", "15", "Unknown"),
        ("Editor\nNewsroom", "8", "400 ms", "400 ms", "75%", "2", "0", "90", "$0.12"),
    ]
    look(me, "history-charts-agents")
    me.choose("Project", "Sign-off")
    expect_words(me, "No agent worked in these runs.")
    me.choose("State", "Failed")
    expect_words(me, "No run fits")
