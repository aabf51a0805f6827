"""A dialog that nothing decides by accident."""

from collections.abc import Sequence

from PySide6.QtCore import QCoreApplication, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QPaintEvent
from PySide6.QtWidgets import QApplication, QPushButton, QWidget
from shiboken6 import isValid

from studio.ui.approvals import attention
from studio.ui.dialogs import Dialog

_COMMAND_KEYS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.MetaModifier


class GuardedDialog(Dialog):
    """Its deciding buttons come alive once it has been seen. No control has the focus until it is chosen."""

    def __init__(self, parent: QWidget, title: str, width: int) -> None:
        super().__init__(parent, title, width)
        self._deciding: Sequence[QPushButton] = ()
        self._is_unasked = False
        self._left: QWidget | None = None
        """The text box that it took the focus from."""
        self._is_guarding = False
        self._guard = QTimer(self, singleShot=True, interval=round(attention.reaction_time() * 1000))
        self._guard.timeout.connect(lambda: self._set_guard(False))

    def guard(self, *deciding: QPushButton) -> None:
        """Ctrl+Return in one of its boxes presses the last."""
        self._deciding = deciding
        self._set_guard(self._guard.interval() > 0)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFocus()

    def open_unasked(self) -> None:
        focus = QApplication.focusWidget()
        self._is_unasked, self._left = True, focus if attention.takes_text(focus) else None
        self.open()

    def _set_guard(self, is_guarding: bool) -> None:
        self._is_guarding = is_guarding
        for one in self._deciding:
            one.setEnabled(not is_guarding)

    def paintEvent(self, event: QPaintEvent) -> None:
        """The time counts from when it can be seen, which on a busy computer is long after it is shown."""
        super().paintEvent(event)
        if self._is_guarding and not self._guard.isActive():
            self._guard.start()

    def focusNextPrevChild(self, is_forward: bool) -> bool:
        if self._is_unasked and self._is_guarding:
            self._guard.start()
            return True
        return super().focusNextPrevChild(is_forward)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        focus, is_command = self.focusWidget(), bool(event.modifiers() & _COMMAND_KEYS)
        if event.key() in attention.RETURN_KEYS:
            is_in_box = focus is not self and not isinstance(focus, QPushButton)
            pressed = self._deciding[-1] if is_command and is_in_box and self._deciding else focus
            if isinstance(pressed, QPushButton) and not event.isAutoRepeat():
                pressed.click()
        elif focus is self and _is_typing(event):
            self._pass_back(event)
        else:
            super().keyPressEvent(event)

    def _pass_back(self, event: QKeyEvent) -> None:
        """The user began to type just as it opened, or has not looked up yet."""
        if self._left and isValid(self._left):
            QCoreApplication.sendEvent(self._left, event)
        if self._is_unasked and self._guard.interval():
            self._set_guard(True)
            self._guard.start()


def _is_typing(event: QKeyEvent) -> bool:
    """By its text, since AltGr counts as Ctrl and Alt on Windows."""
    return event.key() == Qt.Key.Key_Backspace or (event.text().isprintable() and bool(event.text()))
