"""Sets parsed Markdown into a text document. Only text and formats go in, so there is nothing to load."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import (
    QFont,
    QFontMetrics,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextFormat,
    QTextFrameFormat,
    QTextLength,
    QTextOption,
    QTextTableCellFormat,
    QTextTableFormat,
)

from studio.ui import theme

if TYPE_CHECKING:
    from markdown_it.token import Token

KIND = QTextFormat.Property.UserProperty + 1
"""Of a block that the view decorates: code, quote or rule."""
CITATION = "cite:"
CODE_PADDING = 8
_INDENT = 22
MOST_CELLS = 1500
"""Of one table. Qt lays all of a table out again at each change."""
_GAP = 8
_HANGING = 18
_NARROW, _WIDE_COLUMN = 460, 150
_HEADINGS = {"h1": 19, "h2": 16, "h3": 15}
_MARKS = re.compile(r"\[\d{1,4}(?:\s?[,;–-]\s?\d{1,4}){0,50}\]")
_SIDES = {"text-align:right": Qt.AlignmentFlag.AlignRight, "text-align:center": Qt.AlignmentFlag.AlignHCenter}
# Qt would take these for the start and end of a frame, a new paragraph or an object.
_STRUCTURE = str.maketrans(
    dict.fromkeys("\ufdd0\ufdd1\ufffc", "\ufffd") | dict.fromkeys("\n\r\u2029", "\u2028")
)


class Typesetter:
    def __init__(self, cursor: QTextCursor, cited: Collection[str]) -> None:
        self._cursor, self._cited = cursor, cited
        self._lists: list[int | None] = []
        """The number of the next item in each open list. None for bullets."""
        self._marker = ""
        self._quotes = 0

    def set(self, tokens: Sequence[Token]) -> None:
        """Whole blocks, which go at the cursor."""
        for at, token in enumerate(tokens):
            match token.type:
                case "bullet_list_open" | "ordered_list_open":
                    self._end_empty_item()
                    self._lists.append(int(token.attrs.get("start", 1)) if token.tag == "ol" else None)
                case "bullet_list_close" | "ordered_list_close":
                    self._lists.pop()
                case "list_item_open":
                    number = self._lists[-1]
                    self._marker = "•◦"[len(self._lists) > 1] if number is None else f"{number}."
                    self._lists[-1] = None if number is None else number + 1
                case "list_item_close":
                    self._end_empty_item()
                case "blockquote_open" | "blockquote_close":
                    self._quotes += token.nesting
                case "heading_open" | "paragraph_open":
                    self._paragraph(token, tokens[at + 1])
                case "fence" | "code_block":
                    self._end_empty_item()
                    self._begin("code", _GAP + CODE_PADDING)
                    self._insert(token.content.rstrip("\n") or " ", _in_code(QTextCharFormat()))
                case "hr":
                    self._begin("rule", 0)
                    self._insert(" ", QTextCharFormat())
                case "table_open":
                    self._end_empty_item()
                    self._table(_rows(tokens, at))

    def _end_empty_item(self) -> None:
        if self._marker:
            self._begin("", 3)

    def _paragraph(self, opening: Token, inline: Token) -> None:
        look = QTextCharFormat()
        if is_heading := opening.type == "heading_open":
            look.setFont(theme.font(_HEADINGS.get(opening.tag, 14), QFont.Weight.DemiBold))
        if self._quotes:
            look.setForeground(theme.colour("muted"))
        self._begin("quote" * bool(self._quotes), 12 if is_heading else 3 if opening.hidden else _GAP)
        self._spans(inline, look)

    def _begin(self, kind: str, gap: int) -> None:
        cursor, block = self._cursor, QTextBlockFormat()
        left = _INDENT * min(len(self._lists), 8) + 14 * min(self._quotes, 4)
        padding = CODE_PADDING * (kind == "code")
        block.setProperty(KIND, kind)
        block.setLeftMargin(left + padding)
        block.setRightMargin(padding)
        block.setBottomMargin(padding + _GAP * bool(padding))
        block.setTopMargin(gap)
        if self._marker:
            block.setTextIndent(-_HANGING)
            block.setTabPositions([QTextOption.Tab(_HANGING, QTextOption.TabType.LeftTab)])
        # An empty document has a block already, and so has the place after a table. Qt ignores the top
        # margin there, which code needs for its padding.
        is_taken = cursor.block().length() > 1
        if padding and not is_taken:
            _flatten(cursor)
        if is_taken or padding:
            cursor.insertBlock(block, QTextCharFormat())
        else:
            cursor.setBlockFormat(block)
        if self._marker:
            self._insert(self._marker + ("\t" if len(self._marker) < 3 else " "), QTextCharFormat())
            self._marker = ""

    def _spans(self, inline: Token, outer: QTextCharFormat) -> None:
        looks = [outer]
        for token in inline.children or ():
            if token.nesting > 0:
                looks.append(_within(token, looks[-1]))
            elif token.nesting < 0:
                looks.pop()
            elif token.type == "code_inline":
                look = _in_code(QTextCharFormat(looks[-1]))
                look.setBackground(theme.colour("hover"))
                self._insert(token.content, look)
            elif token.type != "text":
                self._insert("\n", looks[-1])
            elif self._cited and not looks[-1].isAnchor():
                self._with_citations(token.content, looks[-1])
            else:
                self._insert(token.content, looks[-1])

    def _with_citations(self, text: str, look: QTextCharFormat) -> None:
        at = 0
        for marks in _MARKS.finditer(text):
            for number in re.finditer(r"\d+", marks[0]):
                if number[0] in self._cited:
                    # A single digit is hard to hit, so its brackets belong to it.
                    start = marks.start() + number.start() - (number.start() == 1)
                    end = marks.start() + number.end() + (number.end() == len(marks[0]) - 1)
                    self._insert(text[at:start], look)
                    self._insert(text[start:end], _as_link(QTextCharFormat(look), CITATION + number[0]))
                    at = end
        self._insert(text[at:], look)

    def _insert(self, text: str, look: QTextCharFormat) -> None:
        self._cursor.insertText(text.translate(_STRUCTURE), look)

    def _table(self, rows: list[list[tuple[Token, Token]]]) -> None:
        shown = rows[: max(2, MOST_CELLS // len(rows[0]))]
        shape, cell_shape = QTextTableFormat(), QTextTableCellFormat()
        shape.setBorderCollapse(True)
        shape.setBorder(0)
        shape.setCellSpacing(0)
        follows_code = self._cursor.blockFormat().property(KIND) == "code"
        shape.setTopMargin(_GAP * (not self._cursor.atStart()) + CODE_PADDING * follows_code)
        shape.setColumnWidthConstraints(_widths(shown))
        shape.setBottomMargin(_GAP)
        shape.setLeftMargin(_INDENT * len(self._lists))
        cell_shape.setBottomBorder(1)
        cell_shape.setBottomBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
        cell_shape.setBottomBorderBrush(theme.colour("border"))
        cell_shape.setPadding(4)
        cell_shape.setLeftPadding(8)
        cell_shape.setRightPadding(8)
        header_shape, plain, bold = QTextTableCellFormat(), QTextCharFormat(), QTextCharFormat()
        header_shape.merge(cell_shape)
        header_shape.setBackground(theme.colour("hover"))
        plain.setFont(theme.font(13))
        bold.setFont(theme.font(13, QFont.Weight.DemiBold))
        outside, table = self._cursor, self._cursor.insertTable(len(shown), len(rows[0]), shape)
        for row, cells in enumerate(shown):
            for column, (opening, inline) in enumerate(cells):
                cell, block = table.cellAt(row, column), QTextBlockFormat()
                cell.setFormat(cell_shape if row else header_shape)
                block.setAlignment(_SIDES.get(str(opening.attrs.get("style")), Qt.AlignmentFlag.AlignLeft))
                self._cursor = cell.firstCursorPosition()
                self._cursor.setBlockFormat(block)
                self._spans(inline, plain if row else bold)
        self._cursor = outside
        outside.movePosition(QTextCursor.MoveOperation.End)
        outside.setBlockFormat(QTextBlockFormat())
        if len(rows) > len(shown):
            self.note(f"Only the first {len(shown) - 1:,} rows are shown. Copy and Save take all of them.")

    def note(self, text: str) -> None:
        look = QTextCharFormat()
        look.setForeground(theme.colour("warning"))
        look.setFont(theme.font(12))
        self._begin("", _GAP)
        self._insert(text, look)


def _flatten(cursor: QTextCursor) -> None:
    block = QTextBlockFormat()
    block.setLineHeight(0, QTextBlockFormat.LineHeightTypes.FixedHeight.value)
    cursor.setBlockFormat(block)


def _widths(rows: list[list[tuple[Token, Token]]]) -> list[QTextLength]:
    """Left to Qt, unless it would have to break words and numbers. Then the table scrolls sideways."""
    width_of = QFontMetrics(theme.font(13, QFont.Weight.DemiBold)).horizontalAdvance
    columns = [[inline.content for _, inline in cells] for cells in zip(*rows, strict=True)]
    words = [max(" ".join(texts).split(), key=len, default="")[:24] for texts in columns]
    if sum(width_of(word) + 18 for word in words) <= _NARROW:
        return []
    wanted = (
        max(width_of(word), min(width_of(max(texts, key=len)[:40]), _WIDE_COLUMN))
        for word, texts in zip(words, columns, strict=True)
    )
    return [QTextLength(QTextLength.Type.FixedLength, width + 20) for width in wanted]


def _rows(tokens: Sequence[Token], start: int) -> list[list[tuple[Token, Token]]]:
    """Of the table that opens there. Each cell is its opening and its content."""
    rows: list[list[tuple[Token, Token]]] = []
    for at in range(start, len(tokens)):
        if tokens[at].type == "tr_open":
            rows.append([])
        elif tokens[at].type == "inline":
            rows[-1].append((tokens[at - 1], tokens[at]))
        elif tokens[at].type == "table_close":
            break
    return rows


def _within(opening: Token, outer: QTextCharFormat) -> QTextCharFormat:
    look = QTextCharFormat(outer)
    match opening.tag:
        case "strong":
            look.setFontWeight(QFont.Weight.DemiBold)
        case "em":
            look.setFontItalic(True)
        case "s":
            look.setFontStrikeOut(True)
        case "a":
            _as_link(look, str(opening.attrs["href"])).setFontUnderline(True)
    return look


def _as_link(look: QTextCharFormat, address: str) -> QTextCharFormat:
    look.setAnchor(True)
    look.setAnchorHref(address)
    look.setForeground(theme.colour("accent_text"))
    return look


def _in_code(look: QTextCharFormat) -> QTextCharFormat:
    look.setFont(theme.fixed_font(12))
    return look
