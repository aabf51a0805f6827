"""Says why the window did not open to somebody who has no terminal to read it in."""

import contextlib
import ctypes
import os
import shutil
import subprocess
import sys
import textwrap

_TITLE = "Supervisor Studio cannot start"


def tell_why(message: str) -> None:
    if _has_terminal():
        return
    # Qt aborts the process if it cannot start, so it is used only if it has done so already.
    widgets = sys.modules.get("PySide6.QtWidgets")
    if widgets and widgets.QApplication.instance():
        _tell_with_qt(message)
    else:
        tell_without_qt(message)


def _has_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def _tell_with_qt(message: str) -> None:
    """In Qt's own box, since the app's theme or widgets may be what failed."""
    from PySide6.QtCore import Qt
    from PySide6.QtGui import QGuiApplication
    from PySide6.QtWidgets import QMessageBox

    from studio.runtime.doctor.report import examine

    if QGuiApplication.platformName() == "offscreen":
        return
    report = examine(lambda: None).as_text()
    box = QMessageBox(QMessageBox.Icon.Critical, _TITLE, f"{_TITLE}.\n\n{message}")
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDetailedText(report)
    copy = box.addButton("Copy the report", QMessageBox.ButtonRole.ActionRole)
    # The box stays, since on X11 the clipboard ends with its app.
    copy.clicked.disconnect()
    copy.clicked.connect(lambda: QGuiApplication.clipboard().setText(report))
    box.setDefaultButton(box.addButton("Close", QMessageBox.ButtonRole.RejectRole))
    box.exec()


def tell_without_qt(message: str) -> None:
    if _has_terminal() or os.environ.get("QT_QPA_PLATFORM", "").startswith("offscreen"):
        return
    if sys.platform == "win32":
        ctypes.windll.user32.MessageBoxW(None, message, _TITLE, 0x10)
        return
    # After the title, so that the message is never taken for an option or for markup.
    text = f"{_TITLE}.\n\n{message}"
    commands: list[tuple[str, ...]] = []
    if sys.platform == "darwin":
        script = ("on run given", "display alert (item 1 of given) as critical", "end run")
        commands = [("osascript", *(word for line in script for word in ("-e", line)), text)]
    elif os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        commands = [
            ("zenity", "--error", "--no-markup", "--text", text),
            ("kdialog", "--error", text),
            ("xmessage", "-center", "\n".join(textwrap.fill(line, 76) for line in text.splitlines())),
            ("notify-send", "--urgency=critical", _TITLE, text),
        ]
    if command := next((one for one in commands if shutil.which(one[0])), None):
        nothing = subprocess.DEVNULL
        # Not waited for, so that a script which started the app gets its exit code at once.
        with contextlib.suppress(OSError):
            subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True)
