import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from studio.runtime.runs import Runtime
from studio.ui.window import Window
from tests.support.person import Person
from tests.support.teams import project, written


@pytest.fixture
def launch(qtbot, home):
    """Each call is a new start of the app, after the one before has ended."""
    running = []

    def end():
        for window, runtime in running:
            window.control.watch.stop()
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


@pytest.fixture
def blank(launch, server, tmp_path):
    """An empty canvas with room for five columns, and the scripted server as the default model."""
    me = launch(written(tmp_path, project({}, server) | {"extensions": {}}))
    me.click("Zoom out")
    me.click("Zoom out")
    return me
