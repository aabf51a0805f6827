"""Writes an outline as a Word document, with real headings, lists and tables.

Paragraphs and rows are written as XML, because python-docx searches the document for each one that it adds.
"""

import io
import re
from collections.abc import Sequence
from typing import Any
from xml.sax.saxutils import escape

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import nsdecls
from docx.oxml.parser import parse_xml
from docx.oxml.shape import CT_Inline
from docx.shared import Emu, Mm, Pt

from studio.errors import StudioError
from studio.writing.cells import typed_column
from studio.writing.outline import Grid, Item, Outline, Paragraph, Picture, Span, plain
from studio.writing.word_styles import TEXT_WIDTH, blank_document, element

MOST_COLUMNS = 63
_LEVELS = 9
_INDENT = 400
"""In twips, for each level of a list."""
_TALLEST = Mm(200)
_STYLES = {"text": "Normal", "quote": "Quote", "code": "CodeBlock", "rule": "Rule"}
_LOOKS = {"strong": "<w:b/>", "em": "<w:i/>", "s": "<w:strike/>"}
_BREAKS = {"\n": "<w:br/>", "\t": "<w:tab/>"}
_NAMESPACES = nsdecls("w", "r")
_FIRST_LIST = 100
"""Above the numberings that the blank document has."""


def as_word(outline: Outline) -> bytes:
    writer = _Writer(outline.title)
    for at, block in enumerate(outline.blocks):
        before = outline.blocks[at - 1] if at else None
        if isinstance(block, Paragraph):
            writer.paragraph(block, follows_table=isinstance(before, Grid))
        elif isinstance(block, Picture):
            writer.picture(block, at + 1)
        else:
            # Word joins two tables that touch.
            if isinstance(before, Grid):
                writer.paragraph(Paragraph("text", []))
            writer.table(block)
    if outline.blocks and isinstance(outline.blocks[-1], Grid):
        writer.paragraph(Paragraph("text", []))
    writer.document.save(file := io.BytesIO())
    return file.getvalue()


class _Writer:
    def __init__(self, title: str) -> None:
        self.document = blank_document(title)
        self._end = self.document.element.body[-1]
        self._numbering: Any = self.document.part.numbering_part.element
        self._first_num = self._numbering.num_lst[0]
        self._lists: dict[int, int] = {}
        self._links: dict[str, str] = {}

    def paragraph(self, block: Paragraph, *, follows_table: bool = False) -> None:
        style = f"Heading{block.level}" if block.kind == "heading" else _STYLES[block.kind]
        level, listed, indent = min(block.level, _LEVELS), "", ""
        if block.item:
            number = self._numbered(block.item, level - 1)
            listed = f'<w:numPr><w:ilvl w:val="{level - 1}"/><w:numId w:val="{number}"/></w:numPr>'
        elif level and block.kind != "heading":
            indent = f'<w:ind w:left="{level * _INDENT}"/>'
        if level and block.kind == "text":
            name = "Continue" if not block.item else "Bullet" if block.item.number is None else "Number"
            style = f"List{name}{min(level, 3) if level > 1 else ''}"
        space = '<w:spacing w:before="240"/>' * (follows_table and block.kind != "heading")
        self._end.addprevious(parse_xml(self._xml(block.spans, style, listed + space + indent, _NAMESPACES)))

    def _xml(self, spans: Sequence[Span], style: str, layout: str, namespaces: str = "") -> str:
        runs = "".join(map(self._run, spans))
        return f'<w:p {namespaces}><w:pPr><w:pStyle w:val="{style}"/>{layout}</w:pPr>{runs}</w:p>'

    def _run(self, span: Span) -> str:
        style = "Hyperlink" if span.link else "Code" * ("code" in span.looks)
        looks = f'<w:rStyle w:val="{style}"/>' * bool(style)
        looks += "".join(xml for look, xml in _LOOKS.items() if look in span.looks)
        parts = filter(None, re.split("([\n\t])", span.text))
        text = "".join(
            _BREAKS.get(part) or f'<w:t xml:space="preserve">{escape(part)}</w:t>' for part in parts
        )
        run = f"<w:r><w:rPr>{looks}</w:rPr>{text}</w:r>"
        if not span.link:
            return run
        if span.link not in self._links:
            self._links[span.link] = name = f"rIdLink{len(self._links)}"
            self.document.part.rels.add_relationship(RELATIONSHIP_TYPE.HYPERLINK, span.link, name, True)
        return f'<w:hyperlink r:id="{self._links[span.link]}">{run}</w:hyperlink>'

    def _numbered(self, item: Item, level: int) -> int:
        """Each numbered list has a numbering of its own, so that it starts anew. Bullets share one."""
        key = -1 if item.number is None else item.listing
        if key not in self._lists:
            self._lists[key] = number = _FIRST_LIST + len(self._lists)
            levels = "".join(_level(at, item.number if at == level else 1, key < 0) for at in range(_LEVELS))
            shape = f'<w:abstractNum {{ns}} w:abstractNumId="{number}">{levels}</w:abstractNum>'
            self._first_num.addprevious(element(shape))
            use = f'<w:num {{ns}} w:numId="{number}"><w:abstractNumId w:val="{number}"/></w:num>'
            self._numbering.append(element(use))
        return self._lists[key]

    def table(self, grid: Grid) -> None:
        if len(grid.alignments) > MOST_COLUMNS:
            message = f"A table has more than {MOST_COLUMNS} columns, which Word cannot hold. Choose Excel."
            raise StudioError("report_too_long", message)
        columns = [[plain(cell) for cell in column] for column in zip(*grid.rows, strict=True)]
        sides = [side or _side_of(cells[1:]) for side, cells in zip(grid.alignments, columns, strict=True)]
        widths = _widths(columns)
        shares = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
        table = element(
            '<w:tbl {ns}><w:tblPr><w:tblStyle w:val="ReportTable"/><w:tblW w:w="5000" w:type="pct"/>'
            f'<w:tblLook w:val="0420" w:firstRow="1"/></w:tblPr><w:tblGrid>{shares}</w:tblGrid></w:tbl>'
        )
        self._end.addprevious(table)
        for at, row in enumerate(grid.rows):
            # A short table stays on one page, and a long one repeats its header.
            keep = "<w:keepNext/>" * (at < len(grid.rows) - 1 and (not at or len(grid.rows) <= 12))
            cells = "".join(
                f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/></w:tcPr>'
                + self._xml(cell, "TableText", f'{keep}<w:jc w:val="{side}"/>')
                + "</w:tc>"
                for cell, width, side in zip(row, widths, sides, strict=True)
            )
            header = "<w:trPr><w:tblHeader/></w:trPr>" * (not at)
            table.append(parse_xml(f"<w:tr {_NAMESPACES}>{header}{cells}</w:tr>"))

    def picture(self, picture: Picture, number: int) -> None:
        scale = min(TEXT_WIDTH / picture.width, _TALLEST / picture.height, Pt(0.75))
        link, image = self.document.part.get_or_add_image(io.BytesIO(picture.data))
        width, height = Emu(int(picture.width * scale)), Emu(int(picture.height * scale))
        inline = CT_Inline.new_pic_inline(number, link, image.filename, width, height)
        inline.docPr.set("descr", picture.title)
        paragraph = element('<w:p {ns}><w:pPr><w:pStyle w:val="Figure"/></w:pPr></w:p>')
        paragraph.add_r().add_drawing(inline)
        self._end.addprevious(paragraph)


def _level(at: int, start: int | None, is_bullet: bool) -> str:
    form, text = ("bullet", "•–"[at % 2]) if is_bullet else ("decimal", f"%{at + 1}.")
    return (
        f'<w:lvl w:ilvl="{at}"><w:start w:val="{1 if start is None else start}"/><w:numFmt w:val="{form}"/>'
        f'<w:lvlText w:val="{text}"/><w:lvlJc w:val="left"/><w:pPr>'
        f'<w:tabs><w:tab w:val="num" w:pos="{(at + 1) * _INDENT}"/></w:tabs>'
        f'<w:ind w:left="{(at + 1) * _INDENT}" w:hanging="{_INDENT}"/></w:pPr></w:lvl>'
    )


def _side_of(cells: Sequence[str]) -> str:
    filled = [cell for cell in cells[:200] if cell]
    numbers = sum(1 for typed in typed_column(filled, set()) if typed and isinstance(typed.value, float))
    return "right" if numbers * 2 > len(filled) else "left"


def _widths(columns: Sequence[Sequence[str]]) -> list[int]:
    """In twips. Each column has room for its longest word, and the rest goes to those with long texts."""
    least = [min(max(len(word) for cell in cells for word in cell.split(" ")), 24) + 3 for cells in columns]
    wished = [max(low, min(max(map(len, cells)), 60) + 3) for low, cells in zip(least, columns, strict=True)]
    spare, wanted = max(0, 66 - sum(least)), sum(wished) - sum(least)
    shares = [
        low + (high - low) * min(1, spare / (wanted or 1)) for low, high in zip(least, wished, strict=True)
    ]
    return [int(TEXT_WIDTH.twips * share / sum(shares)) for share in shares]
