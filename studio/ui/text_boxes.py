"""Text boxes that edit the project, and so leave undo to its one history."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent, QTextOption
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from studio.values import shared_start

_SHORTCUT = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.MetaModifier
_MOVES = range(Qt.Key.Key_Home, Qt.Key.Key_PageDown + 1)


class Burst:
    """Typing undoes as one step until the user clicks, moves the caret, selects, pastes or leaves the box."""

    number = 0

    @classmethod
    def note(cls, event: QEvent) -> None:
        if isinstance(event, QKeyEvent):
            # AltGr, which types a letter, is Ctrl and Alt on Windows.
            is_shortcut = (
                event.modifiers() & _SHORTCUT and not event.modifiers() & Qt.KeyboardModifier.AltModifier
            )
            cls.number += event.type() == QEvent.Type.ShortcutOverride and bool(
                is_shortcut or event.key() in _MOVES
            )
        elif event.type() in (QEvent.Type.FocusIn, QEvent.Type.MouseButtonPress):
            cls.number += 1


def _claims_undo(event: QEvent) -> bool:
    keys = (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)
    return (
        event.type() == QEvent.Type.ShortcutOverride
        and isinstance(event, QKeyEvent)
        and any(map(event.matches, keys))
    )


class LineEditor(QLineEdit):
    def event(self, event: QEvent) -> bool:
        Burst.note(event)
        return not _claims_undo(event) and super().event(event)


class TextEditor(QPlainTextEdit):
    def __init__(self, *, is_one_line: bool = False) -> None:
        """One line still wraps, since the inspector is narrow, but takes no break from the keyboard."""
        super().__init__(tabChangesFocus=True, undoRedoEnabled=False)
        self._is_one_line = is_one_line

    def text(self) -> str:
        return exact_text(self)

    def show_text(self, text: str) -> None:
        before = self.text()
        set_any_text(self, text)
        if self.hasFocus():
            cursor = self.textCursor()
            cursor.setPosition(len(text[: end_of_change(before, text)].encode("utf-16-le", "replace")) // 2)
            self.setTextCursor(cursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        Burst.note(event)
        super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self._is_one_line or event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        Burst.note(event)
        return not _claims_undo(event) and super().event(event)


def end_of_change(before: str, after: str) -> int:
    """Where the caret belongs after an undo."""
    start = shared_start(before, after)
    return len(after) - shared_start(before[start:][::-1], after[start:][::-1])


def set_any_text(box: QPlainTextEdit, text: str) -> None:
    wrap_to_suit(box, text)
    box.setPlainText(text)


def wrap_to_suit(box: QPlainTextEdit, text: str) -> None:
    """Wrapping at words takes Qt a time that grows with the square of the longest, such as encoded data."""
    has_long_word = any(len(word) > 2000 for word in text.replace("\n", " ").split(" "))
    modes = QTextOption.WrapMode
    box.setWordWrapMode(modes.WrapAnywhere if has_long_word else modes.WrapAtWordBoundaryOrAnywhere)


def exact_text(box: QPlainTextEdit) -> str:
    """Unlike `toPlainText`, this keeps no-break spaces."""
    return plain_breaks(box.document().toRawText())


def plain_breaks(raw: str) -> str:
    return raw.replace("\u2029", "\n").replace("\u2028", "\n")
