"""Whatever is done by gesture, in the inspector or by command, nothing breaks and all of it undoes."""

import os
import random

import pytest
from PySide6.QtCore import QPointF, QSignalBlocker, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLineEdit, QPlainTextEdit

from studio import bundled
from studio.project.chips import Chip
from studio.project.edits import attachments_in
from studio.project.file import dumps, loads
from studio.project.sticky_notes import notes_of
from studio.ui.dialogs import Dialog
from studio.ui.document import Selection
from studio.ui.editing.name_dialog import NameDialog
from studio.ui.picker import Picker
from tests.support.person import PLAIN
from tests.support.teams import agent, project, team, written

SEEDS = range(int(os.environ.get("SAMPLES_TIMES", "1")))
NODES = {
    "pick": {"kind": "router", "settings": {"routes": [{"name": "a", "when": "true"}, {"name": "b"}]}},
    "boss": {"kind": "supervisor", "members": ["one", "two"], "policy": {"undo": "back"}},
    "one": agent(settings={"fields": [{"name": "items", "type": "list", "fields": [{"name": "n"}]}]}),
    "two": {"kind": "group", "members": ["one"]},
    "back": {"kind": "template"},
    "spare": agent(),
}
LED = project(team(NODES, "ask > pick.a > boss > answer", "pick.b > answer"))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("led", [False, True])
def test_random_edits_undone_restore_identical_json(launch, tmp_path, offline, led, seed):
    chance = random.Random(seed)
    me = launch(written(tmp_path, LED) if led else bundled.EXAMPLES / "draft-until-approved.json")
    document = me.window.document
    before = dumps(document.project)
    QApplication.clipboard().clear()

    def somewhere():
        cards = list(me.canvas.board.cards.values())
        point = me.spot(chance.randrange(60, 800), chance.randrange(10, 350))
        if (notes := list(me.canvas.board.notes.values())) and chance.random() < 0.15:
            area = chance.choice(notes).area()
            there = me.canvas.mapFromScene(chance.choice([area.center(), area.bottomRight() - QPointF(5, 5)]))
            point = me.spot(there.x(), there.y()) if me.canvas.rect().contains(there) else point
        elif cards and chance.random() < 0.75:
            card = chance.choice(cards)
            offsets = [card.body().center(), card.inlet(), *map(card.outlet, card.face.ports)]
            offsets += map(card.hook, card.face.hooks)
            offsets += [area.center() for area in card.chip_areas().values()] * 3
            there = me.canvas.mapFromScene(card.pos() + chance.choice(offsets))
            point = me.spot(there.x(), there.y()) if me.canvas.rect().contains(there) else point
        return point

    def in_inspector(*kinds):
        found = [one for kind in kinds for one in me.window.inspector.findChildren(kind) if one.isVisible()]
        return chance.choice(found or [me.canvas])

    def interrupted_drag():
        me.drag(somewhere(), somewhere(), let_go=False)
        me.press(chance.choice(["Ctrl+Z", "Del", "Esc"]))
        me.mouse(QTest.mouseRelease, somewhere())

    def in_view(point):
        return point if me.canvas.rect().contains(me.canvas.mapFromGlobal(point)) else somewhere()

    def attaching():
        if cards := list(me.canvas.board.cards.values()):
            owner = chance.choice(cards)
            me.click(in_view(me.on_canvas(owner.pos() + owner.body().center())))
            for hook in owner.face.hooks[-1:]:
                me.drag(in_view(me.on_canvas(owner.pos() + owner.hook(hook))), somewhere())

    def cutting():
        if tethers := list(me.canvas.board.tethers):
            me.click(in_view(me.tether(*chance.choice(tethers))))
            me.press("Del")

    def inserting():
        if wires := list(me.canvas.board.wires):
            entry = chance.choice(list(me.window.kinds.entries.values()))
            me.drag(entry, in_view(me.wire(chance.choice(wires))))

    def by_key():
        me.click(somewhere())
        me.press(chance.choice(["Ctrl+D", "Ctrl+X", "Ctrl+C", "Ctrl+V", "Ctrl+L", "S", "Shift+Left"]))

    def typing():
        me.click(in_inspector(QLineEdit, QPlainTextEdit))
        me.type(chance.choice(["a", "7", "{{ ", "Brief"]))

    actions = [
        lambda: me.drag(chance.choice(list(me.window.kinds.entries.values())), somewhere()),
        *[lambda: me.drag(chance.choice(list(me.window.kinds.extensions.values())), somewhere())] * 2,
        *[
            lambda: me.drag(
                somewhere(), somewhere(), chance.choice([PLAIN] * 4 + [Qt.KeyboardModifier.ShiftModifier])
            )
        ]
        * 3,
        lambda: me.click(somewhere()),
        lambda: me.mouse(QTest.mouseDClick, somewhere()),
        lambda: me.press(chance.choice(["Del", "Ctrl+Z", "Ctrl+Shift+Z", "Left", "Ctrl+0", "Ctrl+Shift+R"])),
        *[lambda: me.click(in_inspector(QAbstractButton))] * 3,
        attaching,
        cutting,
        inserting,
        by_key,
        interrupted_drag,
        *[typing] * 2,
    ]
    for _ in range(80):
        chance.choice(actions)()
        while (front := me.front()) is not me.window:
            front.close()
        assert_whole(me)
    assert_undoes_and_redoes(document, before)


@pytest.mark.parametrize("seed", SEEDS)
def test_each_command_is_one_step_that_undoes_and_redoes(launch, offline, seed):
    chance = random.Random(seed)
    me = launch(bundled.EXAMPLES / "incident-response.json")
    document, history, commands = me.window.document, me.window.document.history, me.window.commands
    first, tried = dumps(document.project), set()
    QApplication.clipboard().clear()
    # The others of that section open dialogs that talk to servers.
    declared = [
        one
        for one in commands.in_order()
        if one.menu in ("Edit", "Team") and (one.section != "models" or "Rename" in one.text)
    ]

    def some(things, most):
        return frozenset(chance.sample(list(things), min(len(things), chance.randint(1, most))))

    def selection():
        team, notes = document.team, notes_of(document.project, document.team_name)
        chips = [Chip(at, name) for at, one in team.nodes.items() for name in one.extensions]
        return chance.choice(
            [
                *[Selection(some(team.nodes, 1))] * 2,
                Selection(some([at for at, one in team.nodes.items() if one.kind == "team"], 1)),
                Selection(some(team.nodes, 4), notes=some(notes, 2)),
                Selection(edges=some(range(len(team.edges)), 1)),
                Selection(attachments=some(attachments_in(team), 1)),
                Selection(notes=some(notes, 1)),
                Selection(chip=chance.choice(chips or [None])),
            ]
        )

    def answer_whatever_asks():
        while (front := me.front()) is not me.window:
            if isinstance(front, Picker):
                me.press(*["Down"] * chance.randrange(4), "Return")
            elif isinstance(front, NameDialog):
                me.type(chance.choice(["Tea", "Tea 2", "main", "7"]))
                me.press("Return")
            elif isinstance(front, Dialog):
                me.press("Return")
            if me.front() is front:
                front.close()

    def write_if_a_note_is_open():
        if isinstance(QApplication.focusWidget(), QPlainTextEdit):
            me.type("hm")
        me.canvas.setFocus()
        QApplication.processEvents()

    def make_possible(command):
        """Tries selections, and in the end the other teams, before the views are shown one."""
        with QSignalBlocker(document):
            for attempt in range(60):
                if attempt > 40 and command.section in ("name", "nest"):
                    document.select(Selection(), chance.choice(list(document.project.teams)))
                document.select(selection())
                if is_possible := command.when is None or command.when():
                    break
        document.changed.emit()
        return is_possible

    for command in (waiting := chance.sample(declared, len(declared))):
        if not make_possible(command):
            # It may be after further edits.
            waiting += [command] * (waiting.count(command) < 3)
            continue
        before, index = dumps(document.project), history.index()
        command.action.trigger()
        answer_whatever_asks()
        tried.add(command)
        assert_whole(me)
        if command.section != "undo" and history.index() != index:
            after = dumps(document.project)
            assert history.index() == index + 1, command.text
            with QSignalBlocker(document), QSignalBlocker(history):
                history.undo()
                assert dumps(document.project) == before, command.text
                history.redo()
            assert dumps(document.project) == after, command.text
        write_if_a_note_is_open()
    assert len(tried) > 0.85 * len(declared), [one.text for one in declared if one not in tried]
    assert_undoes_and_redoes(document, first)


def assert_whole(me):
    document = me.window.document
    team = document.team
    assert (
        me.canvas.board.cards.keys()
        == team.nodes.keys()
        == document.project.layout[document.team_name].keys()
    )
    assert {one for node in team.nodes.values() for one in node.attached} <= team.nodes.keys()
    assert {end for edge in team.edges for end in (edge.source, edge.to)} <= team.nodes.keys()
    assert {
        one for node in team.nodes.values() for one in node.extensions
    } <= document.project.extensions.keys()
    assert {*document.project.layout, *document.project.sticky_notes} <= document.project.teams.keys()
    assert set(me.canvas.board.tethers) == set(attachments_in(team))


def assert_undoes_and_redoes(document, first):
    QApplication.processEvents()
    history, later = document.history, []
    assert history.count() > 3
    assert loads(dumps(document.project)).model_dump() == document.project.model_dump()
    # The views follow the Undo and Redo that are among the edits. Here they would only take time.
    with QSignalBlocker(document), QSignalBlocker(history):
        while history.canUndo():
            later.append(dumps(document.project))
            history.undo()
        assert dumps(document.project) == first
        for expected in reversed(later):
            history.redo()
            assert dumps(document.project) == expected
