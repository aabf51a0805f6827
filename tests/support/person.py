"""Uses the window as a person does. Events go to the window, which finds the widget they are for."""

import json
from itertools import pairwise

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QFileDialog,
    QLabel,
    QLineEdit,
    QMenu,
    QScrollArea,
    QTabBar,
    QWidget,
)

from studio.project.file import dumps
from studio.ui.canvas.palette import Entry
from studio.ui.picker import Picker
from studio.ui.trace.log import Log
from studio.values import as_text

LEFT = Qt.MouseButton.LeftButton
PLAIN = Qt.KeyboardModifier.NoModifier


class Person:
    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.canvas = qtbot, window, window.canvas

    def wait_for(self, condition, seconds=60):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=seconds * 1000)
        return condition()

    def front(self):
        QApplication.processEvents()
        return QApplication.activePopupWidget() or QApplication.activeModalWidget() or self.window

    def settle(self):
        """Each level of nested layouts takes one turn of the event loop."""
        for _ in range(12):
            QApplication.processEvents()

    def dialog(self):
        return self.wait_for(QApplication.activeModalWidget)

    def buttons(self):
        return [button for button in self.front().findChildren(QAbstractButton) if button.isVisible()]

    def find(self, name, within=None):
        """The one visible control in front that has this name or text."""
        widgets = [widget for widget in (within or self.front()).findChildren(QWidget) if widget.isVisible()]
        buttons = [widget for widget in widgets if isinstance(widget, QAbstractButton)]
        [found] = (
            [widget for widget in widgets if widget.accessibleName() == name]
            or [button for button in buttons if button.text() == name]
            or [button for button in buttons if button.text().startswith(name)]
        )
        return found

    def sees(self):
        return "\n".join(label.text() for label in self.front().findChildren(QLabel) if label.isVisible())

    def _place(self, target):
        """A point on the screen, from a point, a control or a control's name."""
        if isinstance(target, QPoint):
            return target
        widget = self.find(target) if isinstance(target, str) else target
        if isinstance(widget, Entry) and not widget.isVisible():
            self.open_tab("Nodes" if widget in self.window.kinds.entries.values() else "Extensions")
        point = QPoint(min(12, widget.width() // 2), widget.height() // 2)
        for area in self.front().findChildren(QScrollArea):
            if area.isAncestorOf(widget):
                self.settle()
                area.ensureVisible(*widget.mapTo(area.widget(), point).toTuple())
        return widget.mapToGlobal(point)

    def mouse(self, action, target, modifiers=PLAIN, button=LEFT):
        # The handle is valid only while something refers to its widget.
        point, front = self._place(target), self.front()
        handle = front.windowHandle()
        if action is QTest.mouseMove:
            QTest.mouseMove(handle, handle.mapFromGlobal(point))
        else:
            action(handle, button, modifiers, handle.mapFromGlobal(point))
        QApplication.processEvents()

    def click(self, target, modifiers=PLAIN):
        self.mouse(QTest.mouseClick, target, modifiers)

    def drag(self, start, end, modifiers=PLAIN, *, let_go=True):
        start, end = self._place(start), self._place(end)
        self.mouse(QTest.mousePress, start, modifiers)
        for point in ((start + end) / 2, end):
            self.mouse(QTest.mouseMove, point)
        if let_go:
            self.mouse(QTest.mouseRelease, end, modifiers)

    def _keyboard(self):
        """Qt itself passes keys on to an open menu."""
        QApplication.processEvents()
        front = QApplication.activeModalWidget() or self.window
        if not QApplication.activePopupWidget() and not front.isActiveWindow():
            front.activateWindow()
            self.wait_for(front.isActiveWindow)
        return front.windowHandle()

    def press(self, *shortcuts):
        for shortcut in shortcuts:
            QTest.keySequence(self._keyboard(), QKeySequence(shortcut))
        QApplication.processEvents()

    def type(self, text):
        for letter in text:
            QTest.keyClick(self._keyboard(), letter)

    def fill(self, field, text):
        self.click(field)
        self.press("Ctrl+A", "Backspace")
        self.type(text)

    def choose(self, opener, *entries):
        """From a menu and its submenus, or from a drop-down list."""
        self.click(opener)
        for entry in entries:
            self.pick(entry)

    def open_tab(self, title):
        bars = self.front().findChildren(QTabBar)
        [(bar, at)] = [(bar, at) for bar in bars for at in range(bar.count()) if bar.tabText(at) == title]
        self.click(bar.mapToGlobal(bar.tabRect(at).center()))

    def right_click(self, target, entry):
        self.mouse(QTest.mouseClick, target, button=Qt.MouseButton.RightButton)
        self.pick(entry)

    def pick(self, entry):
        popup = self.wait_for(QApplication.activePopupWidget)
        if isinstance(popup, QMenu):
            fitting = [action for action in popup.actions() if entry in action.text()]
            [action] = [action for action in fitting if action.text() == entry] or fitting
            self.click(popup.mapToGlobal(popup.actionGeometry(action).center()))
            self.wait_for(lambda: QApplication.activePopupWidget() is not popup)
            return
        if isinstance(popup, Picker):
            self.press(*["Down"] * [choice.text for choice in popup.shown].index(entry), "Return")
            return
        box = popup.parentWidget()
        at = (
            box.findText(entry)
            if box.findText(entry) >= 0
            else box.findText(entry, Qt.MatchFlag.MatchContains)
        )
        assert at >= 0, entry
        self.press("Home", *["Down"] * at, "Return")

    def spot(self, x, y):
        return self.canvas.viewport().mapToGlobal(QPoint(x, y))

    def on_canvas(self, point):
        return self.canvas.viewport().mapToGlobal(self.canvas.mapFromScene(point))

    def card(self, title):
        [card] = [card for card in self.canvas.board.cards.values() if card.face.title == title]
        return card

    def at(self, title):
        return self.on_canvas(self.card(title).pos() + QPointF(92, 26))

    def port(self, title, port="out"):
        return self.on_canvas(self.card(title).pos() + self.card(title).outlet(port))

    def hook(self, title, port):
        return self.on_canvas(self.card(title).pos() + self.card(title).hook(port))

    def tether(self, *attachment):
        return self.on_canvas(self.canvas.board.tethers[attachment].path.pointAtPercent(0.5))

    def add(self, kind, column, row=0, name=None):
        """Drops a kind on a coarse grid, for a canvas that is zoomed out twice."""
        entry = next(one for one in self.window.kinds.entries.values() if one.accessibleName() == kind)
        self.drag(entry, self.spot(90 + 175 * column, 100 + 165 * row))
        if name:
            self.fill("Name", name)

    def extension(self, kind):
        """Its entry in the palette."""
        return self.window.kinds.extensions[kind]

    def chip(self, title, name):
        return self.on_canvas(self.card(title).pos() + self.card(title).chip_areas()[name].center())

    def chips(self, title):
        return [words for _, words in self.card(title).face.chips.values()]

    def browse(self, opener, path):
        self.click(opener)
        self.enter_path(path)

    def enter_path(self, path):
        dialog = self.wait_for(lambda: isinstance(self.front(), QFileDialog) and self.front())
        self.fill(dialog.findChild(QLineEdit, "fileNameEdit"), "")
        # At once, since typing would open the list of completions.
        QApplication.clipboard().setText(str(path))
        self.press("Ctrl+V")
        if popup := QApplication.activePopupWidget():
            popup.hide()
        self.press("Return")
        self.wait_for(lambda: QApplication.activeModalWidget() is not dialog)

    def drop(self, paths, target):
        """As from the desktop, which proposes to move them. Returns what the desktop is told."""
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        handle = self.window.windowHandle()
        point = handle.mapFromGlobal(self._place(target))
        actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
        told = set()
        for kind in (QDragEnterEvent, QDragMoveEvent, QDropEvent):
            event = kind(QPointF(point), actions, data, LEFT, Qt.KeyboardModifier.ShiftModifier)
            QApplication.sendEvent(handle, event)
            told.add(event.dropAction())
        return told

    def paste(self, field, text):
        self.fill(field, "")
        QApplication.clipboard().setText(text)
        self.press("Ctrl+V")

    def extensions(self):
        """As they would be saved."""
        return json.loads(dumps(self.window.document.project)).get("extensions", {})

    def join(self, *titles):
        """Draws edges along a path. A source may name its port after a dot."""
        for source, target in pairwise(titles):
            self.drag(self.port(*source.split(".")), self.at(target.partition(".")[0]))

    def ask(self, question="q"):
        self.fill(self.window.chat.question, question)
        self.press("Return")

    def status(self):
        return self.window.chat.status.text().partition(" · ")[0]

    def outcome(self):
        self.wait_for(lambda: self.status() in ("Completed", "Failed"))
        return self.answer()

    def team(self, name="main"):
        """As it would be saved."""
        return json.loads(dumps(self.window.document.project))["teams"][name]

    def wire(self, at):
        return self.on_canvas(self.canvas.board.wires[at].path.pointAtPercent(0.5))

    def states(self):
        return {
            card.face.title: card.activity.state for card in self.canvas.board.cards.values() if card.activity
        }

    def turns(self):
        return self.window.chat.transcript.views()

    def answer(self):
        """Of the run on show, as it was written: Markdown, or a record as JSON. Before it, who speaks."""
        if (view := self.window.chat.transcript.shown) is None:
            return ""
        summary, draft = view.turn.summary, view.turn.draft
        lines = [notice.text() for notice in view.notices if notice.text()]
        lines += [line for voice in view.voices.shown if voice.words for line in (voice.title, voice.words)]
        lines += [draft["title"]] if draft else []
        if markdown := view.answer.markdown:
            lines.append(as_text(summary["output"], indent=2) if view.turn.has_answer else markdown)
        return "\n".join([*lines, *filter(None, [view.progress.text()])])

    def log(self):
        lines = self.window.findChild(Log).model()
        return [lines.data(lines.index(row)) for row in range(lines.rowCount())]
