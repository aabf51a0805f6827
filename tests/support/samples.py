"""Makes PDF, Word, Excel and PowerPoint files for tests. Each maker writes `path` and returns it."""

import io
import zipfile
from datetime import date, datetime, time

SCAN = object()
"""Stands for a page of a PDF that holds only a picture."""


def pdf(path, *pages, password=None, owner_password=None):
    """Each page is text with one line for each printed line, or SCAN."""
    from PIL import Image
    from reportlab.lib.pdfencrypt import StandardEncryption
    from reportlab.lib.utils import ImageReader
    from reportlab.pdfgen.canvas import Canvas

    locked = password or owner_password
    encrypt = StandardEncryption(password or "", owner_password, canCopy=0, strength=128) if locked else None
    canvas = Canvas(str(path), encrypt=encrypt, invariant=True)
    for page in pages:
        if page is SCAN:
            canvas.drawImage(ImageReader(Image.new("L", (60, 80), 200)), 0, 0, 595, 842)
        else:
            lines = canvas.beginText(72, 770)
            lines.setFont("Helvetica", 11, 14)
            lines.textLines(page)
            canvas.drawText(lines)
        canvas.showPage()
    canvas.save()
    return path


def word(path, *parts):
    """A part is a paragraph, a heading ("# Leave", "## Days") or a table (a list of rows)."""
    import docx

    document = docx.Document()
    for part in parts:
        if isinstance(part, list):
            _fill(document.add_table(len(part), len(part[0])), part)
        elif part.startswith("#"):
            marks, _, title = part.partition(" ")
            document.add_heading(title, len(marks))
        else:
            document.add_paragraph(part)
    document.save(str(path))
    return path


def excel(path, rows=None, **sheets):
    """`rows` fill one sheet named Sheet1; each keyword is a further sheet. None is an empty cell."""
    import xlsxwriter

    shown = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm", time: "hh:mm"}
    with xlsxwriter.Workbook(str(path), {"strings_to_urls": False}) as book:
        formats = {kind: book.add_format({"num_format": code}) for kind, code in shown.items()}
        for name, content in (({} if rows is None else {"Sheet1": rows}) | sheets).items():
            sheet = book.add_worksheet(name)
            for y, row in enumerate(content):
                for x, cell in enumerate(row):
                    sheet.write(y, x, cell, formats.get(type(cell)))
    return path


def powerpoint(path, *slides):
    """A slide is (title, body) or (title, body, notes). A body is text or a table (a list of rows)."""
    import pptx

    deck = pptx.Presentation()
    for title, body, *notes in slides:
        slide = deck.slides.add_slide(deck.slide_layouts[5 if isinstance(body, list) else 1])
        slide.shapes.title.text = title
        if isinstance(body, list):
            _fill(slide.shapes.add_table(len(body), len(body[0]), 0, 2 * 10**6, 10**6, 10**6).table, body)
        else:
            slide.placeholders[1].text = body
        if notes:
            slide.notes_slide.notes_text_frame.text = notes[0]
    deck.save(str(path))
    return path


def picture(path, colour="red"):
    """In the format that the ending names."""
    from PIL import Image

    Image.new("RGB", (32, 32), colour).save(path)
    return path


def with_parts(path, parts):
    """Changes an Office file. Each part is its new text, a function of its old text, or None to remove it."""
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as old:
        content = {name: old.read(name) for name in old.namelist()}
    for name, part in parts.items():
        content[name] = part(content[name].decode()) if callable(part) else part
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name, part in content.items():
            if part is not None:
                new.writestr(name, part)
    return path


def _fill(table, rows):
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            table.cell(y, x).text = str(cell)
