"""What follows a project through Save as, a crash and quitting."""

import threading

from tests.support.history_page import expect_questions, select
from tests.support.model_server import Say
from tests.support.screens import look
from tests.support.teams import agent, node, project, team, template, written

ECHO = project(team({"t": template("{{ input }}!")}, "ask > t > answer")) | {"name": "Echo"}


def test_an_earlier_turn_opens_in_the_copy_that_it_was_saved_as(launch, tmp_path):
    me = launch(written(tmp_path, ECHO, "first.json"))
    me.ask("one")
    assert me.outcome() == "one!"
    me.click(me.at("t"))
    me.fill("Name", "Changed")
    me.press("Ctrl+Shift+S")
    me.enter_path(tmp_path / "second.json")
    assert me.window.windowTitle() == "Echo (second.json)[*]"
    me.click("History")
    expect_questions(me, "one")
    select(me, "one")
    me.click("Open")
    me.wait_for(lambda: me.window.page == "Canvas")
    assert (me.window.document.path, me.answer()) == (tmp_path / "second.json", "one!")


def test_the_last_project_and_its_conversation_outlive_an_end_without_notice(launch, tmp_path):
    me = launch(written(tmp_path, ECHO, "first.json"))
    me.window.files.open(written(tmp_path, ECHO, "second.json"))
    for question in ("one", "two"):
        me.ask(question)
        me.wait_for(lambda question=question: me.answer() == f"{question}!")
    me = launch()
    me.wait_for(lambda: len(me.turns()) == 2, 10)
    assert (me.window.document.path, len(me.turns()), me.answer()) == (tmp_path / "second.json", 2, "two!")


def test_quitting_asks_while_a_run_is_at_work_and_a_timed_request_says_what_silence_means(
    launch, server, tmp_path
):
    go_on = threading.Event()
    server.script = lambda _: Say("Pay 5000", hold=go_on)
    gate = node("approval", time_limit=3600, default="approve")
    me = launch(
        written(tmp_path, project(team({"a": agent(), "gate": gate}, "ask > a > gate > answer"), server))
    )
    me.ask()
    me.wait_for(lambda: server.requests)
    me.press("Ctrl+Q")
    assert "1 run is still at work" in me.sees()
    look(me, "quitting")
    me.click("Keep working")
    go_on.set()
    me.wait_for(lambda: "If nobody answers in time, it counts as approved." in me.sees())
    look(me, "approvals-timed")
    me.click("Decide later")
    me.press("Ctrl+Q")
    assert me.window.isHidden()
