"""Formats, formulas and other programs that stand between a new row and its file."""

import asyncio
import errno
import sys
from datetime import date
from types import SimpleNamespace
from unittest.mock import Mock

import openpyxl
import pytest

from studio.errors import StudioError
from studio.nodes.sheets import opening, others, outline, writing
from tests.support.one_step import failure, one_step, output
from tests.support.spreadsheets import cells, parts, refusal, repack, workbook, write
from tests.support.systems import only_on, pretend
from tests.support.teams import outcome

SHEET = "xl/worksheets/sheet1.xml"
STOCK = (["Item", "Count"], ["Tea", 1], ["Milk", 2])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.xlsx"


def test_a_date_in_an_unformatted_cell_looks_like_the_others(path):
    with workbook(path, ["Item", "Day"], ["Tea"], ["Milk"]) as (book, sheet):
        sheet.write_datetime("B3", date(2026, 1, 2), book.add_format({"num_format": "dd.mm.yyyy"}))
    write(path, {"Item": "Tea", "Day": "2026-03-04"}, key=["Item"])
    cell = openpyxl.load_workbook(path)["Data"]["B2"]
    assert (cell.value.date(), cell.number_format) == (date(2026, 3, 4), "dd.mm.yyyy")
    assert parts(path)["xl/styles.xml"].count(b'<xf numFmtId="164"') == 1


def test_a_style_that_the_workbook_lacks_lets_text_in_but_no_date(path):
    with workbook(path, ["Item", "Day"], ["Tea"]):
        pass
    repack(path, {SHEET: (b"</c></row></sheetData>", b'</c><c r="B2" s="9"/></row></sheetData>')})
    before = path.read_bytes()
    assert "damaged" in refusal(path, {"Item": "Tea", "Day": "2026-03-04"}, key=["Item"])[1]
    assert path.read_bytes() == before
    assert write(path, {"Item": "Tea", "Day": "=x"}, key=["Item"]) == (0, 1, 0)
    assert b'<c r="B2" s="9" t="inlineStr">' in parts(path)[SHEET]


def test_one_formula_among_typed_values_is_neither_copied_nor_overwritten(path):
    with workbook(path, ["Item", "Count"], ["Tea", 1], ["Milk", "=B2+1"], ["Oil", 3], ["Jam", 4]):
        pass
    write(path, {"Item": "Rice"})
    assert cells(path)[-1] == ["Rice", None]
    assert write(path, {"Item": "Milk", "Count": 9}, key=["Item"]) == (0, 0, 1)
    assert cells(path)[2] == ["Milk", "=B2+1"]


def test_a_sum_over_a_whole_column_stays_when_rows_move(path):
    with workbook(path, *STOCK, ["Total", "=SUM(B2:B3)"]) as (book, _):
        book.add_worksheet("Other").write_formula("A1", "=SUM(Data!B:B)")
    write(path, {"Item": "Rice", "Count": 3})
    assert (cells(path)[-1], cells(path, "Other")) == (["Total", "=SUM(B2:B4)"], [["=SUM(Data!B:B)"]])


def test_an_array_formula_of_one_cell_is_copied_as_one(path):
    with workbook(path, ["Item", "Count", "Twice"], *STOCK[1:]) as (_, sheet):
        for line in (2, 3):
            sheet.write_array_formula(f"C{line}:C{line}", f"{{=SUM(B{line}*2)}}")
    write(path, {"Item": "Rice", "Count": 3})
    assert b'<c r="C4"><f t="array" ref="C4">SUM(B4*2)</f></c>' in parts(path)[SHEET]


def test_an_empty_table_loses_its_mark_with_the_first_row(path):
    with workbook(path) as (_, sheet):
        sheet.add_table("A1:B2", {"columns": [{"header": "Item"}, {"header": "Count"}]})
    repack(path, {"xl/tables/table1.xml": (b" totalsRowShown", b' insertRow="1" totalsRowShown')})
    write(path, {"Item": "Rice", "Count": 3})
    assert cells(path) == [["Item", "Count"], ["Rice", 3]]
    assert b"insertRow" not in parts(path)["xl/tables/table1.xml"]


def test_a_table_with_other_columns_is_passed_over(path):
    with workbook(path) as (_, sheet):
        sheet.add_table("A1:B2", {"columns": [{"header": "Town"}, {"header": "Code"}], "data": [["Ulm", 7]]})
        sheet.add_table("D1:E2", {"columns": [{"header": "Item"}, {"header": "Count"}], "data": [["Tea", 1]]})
    write(path, {"Item": "Rice", "Count": 3}, key=["Item"])
    assert cells(path)[1:] == [["Ulm", 7, None, "Tea", 1], [None, None, None, "Rice", 3]]


def test_a_number_or_date_kept_as_text_is_the_same_value(path):
    with workbook(path, ["Item", "Count", "Day"], ["Tea", 1], ["Oil", 2], ["Milk", "3"]) as (book, sheet):
        for line in (1, 2):
            sheet.write_datetime(line, 2, date(2026, 1, line), book.add_format({"num_format": "yyyy-mm-dd"}))
        sheet.write_string("C4", "2026-03-04")
    assert write(path, {"Item": "Milk", "Count": 3, "Day": "2026-03-04"}, key=["Item"]) == (0, 0, 1)


def test_a_csv_file_has_no_sheets(tmp_path):
    (path := tmp_path / "a.csv").write_text("Item,Count\nTea,1\n")
    assert outline.sheets_of_file(path) == {}


def test_a_file_that_is_too_large_is_not_called_missing(path, monkeypatch):
    monkeypatch.setattr(opening, "MAX_MEGABYTES", 1)
    path.write_bytes(bytes(2**21))
    with pytest.raises(StudioError) as caught:
        opening.content_of_file(path)
    assert caught.value.code == "file_too_large"


def test_on_windows_a_file_that_another_program_holds_is_waited_for(path, monkeypatch):
    held = PermissionError()
    held.winerror = 32
    system = Mock(GENERIC_READ=1, GENERIC_WRITE=2, CreateFile=Mock(side_effect=[held, OSError(), 77]))
    pretend(monkeypatch, "win32", others)
    monkeypatch.setitem(sys.modules, "_winapi", system)
    waiting = "Waiting for a.xlsx to be closed in the program that has it open."
    assert [others.reason_to_wait(path) for _ in range(3)] == [waiting, None, None]
    system.CloseHandle.assert_called_once_with(77)


@pytest.mark.parametrize("system", ["linux", "darwin", "win32"])
def test_a_lock_is_left_over_only_if_it_is_older_than_the_last_start(tmp_path, monkeypatch, system):
    (note := tmp_path / "lock").write_text("Ann,ann,desk,01.01.2026")
    clock = Mock(CLOCK_BOOTTIME="linux", CLOCK_MONOTONIC="darwin")
    clock.clock_gettime = {system: 100}.get
    clock.monotonic = lambda: {"win32": 100}[system]
    clock.time.side_effect = [note.stat().st_mtime + age for age in (99, 101)]
    pretend(monkeypatch, system, others)
    monkeypatch.setattr(others, "time", clock)
    monkeypatch.setattr(others, "platform", SimpleNamespace(node=lambda: "Desk.local"))
    assert [others._is_left_over(note, "LibreOffice") for _ in range(2)] == [False, True]


def test_a_busy_file_is_tried_again_and_a_full_disk_is_not(path, monkeypatch):
    attempts = Mock(side_effect=[OSError(errno.EBUSY, "busy"), OSError(errno.ENOSPC, "full")])
    monkeypatch.setattr(writing, "_attempt", attempts)
    monkeypatch.setattr(writing, "_PAUSE", 0)
    place = SimpleNamespace(path=lambda name: path, progress=(shown := []).append)
    with pytest.raises(StudioError, match=r"a\.xlsx was not changed") as caught:
        asyncio.run(writing.write(place, {"file": "a.xlsx"}))
    assert (caught.value.code, attempts.call_count) == ("file_unwritable", 2)
    assert shown == ["Waiting for a.xlsx to be closed in the program that has it open.", ""]


def test_a_look_up_reads_numbers_and_dates_as_the_step_says(runtime, tmp_path, monkeypatch):
    (path := tmp_path / "a.csv").write_text("Item;Sum;Day\nTea;1.250;03/04/2026\nMilk;;\n")
    data = one_step("table", file=str(path), action="look_up", decimal_mark="comma", date_order="day_first")
    assert output(outcome(runtime, data)) == [
        {"Item": "Tea", "Sum": 1250, "Day": "2026-04-03"},
        {"Item": "Milk", "Sum": None, "Day": None},
    ]
    monkeypatch.setattr("studio.nodes.sheets.looking.MAX_RECORDS", 1)
    assert failure(outcome(runtime, data))[0] == "too_many_items"


@only_on("posix", "anybody may make a link")
def test_no_backup_follows_a_link(runtime, tmp_path):
    (path := tmp_path / "a.csv").write_text("Item,Count\nTea,1\n")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (tmp_path / writing.FOLDER).symlink_to(elsewhere)
    summary = outcome(runtime, one_step("table", file=str(path), action="add"), [{"Item": "Rice"}])
    assert failure(summary)[0] == "folder_is_link"
    assert (path.read_text(), list(elsewhere.iterdir())) == ("Item,Count\nTea,1\n", [])
