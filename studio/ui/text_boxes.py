"""Text boxes that edit the project, and so leave undo to its one history."""

from PySide6.QtCore import QEvent
from PySide6.QtGui import QKeyEvent, QKeySequence, QTextOption
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit


def _claims_undo(event: QEvent) -> bool:
    keys = (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)
    return (
        event.type() == QEvent.Type.ShortcutOverride
        and isinstance(event, QKeyEvent)
        and any(map(event.matches, keys))
    )


class LineEditor(QLineEdit):
    def event(self, event: QEvent) -> bool:
        return not _claims_undo(event) and super().event(event)


class TextEditor(QPlainTextEdit):
    def event(self, event: QEvent) -> bool:
        return not _claims_undo(event) and super().event(event)


def set_any_text(box: QPlainTextEdit, text: str) -> None:
    """Wrapping at words takes Qt a time that grows with the square of the longest, such as encoded data."""
    has_long_word = any(len(word) > 2000 for word in text.replace("\n", " ").split(" "))
    modes = QTextOption.WrapMode
    box.setWordWrapMode(modes.WrapAnywhere if has_long_word else modes.WrapAtWordBoundaryOrAnywhere)
    box.setPlainText(text)


def exact_text(box: QPlainTextEdit) -> str:
    """Unlike `toPlainText`, this keeps no-break spaces."""
    return box.document().toRawText().replace("\u2029", "\n").replace("\u2028", "\n")
