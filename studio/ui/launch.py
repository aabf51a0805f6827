"""Starts the application."""

import contextlib
import signal
import sys
from pathlib import Path

from studio.errors import StudioError
from studio.runtime.faults import Catcher
from studio.runtime.home import Home
from studio.runtime.runs import Runtime
from studio.ui.system import require_desktop


def launch(file: Path | None, catcher: Catcher) -> int:
    require_desktop()

    try:
        from PySide6.QtCore import QTimer

        from studio.ui.desktop import Application, open_given_files
    except ImportError as error:
        message = f"Qt, which draws the window, does not load: {error}. Install the app again."
        raise StudioError("library_missing", message) from None
    from studio.ui.faults import Faults, logging_qt
    from studio.ui.window import Window

    # A busy performer thread must hand the interpreter back to the window well within a frame.
    sys.setswitchinterval(0.0005)
    with contextlib.ExitStack() as running:
        running.enter_context(logging_qt(catcher))
        application = Application()
        home = Home.find()
        with contextlib.suppress(StudioError):
            home.make(home.folder)
        catcher.catch_crashes()
        runtime = running.enter_context(Runtime(home))
        catcher.keys = lambda: runtime.secrets.redactor
        window = Window(runtime)
        faults = Faults(window, catcher)
        running.enter_context(faults.shown())
        signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))

        def leave() -> None:
            window.files.leave()
            application.exit()

        for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), lambda *_: QTimer.singleShot(0, leave))
        # A desktop that logs out asks this first, and may then end the app without another word.
        application.commitDataRequest.connect(lambda _: window.files.autosave.flush())
        application.aboutToQuit.connect(window.files.autosave.flush)
        # Python handles a signal only when it next runs some code of its own.
        heartbeat = QTimer(application, interval=300)
        heartbeat.timeout.connect(lambda: None)
        heartbeat.start()
        open_given_files(application, window)
        window.show()
        try:
            window.files.open_at_start(file)
        except Exception as error:
            # Or a project that is reopened at every start would keep the user out for good.
            catcher.caught(error)
        faults.tell_of_the_start()
        return application.exec()
