"""Writes an outline as an Excel workbook: a sheet of prose and pictures, then one for each table."""

import io
import math
import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import xlsxwriter

from studio.errors import StudioError
from studio.writing.cells import marks_among, typed_column
from studio.writing.outline import Grid, Outline, Paragraph, Picture, Span, plain

LONGEST_CELL = 32_767
MOST_COLUMNS = 16_384
MOST_TABLES = 250
_A4 = 9
_WIDEST = 60
_PROSE_WIDTH = 90
_PICTURE_PIXELS = 620
_ROW_POINTS, _TALLEST_ROW = 15, 409
_HEADER = {"bg_color": "#ECEBFE", "bottom": 1, "bottom_color": "#5551E6"}
_LONGEST_PROSE = 2000
"""Of one cell. No row can be tall enough for more."""


def as_excel(outline: Outline) -> bytes:
    grids = [block for block in outline.blocks if isinstance(block, Grid)]
    if len(grids) > MOST_TABLES or any(len(grid.alignments) > MOST_COLUMNS for grid in grids):
        limits = f"{MOST_TABLES} tables or {MOST_COLUMNS:,} columns"
        raise StudioError("report_too_long", f"The text has more than {limits}. Split it up.")
    book = _Book(file := io.BytesIO())
    book.workbook.set_properties({"title": outline.title[:255]})
    marks = marks_among(plain(cell) for grid in grids for row in grid.rows[1:] for cell in row)
    # Headings that only name tables are the sheets' names, and need no sheet of their own.
    names_only = all(
        isinstance(block, Grid) or (_is_heading(block) and isinstance(following, Grid))
        for block, following in zip(outline.blocks, [*outline.blocks[1:], None], strict=True)
    )
    headings_fit = all(len(plain(one.spans)) <= 31 for one in outline.blocks if isinstance(one, Paragraph))
    prose = None if grids and names_only and headings_fit else _Prose(book)
    heading = ""
    for block in outline.blocks:
        if isinstance(block, Grid):
            name = _write_table(book, block, heading, marks)
            if prose:
                prose.refer_to(name)
            continue
        if isinstance(block, Paragraph) and block.kind == "heading":
            heading = plain(block.spans)
        if prose:
            prose.show(block) if isinstance(block, Picture) else prose.write(block)
    if prose:
        prose.finish()
    book.workbook.close()
    return file.getvalue()


def _is_heading(block: object) -> bool:
    return isinstance(block, Paragraph) and block.kind == "heading"


class _Book:
    def __init__(self, file: io.BytesIO) -> None:
        self.workbook = xlsxwriter.Workbook(file, {"in_memory": True})
        self._looks: dict[tuple[Any, ...], Any] = {}
        # Excel keeps this name for itself.
        self._names = {"history"}

    def look(self, **properties: Any) -> Any:
        if (key := tuple(properties.items())) not in self._looks:
            self._looks[key] = self.workbook.add_format({"valign": "top"} | properties)
        return self._looks[key]

    def sheet(self, title: str) -> Any:
        stem = " ".join(re.sub(r"[][:*?/\\]", " ", title).split()).strip("' ") or "Table"
        name, number = _cut(stem, 31), 1
        while name.lower() in self._names:
            name = f"{_cut(stem, 27)} {(number := number + 1)}"
        self._names.add(name.lower())
        sheet = self.workbook.add_worksheet(name)
        sheet.set_paper(_A4)
        sheet.fit_to_pages(1, 0)
        return sheet


def _cut(name: str, units: int) -> str:
    """Excel counts in UTF-16."""
    return name.encode("utf-16-le")[: 2 * units].decode("utf-16-le", "ignore").rstrip("' ")


def _width(text: str) -> int:
    wide = 0 if text.isascii() else sum(unicodedata.east_asian_width(one) in "WF" for one in text)
    return len(text) + wide


def _spelt_out(spans: Sequence[Span]) -> str:
    """A cell holds plain text, so addresses and what is struck out are spelt out."""
    parts = []
    for span, following in zip(spans, [*spans[1:], Span("")], strict=False):
        is_due = span.link not in ("", following.link, span.text, f"mailto:{span.text}")
        text = f"~~{span.text}~~" if "s" in span.looks else span.text
        parts.append(f"{text} ({span.link})" if is_due else text)
    return "".join(parts)


def _write_table(book: _Book, grid: Grid, heading: str, marks: set[str]) -> str:
    sheet = book.sheet(heading)
    heights, total = [1] * len(grid.rows), 0
    for column, cells in enumerate(zip(*grid.rows, strict=True)):
        texts = [_spelt_out(cell) for cell in cells]
        if max(map(len, texts)) > LONGEST_CELL:
            message = f"A cell has more than {LONGEST_CELL:,} characters, which Excel cannot hold."
            raise StudioError("report_too_long", f"{message} Shorten it.")
        width = min(max(_width(line) for text in texts for line in text.split("\n")) + 4, _WIDEST)
        sheet.set_column(column, column, width)
        total += width
        values = [None, *typed_column(texts[1:], marks)]
        side = {"align": "right"} if any(values) else {"align": "left", "indent": int(column > 0)}
        for row, (text, typed) in enumerate(zip(texts, values, strict=True)):
            lines = _lines(text, width - 4)
            heights[row] = max(heights[row], lines)
            look = side | ({} if row else _HEADER)
            look |= {"bold": not row or all("strong" in span.looks for span in cells[row])}
            if typed:
                write = sheet.write_datetime if isinstance(typed.value, datetime) else sheet.write_number
                write(row, column, typed.value, book.look(num_format=typed.format, **look))
            elif text or not row:
                # The prefix keeps it text even when somebody edits the cell.
                style = book.look(text_wrap=lines > 1, quote_prefix=True, **look)
                sheet.write_string(row, column, text, style)
    for row, lines in enumerate(heights):
        if lines > 1:
            sheet.set_row(row, min(lines * _ROW_POINTS, _TALLEST_ROW))
    sheet.freeze_panes(1, 0)
    sheet.repeat_rows(0)
    if total > _PROSE_WIDTH:
        sheet.set_landscape()
    return str(sheet.name)


def _lines(text: str, width: float) -> int:
    return sum(math.ceil(_width(line) / max(width, 1)) or 1 for line in text.split("\n"))


class _Prose:
    def __init__(self, book: _Book) -> None:
        self._book = book
        self._sheet = book.sheet("Report")
        self._sheet.hide_gridlines(2)
        self._sheet.set_column(0, 0, _PROSE_WIDTH)
        self._row = 0

    def write(self, paragraph: Paragraph) -> None:
        text, size, look = _spelt_out(paragraph.spans), 11, dict[str, Any]()
        match paragraph.kind:
            case "heading":
                size = {1: 18, 2: 14}.get(paragraph.level, 12)
                look = {"bold": True, "font_size": size, "font_color": "#2E2B8F", "valign": "vcenter"}
            case "code":
                size, look = 13, {"font_name": "Consolas", "font_size": 10}
            case "quote":
                look = {"italic": True, "align": "left", "indent": 1 + min(paragraph.level, 12)}
            case "text":
                look = {"align": "left", "indent": min(paragraph.level, 12)}
        if item := paragraph.item:
            text = f"{'•' if item.number is None else f'{item.number}.'} {text}"
        style = self._book.look(text_wrap=True, quote_prefix=True, **look)
        for part in re.findall(rf"(?s).{{1,{_LONGEST_PROSE}}}(?:\s|\Z)|.{{{_LONGEST_PROSE}}}", text) or [""]:
            lines = part.split("\n")
            for chunk in (lines[at : at + 20] for at in range(0, len(lines), 20)):
                count = _lines("\n".join(chunk), _PROSE_WIDTH * 11 / size)
                gap = 14 if paragraph.kind == "heading" else 2 if item else 8
                self._sheet.set_row(self._row, min(count * _ROW_POINTS * size / 11 + gap, _TALLEST_ROW))
                self._sheet.write_string(self._row, 0, "\n".join(chunk), style)
                self._row += 1

    def finish(self) -> None:
        # LibreOffice shrinks no single column to the page, so a thin second one is printed too.
        self._sheet.set_column(1, 1, 1)
        self._sheet.print_area(0, 0, self._row, 1)

    def refer_to(self, name: str) -> None:
        target = "internal:'" + name.replace("'", "''") + "'!A1"
        look = self._book.look(font_color="#4B47D6", underline=1)
        self._sheet.set_row(self._row, _ROW_POINTS + 8)
        self._sheet.write_url(self._row, 0, target, look, f"See the sheet {name}")
        self._row += 1

    def show(self, picture: Picture) -> None:
        from PIL import Image

        scale = min(1, _PICTURE_PIXELS / picture.width)
        # XlsxWriter shrinks a picture by the resolution that its file states.
        stated = Image.open(io.BytesIO(picture.data)).info.get("dpi", (96, 96))[0] or 96
        scales = dict.fromkeys(("x_scale", "y_scale"), scale * stated / 96)
        options = {"image_data": io.BytesIO(picture.data), "description": picture.title, **scales}
        self._sheet.insert_image(self._row, 0, "picture", options)
        self._row += math.ceil(picture.height * scale * 0.75 / _ROW_POINTS) + 1
