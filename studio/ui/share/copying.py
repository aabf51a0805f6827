"""A button that copies, and says that it has."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QGuiApplication
from PySide6.QtWidgets import QPushButton

from studio.ui.widgets import button

_DONE = "Copied"


def copy_button(title: str, text: Callable[[], str], role: str = "") -> QPushButton:
    def copy() -> None:
        QGuiApplication.clipboard().setText(text())
        # Of two buttons, only the one whose text is on the clipboard may say so.
        for earlier in made.window().findChildren(QTimer, _DONE):
            earlier.timeout.emit()
        made.setMinimumWidth(made.width())
        made.setText(_DONE)
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(made, _DONE))
        timer.start()

    made = button(title, copy, role)
    timer = QTimer(made, singleShot=True, interval=1500)
    timer.setObjectName(_DONE)
    timer.timeout.connect(lambda: made.setText(title))
    made.setAccessibleName(title)
    return made
