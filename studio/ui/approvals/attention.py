"""Knows whether the user is in the middle of something that a dialog would break into."""

import time

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence, QMouseEvent, QWindow
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QMenuBar,
    QPlainTextEdit,
    QTextEdit,
    QWidget,
)

RETURN_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_MODIFIERS = (Qt.Key.Key_Shift, Qt.Key.Key_Control, Qt.Key.Key_Alt, Qt.Key.Key_AltGr, Qt.Key.Key_Meta)
_PART_OF_WRITING = (
    QKeySequence.StandardKey.Save,
    QKeySequence.StandardKey.Undo,
    QKeySequence.StandardKey.Redo,
)
_SECONDS_BETWEEN_KEYS = 1.5


def has_person() -> bool:
    """Without a display, only a script gives input, and nobody could see a notification."""
    return QGuiApplication.platformName() != "offscreen"


def reaction_time() -> float:
    """The seconds that a hand goes on with what it was doing after the screen has changed."""
    return 0.6 * has_person()


def is_away() -> bool:
    return QGuiApplication.applicationState() != Qt.ApplicationState.ApplicationActive


def takes_text(widget: QWidget | None) -> bool:
    if isinstance(widget, QComboBox):
        return widget.isEditable()
    return (
        isinstance(widget, QLineEdit | QPlainTextEdit | QTextEdit | QAbstractSpinBox)
        and not widget.isReadOnly()
    )


def _lines_in(widget: QWidget | None) -> int:
    return widget.document().blockCount() if isinstance(widget, QPlainTextEdit | QTextEdit) else 0


class Attention(QObject):
    """Listens at the windows, which get few events. A filter on the application would get every paint."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._is_writing = False
        """It lasts through any pause for thought, until the text is sent or the user turns elsewhere."""
        self._quiet_at = 0.0
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusWindowChanged.connect(self._listen_at)
        application.focusChanged.connect(self._follow_focus)
        self._listen_at(application.focusWindow())

    def is_free(self) -> bool:
        focus = QApplication.focusWidget()
        return not (
            is_away()
            or time.monotonic() < self._quiet_at
            or QApplication.mouseButtons()
            or QApplication.activePopupWidget()
            or QApplication.activeModalWidget() not in (None, self._window)
            or QApplication.activeWindow() not in (None, self._window)
            or isinstance(focus, QMenuBar)
            or (self._is_writing and takes_text(focus))
        )

    def _listen_at(self, handle: QWindow | None) -> None:
        if handle:
            handle.installEventFilter(self)
            self._hold_off(reaction_time())

    def _follow_focus(self, _: QWidget | None, focus: QWidget | None) -> None:
        """What an input method composes goes straight to the box, with no key press."""
        if focus and takes_text(focus):
            focus.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind == QEvent.Type.InputMethod:
            self._is_writing |= bool(event.preeditString() or event.commitString())  # type: ignore[attr-defined]
        elif not watched.isWindowType():
            pass
        elif kind == QEvent.Type.Wheel:
            self._hold_off(reaction_time())
        elif kind == QEvent.Type.MouseButtonRelease and isinstance(event, QMouseEvent):
            self._clicked(event)
        elif isinstance(event, QKeyEvent) and event.key() not in _MODIFIERS:
            if kind == QEvent.Type.KeyPress:
                self._pressed(event)
            elif kind == QEvent.Type.ShortcutOverride and not any(map(event.matches, _PART_OF_WRITING)):
                # Unless it is a command's shortcut, its press follows at once.
                self._is_writing, self._quiet_at = False, time.monotonic() + reaction_time()
        return False

    def _pressed(self, event: QKeyEvent) -> None:
        focus = QApplication.focusWidget()
        if event.key() in RETURN_KEYS or (event.key() == Qt.Key.Key_Space and not takes_text(focus)):
            self._is_writing, self._quiet_at = takes_text(focus), time.monotonic() + reaction_time()
            lines = _lines_in(focus)
            QTimer.singleShot(0, self, lambda: self._after_return(lines))
        else:
            self._is_writing = True
            self._hold_off(_SECONDS_BETWEEN_KEYS)

    def _after_return(self, lines: int) -> None:
        """It has either begun a new line or sent the text. Further keys may have come meanwhile."""
        is_last = self._quiet_at <= time.monotonic() + reaction_time()
        if is_last and _lines_in(QApplication.focusWidget()) <= lines:
            self._is_writing = False

    def _clicked(self, event: QMouseEvent) -> None:
        self._quiet_at = time.monotonic() + reaction_time()
        # A list that was opened from a text box, such as of results to insert, leads back into it.
        if not QApplication.activePopupWidget():
            focus = QApplication.focusWidget()
            is_inside = focus and focus.rect().contains(focus.mapFromGlobal(event.globalPosition().toPoint()))
            self._is_writing = bool(is_inside) and takes_text(focus)

    def _hold_off(self, seconds: float) -> None:
        self._quiet_at = max(self._quiet_at, time.monotonic() + seconds)
