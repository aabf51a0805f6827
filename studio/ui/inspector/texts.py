"""Editors for plain text and for code, and what ties any box of several lines to its value."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QPlainTextEdit

from studio.ui import theme
from studio.ui.inspector.binding import Binding, Field
from studio.ui.text_boxes import TextEditor
from studio.values import as_text

_FRAME = 17


class _Code(TextEditor):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Tab moves the focus on, so a new line keeps the indentation instead."""
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
            return
        line = self.textCursor().block().text()[: self.textCursor().positionInBlock()]
        self.insertPlainText("\n" + line[: len(line) - len(line.lstrip())] + "    " * line.endswith(":"))
        self.ensureCursorVisible()


def prose(binding: Binding, fewest: int = 2) -> Field:
    editor = TextEditor()
    grow(editor, fewest, 10)
    return Field(binding.labelled(editor), bound(binding, editor))


def code(binding: Binding) -> Field:
    editor = _Code()
    editor.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
    editor.setFont(theme.fixed_font(12))
    grow(editor, 7, 20)
    return Field(binding.labelled(editor), bound(binding, editor))


def grow(editor: TextEditor, fewest: int, most: int) -> None:
    """Its height follows its lines."""

    def fit() -> None:
        # Lines that do not wrap may need room for a scroll bar below them.
        unwrapped = editor.lineWrapMode() == QPlainTextEdit.LineWrapMode.NoWrap
        lines, block = int(unwrapped), editor.document().firstBlock()
        while block.isValid() and lines <= most:
            # Qt wraps a paragraph only when somebody asks for its size.
            editor.document().documentLayout().blockBoundingRect(block)
            lines, block = lines + block.lineCount(), block.next()
        lines = max(fewest, lines)
        editor.setFixedHeight(min(lines, most) * editor.fontMetrics().lineSpacing() + _FRAME)
        editor.setVerticalScrollBarPolicy(
            Qt.ScrollBarPolicy.ScrollBarAsNeeded if lines > most else Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        )

    soon = QTimer(editor, singleShot=True)
    soon.timeout.connect(fit)
    editor.document().documentLayout().documentSizeChanged.connect(lambda: soon.start())
    fit()


def bound(binding: Binding, editor: TextEditor) -> Callable[[], None]:
    """Makes the editor write as it is typed in. Returns what refreshes it."""
    editor.setPlaceholderText(binding.hints.get("placeholder", ""))
    # The value in the project, and the text that stands for it here.
    value: object = ""
    text = ""

    def typed() -> None:
        nonlocal value, text
        # A change of looks counts as a change of text too, and must not make an edit.
        if editor.text() != text:
            value = text = editor.text()
            binding.write(text, typing=binding)

    def refresh() -> None:
        nonlocal value, text
        if binding.read() != value:
            value = binding.read()
            with QSignalBlocker(editor):
                editor.show_text("" if value is None else as_text(value, indent=2))
            text = editor.text()

    editor.textChanged.connect(typed)
    return refresh
