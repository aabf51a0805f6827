"""What the canvas shows and offers while a team is being drawn."""

import json
from itertools import combinations, product

from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from studio import bundled
from studio.project.file import dumps, load
from studio.ui.canvas.scene import Scene
from studio.ui.document import Document, Selection
from tests.support.drawing import click_choice, inlet, let_go, menu_at, offered, on_note, routes, tip_at
from tests.support.screens import look
from tests.support.teams import agent, echo, project, team, template, two_views, written

ALT, SHIFT = Qt.KeyboardModifier.AltModifier, Qt.KeyboardModifier.ShiftModifier
IN_A_ROW = {"ask": [0, 0], "a": [240, 0], "answer": [620, 0], "spare": [340, 200]}


def saved(me):
    return dumps(me.window.document.project)


def small_team(launch, folder, server=None):
    nodes = {"a": agent("A", title="Writer", extensions=["calc"]), "spare": agent("B", title="Spare")}
    data = project(team(nodes, "ask > a", ("a > answer", {"when": "input != 'no'"})), server)
    return launch(written(folder, data | {"layout": {"main": IN_A_ROW}}))


def undoes_as_one(me, before):
    after = saved(me)
    me.press("Ctrl+Z")
    assert saved(me) == before
    me.press("Ctrl+Shift+Z")
    assert saved(me) == after != before
    me.press("Ctrl+Z")


def test_a_wire_shows_where_it_may_go_and_offers_nodes_on_empty_space(launch, tmp_path):
    me = small_team(launch, tmp_path)
    before, cards = saved(me), me.canvas.board.cards

    me.drag(me.port("ask"), me.at("Writer"), let_go=False)
    welcomes = {node: card.welcomes for node, card in cards.items()}
    assert welcomes == {"ask": None, "a": False, "spare": True, "answer": True}
    assert "These two are already joined." in me.sees()
    me.mouse(QTest.mouseMove, me.at("Spare"))
    assert ("already joined" in me.sees(), me.card("Spare").is_target) == (False, True)

    let_go(me, me.on_canvas(QPointF(240, -40)))
    assert offered(me)[:2] == ["Agent", "Template"]
    assert {"Input", "Output"} & {*offered(me)} == set()
    look(me, "canvas-offer")
    me.press("Esc")
    assert (saved(me), {card.welcomes for card in cards.values()}) == (before, {None})

    me.drag(me.port("ask"), empty := me.on_canvas(QPointF(60, 230)))
    click_choice(me, "Template")
    assert (routes(me)[-1], (inlet(me, "Template") - empty).manhattanLength() < 10) == (
        "ask > template",
        True,
    )
    undoes_as_one(me, before)

    me.drag(inlet(me, "Spare"), me.on_canvas(QPointF(220, 230)))
    assert "Fail" not in offered(me)
    click_choice(me, "Approval")
    assert routes(me)[-1] == "approval.approved > spare"
    undoes_as_one(me, before)

    me.click(me.at("Spare"))
    me.drag(me.hook("Spare", "undo"), me.on_canvas(QPointF(700, 200)))
    assert "Approval" not in offered(me)
    click_choice(me, "Agent")
    assert me.team()["nodes"]["spare"]["policy"] == {"undo": "agent"}
    undoes_as_one(me, before)

    me.mouse(QTest.mouseDClick, empty := me.on_canvas(QPointF(92, 226)))
    click_choice(me, "Agent")
    assert ((me.at("Agent") - empty).manhattanLength() < 10, len(routes(me))) == (True, 2)
    assert tip_at(me, me.chip("Writer", "calc")).endswith("\nLets an agent do exact arithmetic.")
    assert tip_at(me, me.port("Agent", "error")).startswith("Taken if this step fails.")


def test_a_node_or_a_loose_card_dropped_on_an_edge_goes_into_it(launch, tmp_path):
    me = small_team(launch, tmp_path)
    before, wires = saved(me), me.canvas.board.wires
    assert wires[1].terms == ("if it is not no", "")

    me.drag("Template", point := me.wire(0), let_go=False)
    assert (wires[0].is_target, wires[1].is_target) == (True, False)
    let_go(me, point)
    assert routes(me) == ["template > a", "a > answer", "ask > template"]
    assert [me.card(title).x() for title in ("ask", "Template", "Writer", "answer")] == [0, 240, 480, 860]
    assert me.canvas.shows_all()
    undoes_as_one(me, before)

    me.drag(me.at("Spare"), point := me.wire(1), let_go=False)
    assert wires[1].is_target
    let_go(me, point)
    assert me.team()["edges"][1:] == [
        {"from": "spare", "to": "answer"},
        {"from": "a", "to": "spare", "when": "input != 'no'"},
    ]
    undoes_as_one(me, before)

    me.click(me.at("answer"))
    me.press(*["Shift+Right"] * 10)
    me.drag(me.at("Spare"), me.wire(1), ALT)
    assert (routes(me), wires[1].crosses(me.card("Spare").area())) == (["ask > a", "a > answer"], False)


def test_cards_snap_into_line_and_a_box_selects_them(launch, tmp_path):
    me = small_team(launch, tmp_path)

    def drag_spare_to(x, y, *modifiers, **how):
        me.drag(me.at("Spare"), point := me.on_canvas(QPointF(x + 92, y + 26)), *modifiers, **how)
        return point

    point = drag_spare_to(614, 183, let_go=False)
    assert [line.x1() for line in me.canvas.gesture.guides] == [620]
    let_go(me, point)
    assert me.card("Spare").pos() == QPointF(620, 180)
    drag_spare_to(244, 207, ALT)
    assert me.card("Spare").pos() == QPointF(244, 207)

    me.click("Select with a box")
    me.drag(me.on_canvas(QPointF(215, -25)), me.at("Spare"))
    assert me.window.document.selection.nodes == {"a", "spare"}
    entries = menu_at(me, me.at("Spare"))
    assert ("Delete" in entries, "Add a node…" in entries) == (True, False)
    look(me, "canvas-menu-of-several")
    me.pick("Delete")
    assert list(me.team()["nodes"]) == ["ask", "answer"]


def test_a_sticky_note_is_written_coloured_resized_moved_and_deleted(launch, tmp_path):
    me = small_team(launch, tmp_path)
    versions = [saved(me)]

    def note():
        versions.append(saved(me))
        return json.loads(saved(me))["sticky_notes"]["main"]["note"]

    assert {"Add a node…", "Show the whole team"} <= {*menu_at(me, me.on_canvas(QPointF(0, 120)))}
    look(me, "canvas-menu")
    me.pick("Add a sticky note")
    assert note() == {"at": [0, 120]}
    me.type("Ask Sam <b>first</b>")
    me.press("Return", "Left", "Right")
    assert note()["text"] == "Ask Sam <b>first</b>\n"
    me.type("See notes")
    look(me, "canvas-note-editor")
    me.press("Esc")
    assert (note()["text"], me.canvas.hasFocus()) == ("Ask Sam <b>first</b>\nSee notes", True)
    me.click(on_note(me, "note", *me.canvas.board.notes["note"].swatches()["blue"].center().toTuple()))
    assert note()["colour"] == "blue"
    look(me, "canvas-note")
    me.drag(on_note(me, "note", 195, 115), on_note(me, "note", 255, 0))
    assert note()["size"] == [260, 50]
    me.mouse(QTest.mouseDClick, on_note(me, "note"))
    me.press("Return")
    me.type("And more")
    assert note()["size"][1] > 60
    me.click(me.at("ask"))
    me.click(on_note(me, "note"), SHIFT)
    me.drag(on_note(me, "note"), on_note(me, "note", 40, 80))
    assert (note()["at"], me.card("ask").y()) == ([0, 170], 50)
    me.click(on_note(me, "note"))
    me.press("Del")
    assert "sticky_notes" not in saved(me)
    for version in reversed(versions):
        me.press("Ctrl+Z")
        assert saved(me) == version


def test_a_wide_team_opens_readably_with_a_minimap_and_a_fitted_one_stays_fitted(launch):
    me = launch(bundled.EXAMPLES / "assistant.json")
    canvas, minimap = me.canvas, me.canvas.minimap

    def is_in_view(title):
        return canvas.in_view().contains(me.card(title).area())

    def on_map(title):
        return minimap.mapToGlobal(minimap.mapping().map(me.card(title).area().center()).toPoint())

    assert (canvas.zoom, is_in_view("Question"), minimap.isVisible()) == (0.72, True, True)
    look(me, "canvas-wide")
    me.click(on_map("Answer"))
    assert (is_in_view("Question"), is_in_view("Answer")) == (False, True)
    me.drag(on_map("Answer"), on_map("Writer"))
    assert (is_in_view("Writer"), is_in_view("Answer")) == (True, False)
    me.press("Ctrl+M")
    assert (minimap.isVisible(), me.find("Minimap").isChecked()) == (False, False)
    me.press("Ctrl+M", "Ctrl+0")
    assert (canvas.shows_all(), minimap.isVisible()) == (True, False)
    look(me, "canvas-far")
    me.window.middle.setSizes([170, 600])
    me.settle()
    assert (canvas.shows_all(), canvas.is_distant) == (True, True)
    me.click(me.at("Writer"))
    assert me.window.document.selection == Selection.node("writer")


def test_a_dropped_document_is_read_whole_even_by_an_agent_that_would_not_see_it(launch, server, tmp_path):
    server.script = echo
    (memo := tmp_path / "memo.txt").write_text("The code is 7.")
    nodes = {"first": template("fixed"), "a": agent("A", title="Writer")}
    me = launch(written(tmp_path, project(team(nodes, "ask > first > a > answer"), server)))
    me.drop([memo], me.at("Writer"))
    look(me, "canvas-document")
    me.click("Read all of it")
    assert "Writer would not see it" in me.sees()
    look(me, "canvas-document-unseen")
    me.click("Let it see the question")
    me.ask("Which code?")
    me.outcome()
    [body] = server.requests
    assert body["messages"][0]["content"].startswith("A\n\nThe question and its documents:\nWhich code?")
    assert body["messages"][0]["content"].endswith("memo.txt\n\nThe code is 7.")
    assert list(me.extensions()) == ["calc"]

    me.click(me.at("ask"))
    me.open_tab("Settings")
    me.click("Add field")
    me.type("topic")
    me.drop([memo], me.at("Writer"))
    assert "This team starts from a form, which has no attachments." in me.sees()
    assert [button.text() for button in me.buttons()] == ["Cancel", "Keep it to search"]


def test_cards_show_a_run_a_pin_and_their_problems(launch, server, tmp_path):
    data = two_views(server)
    data["teams"]["main"]["nodes"]["pro"]["extensions"] = ["calc"]
    me = launch(written(tmp_path, data))
    me.ask("skip")
    me.dialog().close()
    me.wait_for(lambda: me.states().get("check") == "waiting")
    assert me.card("pro").activity.spent.endswith(" tokens")
    assert (me.states()["con"], me.canvas.board.wires[3].faded) == ("skipped", True)
    me.window.document.pins.set("main", "pro", {"port": "out", "value": "Yes"})
    assert "Pinned: it gives its kept result instead of running." in tip_at(me, me.at("pro"))
    me.drag(me.extension("files"), me.at("pro"))
    me.wait_for(lambda: me.card("pro").severity == "error")
    assert "\nError: pro's extension Files has no folder." in tip_at(me, me.at("pro"))
    look(me, "canvas-run")


def test_in_the_examples_no_wire_or_caption_lies_on_a_card_or_a_caption(qtbot):
    board = Scene(document := Document())
    for path in sorted(bundled.EXAMPLES.glob("*.json")):
        document.open(load(path), None, set())
        for name in document.project.teams:
            document.select(Selection(), name)
            cards = [card.area() for card in board.cards.values()]
            wires = board.wires.values()
            captions = [wire.caption_area for wire in wires if not wire.caption_area.isEmpty()]
            clashes = [wire.edge for wire in wires if any(map(wire.crosses, cards))]
            pairs = (*product(captions, cards), *combinations(captions, 2))
            clashes += [pair for pair in pairs if pair[0].intersects(pair[1])]
            assert (path.stem, name, clashes) == (path.stem, name, [])
