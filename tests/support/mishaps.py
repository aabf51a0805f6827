"""The real app in a process of its own, in which things go wrong. It prints what the person sees."""

import asyncio
import ctypes
import logging
import sys
import threading
import traceback

from PySide6.QtCore import QTimer, qWarning
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication
from pytestqt.qt_compat import qt_api
from pytestqt.qtbot import QtBot

from studio.cli import main
from studio.ui.keeping import autosave
from studio.ui.keeping.files import Files
from studio.ui.window import Window
from tests.support.keeping import instruct
from tests.support.person import Person
from tests.support.screens import look

SECRET = "planted words"


def _fail(kind):
    raise kind(SECRET)


class _Unraisable:
    def __del__(self):
        _fail(BufferError)


def _in_a_task(me):
    async def fail():
        _fail(EOFError)

    async def begin(_):
        asyncio.create_task(fail())  # noqa: RUF006

    me.window.runtime.performer.errand(begin)


def _tell(*words):
    print(*words, file=sys.__stdout__, flush=True)


def faults(me):
    # Only a fault can bring the draft to disk.
    autosave._SOON = 10**8
    drafts = me.window.runtime.home.drafts
    for text, cause in {
        "slot": lambda: QTimer.singleShot(0, lambda: _fail(KeyError)),
        "thread": threading.Thread(target=_fail, args=(IndexError,)).start,
        "task": lambda: _in_a_task(me),
        "finaliser": lambda: _Unraisable() and None,
    }.items():
        instruct(me, "pro", text)
        cause()
        me.dialog()
        [draft] = drafts.glob("*/draft.json")
        _tell(text, f'"{text}"' in draft.read_text(), me.sees().splitlines()[1])
        look(me, "fault")
        me.click("Carry on")

    qWarning(f"Unknown colour '{SECRET}'")
    logging.getLogger("some.library").warning("It holds %s", SECRET)
    ticks = []
    again = QTimer(me.window, interval=0)
    again.timeout.connect(lambda: (ticks.append(1), _fail(ZeroDivisionError)))
    again.start()
    me.dialog()
    me.click("Report a problem…")
    report = me.wait_for(me.find("The report").toPlainText)
    me.press("Escape")
    so_far = len(ticks)
    me.wait_for(lambda: len(ticks) > so_far + 5)
    _tell("buried" if me.front() is not me.window else "usable")
    again.stop()
    _tell(report)


def crash(me):
    instruct(me, "pro", "Before the crash")
    drafts = me.window.runtime.home.drafts
    me.wait_for(lambda: any("Before the crash" in one.read_text() for one in drafts.glob("*/draft.json")))
    ctypes.string_at(0)


def show(me):
    look(me, "after-a-mishap")
    _tell(me.sees())
    _tell(me.team()["nodes"])


def _in_the_window(act):
    qt_api.set_qt_api("pyside6")

    def go(files):
        try:
            act(Person(QtBot(None), files._window))
        except BaseException:
            _tell(traceback.format_exc())
        files.leave()
        QApplication.exit()

    def open_and_go(files, path, open_at_start=Files.open_at_start):
        QTimer.singleShot(0, lambda: go(files))
        open_at_start(files, path)

    Files.open_at_start = open_and_go


def _without_a_window():
    def read():
        box = QApplication.activeModalWidget()
        next(one for one in box.buttons() if one.text() == "Copy the report").click()
        _tell(box.isVisible(), box.text(), QGuiApplication.clipboard().text())
        box.reject()

    def build(*_):
        QTimer.singleShot(0, read)
        _fail(LookupError)

    Window._build = build
    QGuiApplication.platformName = lambda: "with a person"


if __name__ == "__main__":
    if sys.argv[1] == "start":
        _without_a_window()
    elif sys.argv[1] == "reopen":
        Files.open = lambda *_: _fail(LookupError)
        _in_the_window(lambda me: me.dialog() and show(me))
    else:
        _in_the_window(globals()[sys.argv[1]])
    # As under Windows' pythonw.
    sys.stdout = sys.stderr = None
    sys.exit(main(sys.argv[2:]))
