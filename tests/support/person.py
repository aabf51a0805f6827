"""Uses the window as a person does. Events go to the window, which finds the widget they are for."""

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QMenu, QWidget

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

    def dialog(self):
        return self.wait_for(QApplication.activeModalWidget)

    def find(self, name):
        """The one visible control in front that has this name or text."""
        widgets = [widget for widget in self.front().findChildren(QWidget) if widget.isVisible()]
        [found] = [widget for widget in widgets if widget.accessibleName() == name] or [
            widget
            for widget in widgets
            if isinstance(widget, QAbstractButton) and widget.text().startswith(name)
        ]
        return found

    def sees(self):
        return "\n".join(label.text() for label in self.front().findChildren(QLabel) if label.isVisible())

    def _place(self, target):
        """A point on the screen, from a point, a control or a control's name."""
        if isinstance(target, QPoint):
            return target
        widget = self.find(target) if isinstance(target, str) else target
        if self.window.inspector.isAncestorOf(widget):
            self.window.inspector.ensureWidgetVisible(widget)
        return widget.mapToGlobal(QPoint(min(12, widget.width() // 2), widget.height() // 2))

    def mouse(self, action, target, modifiers=PLAIN):
        point, handle = self._place(target), self.front().windowHandle()
        if action is QTest.mouseMove:
            QTest.mouseMove(handle, handle.mapFromGlobal(point))
        else:
            action(handle, LEFT, modifiers, handle.mapFromGlobal(point))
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

    def choose(self, opener, entry):
        """From a menu or a drop-down list."""
        self.click(opener)
        popup = self.wait_for(QApplication.activePopupWidget)
        if isinstance(popup, QMenu):
            [action] = [action for action in popup.actions() if entry in action.text()]
            self.click(popup.mapToGlobal(popup.actionGeometry(action).center()))
            return
        box = popup.parentWidget()
        self.press("Home", *["Down"] * box.findText(entry, Qt.MatchFlag.MatchContains), "Return")

    def spot(self, x, y):
        return self.canvas.viewport().mapToGlobal(QPoint(x, y))

    def _on_canvas(self, point):
        return self.canvas.viewport().mapToGlobal(self.canvas.mapFromScene(point))

    def card(self, title):
        [card] = [card for card in self.canvas.board.cards.values() if card.face.title == title]
        return card

    def at(self, title):
        return self._on_canvas(self.card(title).pos() + QPointF(92, 26))

    def port(self, title, port="out"):
        return self._on_canvas(self.card(title).pos() + self.card(title).outlet(port))

    def wire(self, at):
        return self._on_canvas(self.canvas.board.wires[at].path.pointAtPercent(0.5))

    def states(self):
        return {
            card.face.title: card.activity.state for card in self.canvas.board.cards.values() if card.activity
        }

    def answer(self):
        return self.window.run_panel.answer.toPlainText()

    def log(self):
        lines = self.window.run_panel.log.model()
        return [lines.data(lines.index(row)) for row in range(lines.rowCount())]
