"""The real app. Each line of its input names an act for `Sitter`, or asks for the counts."""

import contextlib
import json
import os
import sys
import traceback

from PySide6.QtCore import QSocketNotifier, qInstallMessageHandler
from pytestqt.qt_compat import qt_api
from pytestqt.qtbot import QtBot

from studio.cli import main
from studio.ui.keeping.files import Files
from tests.campaigns.soak.counting import counts
from tests.campaigns.soak.sitter import Sitter, all_widgets


def _descendants(window):
    """From Qt's printout, since `findChildren` would leave a wrapper behind for each."""
    lines = []
    before = qInstallMessageHandler(lambda *said: lines.append(said[-1]))
    window.dumpObjectTree()
    qInstallMessageHandler(before)
    assert lines
    return len(lines)


def _counts(window):
    return counts() | {
        "widgets": len(all_widgets()),
        "qt_objects": _descendants(window),
        "canvas_items": len(window.canvas.board.items()),
    }


def _attend(window):
    """It returns to the app's own event loop after each act, since only that deletes what is to go later."""
    qt_api.set_qt_api("pyside6")
    sitter = Sitter(QtBot(None), window)
    orders = QSocketNotifier(0, QSocketNotifier.Type.Read, window)

    def obey():
        orders.setEnabled(False)
        if not (line := os.read(0, 65536)):
            window.files.leave()
            return
        act, *given = json.loads(line)
        try:
            reply = _counts(window) if act == "count" else getattr(sitter, act)(*given) or {}
        except Exception:
            reply = {"failure": f"{traceback.format_exc()}\nOn show:\n{sitter.sees()}"}
        # If the campaign was killed meanwhile, the end of the input follows.
        with contextlib.suppress(BrokenPipeError):
            print(json.dumps(reply), flush=True)
        orders.setEnabled(True)

    orders.activated.connect(obey)


if __name__ == "__main__":

    def open_and_attend(files, path, open_at_start=Files.open_at_start):
        open_at_start(files, path)
        _attend(files._window)

    Files.open_at_start = open_and_attend
    sys.exit(main([]))
