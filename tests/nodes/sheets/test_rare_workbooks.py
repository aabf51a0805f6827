"""Workbooks and CSV files with what few of them have: nothing is lost, or the change is refused."""

from datetime import datetime, time

import openpyxl
import pytest

from studio.nodes.sheets import outline
from tests.support import samples
from tests.support.outlook import compound
from tests.support.spreadsheets import cells, parts, refusal, repack, workbook, write

SHEET = "xl/worksheets/sheet1.xml"
STOCK = (["Item", "Count"], ["Tea", 1], ["Milk", 2])
RICE = {"Item": "Rice", "Count": 3}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.xlsx"


def stock(path, *more, changes=None):
    with workbook(path, *STOCK, *more):
        pass
    repack(path, changes or {})
    return path


def sheet_of(path):
    return openpyxl.load_workbook(path)["Data"]


def assert_refused(path, code, words, *rows, **options):
    before = path.read_bytes()
    found, message = refusal(path, *(rows or [RICE]), **options)
    assert (found, words in message, path.read_bytes() == before) == (code, True, True), message


TOTAL = ["Total", "=SUM(B2:B3)"]
REVISIONS = b'<Relationship Id="r" Type="x/revisionHeaders" Target="styles.xml"/></Relationships>'


@pytest.mark.parametrize(
    ("part", "old", "new", "code", "words"),
    [
        (
            "xl/workbook.xml",
            b"<bookViews>",
            b'<fileSharing hashValue="x"/><bookViews>',
            "file_protected",
            "password",
        ),
        ("xl/_rels/workbook.xml.rels", b"</Relationships>", REVISIONS, "file_protected", "tracks changes"),
        (
            SHEET,
            b"</worksheet>",
            b"<controls><control/></controls></worksheet>",
            "no_room",
            "buttons",
        ),
        (SHEET, b"<f>", b'<f t="dataTable" ref="B4">', "no_room", "a what-if table"),
        (
            SHEET,
            b"</sheetData>",
            b'</sheetData><mergeCells><mergeCell ref="E3:E4"/></mergeCells>',
            "no_room",
            "merged cells at E3:E4",
        ),
        (SHEET, b"</sheetData>", b'<row r="1048576"/></sheetData>', "no_room", "at most 1,048,576 rows"),
    ],
)
def test_what_a_new_row_would_harm_is_refused(path, part, old, new, code, words):
    assert_refused(stock(path, TOTAL, changes={part: (old, new)}), code, words)


def test_a_table_that_a_query_fills_or_that_has_lost_its_header_is_refused(path):
    with workbook(path, *STOCK) as (_, sheet):
        sheet.add_table("A1:B3", {"columns": [{"header": "Item"}, {"header": "Count"}]})
    whole = path.read_bytes()
    repack(path, {"xl/tables/table1.xml": (b"<table ", b'<table tableType="queryTable" ')})
    assert_refused(path, "file_protected", "filled by a query")
    path.write_bytes(whole)
    repack(path, {"xl/tables/table1.xml": (b"A1:B3", b"D1:E3")})
    assert_refused(path, "no_table", "its table has no header")


def test_a_sheet_without_names_is_refused(path):
    with workbook(path):
        pass
    assert_refused(path, "no_table", "its sheet is empty")
    with workbook(path, [1, 2], [3, 4], [5, 6]):
        pass
    assert_refused(path, "no_table", "no header that names its columns")


@pytest.mark.parametrize(
    ("row", "options", "code", "words"),
    [
        ({"Colour": "red"}, {}, "column_missing", "none of the fields that arrived (Colour)"),
        (RICE | {"count": 4}, {}, "column_twice", "two fields of a record, one of them 'count'"),
        (RICE | {"count": 3}, {"when": dict.fromkeys([*RICE, "count"], "always")}, "column_twice", "both"),
        ({"Item": "x" * 32_768}, {}, "value_too_large", "the 32,767 characters that a cell holds"),
    ],
)
def test_a_row_that_does_not_fit_is_refused(path, row, options, code, words):
    assert_refused(stock(path), code, words, row, **options)


def test_a_key_that_a_formula_works_out_is_refused(path):
    with workbook(path, ["Item", "Code"], ["Tea", "=UPPER(A2)"], ["Milk", "=UPPER(A3)"]):
        pass
    assert_refused(path, "formula_in_the_way", "key column Code", {"Item": "a", "Code": "A"}, key=["Code"])


@pytest.mark.parametrize(
    "data", [b"%PDF-1.7\n", compound({"Workbook": b"x"}), None], ids=["pdf", "xls", "word"]
)
def test_other_formats_are_not_written(tmp_path, data):
    path = tmp_path / "a.xls"
    path.write_bytes(data) if data else samples.word(path, [["Item", "Count"]])
    assert_refused(path, "format_unsupported", "only Excel's .xlsx and .xlsm files and CSV files")


def test_rows_and_cells_need_not_say_where_they_are(path):
    def row(item, count):
        return f'<row><c t="inlineStr"><is><t>{item}</t></is></c><c>{count}</c></row>'

    head, _, rest = parts(stock(path))[SHEET].decode().partition("</row>")
    rows = row("Tea", "<v>1</v>") + row("Milk", "<v>2</v>") + row("Total", "<f>SUM(B2:B3)</f><v>3</v>")
    repack(path, {SHEET: f"{head}</row>{rows}{rest[rest.index('</sheetData>') :]}".encode()})
    write(path, RICE)
    assert cells(path)[1:] == [["Tea", 1], ["Milk", 2], ["Rice", 3], ["Total", "=SUM(B2:B4)"]]


def test_links_breaks_and_array_formulas_move_down_with_their_rows(path):
    with workbook(path, *STOCK, TOTAL) as (_, sheet):
        sheet.write_url("E1", "internal:Data!B4", string="To the total")
        sheet.set_h_pagebreaks([5])
        sheet.write_array_formula("E8:E9", "{=B2:B3*2}", None, 7)
    write(path, RICE)
    sheet = sheet_of(path)
    assert sheet["E1"].hyperlink.location == "Data!B5"
    assert [one.id for one in sheet.row_breaks.brk] == [6]
    assert (sheet["E9"].value.ref, sheet["E8"].value) == ("E9:E10", None)


def test_a_shared_formula_that_moves_is_spelt_out_in_each_of_its_cells(path):
    with workbook(path, ["Item", "In", "Out"], ["Tea", 1, 2], ["Milk", 3, 4], ["Total", "=SUM(B2:B3)", "=X"]):
        pass
    repack(path, {SHEET: (b"<f>SUM", b'<f t="shared" si="0" ref="B4:C4">SUM')})
    repack(path, {SHEET: (b"<f>X</f>", b'<f t="shared" si="0"/>')})
    write(path, {"Item": "Rice", "In": 5, "Out": 6})
    assert cells(path)[3:] == [["Rice", 5, 6], ["Total", "=SUM(B2:B4)", "=SUM(C2:C4)"]]


def test_a_new_row_is_merged_and_calculated_like_the_last(path):
    with workbook(path, ["Item", "Count", "Twice", "Note"], ["Tea", 1], ["Milk", 2]) as (book, sheet):
        for line in (2, 3):
            sheet.write_dynamic_array_formula(f"C{line}:C{line}", f"=B{line}*2")
            sheet.merge_range(f"D{line}:E{line}", "ok", book.add_format())
        sheet.set_row(2, None, book.add_format({"bold": True}))
    write(path, RICE)
    sheet = sheet_of(path)
    assert sorted(map(str, sheet.merged_cells.ranges)) == ["D2:E2", "D3:E3", "D4:E4"]
    assert (sheet["C4"].value.text, sheet["C4"].value.ref, sheet["A4"].font.b) == ("=B4*2", "C4", True)
    assert b'cm="1"' in parts(path)[SHEET].split(b'<c r="C4"')[1].split(b">")[0]


@pytest.mark.parametrize(
    ("formula", "is_kept"),
    [('=INDIRECT("B2")', False), ("=SUM(Lost[Count])", False), ("=Circle", True), ("=ZZZ1", True)],
)
def test_a_result_is_forgotten_if_its_formula_could_read_any_cell(path, formula, is_kept):
    with workbook(path, *STOCK) as (book, _):
        book.define_name("Circle", "=Circle")
        book.add_worksheet("Other").write_formula("A1", formula, None, 7)
    repack(path, {"xl/workbook.xml": (b'<calcPr calcId="124519" fullCalcOnLoad="1"/>', b"")})
    write(path, {"Item": "Tea", "Count": 9}, key=["Item"])
    assert openpyxl.load_workbook(path, data_only=True)["Other"]["A1"].value == (7 if is_kept else None)
    assert (b"fullCalcOnLoad" in parts(path)["xl/workbook.xml"]) is not is_kept


def test_all_cells_of_an_array_formula_lose_their_results(path):
    with workbook(path, *STOCK) as (book, _):
        book.add_worksheet("Other").write_array_formula("A1:A2", "{=Data!B2:B3*2}", None, 7)
    write(path, {"Item": "Tea", "Count": 9}, key=["Item"])
    assert b"<v>" not in parts(path)["xl/worksheets/sheet2.xml"]


def test_times_lists_and_files_become_cells_and_an_empty_cell_takes_its_column_s_format(path):
    with workbook(path, ["Item", "At", "Tags", "Price"], ["Tea"], ["Milk"]) as (book, sheet):
        sheet.write_datetime("B3", time(8, 30), book.add_format({"num_format": "hh:mm"}))
        sheet.write("D3", 1.5, book.add_format({"num_format": "0.000"}))
    file = {"name": "a.pdf", "path": "x", "text": ""}
    write(path, {"Item": "Tea", "At": "17:45", "Tags": ["new", "", file], "Price": 2}, key=["Item"])
    assert cells(path)[1] == ["Tea", time(17, 45), "new, a.pdf", 2]
    assert [sheet_of(path)[place].number_format for place in ("B2", "D2")] == ["hh:mm", "0.000"]


@pytest.mark.parametrize(
    ("known", "given", "written"),
    [
        ("2024-01-05 08:30", "2025-03-04 17:45", "2025-03-04 17:45"),
        ("2024-01-05T08:30:00", "2025-03-04 17:45", "2025-03-04T17:45:00"),
        ("1/25/2024 8:30 AM", "2025-03-04 17:45", "3/4/2025 5:45 PM"),
        ("1/25/2024 8:30pm", "2025-03-04 00:05", "3/4/2025 12:05am"),
        ("Jan 25, 2024", "2025-03-14", "Mar 14, 2025"),
        ("1,500.25", "1,500", "1,500"),
    ],
)
def test_a_csv_file_s_moments_are_written_as_it_writes_them(tmp_path, known, given, written):
    (path := tmp_path / "a.csv").write_text(f"Item;At\nTea;{known}\n")
    write(path, {"Item": "Rice", "At": given})
    assert path.read_text() == f"Item;At\nTea;{known}\nRice;{written}\n"


def test_a_csv_file_of_one_column_and_one_whose_encoding_would_become_unclear(tmp_path):
    (path := tmp_path / "a.csv").write_text("Item\nTea\n")
    write(path, {"Item": "Rice"}, key=["Item"])
    assert path.read_text() == "Item\nTea\nRice\n"
    path.write_bytes("Item;Count\nCafé;1\n".encode("cp1252"))
    assert_refused(
        path, "encoding_too_narrow", "could no longer be told", {"Count": 1, "Item": "Ã©"}, key=["Count"]
    )


def test_a_header_that_looks_like_a_record_is_found_by_its_names(tmp_path):
    (path := tmp_path / "a.csv").write_text("Item,20,10\nTea,5,6\nMilk,7,8\n")
    assert write(path, {"Item": "Milk", "10": 9}, key=["Item"]) == (0, 1, 0)
    assert path.read_text() == "Item,20,10\nTea,5,6\nMilk,7,9\n"


def test_the_sheets_of_a_file_are_listed(path, tmp_path):
    with workbook(path, *STOCK) as (book, _):
        book.add_worksheet("Old").hide()
    assert outline.sheets_of_file(path) == {"Data": "", "Old": "Hidden"}
    (other := tmp_path / "a.csv").write_text("Item\nTea\n")
    assert outline.sheets_of_file(other) == {}


def test_a_moment_in_a_column_of_days_keeps_its_time(path):
    with workbook(path, ["Item", "At"], ["Tea"]) as (book, sheet):
        sheet.write_datetime("B2", datetime(2024, 1, 5), book.add_format({"num_format": "yyyy-mm-dd"}))
    write(path, {"Item": "Rice", "At": "2025-03-04 18:00"})
    assert cells(path)[2] == ["Rice", datetime(2025, 3, 4, 18)]


def test_a_typed_total_allows_a_change_that_it_does_not_sum(tmp_path):
    (path := tmp_path / "a.csv").write_text("Item,Count,Note\nTea,1,a\nMilk,2,b\nTotal,3,\n")
    assert write(path, {"Item": "Tea", "Note": "c"}, key=["Item"]) == (0, 1, 0)
    assert path.read_text() == "Item,Count,Note\nTea,1,c\nMilk,2,b\nTotal,3,\n"


def test_a_row_with_nothing_in_it_is_not_added(tmp_path):
    (path := tmp_path / "a.csv").write_text("Item,Count\nTea,1\n")
    assert write(path, {"Item": None, "Count": ""}) == (0, 0, 0)


def test_a_look_at_a_large_file_takes_whole_rows_from_its_start():
    text = b"Item,Note\n" + b'Tea,"one\ntwo"\n' * (outline._SMALL // 10)
    start = outline._start_of(text)
    assert (len(start) <= outline._SMALL, start.endswith(b'"one\ntwo"')) == (True, True)
    assert outline._start_of(whole := b"\0" + text) == whole
