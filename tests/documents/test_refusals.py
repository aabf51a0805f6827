import zipfile

import pytest

from studio.documents.reader import read_document, read_tables
from studio.errors import StudioError
from tests.documents.reading import refusal, saved, table
from tests.support import samples

MAKERS = {
    "a.pdf": lambda path: samples.pdf(path, "Text"),
    "a.docx": lambda path: samples.word(path, "Text"),
    "a.xlsx": lambda path: samples.excel(path, [["Text"]]),
    "a.pptx": lambda path: samples.powerpoint(path, ("Text", "More")),
}
DAMAGED = ("file_damaged", "it is damaged or incomplete")


def compound(stream):
    """The signature of Office's older container, and one entry of its directory."""
    return bytes.fromhex("d0cf11e0a1b11ae1").ljust(1024, b"\0") + stream.encode("utf-16-le").ljust(512, b"\0")


@pytest.mark.parametrize(
    ("name", "content", "code", "cause"),
    [
        ("a.docx", b"", "no_text", "it is empty"),
        ("a.csv", b" \n", "no_text", "it holds no text"),
        ("a.doc", compound("WordDocument"), "format_unsupported", "it is in Word's old format"),
        ("a.pptx", compound("PowerPoint Document"), "format_unsupported", "it is in PowerPoint's old format"),
        ("a.xlsx", compound("EncryptedPackage"), "file_encrypted", "it is protected by a password"),
        ("a.xls", compound("Workbook"), *DAMAGED),
        ("a.doc", rb"{\rtf1 Hello}", "format_unsupported", "it is in Rich Text Format"),
        ("a.xls", b"MIME-Version: 1.0\n", "format_unsupported", "it is a web archive"),
        (
            "a.xls",
            b'<?xml version="1.0"?><Workbook/>',
            "format_unsupported",
            "it is in an office program's plain XML format",
        ),
        (
            "~$a.docx",
            b"\3Ann".ljust(162),
            "not_text",
            "it is only the note that an office program keeps while a document is open",
        ),
        ("a.txt", bytes(range(256)), "not_text", "it is neither a document nor text in a known encoding"),
        (
            "a.txt",
            "Привет".encode("cp1251"),
            "not_text",
            "it is neither a document nor text in a known encoding",
        ),
        ("a.pdf", b"\xff\xd8\xff\xe0", "is_picture", "it is a picture"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(tmp_path, name, content, code, cause):
    assert refusal(saved(tmp_path / name, content)) == (code, cause)


@pytest.mark.parametrize("name", MAKERS)
def test_a_file_cut_short_is_damaged(tmp_path, name):
    data = MAKERS[name](tmp_path / name).read_bytes()
    for length in (3, 100, len(data) // 2, len(data) - 100):
        assert refusal(saved(tmp_path / name, data[:length])) == DAMAGED


@pytest.mark.parametrize("name", MAKERS)
def test_the_content_counts_and_not_the_ending(tmp_path, name):
    assert read_document(MAKERS[name](tmp_path / "a.txt")).blocks[0].text == "Text"


def test_text_under_another_ending(tmp_path):
    assert table(saved(tmp_path / "a.xls", "a\tb\nx\t1\n")).rows == [("x", 1)]
    document = read_document(saved(tmp_path / "a.pdf", "<html><p>Please sign in"))
    assert document.warnings == ("a.pdf: It is no real .pdf file. If its download failed, repeat it.",)


def test_an_archive_is_no_document(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.txt", "Text")
    assert refusal(path) == ("not_text", "it is an archive, not a document")


def test_a_part_that_unpacks_hugely_is_refused(tmp_path):
    path = samples.with_parts(samples.word(tmp_path / "a.docx"), {"word/document.xml": b" " * (101 << 20)})
    assert refusal(path) == ("file_too_large", "it unpacks to more than 100 MB")


@pytest.mark.parametrize(
    ("name", "part"), [("a.docx", "word/document.xml"), ("a.xlsx", "xl/sharedStrings.xml")]
)
def test_entities_are_refused(tmp_path, name, part):
    declared = f'?><!DOCTYPE a [<!ENTITY e SYSTEM "{saved(tmp_path / "other.txt", "Other").as_uri()}">]>'
    change = {part: lambda xml: xml.replace("?>", declared, 1).replace(">Text<", ">&e;<")}
    assert refusal(samples.with_parts(MAKERS[name](tmp_path / name), change)) == DAMAGED


def test_a_document_without_a_table(tmp_path):
    assert refusal(samples.word(tmp_path / "a.docx", "Text"), read_tables) == (
        "no_table",
        "no table was found in it",
    )


def test_the_size_limit(tmp_path):
    path = saved(tmp_path / "a.txt", b"a" * (1 << 20))
    assert len(read_document(path, max_megabytes=1).text) == 1 << 20
    with pytest.raises(StudioError, match="is larger than 1 MB"):
        read_document(saved(path, b"a" * (1 << 20) + b"a"), max_megabytes=1)


def test_a_lack_of_memory_is_a_refusal(tmp_path, monkeypatch):
    monkeypatch.setattr("studio.documents.plain.markdown", lambda text: bytes(1 << 60))
    assert refusal(saved(tmp_path / "a.md", "Text")) == (
        "file_too_large",
        "it needs more memory than is free",
    )
