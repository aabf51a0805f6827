from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib
import pytest
from reportlab.pdfbase import pdfmetrics, ttfonts
from reportlab.pdfgen.canvas import Canvas

from studio.documents.reader import read_document
from tests.documents.reading import refusal, texts
from tests.support.samples import SCAN, pdf


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.pdf"


def test_pages_and_paragraphs(path):
    document = read_document(pdf(path, "One\ntwo.\n\nThree.", "", "Four."))
    assert document.text == "[Page 1]\n\nOne\ntwo.\n\nThree.\n\n[Page 3]\n\nFour."
    assert [block[1:] for block in document.blocks] == [
        ("One\ntwo.", 1, "page 1"),
        ("Three.", 1, "page 1"),
        ("Four.", 3, "page 3"),
    ]
    assert document.warnings == ()


def test_broken_words_are_mended(path):
    pdf(path, "a reim-\nbursement in Baden-\nBaden is part-\ntime or not part-time")
    assert texts(path) == ["a reimbursement in Baden-Baden is part-time or not part-time"]


def test_headings_and_ligatures(path):
    font = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
    pdfmetrics.registerFont(ttfonts.TTFont("DejaVu", font))
    canvas = Canvas(str(path))
    for size, height, text in [(20, 700, "Leave"), (10, 680, "The o\ufb03ce is \ufb01ne.")]:
        canvas.setFont("DejaVu", size)
        canvas.drawString(72, height, text)
    canvas.save()
    assert read_document(path).text == "# Leave\n\nThe office is fine."


LEFT = [f"and the left side goes on with line {count}" for count in range(5)]
RIGHT = [f"while the right side has its line {count}" for count in range(5)]


@pytest.mark.parametrize("across", [False, True])
def test_two_columns_are_read_one_after_the_other(path, across):
    canvas = Canvas(str(path))
    lines = [
        (x, 700 - 14 * at, text) for x, side in ((60, LEFT), (310, RIGHT)) for at, text in enumerate(side)
    ]
    for line in sorted(lines, key=lambda line: -line[1]) if across else lines:
        canvas.drawString(*line)
    canvas.save()
    assert read_document(path).text.split("\n") == LEFT + RIGHT


def test_the_rows_of_a_table_stay_together(path):
    canvas = Canvas(str(path))
    for at in range(5):
        canvas.drawString(60, 700 - 14 * at, f"Travel by train or by bus {at}")
        canvas.drawString(310, 700 - 14 * at, "Paid in full at the end")
    canvas.save()
    assert texts(path)[0].split("\n")[1] == "Travel by train or by bus 1 Paid in full at the end"


def test_a_filled_form(path):
    canvas = Canvas(str(path))
    canvas.drawString(72, 700, "Claim")
    canvas.acroForm.textfield(name="f1", tooltip="Name", value="Ann Roy", y=600)
    canvas.acroForm.textfield(name="empty", y=500)
    canvas.acroForm.checkbox(name="Urgent", checked=True, y=400)
    canvas.save()
    assert texts(path) == ["Claim", "Name: Ann Roy", "Urgent: ticked"]


def test_a_scan_is_named(path):
    assert refusal(pdf(path, SCAN)) == ("no_text", "it is a scan without text")
    assert read_document(pdf(path, SCAN, "Text", SCAN)).warnings == (
        "a.pdf: The scan or picture on pages 1, 3 was not read. Use text recognition (OCR) on it first.",
    )


def test_only_a_password_for_opening_stops_it(path):
    assert texts(pdf(path, "Open", owner_password="owner")) == ["Open"]
    assert refusal(pdf(path, "Shut", password="user")) == ("file_encrypted", "it is protected by a password")


def test_many_threads_read_at_once(tmp_path):
    paths = [pdf(tmp_path / f"{count}.pdf", *[f"File {count}"] * 20) for count in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(texts, paths * 5)) == [[f"File {count}"] * 20 for count in range(8)] * 5
