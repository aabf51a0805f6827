from pathlib import Path

import pytest
from PySide6.QtCore import QEvent, QObject, QUrl, Slot
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication

from studio.runtime.runs import Runtime
from studio.ui.window import Window
from tests.support.person import Person
from tests.support.teams import project, written


@pytest.fixture
def launch(qtbot, home, monkeypatch):
    """Each call is a new start of the app, after the one before has ended."""
    # Also on a real display, nobody is to be notified, and no click comes too soon.
    monkeypatch.setattr("studio.ui.approvals.attention.has_person", lambda: False)
    running = []

    def end():
        for window, runtime in running:
            window.control.watch.stop()
            window.closing.emit()
            window.document.history.blockSignals(True)
            window.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            runtime.close()
        running.clear()

    def start(path=None):
        end()
        runtime = Runtime(home)
        window = Window(runtime)
        running.append((window, runtime))
        window.resize(1366, 768)
        with qtbot.waitExposed(window):
            window.show()
        window.files.open_at_start(path)
        return Person(qtbot, window)

    yield start
    end()


class _Desktop(QObject):
    def __init__(self):
        super().__init__()
        self.opened = []

    @Slot(QUrl)
    def take(self, url):
        self.opened.append(Path(url.toLocalFile()))


@pytest.fixture
def desktop(qtbot):
    """The files and folders that the desktop has been asked to open."""
    handler = _Desktop()
    QDesktopServices.setUrlHandler("file", handler, "take")
    yield handler.opened
    QDesktopServices.unsetUrlHandler("file")


@pytest.fixture
def offline(server, monkeypatch):
    """No model can be downloaded, so Knowledge searches by words."""
    monkeypatch.setenv("HF_ENDPOINT", f"http://{server.address}")


@pytest.fixture
def blank(launch, server, tmp_path):
    """An empty canvas with room for five columns, and the scripted server as the default model."""
    me = launch(written(tmp_path, project({}, server) | {"extensions": {}}))
    me.click("Zoom out")
    me.click("Zoom out")
    return me
