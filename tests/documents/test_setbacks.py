"""What the reader says when a file, a library or the recogniser lets it down."""

import contextlib
import subprocess
import zlib
from types import SimpleNamespace

import pytest
import xlsxwriter
from PIL import Image

from studio.documents import formats, other_workbooks, pages, pdf, pdf_streams, web_page
from studio.documents.people import people_in
from studio.documents.refusal import Refusal
from studio.ocr import engines
from studio.ocr.scans import Scans
from studio.ocr.tesseract import Failure, Tesseract
from tests.documents.reading import refusal
from tests.support import samples
from tests.support.spreadsheets import repack


def test_a_declared_encoding_of_seven_bits_is_not_taken_for_ascii():
    assert formats.decoded_as("東京".encode("iso-2022-jp"), "iso-2022-jp") == "東京"


def test_an_empty_page_has_no_text():
    assert web_page.read("<!-- nothing -->").blocks == []


def test_a_cell_without_a_column_is_damage(tmp_path):
    path = samples.excel(tmp_path / "a.xlsx", [["a", "b"], [1, 2]])
    repack(path, {"xl/worksheets/sheet1.xml": (b'r="B2"', b'r="?2"')})
    assert "damaged" in refusal(path)[1]


def test_empty_sheets_and_blank_rows_are_left_out_and_a_vast_sheet_is_refused(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        book.add_worksheet("Empty")
        book.add_worksheet("Data").write_column("A1", ["a", None, "b"])
    [sheet] = other_workbooks.sheets_in(path.read_bytes(), ".xlsx")
    assert (sheet.name, list(sheet.rows)) == ("Data", [1, 3])
    monkeypatch.setattr(other_workbooks, "MAX_CELLS", 1)
    with pytest.raises(Refusal) as raised:
        other_workbooks.sheets_in(path.read_bytes(), ".xlsx")
    assert raised.value.why == other_workbooks._too_wide().why


def test_a_panic_of_the_library_is_damage(monkeypatch):
    def panic(_):
        raise type("PanicException", (BaseException,), {})

    monkeypatch.setattr(other_workbooks, "CalamineWorkbook", SimpleNamespace(from_path=panic))
    with pytest.raises(Refusal) as raised:
        other_workbooks.sheets_in(b"", ".xls")
    assert "damaged" in raised.value.why


def test_a_page_in_unreadable_fonts_is_left_out_with_a_warning(tmp_path, monkeypatch):
    monkeypatch.setattr(pdf, "_is_garbled", lambda page: page.lines[0].text == "xqzt")
    outline = pdf.read(samples.pdf(tmp_path / "a.pdf", "Clear", "xqzt").read_bytes())
    assert [block.text for block in outline.blocks] == ["Clear"]
    assert [one.partition(". ")[0] for one in outline.warnings] == ["The fonts on page 2 could not be read"]


def test_a_picture_with_too_many_pixels_is_refused_by_the_recogniser(tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "MOST_PIXELS", 1)
    monkeypatch.setattr(engines, "engine", lambda *_: SimpleNamespace(phrases=list))
    Image.new("L", (4, 4)).save(path := tmp_path / "a.tif", append_images=[Image.new("L", (4, 4))])
    recognise = Scans(tmp_path).of("a.tif")
    with pytest.raises(Refusal) as raised:
        recognise(path.read_bytes(), [1])
    # One page among several does not cost the others.
    assert recognise(path.read_bytes(), [1, 2]).remedy.startswith(raised.value.why.capitalize())


def test_whoever_waits_for_other_scans_is_told():
    turns, said = [False, True], []
    lock = SimpleNamespace(acquire=lambda timeout: turns.pop(0), release=lambda: said.append("released"))
    with engines.turn_at(lock, said.append):
        said.append("read")
    assert said == ["Waiting for other scans to be read", "read", "released"]


@pytest.mark.parametrize(("said", "words"), [(b"No data.\nMore", "No data"), (b"", "exit code 3")])
def test_a_failure_of_tesseract_is_told_in_its_first_words(monkeypatch, said, words):
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: SimpleNamespace(returncode=3, stderr=said))
    with pytest.raises(Failure, match=f"^{words}$"):
        Tesseract("tesseract").phrases(Image.new("RGB", (64, 64), "white"))


def stream(content, about=b""):
    return b"1 0 obj <<" + about + b">>\nstream\n" + zlib.compress(content) + b"\nendstream"


@pytest.mark.parametrize(
    ("about", "content", "words"),
    [
        (b"", b" " * (2 << 20), "one of its pages unpacks to more than 1 MB"),
        (b"/Subtype /Form /Resources <</Subtype /Image>>", b" " * (2 << 20), "one of its pages unpacks"),
        (b"/Length1 5", b" " * (4 << 20), "it unpacks to more than 3 MB"),
        (b"", b"(letters) Tj " * 20, "one of its pages holds more than 100 letters"),
        (b"/Length1 5", b" " * (2 << 20), ""),
        (b"/Subtype /Image", b" " * (4 << 20), ""),
    ],
    ids=["page", "form", "vast font", "letters", "font", "picture"],
)
def test_a_pdf_is_measured_by_what_its_streams_are_for(monkeypatch, about, content, words):
    limits = {"MAX_DRAWING_MEGABYTES": 1, "MAX_UNPACKED_MEGABYTES": 3, "MAX_PAGE_LETTERS": 100}
    for name, limit in limits.items():
        monkeypatch.setattr(pdf_streams, name, limit)
    with pytest.raises(Refusal) if words else contextlib.nullcontext() as raised:
        pdf_streams.check_streams(stream(content, about))
    assert not words or words in raised.value.why


@pytest.mark.parametrize(
    ("header", "people"),
    [
        ("a@example.org (Ann (the boss))", [("Ann (the boss)", "a@example.org")]),
        ("Team: a@example.org, Bo <b@example.org>;", [("", "a@example.org"), ("Bo", "b@example.org")]),
        ("Nobody <none>, b@example.org", [("", "b@example.org")]),
    ],
)
def test_comments_groups_and_flaws_in_a_list_of_people(header, people):
    assert list(people_in(header)) == people
