"""Lays one request or decision out for reading. No text in it is taken for markup."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFont, QTextBlockFormat, QTextCharFormat, QTextCursor, QTextOption
from PySide6.QtWidgets import QTextEdit

from studio.ui import theme
from studio.ui.approvals.changes import compared
from studio.ui.approvals.marks import Marks
from studio.ui.approvals.words import AFTER, BEFORE, Row
from studio.ui.widgets import button

_AT_FIRST = 20_000
_NAMES_WIDTH = 96


class Sheet(QTextEdit):
    def __init__(self) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True, undoRedoEnabled=False)
        self.setAccessibleName("Details")
        self.setTextInteractionFlags(
            self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self._row: Row | None = None
        self.more = button("Show all of it", lambda: self._lay_out(whole=True), "link")
        """Its owner places this. It shows while a long text is cut short, to keep the list quick."""
        Marks(self.document())

    def show_row(self, row: Row | None) -> None:
        if row and row != self._row:
            self._row = row
            self._lay_out()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and getattr(self, "_row", None):
            self._lay_out()

    def _lay_out(self, *, whole: bool = False) -> None:
        assert self._row
        row, cursor = self._row, QTextCursor(self.document())
        is_long = any(len(text) > _AT_FIRST for _, text in row.passages)
        self.more.setVisible(is_long and not whole)
        self.clear()
        # Wrapping at words takes Qt a time that grows with the square of the longest.
        modes = QTextOption.WrapMode
        self.setWordWrapMode(modes.WrapAnywhere if is_long else modes.WrapAtWordBoundaryOrAnywhere)
        cursor.beginEditBlock()
        cursor.insertText(row.title, _ink("text", 15, QFont.Weight.DemiBold))
        if row.state:
            _begin(cursor, 2).insertText(row.state, _ink(row.token, 12, QFont.Weight.DemiBold))
        for at, (name, text) in enumerate(row.facts):
            _begin(cursor, 2 if at else 10, _NAMES_WIDTH).insertText(f"{name}\t", _ink("muted", 12))
            cursor.insertText(text, _ink("text", 12))
        texts = {name: text if whole else text[:_AT_FIRST] for name, text in row.passages}
        pieces = {name: [(text, False)] for name, text in texts.items()}
        # What is cut short would seem to differ at its end.
        if BEFORE in texts and (whole or not is_long):
            pieces[BEFORE], pieces[AFTER] = compared(texts[BEFORE], texts[AFTER])
        for name, text in row.passages:
            _begin(cursor, 14).insertText(name, _ink("muted", 12, QFont.Weight.DemiBold))
            _begin(cursor, 0)
            for piece, is_changed in pieces[name]:
                cursor.insertText(piece, _changed(name == AFTER) if is_changed else _ink("text", 13))
            if len(text) > _AT_FIRST and not whole:
                rest = f"… and {len(text) - _AT_FIRST:,} more characters"
                _begin(cursor, 2).insertText(rest, _ink("warning", 12))
        cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)


def _begin(cursor: QTextCursor, above: int, hanging: int = 0) -> QTextCursor:
    block = QTextBlockFormat()
    block.setTopMargin(above)
    if hanging:
        block.setLeftMargin(hanging)
        block.setTextIndent(-hanging)
        block.setTabPositions([QTextOption.Tab(hanging, QTextOption.TabType.LeftTab)])
    cursor.insertBlock(block)
    return cursor


def _changed(is_added: bool) -> QTextCharFormat:
    style = _ink("text", 13)
    style.setBackground(theme.colour("good_soft" if is_added else "danger_soft"))
    style.setFontUnderline(is_added)
    style.setFontStrikeOut(not is_added)
    return style


def _ink(token: str, pixels: int, weight: QFont.Weight = QFont.Weight.Normal) -> QTextCharFormat:
    style = QTextCharFormat()
    style.setFont(theme.font(pixels, weight))
    style.setForeground(theme.colour(token))
    return style
