"""Starts the application."""

import signal
import sys
from pathlib import Path
from types import TracebackType

from studio.runtime.faults import record_fault
from studio.runtime.home import Home
from studio.runtime.runs import Runtime
from studio.ui.system import require_desktop


def launch(file: Path | None) -> int:
    require_desktop()

    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from studio.ui.dialogs import tell
    from studio.ui.window import Window

    # A busy performer thread must hand the interpreter back to the window well within a frame.
    sys.setswitchinterval(0.0005)
    application = QApplication(["supervisor-studio"])
    application.setApplicationDisplayName("Supervisor Studio")
    with Runtime(Home.find()) as runtime:
        window = Window(runtime)
        reported: set[str] = set()

        def report(_: type[BaseException], error: BaseException, __: TracebackType | None) -> None:
            # Once only, or a fault in a timer would bury the window in dialogs.
            if type(error).__name__ not in reported:
                reported.add(type(error).__name__)
                tell(
                    window,
                    "That did not work",
                    f"{record_fault(runtime.home, error)} Your project is still open.",
                )

        sys.excepthook = report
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
        window.show()
        window.files.open_at_start(file)
        return application.exec()
