"""Excel files, read back with openpyxl."""

import io
from datetime import datetime

import openpyxl
import pytest

from studio.errors import StudioError
from studio.writing.excel import as_excel
from studio.writing.outline import outline_of
from tests.support import samples


def excel(markdown, *pictures):
    return openpyxl.load_workbook(io.BytesIO(as_excel(outline_of(markdown, *pictures))))


def column(*cells):
    [sheet] = excel("| a |\n|---|\n" + "".join(f"| {cell} |\n" for cell in cells))
    return sheet["A"][1:]


@pytest.mark.parametrize(
    ("cell", "value", "shape"),
    [
        ("1234", 1234, "0"),
        ("1,234", 1234, "#,##0"),
        ("**−1,234.50**", -1234.5, "#,##0.00"),
        ("1.234,5 €", 1234.5, '#,##0.0" €"'),
        ("($12.00)", -12, '"$"0.00;("$"0.00)'),
        ("+12.5%", 0.125, "+0.0%;-0.0%"),
        ("0.125", 0.125, "0.000"),
        ("2024-02-29", datetime(2024, 2, 29), "yyyy-mm-dd"),
        ("2024-02-29 13:05", datetime(2024, 2, 29, 13, 5), "yyyy-mm-dd hh:mm"),
        ("March 5, 2024", datetime(2024, 3, 5), "mmmm d, yyyy"),
    ],
)
def test_numbers_and_dates_are_typed_and_look_as_written(cell, value, shape):
    [found] = column(cell)
    assert (found.value, found.number_format) == (value, shape)


@pytest.mark.parametrize(
    "cell",
    [
        *("007", "4111111111111111", "1,234,567,890,123,456", "+4930123456", "1e5", "1.2.3", "01/02/2024"),
        *("2023-02-29", "1899-01-01", "=1+1", "{=A1}", "@SUM(A1)", "-A1", "<r>x</r>", "https://example.com"),
    ],
)
def test_what_a_type_would_spoil_stays_text(cell):
    [found] = column(cell)
    assert (found.value, found.data_type, found.hyperlink) == (cell, "s", None)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (("1.234", "2,5"), [1234, 2.5]),
        (("1.234", "2.5"), [1.234, 2.5]),
        (("1.234", "2.5", "2,5", "7"), ["1.234", 2.5, 2.5, 7]),
        (("01234", "99999"), ["01234", "99999"]),
        (("5", "n/a"), [5, "n/a"]),
    ],
)
def test_a_column_is_judged_as_a_whole(cells, values):
    assert [cell.value for cell in column(*cells)] == values


def test_prose_and_pictures_come_first_and_each_table_has_its_sheet(tmp_path):
    png = samples.picture(tmp_path / "a.png").read_bytes()
    table = f"| Name | Note |\n|---|---|\n| Ann Smith | {'word ' * 30}|\n\n"
    text = f"# Plan\n\n=cmd, [web](https://example.com)\n\n1. One\n\n## Q1/Q2: it's\n\n{table * 2}![c](c.png)"
    book = excel(text, {"c.png": png}.get)
    assert book.sheetnames == ["Report", "Q1 Q2 it's", "Q1 Q2 it's 2"]
    prose, first, _ = book
    assert [cell.value for cell in prose["A"] if cell.data_type == "s"] == [
        *("Plan", "=cmd, web (https://example.com)", "1. One", "Q1/Q2: it's"),
        *("See the sheet Q1 Q2 it's", "See the sheet Q1 Q2 it's 2"),
    ]
    assert (len(prose._images), prose["A5"].hyperlink.location) == (1, "'Q1 Q2 it''s'!A1")
    assert (first.freeze_panes, first["A1"].font.b, first["B2"].alignment.wrap_text) == ("A2", True, True)
    assert [int(first.column_dimensions[name].width) for name in "AB"] == [13, 60]


def test_named_tables_alone_need_no_first_sheet():
    assert excel("## A\n\n|x|\n|-|\n\n## History\n\n|y|\n|-|").sheetnames == ["A", "History 2"]


def test_long_prose_is_whole_and_a_cell_that_is_too_long_is_refused():
    text = "word " * 9000 + "x" * 5000
    assert "".join(cell.value for cell in excel(text).active["A"]) == text
    with pytest.raises(StudioError, match="more than 32,767 characters"):
        column("x" * 32_768)
