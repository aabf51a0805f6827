"""Files that are seldom met: other programs' formats, odd mails and PDFs, and those past a limit."""

import base64
import io
import struct
import zipfile

import pytest
from PIL import Image

from studio.documents import outlook, package, pages, pdf, reader, rich_text
from studio.documents import refusal as limits
from studio.documents.reader import read_data, read_document, read_download, read_tables
from studio.documents.refusal import Refusal
from studio.errors import StudioError
from tests.documents.reading import refusal, saved, table, texts
from tests.support import samples
from tests.support.outlook import compound, properties

OF_WORD = '<R><R Type="x/officeDocument" Target="word/document.xml"/></R>'


def zipped(parts):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        (
            {"mimetype": "application/vnd.oasis.opendocument.text"},
            "it is an OpenDocument text or presentation",
        ),
        ({"Index/Document.iwa": ""}, "it is a file of Pages, Numbers or Keynote"),
    ],
)
def test_another_program_s_format_is_named(tmp_path, parts, cause):
    assert refusal(saved(tmp_path / "a", zipped(parts))) == ("format_unsupported", cause)


@pytest.mark.parametrize(
    "data",
    [
        zipped({"word/document.xml": "<a/>"}),
        zipped({"_rels/.rels": OF_WORD}),
        zipped({"_rels/.rels": OF_WORD.replace("word/document.xml", "xl/workbook.bin")}),
        compound({"Other": b"x"}),
    ],
    ids=["no links", "no main part", "no binary workbook", "no known stream"],
)
def test_an_office_file_that_lacks_a_part_is_damaged(tmp_path, data):
    assert refusal(saved(tmp_path / "a", data))[0] == "file_damaged"


def test_an_archive_with_a_password_is_locked(tmp_path):
    data = bytearray(zipped({"_rels/.rels": OF_WORD}))
    data[data.index(b"PK\1\2") + 8] |= 1
    assert refusal(saved(tmp_path / "a.docx", bytes(data)))[0] == limits.locked().code


def test_parts_count_together_against_what_a_file_may_unpack_to(tmp_path, monkeypatch):
    monkeypatch.setattr(package, "MAX_UNPACKED_MEGABYTES", 1)
    parts = {"mimetype": "opendocument.spreadsheet", "a": "x" * 600_000, "b": "x" * 600_000}
    assert refusal(saved(tmp_path / "a.ods", zipped(parts))) == (
        "file_too_large",
        "it unpacks to more than 1 MB",
    )


def test_data_in_memory_is_held_to_the_limit_of_a_file(monkeypatch):
    monkeypatch.setattr(reader, "MAX_MEGABYTES", 1)
    data = b"x" * (2**20 + 1)
    for read in (lambda: read_data(data, "a.txt"), lambda: read_download(data, "https://a.example/", "")):
        with pytest.raises(StudioError, match="because it is larger than 1 MB"):
            read()


def test_the_limits_on_cells_pages_and_a_message_s_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 3)
    monkeypatch.setattr(pdf, "MAX_PAGES", 1)
    monkeypatch.setattr(outlook, "_MOST_BYTES", 100)
    records = saved(tmp_path / "a.json", '[{"a": 1, "b": 2}, {"a": 3}]')
    assert refusal(records, read_tables) == ("file_too_large", "it has more than 3 cells")
    assert refusal(samples.pdf(tmp_path / "a.pdf", "a", "b")) == (
        "file_too_large",
        "it has more than 1 pages",
    )
    assert refusal(saved(tmp_path / "a.msg", compound(properties({0x1000: "x" * 60}))))[0] == "file_too_large"


def test_json_that_is_no_list_of_records(tmp_path):
    def file(text, name="a.json"):
        return saved(tmp_path / name, text)

    assert refusal(file('{"a": }'), read_tables) == (
        "file_damaged",
        "it is not valid JSON at line 1, column 7",
    )
    assert table(file('{"a": 1, "b": {"c": 2}}')).columns == ("a", "b.c")
    assert table(file('[{"a": 1}, {"a": null}, {"a": 3}]', "a.txt")).rows == [(1,), (3,)]
    assert refusal(file("[1, 2]"), read_tables)[0] == "no_table"
    assert texts(file('{"items": [{"a": 1}, "loose", ""]}')) == ["items: a: 1", "items: loose"]


def test_numbers_in_the_first_row_name_columns_only_if_they_rise(tmp_path):
    rest = "\nTea,5,6\nMilk,7,8"
    assert table(saved(tmp_path / "a.csv", "Size,1,2" + rest)).columns == ("Size", "1", "2")
    assert len(table(saved(tmp_path / "a.csv", "Rice,2,1" + rest)).rows) == 3


def test_captions_keep_a_title_and_a_speaker_s_second_line(tmp_path):
    cues = "Review\n\n00:01,000 --> 00:02,000\nAnn: One\nand two\n00:03,000 --> 00:04,000\nBo: Three"
    assert texts(saved(tmp_path / "a.srt", cues)) == [
        "[00:00:00] Review",
        "[00:00:01] Ann: One and two",
        "[00:00:03] Bo: Three",
    ]
    plain = read_data(b"Only words", "a.srt")
    assert plain.warnings == ("a.srt: It is no real .srt file. If its download failed, repeat it.",)


def mail(*parts):
    body = "".join(f"--b\nContent-Type: {part}\n" for part in parts)
    return f"Subject: Hi\nContent-Type: multipart/mixed; boundary=b\n\n{body}--b--\n".encode()


INNER = base64.b64encode(b"Subject: Inner\n\nWithin").decode()
SEALED = "It is encrypted or sealed, so only your mail program can show its text."


@pytest.mark.parametrize(
    ("part", "expected"),
    [
        ("text/plain; format=flowed\n\nOne \nline\n-- \nAnn", ["One line\n-- \nAnn"]),
        ("text/plain; format=flowed; delsp=yes\n\nUn \nbroken", ["Unbroken"]),
        ("message/delivery-status\n\nStatus: 5.1.1", ["Status: 5.1.1"]),
        ("application/pgp-signature; name=signature.asc\n\nAAAA", []),
        (
            f"message/rfc822; name=old\nContent-Transfer-Encoding: base64\n\n{INNER}",
            ["Attachment: old.eml", "Subject: Inner", "Within"],
        ),
    ],
)
def test_the_rarer_parts_of_a_mail(part, expected):
    assert read_data(mail(part), "a.eml").text.split("\n\n") == ["Subject: Hi", *expected]


def test_a_mail_tells_of_what_is_sealed_or_too_much_and_is_no_table(tmp_path, monkeypatch):
    assert read_data(mail("application/pkcs7-mime\n\nAAAA"), "a.eml").warnings == (f"a.eml: {SEALED}",)
    monkeypatch.setattr(reader, "MAX_ATTACHMENTS", 1)
    path = saved(
        tmp_path / "a.eml", mail("text/plain; name=a.txt\n\nFirst", "text/plain; name=b.txt\n\nSecond")
    )
    document = read_document(path)
    assert ("First" in document.text, "Second" in document.text) == (True, False)
    assert "b.txt cannot be read, because the mail has more than 1." in document.warnings[0]
    assert refusal(path, read_tables)[0] == "no_table"


def message(kind, attached):
    streams = properties({0x1A: kind, 0x37: "Hi"})
    return outlook.parse(
        compound(streams | {"__attach_version1.0_#00000000": properties(attached, heading=8)})
    )


def test_a_signed_outlook_message_is_read_as_it_travelled_and_a_logo_is_left_out():
    signed = message("IPM.Note.SMIME.MultipartSigned", {0x3701: mail("text/plain\n\nSigned")})
    assert (signed.text, signed.attachments, signed.warnings) == ("Signed", [], [])
    sealed = message("IPM.Note.SMIME", {0x3701: b"0\x82\x01"})
    assert (sealed.text, sealed.attachments, sealed.warnings) == ("", [], [SEALED])
    assert message("IPM.Note", {0x3701: b"\x89PNG", 0x3712: "logo"}).attachments == []


def test_rich_text_stored_plainly_cut_short_or_in_another_code_page():
    assert rich_text.unpacked(bytes(8) + b"MELA" + bytes(4) + b"{a}") == b"{a}"
    assert rich_text.unpacked(struct.pack("<II4sI", 0, 9, b"LZFu", 0) + b"\0abc") == b"abc"
    with pytest.raises(Refusal):
        rich_text.unpacked(bytes(16))
    written = rb"{\rtf1\ansicpg1251 \'c4\'e0{\v no\par}\uc2\u8364 EU!}"
    assert rich_text.text_of(written) == ("Да€!", False)


def written_pdf(path, *kids, catalogue=""):
    """PDFium finds the objects without their table."""
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalogue}>>",
        f"<</Type/Pages/Count {len(kids)}/Kids[{' '.join(f'{at + 3} 0 R' for at in range(len(kids)))}]>>",
        *kids,
    ]
    body = "".join(f"{number} 0 obj\n{one}\nendobj\n" for number, one in enumerate(objects, 1))
    return saved(path, f"%PDF-1.7\n{body}trailer\n<</Root 1 0 R>>\n%%EOF")


def noted(*notes):
    each = "".join(f"<</Type/Annot/Rect[0 0 9 9]/Subtype/{note}>>" for note in notes)
    return f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Annots[{each}]>>"


def test_a_pdf_s_notes_are_read_and_what_is_not_is_told(tmp_path):
    page = noted("Text/Contents(Check)", "FreeText/Contents(Typed)", "Link", "Link")
    files = "/Names<</EmbeddedFiles<</Names[(a.txt)<</Type/Filespec/F(a.txt)>>]>>>>"
    document = read_document(written_pdf(tmp_path / "a.pdf", page, "null", catalogue=files))
    assert [block.text for block in document.blocks] == ["Comment: Check", "Typed"]
    assert document.warnings == (
        "a.pdf: The files attached to it were not read. Save them separately.",
        "a.pdf: It is damaged on page 2. Get a new copy.",
    )


def test_a_pdf_without_a_page_that_can_be_shown_is_refused(tmp_path):
    assert refusal(written_pdf(tmp_path / "a.pdf", "null"))[0] == "file_damaged"
    form = written_pdf(tmp_path / "a.pdf", noted(), catalogue="/NeedsRendering true/AcroForm<</XFA[]>>")
    assert refusal(form)[1] == "it is a form that only Adobe's programs show"


@pytest.mark.parametrize(
    ("mode", "colour", "shown"), [("I;16", 0x8000, (128,) * 3), ("RGBA", (0, 0, 0, 0), (255,) * 3)]
)
def test_deep_shades_are_kept_and_what_is_clear_is_white(mode, colour, shown):
    Image.new(mode, (4, 4), colour).save(picture := io.BytesIO(), "PNG")
    assert pages.drawn(picture.getvalue(), 1, width=4).getpixel((2, 2)) == shown
