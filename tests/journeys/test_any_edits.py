"""Whatever is done to the canvas and the inspector, nothing breaks and all of it undoes."""

import random

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLineEdit, QPlainTextEdit

from studio import bundled
from studio.project.edits import attachments_in
from studio.project.file import dumps, loads
from tests.support.person import PLAIN
from tests.support.teams import agent, project, team, written

NODES = {
    "pick": {"kind": "router", "settings": {"routes": [{"name": "a", "when": "true"}, {"name": "b"}]}},
    "boss": {"kind": "supervisor", "members": ["one", "two"], "policy": {"undo": "back"}},
    "one": agent(settings={"fields": [{"name": "items", "type": "list", "fields": [{"name": "n"}]}]}),
    "two": {"kind": "group", "members": ["one"]},
    "back": {"kind": "template"},
    "spare": agent(),
}
LED = project(team(NODES, "ask > pick.a > boss > answer", "pick.b > answer"))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("led", [False, True])
def test_random_edits_undone_restore_identical_json(launch, tmp_path, offline, led, seed):
    chance = random.Random(seed)
    me = launch(written(tmp_path, LED) if led else bundled.EXAMPLES / "draft-until-approved.json")
    document = me.window.document
    before = dumps(document.project)

    def somewhere():
        cards = list(me.canvas.board.cards.values())
        point = me.spot(chance.randrange(60, 800), chance.randrange(10, 350))
        if cards and chance.random() < 0.75:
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
        interrupted_drag,
        *[typing] * 2,
    ]
    for _ in range(150):
        chance.choice(actions)()
        while (front := me.front()) is not me.window:
            front.close()
        assert me.canvas.board.cards.keys() == document.team.nodes.keys()
        named = {one for node in document.team.nodes.values() for one in node.attached}
        assert named <= document.team.nodes.keys()
        chips = {one for node in document.team.nodes.values() for one in node.extensions}
        assert chips <= document.project.extensions.keys()
        assert set(me.canvas.board.tethers) == set(attachments_in(document.team))
    QApplication.processEvents()
    assert document.history.count() > 3
    assert loads(dumps(document.project)).model_dump() == document.project.model_dump()
    while document.history.canUndo():
        document.history.undo()
    assert dumps(document.project) == before
