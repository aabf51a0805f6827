"""Writes small files that unpack to large ones, without ever holding the large one."""

import json
import struct
import zipfile
import zlib

from studio.pictures import MOST_PIXELS
from tests.campaigns.limits.projects import MB, PLAIN

_OFFICE = "http://schemas.openxmlformats.org"
_RELATION = f"{_OFFICE}/officeDocument/2006/relationships"


def repeated(piece, count, before="", after=""):
    yield before.encode()
    many = max(1, MB // len(piece))
    chunk = piece.encode() * many
    yield from [chunk] * (count // many)
    yield piece.encode() * (count % many) + after.encode()


def archive(path, parts):
    """A part is its text, or its bytes in pieces."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        for name, part in parts.items():
            with packed.open(name, "w", force_zip64=not isinstance(part, str)) as file:
                file.writelines([part.encode()] if isinstance(part, str) else part)
    return path


def _links(**targets):
    links = (
        f'<Relationship Id="{kind}" Type="{_RELATION}/{kind}" Target="{to}"/>' for kind, to in targets.items()
    )
    return f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">{"".join(links)}</Relationships>'


def word(folder, piece, count):
    start = f'<document xmlns="{_OFFICE}/wordprocessingml/2006/main"><body><p><r><t>Hello</t></r></p>'
    body = repeated(piece, count, start, "</body></document>")
    parts = {"_rels/.rels": _links(officeDocument="word/document.xml"), "word/document.xml": body}
    return archive(folder / "a.docx", parts)


def slides(folder, count):
    """Each unpacks to 1 MB."""
    listed = "".join(f'<sldId r:id="s{at}"/>' for at in range(count))
    slide = "<sld><sp><txBody><p><r><t>Hello</t></r></p></txBody></sp></sld>".ljust(MB)
    parts = {
        "_rels/.rels": _links(officeDocument="ppt/presentation.xml"),
        "ppt/presentation.xml": f'<all xmlns:r="{_RELATION}"><sldIdLst>{listed}</sldIdLst></all>',
        "ppt/_rels/presentation.xml.rels": _links(**{f"s{at}": f"{at}.xml" for at in range(count)}),
        **{f"ppt/{at}.xml": slide for at in range(count)},
    }
    return archive(folder / "a.pptx", parts)


def excel(folder, piece, count, *, within="", strings=0):
    around = (f"<{within}>", f"</{within}>") if within else ("", "")
    start = '<worksheet><sheetData><row><c t="inlineStr"><is><t>input</t></is></c></row>'
    sheet = f'<workbook xmlns:r="{_RELATION}"><sheets><sheet name="A" r:id="worksheet"/></sheets></workbook>'
    parts = {
        "_rels/.rels": _links(officeDocument="xl/workbook.xml"),
        "xl/workbook.xml": sheet,
        "xl/_rels/workbook.xml.rels": _links(worksheet="sheet.xml", sharedStrings="strings.xml"),
        "xl/strings.xml": repeated("<si><t>a</t></si>", strings, "<sst>", "</sst>"),
        "xl/sheet.xml": repeated(piece, count, start + around[0], around[1] + "</sheetData></worksheet>"),
    }
    return archive(folder / "a.xlsx", parts)


def open_document(folder, rows, columns):
    """One cell, and the number of times that it stands in each direction."""
    names = " ".join(
        f'xmlns:{one}="urn:oasis:names:tc:opendocument:xmlns:{one}:1.0"' for one in ("office", "table")
    )
    content = (
        f'<office:document-content {names}><office:body><office:spreadsheet><table:table table:name="A">'
        f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell office:value-type="float" '
        f'office:value="1" table:number-columns-repeated="{columns}"/></table:table-row></table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return archive(
        folder / "a.ods", {"mimetype": kind, "META-INF/manifest.xml": "<a/>", "content.xml": content}
    )


def bundle(folder, files, size):
    parts = {f"files/{at}": repeated("\0", size) for at in range(files)}
    return archive(folder / "a.zip", {"project.json": json.dumps(PLAIN)} | parts)


def deflated(pieces):
    packer = zlib.compressobj(1)
    return b"".join(map(packer.compress, pieces)) + packer.flush()


def png(folder, width, height):
    def part(kind, data):
        return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    header = struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0)
    # Past the limit, no row is looked at.
    pixels = deflated(repeated("\0", (4 * width + 1) * (height if width * height <= MOST_PIXELS else 1)))
    (path := folder / "a.png").write_bytes(
        b"\x89PNG\r\n\x1a\n" + part(b"IHDR", header) + part(b"IDAT", pixels) + part(b"IEND", b"")
    )
    return path


def pdf(folder, piece="", count=0, *, pages=1):
    """Each page says Hello, and then draws `piece` that often."""
    content = deflated(repeated(piece or " ", count, "BT /F 12 Tf 50 700 Td (Hello) Tj ET "))
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{at + 4} 0 R" for at in range(pages))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {pages}/Kids[{kids}]/MediaBox[0 0 595 842]/Resources{font}>>".encode(),
        b"<</Length %d/Filter/FlateDecode>>\nstream\n%b\nendstream" % (len(content), content),
        *[b"<</Type/Page/Parent 2 0 R/Contents 3 0 R>>"] * pages,
    ]
    data, table = (
        bytearray(b"%PDF-1.7\n"),
        bytearray(b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)),
    )
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    end = b"trailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % (len(objects) + 1, len(data))
    (path := folder / "a.pdf").write_bytes(data + table + end)
    return path


def text(folder, name, piece, count, before="", after=""):
    with (path := folder / name).open("wb") as file:
        file.writelines(repeated(piece, count, before, after))
    return path
