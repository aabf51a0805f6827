"""What a report may not be, and how its rarer blocks look in Excel and Word."""

import io

import docx
import openpyxl
import pytest

from studio.errors import StudioError
from studio.writing import excel, outline
from studio.writing.word import as_word
from tests.support import samples


def sheets(markdown):
    return openpyxl.load_workbook(io.BytesIO(excel.as_excel(outline.outline_of(markdown)))).worksheets


def test_too_many_tables_or_pictures_and_no_text_at_all_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(excel, "MOST_TABLES", 1)
    monkeypatch.setattr(outline, "MOST_PICTURES", 1)
    chart = samples.picture(tmp_path / "a.png").read_bytes()
    with pytest.raises(StudioError, match="more than 1 tables"):
        sheets("| a |\n|---|\n| 1 |\n\n" * 2)
    with pytest.raises(StudioError, match="more than 1 pictures"):
        outline.outline_of("![](a.png) ![](b.png)", lambda name: chart)
    with pytest.raises(StudioError, match="The text is empty"):
        outline.outline_of("\ufeff \n")


def test_code_and_quotations_are_set_apart_and_a_wide_table_lies_across_the_page():
    prose, table = sheets(f"> Said\n\n    code\n\n| a | b | c |\n|---|---|---|\n|{'x' * 90}|{'y' * 90}||")
    said, code = (cell for cell in prose["A"] if cell.value in ("Said", "code"))
    assert (said.font.i, code.font.name) == (True, "Consolas")
    assert (table.page_setup.orientation, table["C2"].value) == ("landscape", None)


def test_a_link_that_stands_twice_is_stored_once():
    written = as_word(outline.outline_of("[a](https://a.example/) and [b](https://a.example/)"))
    document = docx.Document(io.BytesIO(written))
    assert [link.address for link in document.paragraphs[0].hyperlinks] == ["https://a.example/"] * 2
    assert sum(link.is_external for link in document.part.rels.values()) == 1
