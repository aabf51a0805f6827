"""Gestures for the File menu and its dialogs, and an app in a process of its own to be killed."""

import sys

from PySide6.QtCore import QPoint, QTimer
from PySide6.QtWidgets import QApplication, QTreeWidgetItemIterator

from tests.support.person import Person


def from_the_menu(me, title, entry):
    bar = me.window.menuBar()
    [menu] = [one for one in bar.actions() if one.text() == f"&{title}"]
    me.click(bar.mapToGlobal(bar.actionGeometry(menu).center()))
    me.pick(entry)


def from_the_file_menu(me, entry):
    from_the_menu(me, "File", entry)


def entries(me, name):
    listed = me.find(name)
    return [listed.item(at).text() for at in range(listed.count())]


def click_entry(me, name, at):
    listed = me.find(name)
    me.click(listed.viewport().mapToGlobal(listed.visualItemRect(listed.item(at)).center()))


def bundle_lines(me):
    """By their first column."""
    walk = QTreeWidgetItemIterator(me.find("What goes into the bundle"))
    return {step.value().text(0): step.value() for step in walk}


def tick(me, text):
    line = bundle_lines(me)[text]
    tree = line.treeWidget()
    tree.scrollToItem(line)
    area = tree.visualItemRect(line)
    me.click(tree.viewport().mapToGlobal(QPoint(area.left() + 10, area.center().y())))


def instruct(me, title, text):
    me.click(me.at(title))
    me.fill("Instructions", text)


def _keep_typing(text):
    """Once the window is up: types into pro's instructions, says so, and never stops typing."""
    from pytestqt.qtbot import QtBot

    from studio.ui.window import Window

    [window] = [one for one in QApplication.topLevelWidgets() if isinstance(one, Window)]
    me = Person(QtBot(None), window)
    instruct(me, "pro", text)
    print("typed", flush=True)
    steadily = QTimer(window, interval=100)
    steadily.timeout.connect(lambda: me.type("."))
    steadily.start()


if __name__ == "__main__":
    from studio.cli import main
    from studio.ui.keeping.files import Files

    def open_and_type(files, path, open_at_start=Files.open_at_start):
        open_at_start(files, path)
        QTimer.singleShot(0, lambda: _keep_typing(sys.argv[2]))

    Files.open_at_start = open_and_type
    sys.exit(main(sys.argv[1:2]))
