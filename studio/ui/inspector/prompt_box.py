"""A text box in which each placeholder is a chip that says its title. The text behind it stays as written."""

import re
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from PySide6.QtCore import QEvent, QMimeData, QPointF, QRect, QRectF, QSignalBlocker, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QFontMetricsF,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPyTextObject,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
)
from PySide6.QtWidgets import QToolTip

from studio.project.braces import KEPT_BRACES, pasted
from studio.project.expressions import PATH, Path, Tag, read_path, tags_in, write_path
from studio.project.format import Team
from studio.project.in_words import tag_in_words
from studio.ui import theme
from studio.ui.text_boxes import TextEditor, end_of_change, plain_breaks, wrap_to_suit
from studio.ui.widgets import tip

_MARK = "\ufffc"
_CHIP = QTextFormat.ObjectTypes.UserObject.value + 1
_WRITTEN, _WORDS, _INK = (QTextFormat.Property.UserProperty.value + at for at in range(1, 4))
_MOST_CHIPS = 500
_PADDING = 6
_GROUNDS = {"accent_text": "accent_soft", "danger": "danger_soft", "muted": "hover"}
_AS_TEXT = "text"
_PLAIN = re.compile(rf"{PATH}|^[A-Za-z_]\w*\.[\w.]+|{KEPT_BRACES}")


class _Chip(NamedTuple):
    written: str
    words: str
    ink: str


class _Painter(QPyTextObject):
    def __init__(self, box: "PromptBox", widest: int) -> None:
        super().__init__(box)
        self._widest = widest

    def intrinsicSize(self, doc: QTextDocument, position: int, format: QTextFormat) -> QSizeF:
        """Qt stands it on the baseline. It claims only what lies above, so lines keep their height."""
        words, around = format.stringProperty(_WORDS), QFontMetricsF(doc.defaultFont())
        if format.stringProperty(_INK) == _AS_TEXT:
            return QSizeF(around.horizontalAdvance(words), around.ascent())
        width = QFontMetricsF(theme.font(12)).horizontalAdvance(words) + 2 * _PADDING + 1
        return QSizeF(min(width, self._widest), around.ascent())

    def drawObject(
        self, painter: QPainter, rect: QRectF | QRect, doc: QTextDocument, position: int, format: QTextFormat
    ) -> None:
        words, ink, area = format.stringProperty(_WORDS), format.stringProperty(_INK), QRectF(rect)
        start = area.bottomLeft()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(doc.defaultFont() if ink == _AS_TEXT else theme.font(12))
        if ink != _AS_TEXT:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour(_GROUNDS[ink]))
            painter.drawRoundedRect(area.adjusted(1, 1, -1, QFontMetricsF(doc.defaultFont()).descent()), 5, 5)
            room = area.width() - 2 * _PADDING
            words = QFontMetricsF(painter.font()).elidedText(words, Qt.TextElideMode.ElideRight, room)
            start += QPointF(_PADDING, 0)
        painter.setPen(theme.colour(ink))
        painter.drawText(start, words)
        painter.restore()


class PromptBox(TextEditor):
    braces_typed = Signal()

    def __init__(
        self, team: Callable[[], Team], *, is_one_line: bool = False, widest_chip: int = 196
    ) -> None:
        super().__init__(is_one_line=is_one_line)
        self._team = team
        self._shows_chips = True
        self.document().documentLayout().registerHandler(_CHIP, _Painter(self, widest_chip))

    def text(self) -> str:
        return self._written(0, self.document().characterCount() - 1)

    def show_text(self, text: str) -> None:
        wrap_to_suit(self, text)
        text = text.replace("\r\n", "\n")
        self._rebuild(text, end_of_change(self.text(), text) if self.hasFocus() else 0, open_at=None)

    def toPlainText(self) -> str:
        return self.text()

    def show_chips(self, wanted: bool) -> None:
        self._shows_chips = wanted
        self._tidy()

    def insert_path(self, path: Path) -> None:
        self.insertPlainText(f"{{{{ {write_path(path)} }}}}")
        self.setFocus()
        self._tidy()

    def type_on(self, text: str) -> None:
        self.insertPlainText(text)
        self._tidy()

    def _cursor(self, start: int, end: int) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.setPosition(start)
        cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def _chip_at(self, position: int) -> _Chip | None:
        if self.document().characterAt(position) != _MARK:
            return None
        look = self._cursor(position, position + 1).charFormat()
        is_chip = look.objectType() == _CHIP
        return _Chip(*map(look.stringProperty, (_WRITTEN, _WORDS, _INK))) if is_chip else None

    def _pieces(self, start: int, end: int) -> list[str | _Chip]:
        """Text and chips in turn, with text at both ends."""
        first, *rest = plain_breaks(self._cursor(start, end).selectedText()).split(_MARK)
        pieces: list[str | _Chip] = [first]
        position, last = start + _units(first), first
        for text in rest:
            if chip := self._chip_at(position):
                pieces += [chip, last := text]
            else:
                pieces[-1] = last = last + _MARK + text
            position += 1 + _units(text)
        return pieces

    def _written(self, start: int, end: int) -> str:
        return "".join(one if isinstance(one, str) else one.written for one in self._pieces(start, end))

    def _wanted(self, text: str, open_at: int | None) -> list[str | _Chip]:
        """The tag around `open_at` is being edited, and stays text."""
        pieces: list[str | _Chip] = []
        at = 0
        for tag in islice(tags_in(text), _MOST_CHIPS * self._shows_chips):
            is_open = open_at is not None and tag.start < open_at < tag.end
            if not is_open and (chip := self._chip_for(tag, text[tag.start : tag.end])):
                pieces += [text[at : tag.start], chip]
                at = tag.end
        return [*pieces, text[at:]]

    def _chip_for(self, tag: Tag, written: str) -> _Chip | None:
        team = self._team()
        if not (words := tag_in_words(tag, team)) or (tag.opener == "{{" and not _PLAIN.search(tag.inner)):
            return None
        path = read_path(tag.inner)
        if path and path[0] in ("results", "details") and path[1] not in team.nodes:
            return _Chip(written, f"{words} (unknown)", "danger")
        if re.fullmatch(KEPT_BRACES, tag.inner):
            return _Chip(written, words, _AS_TEXT)
        return _Chip(written, words, "accent_text" if tag.opener == "{{" else "muted")

    def _tidy(self, *, is_left: bool = False) -> None:
        """Makes chips of the tags that have been finished."""
        cursor = self.textCursor()
        if cursor.hasSelection() and self._shows_chips and not is_left:
            return
        text, offset = self.text(), len(self._written(0, cursor.position()))
        open_at = None if is_left else offset
        if self._wanted(text, open_at) != self._pieces(0, self.document().characterCount() - 1):
            self._rebuild(text, offset, open_at)

    def _rebuild(self, text: str, offset: int, open_at: int | None) -> None:
        """`offset` is the cursor's place in the text as written."""
        scrolled = self.verticalScrollBar().value()
        with QSignalBlocker(self):
            cursor = self._cursor(0, self.document().characterCount() - 1)
            cursor.beginEditBlock()
            cursor.removeSelectedText()
            position = 0
            for piece in self._wanted(text, open_at):
                look = QTextCharFormat()
                if isinstance(piece, str):
                    position += _units(piece[: max(offset, 0)])
                    offset -= len(piece)
                    cursor.insertText(piece, look)
                    continue
                position += offset > 0
                offset -= len(piece.written)
                look.setObjectType(_CHIP)
                for key, value in zip((_WRITTEN, _WORDS, _INK), piece, strict=True):
                    look.setProperty(key, value)
                cursor.insertText(_MARK, look)
            cursor.endEditBlock()
            cursor.setPosition(min(position, cursor.position()))
            self.setTextCursor(cursor)
        self.verticalScrollBar().setValue(scrolled)

    def _chip_under(self, event: QMouseEvent | QHelpEvent) -> tuple[int, _Chip] | None:
        point = event.pos() if isinstance(event, QHelpEvent) else event.position().toPoint()
        cursor = self.cursorForPosition(point)
        position = cursor.position() - (self.cursorRect(cursor).x() > point.x())
        return (position, chip) if position >= 0 and (chip := self._chip_at(position)) else None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        cursor = self.textCursor()
        before = self._cursor(max(0, cursor.position() - 2), cursor.position()).selectedText()
        if event.text() == "{" and before.endswith("{") and before != "{{" and not cursor.hasSelection():
            # Left in the text, they would be reported as a mistake while a result is being chosen.
            cursor.deletePreviousChar()
            self.braces_typed.emit()
            return
        super().keyPressEvent(event)
        self._tidy()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self._tidy()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not (found := self._chip_under(event)):
            super().mouseDoubleClickEvent(event)
            return
        inside = len(self._written(0, found[0])) + len(found[1].written[:-2].rstrip())
        self._rebuild(self.text(), inside, inside)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self._tidy(is_left=True)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (found := self._chip_under(event)):
            QToolTip.showText(event.globalPos(), tip(f"{found[1].written}\nDouble-click to edit it."), self)
            return True
        return super().viewportEvent(event)

    def createMimeDataFromSelection(self) -> QMimeData:
        data, cursor = QMimeData(), self.textCursor()
        data.setText(self._written(cursor.selectionStart(), cursor.selectionEnd()))
        return data

    def insertFromMimeData(self, source: QMimeData) -> None:
        wrap_to_suit(self, self.text() + source.text())
        self.type_on(pasted(source.text()))
        self.ensureCursorVisible()


def _units(text: str) -> int:
    """Qt counts in UTF-16."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
