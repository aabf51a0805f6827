"""What keeps the window quick with a large team and a long history. `benchmarks.window` times it."""

from PySide6.QtCore import QPointF

from studio.ui import document, theme
from studio.ui.canvas import card_painting, stretching
from studio.ui.history import install as history
from studio.ui.history.table import RunTable
from tests.support.history_page import expect_questions
from tests.support.past import ran
from tests.support.teams import agent, project, team, template, written


def many(launch, folder, count):
    names = [f"n{at}" for at in range(count)]
    data = project(team({name: agent(name) for name in names}, " > ".join(["ask", *names, "answer"])))
    places = {name: [at % 6 * 240, at // 6 * 160] for at, name in enumerate(["ask", *names, "answer"])}
    return launch(written(folder, data | {"layout": {"main": places}}))


def test_cards_are_stretched_during_a_zoom_and_sharp_after_it(launch, tmp_path, monkeypatch):
    monkeypatch.setattr(stretching, "_REST", 10**9)
    canvas = (me := many(launch, tmp_path, 30)).canvas
    painted, paint = [], card_painting.paint

    def zooms_painted_after(action):
        painted.clear()
        action()
        canvas.viewport().repaint()
        return {round(zoom, 2) for zoom in painted}

    monkeypatch.setattr(card_painting, "paint", lambda *given: (painted.append(given[2]), paint(*given)))
    canvas.look_at(canvas.board.cards["n14"].pos(), 0.25)
    assert zooms_painted_after(lambda: canvas.zoom_by(1.2)) == {0.3}
    assert zooms_painted_after(lambda: canvas.zoom_by(1.5)) == set()
    assert zooms_painted_after(lambda: canvas.zoom_by(1.2)) == {0.54}
    assert zooms_painted_after(lambda: canvas.zoom_by(1.5)) == set()
    corner = canvas.mapFromScene(canvas.board.cards["n14"].area().bottomRight() - QPointF(12, 6))
    assert canvas.viewport().grab().toImage().pixelColor(corner) == theme.colour("card")
    me.settle()
    canvas._stretching._resting.start(0)
    me.wait_for(lambda: painted)
    assert {round(zoom, 2) for zoom in painted} == {0.81}


def test_a_move_is_not_checked_again_but_any_other_edit_is(launch, tmp_path, monkeypatch):
    me = many(launch, tmp_path, 2)
    checks, check = [], document.check
    monkeypatch.setattr(document, "check", lambda *given: checks.append(1) or check(*given))
    me.drag(me.at("n0"), me.spot(300, 200))
    me.wait_for(lambda: me.window.document.is_checked)
    assert (me.window.document.history.undoText(), checks) == ("move", [])
    me.window.document.delete_selection()
    me.wait_for(lambda: me.window.document.is_checked)
    assert checks == [1]


def test_a_long_history_is_read_before_it_is_asked_for(launch, runtime, tmp_path, monkeypatch):
    monkeypatch.setattr(history, "_LONG", 2)
    monkeypatch.setattr(history, "_AFTER_THE_START", 0)
    data = project(team({"echo": template("{{ input }}")}, "ask > echo > answer"))
    ran(runtime, data, "first"), ran(runtime, data, "second")
    me = launch(written(tmp_path, data))
    me.wait_for(lambda: any(table.rows for table in me.window.findChildren(RunTable)))
    assert (me.window.page, me.canvas.isVisible()) == ("Canvas", True)
    me.press("Ctrl+3")
    expect_questions(me, "second", "first")
