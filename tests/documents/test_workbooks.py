import zipfile
from datetime import date, datetime, time

import openpyxl
import pytest
import xlsxwriter

from studio.documents.reader import read_document, read_tables
from studio.nodes.items import items_of
from tests.documents.reading import placed, refusal, table, texts
from tests.support.samples import excel, with_parts

SALES = [["Region", "Amount"], ["North, upper", 1.5], ["South", 2]]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "book.xlsx"


def ods(path, rows):
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        sheet = f'<office:spreadsheet><table:table table:name="S">{rows}</table:table></office:spreadsheet>'
        body = (
            f"<office:document-content {names}><office:body>{sheet}</office:body></office:document-content>"
        )
        archive.writestr("content.xml", body)
    return path


def test_one_sheet_reads_as_a_table_for_list_and_map(path):
    excel(path, [[None, "Sales 2024"], [], *([None, *row] for row in SALES), [None, "Total", 3.5]])
    text = read_document(path).text
    assert text == 'Sales 2024\n\nRegion,Amount\n"North, upper",1.5\nSouth,2\nTotal,3.5\n'
    assert items_of(text, "table") == [
        {"Region": "North, upper", "Amount": "1.5"},
        {"Region": "South", "Amount": "2"},
    ]
    assert placed(path)[2] == ("Region: South; Amount: 2", "sheet Sheet1, row 5")
    assert table(path).rows == [("North, upper", 1.5), ("South", 2)]


def test_every_sheet_is_read(path):
    excel(path, About=[["Made by Ann"]], Empty=[], Sales=SALES)
    assert read_document(path).text == (
        '## Sheet About\n\nMade by Ann\n\n## Sheet Sales\n\nRegion,Amount\n"North, upper",1.5\nSouth,2\n'
    )
    assert (table(path).name, table(path).warnings) == (
        "Sales",
        ("Sheets without records are left out: About.",),
    )


@pytest.mark.parametrize("from_1904", [False, True])
@pytest.mark.parametrize(
    ("value", "shown_as", "text", "meaning"),
    [
        (date(2024, 1, 31), "dd/mm/yyyy", "2024-01-31", date(2024, 1, 31)),
        (datetime(2024, 1, 31, 9, 30), 22, "2024-01-31 09:30:00", datetime(2024, 1, 31, 9, 30)),
        (time(17, 5), "h:mm AM/PM", "17:05:00", time(17, 5)),
        (1.5, "[h]:mm", "36:00:00", "36:00:00"),
        (0.07, "0.0%", "7%", 0.07),
        (1067, "00000", "01067", "01067"),
        (0.1 + 0.2, '0.00 "days";[Red]-0.00', "0.3", 0.3),
        (1200, "#,##0.00 [$€-407]", "1200 €", 1200),
        (1200, "[$-409]0.00E+00", "1200", 1200),
        (True, "General", "TRUE", True),
        ("a\r\nb _x000D_", "@", "a\nb _x000D_", "a\nb _x000D_"),
    ],
)
def test_a_cell_means_what_its_format_shows(path, from_1904, value, shown_as, text, meaning):
    with xlsxwriter.Workbook(path, {"date_1904": from_1904}) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "x")
        sheet.write(1, 0, value, book.add_format({"num_format": shown_as}))
    assert (texts(path), table(path).rows) == ([f"x: {text}"], [(meaning,)])


def test_merged_cells_and_two_rows_of_names(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for cells, text in {"A1:E1": "Report", "A2:A3": "Shop", "B2:C2": "2023", "D2:E2": "2024"}.items():
            sheet.merge_range(cells, text)
        sheet.merge_range("A4:A5", "North")
        for cell, row in {"B3": ["Q1", "Q2"] * 2, "B4": [1, 2, 3, 4], "B5": [5, 6, 7, 8]}.items():
            sheet.write_row(cell, row)
    assert table(path).columns == ("Shop", "2023 Q1", "2023 Q2", "2024 Q1", "2024 Q2")
    assert table(path).rows == [("North", 1, 2, 3, 4), ("North", 5, 6, 7, 8)]


def test_tables_below_each_other_are_apart(path):
    excel(path, [["Year:", 2024], [], *SALES, [], ["Costs"], ["Kind", "Cost"], ["Rent", 5]])
    assert [(each.name, each.columns, len(each.rows)) for each in read_tables(path)] == [
        ("Sheet1", ("Region", "Amount"), 2),
        ("Sheet1 (2)", ("Kind", "Cost"), 1),
    ]


def test_errors_and_formulas_without_a_result_are_named(path):
    book = openpyxl.Workbook()
    for row in [["who", "x"], ["a", 1], ["b", "#DIV/0!"], ["c", "=B2*2"]]:
        book.active.append(row)
    book.save(path)
    assert table(path).rows == [("a", 1), ("b", None), ("c", None)]
    assert [warning.partition(". ")[0] for warning in read_document(path).warnings] == [
        "book.xlsx: Formulas have no stored result in sheet Sheet, B4, and count as empty",
        "book.xlsx: Formulas give errors such as #DIV/0! in sheet Sheet, B3.",
    ]


def test_a_stray_cell_in_the_last_corner_costs_nothing(path):
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(SALES):
            sheet.write_row(at, 0, row)
        sheet.write("XFD1048576", "x")
    assert table(path).rows == [("North, upper", 1.5), ("South", 2)]
    assert placed(path)[-1] == ("x", "sheet Sheet1, row 1048576")


def test_one_long_text_in_many_cells_is_refused(path):
    excel(path, [["x"] * 100] * 100)
    with_parts(path, {"xl/sharedStrings.xml": lambda xml: xml.replace(">x<", f">{'x' * 30_000}<")})
    assert refusal(path) == ("file_too_large", "it holds more than 200,000,000 characters")


def test_open_document(tmp_path):
    def row(*cells, times=1):
        return f'<table:table-row table:number-rows-repeated="{times}">{"".join(cells)}</table:table-row>'

    def cell(kind, attribute, value):
        return f'<table:table-cell office:value-type="{kind}" office:{attribute}="{value}"/>'

    rows = row("<table:table-cell/>") + row(*(cell("string", "string-value", name) for name in ("day", "x")))
    rows += row(cell("date", "date-value", "2024-01-31"), cell("float", "value", 3))
    path = ods(tmp_path / "book.xls", rows)
    assert table(path).rows == [(date(2024, 1, 31), 3)]
    assert placed(path) == [("day: 2024-01-31; x: 3", "sheet S, row 3")]
    gap = '<table:table-cell table:number-columns-repeated="16000"/>'
    ods(path, rows + row(gap, times=1_000_000) + row(gap, cell("float", "value", 1)))
    assert refusal(path) == ("file_too_large", "a sheet spans more than 20,000,000 cells")
