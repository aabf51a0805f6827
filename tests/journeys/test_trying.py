from PySide6.QtTest import QTest

from studio.ui.running.alone import AloneDialog
from tests.support.person import LEFT
from tests.support.screens import look
from tests.support.teams import agent, project, system, team, written


def test_one_node_runs_alone_and_its_result_is_pinned(launch, server, tmp_path):
    nodes = {"notes": agent("Notes", title="Notes"), "writer": agent("Write", title="Writer")}
    me = launch(written(tmp_path, project(team(nodes, "ask > notes > writer > answer"), server)))
    me.ask("tea")
    assert me.outcome() == "Write(Notes(tea))"

    me.right_click(me.at("Writer"), "Run alone")
    dialog = me.window.findChild(AloneDialog)
    assert me.find("From Notes", dialog).toPlainText() == "Notes(tea)"
    me.fill("Instructions", "Rhyme")
    QTest.mouseClick(me.find("Run it", dialog), LEFT)
    me.wait_for(lambda: "Pin this result" in [one.text() for one in me.buttons()])
    assert me.find("Result", dialog).toPlainText() == "Rhyme(Notes(tea))"
    assert (list(map(system, server.requests)), me.answer()) == (
        ["Notes", "Write", "Rhyme"],
        "Write(Notes(tea))",
    )
    look(me, "alone")
    QTest.mouseClick(me.find("Pin this result", dialog), LEFT)
    me.ask("coffee")
    me.wait_for(lambda: len(server.requests) == 4)
    assert me.outcome() == "Rhyme(Notes(tea))"
    me.right_click(me.at("Writer"), "Pin result")

    me.click(me.at("Notes"))
    me.press("Ctrl+Shift+E")
    assert me.find("Result").toPlainText() == "Notes(coffee)"
    look(me, "pin")
    me.fill("Result", "Fixed")
    me.click("Pin")
    me.fill("Name", "Facts")
    me.ask("milk")
    me.wait_for(lambda: len(server.requests) == 5)
    assert (me.outcome(), system(server.requests[-1])) == ("Rhyme(Fixed)", "Rhyme")
    look(me, "pinned")
