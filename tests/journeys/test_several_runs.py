"""Runs that are at work side by side, and questions that wait for the answer before them."""

import threading

from PySide6.QtTest import QTest

from tests.journeys.equipped import equipped
from tests.support.model_server import DONE, Raw, delta
from tests.support.screens import look
from tests.support.teams import project, team, user, written


def held(server):
    """Each question is answered with all that were sent, once its event is set."""
    gates = {word: threading.Event() for word in ("one", "two", "three", "four")}

    def script(body):
        heard = [one["content"] for one in body["messages"] if one["role"] == "user"]
        rest = delta("stop", content=f"aid {'+'.join(heard)}")
        return Raw([delta(content="You s"), gates[user(body)], rest, DONE])

    server.script = script
    return gates


def standing(me):
    return [(turn.status.text().partition(" · ")[0], turn.answer.toPlainText()) for turn in me.turns()]


def test_each_run_streams_stops_and_outlasts_its_project_and_the_window(launch, server, tmp_path):
    gates = held(server)
    me = launch(path := equipped(tmp_path, server))
    for question in ("one", "two", "four"):
        me.ask(question)
    me.fill("Question", "three")
    me.mouse(QTest.mouseDClick, "Run")
    me.wait_for(lambda: standing(me) == [("Running", "You s")] * 4)
    look(me, "chat-several")
    gates["one"].set()
    me.click(me.find("Stop this turn", me.turns()[1]))
    ended = [("Completed", "You said one"), ("Stopped", "")]
    me.wait_for(lambda: standing(me) == [*ended, ("Running", "You s"), ("Running", "You s")])

    me.window.files.open(written(tmp_path, project(team({}, "ask > answer")), "other.json"))
    assert me.turns() == []
    gates["three"].set()
    me.wait_for(lambda: len(me.window.runtime.owned) == 1)
    me.window.files.open(path)
    me.wait_for(lambda: standing(me) == [*ended, ("Running", "You s"), ("Completed", "You said three")])

    me.press("Ctrl+Q")
    me = launch(path)
    me.wait_for(lambda: len(me.turns()) == 4)
    assert standing(me)[2] == ("Interrupted", "")
    me.click(me.find("Show run", me.turns()[2]))
    look(me, "chat-interrupted")
    gates["four"].set()
    me.click("Resume")
    assert (me.outcome(), len(server.requests)) == ("You said four", 5)


def test_with_memory_a_question_waits_for_the_answers_before_it(launch, server, tmp_path):
    gates = held(server)
    me = launch(equipped(tmp_path, server, memory={}))
    for question in ("one", "two", "three", "four"):
        me.ask(question)
    me.wait_for(lambda: standing(me) == [("Running", "You s"), *[("Queued", "")] * 3])
    look(me, "chat-queued")
    me.click(me.find("Stop this turn", me.turns()[1]))
    me.wait_for(lambda: standing(me)[1][0] == "Stopped")
    gates["four"].set()
    me.click(me.find("Ask now", me.turns()[3]))
    me.wait_for(lambda: standing(me)[3] == ("Completed", "You said four"))
    assert (standing(me)[2][0], len(server.requests)) == ("Queued", 2)
    gates["one"].set()
    gates["three"].set()
    me.wait_for(lambda: standing(me)[2] == ("Completed", "You said one+three"))
