import json

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from studio.project import edits
from studio.project.file import dumps, load
from tests.support.inspecting import write_expression
from tests.support.teams import agent, project, team, two_views, written

SHIFT = Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def me(launch, tmp_path):
    return launch(written(tmp_path, two_views()))


def text(me):
    return dumps(me.window.document.project)


def edges(me):
    return json.loads(text(me))["teams"]["main"]["edges"]


def test_each_edit_is_one_undo_step_each_way(me):
    def box_select_and_nudge():
        me.drag(me.at("pro") - QPoint(90, 50), me.at("con"), SHIFT)
        me.press("Shift+Down", "Shift+Down")

    def type_in(card, field, words):
        me.click(me.at(card))
        me.click(field)
        me.type(words)

    steps = [
        lambda: me.drag("Agent", me.spot(400, 40)),
        lambda: me.drag(me.at("both"), me.at("both") + QPoint(0, 70)),
        lambda: me.drag(me.port("check", "rejected"), me.at("Agent")),
        lambda: me.drag(me.extension("calculator"), me.at("pro")),
        lambda: type_in("con", "Instructions", "Really. "),
        lambda: type_in("both", "Name", "Joined up"),
        box_select_and_nudge,
        lambda: (me.click(me.wire(0)), me.press("Del")),
        lambda: (me.click(me.at("check")), me.click(me.at("con"), SHIFT), me.press("Backspace")),
    ]
    versions = [text(me)]
    for step in steps:
        step()
        versions.append(text(me))
    assert len(set(versions)) == len(versions)
    for version in reversed(versions[:-1]):
        me.press("Ctrl+Z")
        assert text(me) == version
    assert "Not saved" not in me.sees()
    for version in versions[1:]:
        me.press("Ctrl+Shift+Z")
        assert text(me) == version
    assert {card.face.title for card in me.canvas.board.cards.values()} == {
        "ask",
        "pro",
        "Joined up",
        "answer",
        "Agent",
    }


def test_undo_reaches_the_project_from_inside_a_text_box(me):
    me.click(me.at("pro"))
    me.fill("Instructions", "New")
    me.press("Ctrl+Z")
    assert (me.find("Instructions").toPlainText(), me.card("pro").face.text) == ("For", "For")


def test_a_renamed_node_is_still_found_by_its_template(me):
    me.drag("Agent", me.spot(300, 40))
    me.drag(me.port("Agent"), me.at("both"))
    me.click(me.at("both"))
    me.fill("Text", "{{ results.agent }}")
    me.click(me.at("Agent"))
    me.fill("Name", "Fact Checker")
    face = me.card("both").face
    assert (face.text, face.words) == ("{{ results.fact_checker }}", "«Fact Checker»")
    assert edges(me)[-1] == {"from": "fact_checker", "to": "both"}


def test_a_description_stands_in_for_code_on_the_card_and_can_be_edited(me):
    document = me.window.document
    document.edit("describe", edits.change_node(document.project, "main", "both", description="Joins them."))
    me.click(me.at("both"))
    me.fill("Text", "{{ input }}")
    assert me.card("both").face.words == "«what arrives»"
    me.fill("Text", "{{ input | join }}")
    assert me.card("both").face.words == "Joins them."
    me.fill("What it is good for", "Glues them.")
    assert me.card("both").face.words == "Glues them."


def test_an_edge_drawn_backwards_becomes_a_capped_loop(me):
    me.drag(me.port("check", "rejected"), me.at("both"))
    write_expression(me, "Condition", "input.reason != ''")
    me.fill("Maximum rounds", "0")
    assert "It should be greater than or equal to 1." in me.sees()
    me.fill("Maximum rounds", "5")
    assert edges(me)[-1] == {
        "from": "check.rejected",
        "to": "both",
        "when": "input.reason != ''",
        "max_rounds": 5,
    }
    assert "exhausted" in me.card("check").face.ports


def test_what_cannot_be_done_says_why_and_changes_nothing(me):
    before, place = text(me), me.card("pro").pos()
    for start, end, said in [
        (me.port("pro"), me.at("ask"), "nothing can lead to it"),
        (me.port("ask"), me.at("pro"), "already joined"),
        ("Input", me.spot(300, 40), "A team has one Input"),
        (me.extension("calculator"), me.at("both"), "onto an agent"),
    ]:
        me.drag(start, end)
        assert said in me.sees()
    me.drag(me.at("pro"), me.spot(50, 50), let_go=False)
    me.press("Esc")
    me.mouse(QTest.mouseRelease, me.spot(50, 50))
    assert (text(me), me.card("pro").pos()) == (before, place)


def test_panning_and_zooming_keep_the_point_under_the_pointer(me):
    before, zoom = me.at("both"), me.canvas.zoom
    me.drag(me.spot(30, 30), me.spot(90, 70))
    assert me.at("both") == before + QPoint(60, 40)
    viewport, point = me.canvas.viewport(), me.at("both")
    still = (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False)
    QApplication.sendEvent(
        viewport, QWheelEvent(viewport.mapFromGlobal(point), point, QPoint(), QPoint(0, 360), *still)
    )
    assert me.canvas.zoom > 1.4 * zoom
    assert (me.at("both") - point).manhattanLength() <= 3


def test_a_nested_team_is_made_entered_and_run(launch, tmp_path):
    me = launch(written(tmp_path, project(team({}))))
    me.drag("Team", me.spot(700, 100))
    me.choose("Team to run", "A new team")
    me.drag(me.port("ask"), me.at("Team"))
    me.drag(me.port("Team"), me.at("answer"))
    me.mouse(QTest.mouseDClick, me.at("Team"))
    me.drag(me.port("Input"), me.at("Output"))
    me.click("Main team")
    me.fill("Question", "through")
    me.press("Return")
    me.wait_for(lambda: me.answer() == "through")
    assert me.states() == {"ask": "done", "Team": "done", "answer": "done"}


def test_errors_stop_a_run_lead_to_their_place_and_survive_a_save(launch, tmp_path):
    data = project(
        team({"x": {"kind": "teleport", "settings": {"far": 1}}}, "ask > x.side > answer", "x > ghost")
    )
    me = launch(path := written(tmp_path, data))
    me.press("Ctrl+R")
    assert "x is of the unknown kind 'teleport'" in me.sees()
    assert (me.card("x").chosen, me.card("x").severity, me.log()) == (True, "error", [])
    me.drag(me.at("x"), me.at("x") + QPoint(0, 60))
    me.press("Ctrl+S")
    assert json.loads(path.read_text())["teams"] == data["teams"]

    problems = me.find("Problems")
    me.click(problems.viewport().mapToGlobal(problems.visualItemRect(problems.item(1)).center()))
    me.click("Delete")
    assert edges(me) == data["teams"]["main"]["edges"][:2]


def test_the_fix_for_a_way_round_an_approval_is_one_click(launch, tmp_path):
    data = project(
        team({"gate": {"kind": "approval"}, "send": agent()}, "ask > gate > send > answer", "ask > send")
    )
    me = launch(written(tmp_path, data))
    me.click(me.at("send"))
    me.click("Make it required")
    assert edges(me)[1] == {"from": "gate", "to": "send", "required": True}


def test_a_broken_file_or_a_failed_save_loses_no_edit(me, tmp_path):
    me.drag("Agent", me.spot(300, 40))
    edited = text(me)
    (tmp_path / "newer.json").write_text('{"format": 9}')
    me.press("Ctrl+O")
    me.click("Do not save")
    me.type(str(tmp_path / "newer.json"))
    me.press("Return")
    assert "Update the app" in me.sees()
    me.click("OK")

    (tmp_path / "team.json").unlink()
    (tmp_path / "team.json").mkdir()
    me.press("Ctrl+Q")
    me.click("Save")
    me.click("Replace it")
    assert "Your changes are still here." in me.sees()
    me.click("OK")
    assert (me.window.isVisible(), text(me), "Not saved" in me.sees()) == (True, edited, True)


def test_saving_does_not_overwrite_a_change_made_elsewhere_unasked(me, tmp_path):
    me.drag("Agent", me.spot(300, 40))
    written(tmp_path, two_views() | {"name": "Theirs"})
    me.press("Ctrl+S")
    me.click("Cancel")
    assert load(tmp_path / "team.json").name == "Theirs"
