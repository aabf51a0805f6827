"""Editing a team between runs, and in the middle of one."""

from PySide6.QtTest import QTest

from studio.ui.running.alone import AloneDialog
from tests.support.person import LEFT
from tests.support.screens import look
from tests.support.teams import agent, node, project, team, written
from tests.support.tracing import Tracer


def writer(server):
    nodes = {"notes": agent("Notes", title="Notes"), "writer": agent("{{ results.notes }}", title="Writer")}
    return project(team(nodes, "ask > notes > writer > answer"), server)


def test_undo_brings_overwritten_text_back_and_delete_acts_only_on_the_canvas(launch, server, tmp_path):
    me = launch(written(tmp_path, writer(server)))
    me.click(me.at("Notes"))
    me.fill("Instructions", "A long prompt")
    me.press("Ctrl+A")
    me.type("x")
    me.press("Ctrl+Z")
    me.type("!")
    assert me.team()["nodes"]["notes"]["settings"] == {"instructions": "A long prompt!"}
    me.press("Ctrl+Z", "Ctrl+Z")
    assert me.window.document.history.isClean()

    me.ask()
    me.outcome()
    Tracer(me).click("Notes")
    me.press("Del")
    assert me.window.document.history.isClean()
    me.drag(me.port("ask"), me.at("answer"))
    assert [wire.faded for wire in me.canvas.board.wires.values()] == [False] * 4
    me.click(me.at("Notes"))
    me.press("S", "Escape")
    [note] = me.canvas.board.notes.values()
    assert not any(card.area().intersects(note.area()) for card in me.canvas.board.cards.values())


def test_a_prompt_that_is_mended_at_a_breakpoint_can_be_used(launch, server, tmp_path):
    me = launch(written(tmp_path, writer(server)))
    me.click(me.at("Writer"))
    me.press("F9")
    me.ask()
    me.wait_for(lambda: "Paused before Writer." in me.sees())
    me.fill("Instructions", "French")
    me.wait_for(lambda: "This run lacks your changes." in me.sees())
    look(me, "paused-outdated")
    me.click("Use my changes")
    me.wait_for(lambda: len(me.turns()) == 2 and "Paused before Writer." in me.sees())
    me.click("Continue")
    assert (me.outcome(), len(server.requests)) == ("French(Notes(q))", 2)


def test_running_alone_follows_new_names(launch, server, tmp_path):
    me = launch(written(tmp_path, writer(server)))
    me.ask()
    me.outcome()
    me.right_click(me.at("Writer"), "Run alone")
    dialog = me.window.findChild(AloneDialog)
    me.paste("Name", "Büro")
    me.click(me.at("Notes"))
    me.fill("Name", "Facts")
    assert list(me.team()["nodes"]) == ["ask", "facts", "buro", "answer"]
    QTest.mouseClick(me.find("Run it", dialog), LEFT)
    me.wait_for(lambda: me.find("Result", dialog).toPlainText() == "Notes(q)(Notes(q))", 20)


def test_a_forms_entry_follows_its_fields_new_name_and_a_false_condition_is_told_in_words(launch, tmp_path):
    data = project(team({}, ("ask > answer", {"when": "input.item == 'Cup'"})))
    data["teams"]["main"]["nodes"]["ask"] = node("input", fields=[{"name": "item"}])
    me = launch(written(tmp_path, data))
    me.fill(me.find("Item", me.window.chat), "Mug")
    me.click(me.at("ask"))
    me.fill("Field 1, Name", "thing")
    me.wait_for(lambda: me.window.chat.form.typed() == {"thing": "Mug"}, 20)
    me.click("Run")
    assert me.outcome().endswith("(thing is Cup) was false.")
