"""A blank Word document with the styles that a report uses, so that its reader can restyle it at once."""

from datetime import UTC, datetime
from typing import Any

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml.ns import nsdecls, qn
from docx.oxml.parser import parse_xml
from docx.shared import Inches, Mm, Pt, RGBColor

TEXT_WIDTH = Mm(160)
_HEADINGS = (22, 15, 12.5, 11, 11, 11)
_TABLE = """
<w:style {ns} w:type="table" w:customStyle="1" w:styleId="ReportTable">
  <w:name w:val="Report Table"/><w:basedOn w:val="TableNormal"/>
  <w:tblPr>
    <w:tblBorders>
      <w:bottom w:val="single" w:sz="4" w:color="C9CDD9"/>
      <w:insideH w:val="single" w:sz="4" w:color="E1E3EB"/>
    </w:tblBorders>
    <w:tblCellMar><w:left w:w="110" w:type="dxa"/><w:right w:w="110" w:type="dxa"/></w:tblCellMar>
  </w:tblPr>
  <w:tblStylePr w:type="firstRow">
    <w:rPr><w:b/></w:rPr>
    <w:tcPr>
      <w:tcBorders><w:bottom w:val="single" w:sz="8" w:color="5551E6"/></w:tcBorders>
      <w:shd w:val="clear" w:color="auto" w:fill="ECEBFE"/>
    </w:tcPr>
  </w:tblStylePr>
</w:style>"""


def element(xml: str) -> Any:
    """`{ns}` stands for the declaration of the prefix w."""
    return parse_xml(xml.replace("{ns}", nsdecls("w")))


def blank_document(title: str) -> Document:
    document = docx.Document()
    about = document.core_properties
    about.title, about.author, about.comments = title[:255], "", ""
    about.created = about.modified = datetime.now(UTC)
    # Otherwise Word opens it in compatibility mode.
    for mode in document.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        mode.set(qn("w:val"), "15")
    page = document.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(25)
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    footer._p.append(element('<w:fldSimple {ns} w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'))
    _restyle(document.styles)
    _add_styles(document.styles)
    return document


def _restyle(styles: Any) -> None:
    styles["Normal"].font.name = "Calibri"
    _space(styles["Normal"], 0, 8).line_spacing = 1.12
    for level, size in enumerate(_HEADINGS, 1):
        heading = styles[f"Heading {level}"]
        heading.font.size, heading.font.color.rgb = Pt(size), RGBColor.from_string("2E2B8F")
        _space(heading, 18 if level < 3 else 12, 10 if level == 1 else 6)
    styles["Quote"].paragraph_format.left_indent = Inches(0.35)
    for name in ("Quote", "Footer"):
        styles[name].font.color.rgb = RGBColor.from_string("616879")


def _add_styles(styles: Any) -> None:
    def added(name: str, *, builtin: bool = False, inline: bool = False) -> Any:
        style = styles.add_style(
            name, WD_STYLE_TYPE.CHARACTER if inline else WD_STYLE_TYPE.PARAGRAPH, builtin
        )
        style.base_style = None if inline else styles["Normal"]
        return style

    link = added("Hyperlink", builtin=True, inline=True).font
    link.underline, link.color.rgb = True, RGBColor.from_string("4B47D6")
    block, cell = added("Code Block"), added("Table Text")
    for code in (block, added("Code", inline=True)):
        code.font.name, code.font.size = "Consolas", Pt(9.5)
    block.element.get_or_add_pPr().append(
        element('<w:shd {ns} w:val="clear" w:color="auto" w:fill="F4F5F9"/>')
    )
    cell.font.size = Pt(10)
    _space(cell, 3, 3).line_spacing = 1
    _space(added("Figure"), 6, 10).alignment = WD_ALIGN_PARAGRAPH.CENTER
    line = '<w:pBdr {ns}><w:bottom w:val="single" w:sz="6" w:space="1" w:color="C9CDD9"/></w:pBdr>'
    added("Rule").element.get_or_add_pPr().append(element(line))
    styles.element.append(element(_TABLE))


def _space(style: Any, before: int, after: int) -> Any:
    style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(before), Pt(after)
    return style.paragraph_format
