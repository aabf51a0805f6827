"""The real app in a process of its own, in which a person does all that should contact nothing.

It prints each contact that Python tried, and refuses it. To see native code too, run it under strace.
"""

import socket
import sys
import traceback
from pathlib import Path

_LOOK_UPS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr", "socket.getnameinfo")
_MARKDOWN = (
    "![a](http://pictures.invalid/a.png) <img src='https://pictures.invalid/b.png'> [c](http://links.invalid)"
)


def _refuse(event, given):
    goes_out = event in ("socket.connect", "socket.sendto") and given[0].family != socket.AF_UNIX
    if goes_out or event in (*_LOOK_UPS, "webbrowser.open"):
        print("contact:", event, given[-1] if goes_out else given[0], flush=True)
        raise OSError("refused by the test")


def _wander(window, folder):
    from pytestqt.qt_compat import qt_api
    from pytestqt.qtbot import QtBot

    from studio import bundled
    from tests.support.person import Person
    from tests.support.teams import agent, project, team, template, written

    qt_api.set_qt_api("pyside6")
    me = Person(QtBot(None), window)
    me.settle()
    assert window.page == "Home"
    for example in sorted(bundled.EXAMPLES.glob("*.json")):
        window.files.open(example, as_copy=True)
        me.settle()

    data = project(team({"t": template("{{ request }}"), "a": agent()}, "ask > a > t > answer"))
    priced = {"provider": "openai", "model": "gpt-4o"}
    data |= {"models": {"default": {"provider": "rehearsal"}, "priced": priced}}
    window.files.open(written(folder, data))
    me.paste(window.chat.question, _MARKDOWN)
    me.press("Return")
    assert me.outcome() == _MARKDOWN, me.answer()

    (shelf := folder / "shelf").mkdir()
    (shelf / "handbook.txt").write_text("Leave is thirty days.")
    me.drop([shelf], me.at("a"))
    me.click("Keep it to search")
    me.wait_for(lambda: "1 file, 1 passage" in me.sees())
    print(me.sees())
    me.click("Models")
    me.settle()
    me.press("Escape")
    me.click("History")
    me.press("Ctrl+K")
    me.type("report a problem")
    me.press("Return")
    me.wait_for(me.find("The report").toPlainText)
    me.press("Escape")
    print("wandered", flush=True)


def _in_the_window(folder):
    from PySide6.QtCore import QTimer

    from studio.ui.keeping.files import Files

    def go(files):
        try:
            _wander(files._window, folder)
        except BaseException:
            traceback.print_exc(file=sys.stdout)
        files.leave()

    def open_and_go(files, path, open_at_start=Files.open_at_start):
        open_at_start(files, path)
        QTimer.singleShot(0, lambda: go(files))

    Files.open_at_start = open_and_go


if __name__ == "__main__":
    sys.addaudithook(_refuse)
    from studio.cli import main

    if sys.argv[1] == "window":
        _in_the_window(Path(sys.argv[2]))
        sys.exit(main([]))
    sys.exit(max(main(command.split("|")) for command in sys.argv[1:]))
