"""Editors for templates, conditions and code."""

import re
from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent, QSyntaxHighlighter
from PySide6.QtWidgets import QPlainTextEdit

from studio.ui import theme
from studio.ui.inspector import mentions
from studio.ui.inspector.binding import Binding, Field
from studio.ui.text_boxes import TextEditor, exact_text
from studio.ui.widgets import menu_button
from studio.values import as_text

_FRAME = 17


class _Placeholders(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        for found in re.finditer(r"\{\{[^{]*?\}\}|\{%.*?%\}", text[:10_000]):
            start, length = (
                len(part.encode("utf-16-le", "replace")) // 2 for part in (text[: found.start()], found[0])
            )
            self.setFormat(start, length, theme.colour("accent_text"))


class _OneLine(TextEditor):
    """Wraps, since the inspector is narrow, but takes no line break from the keyboard."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)


class _Code(TextEditor):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Tab moves the focus on, so a new line keeps the indentation instead."""
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
            return
        line = self.textCursor().block().text()[: self.textCursor().positionInBlock()]
        self.insertPlainText("\n" + line[: len(line) - len(line.lstrip())] + "    " * line.endswith(":"))
        self.ensureCursorVisible()


def template(binding: Binding) -> Field:
    editor = _OneLine() if binding.hints.get("short") else TextEditor()
    _Placeholders(editor.document())
    lines = (1, 4) if binding.hints.get("short") else (3, 12) if binding.within else (5, 12)
    return _with_picker(binding, editor, _bound(binding, editor, *lines), "{{ %s }}")


def condition(binding: Binding) -> Field:
    editor = _OneLine()
    return _with_picker(binding, editor, _bound(binding, editor, 1, 5), "%s")


def code(binding: Binding) -> Field:
    editor = _Code(lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
    editor.setFont(theme.fixed_font(12))
    return Field(binding.labelled(editor), _bound(binding, editor, 7, 20))


def _with_picker(binding: Binding, editor: TextEditor, refresh: Callable[[], None], form: str) -> Field:
    def insert(expression: str) -> None:
        editor.insertPlainText(form % expression)
        editor.setFocus()

    picker = menu_button(
        "Insert", lambda menu: mentions.offer(menu, binding.mentions(), insert), "link", "plus"
    )
    picker.setAccessibleName(f"Insert into {binding.named(binding.title)}")
    return Field(binding.labelled(editor, picker), refresh)


def _bound(binding: Binding, editor: TextEditor, fewest: int, most: int) -> Callable[[], None]:
    """Makes the editor write as it is typed in, and grow with its lines. Returns what refreshes it."""
    editor.setPlaceholderText(binding.hints.get("placeholder", ""))
    editor.setUndoRedoEnabled(False)
    editor.setTabChangesFocus(True)
    # The value in the project, and the text that stands for it here.
    value: object = ""
    text = ""

    def fit() -> None:
        # Lines that do not wrap may need room for a scroll bar below them.
        unwrapped = editor.lineWrapMode() == QPlainTextEdit.LineWrapMode.NoWrap
        lines = max(fewest, round(editor.document().size().height()) + unwrapped)
        editor.setFixedHeight(min(lines, most) * editor.fontMetrics().lineSpacing() + _FRAME)
        editor.setVerticalScrollBarPolicy(
            Qt.ScrollBarPolicy.ScrollBarAsNeeded if lines > most else Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        )

    def typed() -> None:
        nonlocal value, text
        # Highlighting counts as a change of text too, and must not make an edit.
        if exact_text(editor) != text:
            value = text = exact_text(editor)
            binding.write(text, typing=binding)

    def refresh() -> None:
        nonlocal value, text
        if binding.read() != value:
            value = binding.read()
            with QSignalBlocker(editor):
                editor.setPlainText("" if value is None else as_text(value, indent=2))
            text = exact_text(editor)

    editor.textChanged.connect(typed)
    editor.document().documentLayout().documentSizeChanged.connect(fit)
    fit()
    return refresh
