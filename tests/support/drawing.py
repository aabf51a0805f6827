"""Further things that a person does on the canvas."""

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QHelpEvent, QTextDocument
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QListWidget, QToolTip

from tests.support import inspecting, teams
from tests.support.person import LEFT, PLAIN, Person


class Counting(Person):
    """An action is one click, one drag, one key chord, or the typing of one text."""

    actions = 0

    def mouse(self, action, *more, **named):
        self.actions += action in (QTest.mouseClick, QTest.mouseDClick, QTest.mousePress)
        super().mouse(action, *more, **named)

    def press(self, *shortcuts):
        self.actions += len(shortcuts)
        super().press(*shortcuts)

    def type(self, text):
        self.actions += 1
        super().type(text)


def in_turn(server, *answers):
    """The model server gives these answers, one for each request."""
    server.script = teams.in_turn(*answers)


def offered(me):
    return list(inspecting.offered(me))


def click_choice(me, text):
    rows = me.front().findChild(QListWidget)
    item = rows.item(offered(me).index(text))
    rows.scrollToItem(item)
    me.click(rows.viewport().mapToGlobal(rows.visualItemRect(item).center()))


def type_choice(me, words):
    assert offered(me)
    me.type(words)
    me.press("Return")


def inlet(me, title):
    return me.on_canvas(me.card(title).pos() + me.card(title).inlet())


def on_note(me, name, x=40, y=30):
    return me.on_canvas(me.canvas.board.notes[name].pos() + QPointF(x, y))


def let_go(me, point, modifiers=PLAIN):
    me.mouse(QTest.mouseRelease, point, modifiers, LEFT)


def menu_at(me, point):
    """Its entries. It stays open."""
    me.mouse(QTest.mouseClick, point, button=Qt.MouseButton.RightButton)
    return [action.text() for action in me.front().actions() if not action.isSeparator()]


def tip_at(me, point):
    viewport = me.canvas.viewport()
    QApplication.sendEvent(viewport, QHelpEvent(QEvent.Type.ToolTip, viewport.mapFromGlobal(point), point))
    (text := QTextDocument()).setHtml(QToolTip.text())
    QToolTip.hideText()
    return text.toPlainText()


def routes(me):
    return [f"{edge['from']} > {edge['to']}" for edge in me.team()["edges"]]
