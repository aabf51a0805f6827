"""Batches over odd tables, and answers that hardly fit into one."""

import os
import sqlite3

import openpyxl
import pytest
import xlsxwriter

from studio.cli import main
from studio.errors import StudioError
from studio.runtime.batch import columns
from studio.runtime.batch.ledger import Ledger
from studio.runtime.batch.mapping import stamp_of
from studio.runtime.batch.shelf import delete_batch
from studio.runtime.batch.source import read_source
from tests.documents.reading import saved
from tests.support import samples
from tests.support.batches import batch, records
from tests.support.spreadsheets import repack
from tests.support.systems import only_on
from tests.support.teams import node, project, team, template, written

SHEET = "xl/worksheets/sheet1.xml"
REPEATING = project(team({"t": template("{{ input }}")}, "ask > t > answer"))
RECORDS = '{"odd": {"sum": 0.0000001, "ok": true, "none": none}, "wide": {"a": 1, "b": 2, "c": 3}}'
LOOKING_UP = project(
    team(
        {"t": template("{{ " + RECORDS + "[input] }}"), "no": node("fail")},
        ("ask > t", {"when": "input != 'bad'"}),
        ("ask > no", {"when": "input == 'bad'"}),
        "t > answer",
    )
)


@pytest.fixture
def export(tmp_path, capsys):
    def run(table, out, data=REPEATING, code=0):
        arguments = (written(tmp_path, data), table, "--column", "q", "--out", tmp_path / out)
        run.said = batch(capsys, *arguments, code=code).said
        return tmp_path / out

    return run


def asking(folder, *questions):
    return saved(folder / "t.csv", "q;price\n" + "".join(f"{one};1,5\n" for one in questions))


def values_in(path):
    return list(openpyxl.load_workbook(path).active.values)


def test_numbers_and_truths_are_spelt_as_the_table_spells_them(export, tmp_path):
    table = asking(tmp_path, "odd")
    [row] = records(export(table, "o.csv", LOOKING_UP), delimiter=";")
    assert (row["sum"], row["ok"], row["none"]) == ("0,0000001", "TRUE", "")
    assert values_in(export(table, "o.xlsx", LOOKING_UP))[1][4:] == (1e-07, True, None)


def test_a_failed_row_takes_no_column_from_the_fields(export, tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "MOST_FIELDS", 2)
    table = asking(tmp_path, "bad", "wide")
    rows = records(export(table, "o.csv", LOOKING_UP, code=1), delimiter=";")
    assert list(rows[0]) == ["q", "price", "output", "status", "a", "b", "error"]
    assert "fields have a column. The output has them all." in export.said


def test_plain_letters_become_utf_8_without_a_remark(export, tmp_path):
    data = project(team({"t": template("é")}, "ask > t > answer"))
    out = export(saved(tmp_path / "t.csv", "q,n\na,1\n"), "o.csv", data)
    assert out.read_bytes() == "\ufeffq,n,output,status\na,1,é,completed\n".encode()
    assert "UTF-8" not in export.said


def test_a_gap_among_numbers_stays_empty_in_excel(export, tmp_path):
    rows = values_in(export(saved(tmp_path / "t.csv", "q,n\na,1\nb,\nc,3\n"), "o.xlsx"))
    assert [row[1] for row in rows] == ["n", 1, None, 3]


@pytest.mark.parametrize(
    ("cell", "out", "words"),
    [("a", "o.xlsm", "The table has no macros"), ("x" * 40_000, "o.xlsx", "A cell in line 2 has more than")],
    ids=["macros", "long"],
)
def test_what_excel_could_not_hold_is_refused_before_any_run(tmp_path, capsys, home, cell, out, words):
    table = saved(tmp_path / "t.csv", f"q,n\n{cell},1\n")
    arguments = ("batch", written(tmp_path, REPEATING), table, "--column", "q", "--out", tmp_path / out)
    assert main(list(map(str, arguments))) != 0
    assert words in capsys.readouterr().err
    assert not list(home.runs.glob("*"))


def test_new_columns_keep_clear_of_merged_cells_and_leave_the_looks_alone(export, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        sheet, yellow = book.add_worksheet(), book.add_format({"bg_color": "yellow"})
        sheet.write_row("A1", ["q", "n"])
        sheet.write_row("A2", ["a", 1])
        sheet.write_row("A3", ["b", 2])
        sheet.merge_range("B3:C3", "wide")
        sheet.write_blank("H2", None, yellow)
        sheet.set_column("D:D", 30)
    sheet = openpyxl.load_workbook(export(path, "o.xlsx")).active
    assert [sheet[at].value for at in ("C1", "D1", "D2", "E2")] == [None, "output", "a", "completed"]
    assert (sheet["H2"].fill.fgColor.rgb, int(sheet.column_dimensions["D"].width)) == ("FFFFFF00", 30)


def test_inline_text_keeps_its_space_and_a_share_its_sign(export, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx", {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["q", "code", "share", "blank"])
        sheet.write_row("A2", ["a", " 007 "])
        sheet.write_number("C2", 0.25, book.add_format({"num_format": "0%"}))
        sheet.write_string("D2", " ")
    [row] = records(export(path, "o.csv"))
    assert (row["code"], row["share"], row["blank"]) == (" 007 ", "25%", "")


def test_a_sheet_that_is_full_to_its_last_column_is_left_alone(tmp_path, capsys):
    path = samples.excel(tmp_path / "t.xlsx", [["q", "n"], ["a", 1]])
    merged = b'</sheetData><mergeCells><mergeCell ref="B2:XFD2"/></mergeCells>'
    repack(path, {SHEET: (b"</sheetData>", merged)})
    out = tmp_path / "o.xlsx"
    assert main(["batch", str(written(tmp_path, REPEATING)), str(path), "--column", "q", "--out", str(out)])
    assert "The sheet has no room for more columns" in capsys.readouterr().err
    assert not out.exists()


@only_on("linux", "Other systems refuse such a name")
def test_a_folder_gives_only_its_sound_files_and_no_link_is_followed(tmp_path):
    (inbox := tmp_path / "in").mkdir()
    (other := tmp_path / "other").mkdir()
    (inbox / "a.txt").write_text("a")
    (inbox / os.fsdecode(b"b\xff.txt")).write_text("b")
    (inbox / "dangling").symlink_to("nothing")
    (inbox / "link").symlink_to(other)
    source, before = read_source(inbox), stamp_of(inbox)
    assert [record.cells for record in source.records] == [["a.txt"]]
    assert source.warnings == ["Left out: b\ufffd.txt has a damaged name. Rename it."]
    (other / "c.txt").write_text("c")
    assert stamp_of(inbox) == before


@pytest.fixture
def stored(export, tmp_path, home):
    export(saved(tmp_path / "t.csv", "q,n\na,1\n"), "o.csv")
    [folder] = home.batches.glob("*/")
    return folder


def test_a_batch_of_a_newer_version_is_refused(stored, home):
    store = sqlite3.connect(stored / "batch.sqlite")
    store.execute("PRAGMA user_version = 99")
    store.close()
    with pytest.raises(StudioError, match="is of a newer version of the app"):
        Ledger(home, stored.name)


def test_clearing_up_spares_a_batch_with_rows_to_do(stored, home):
    with Ledger(home, stored.name) as ledger:
        ledger.note_state(next(iter(ledger.rows())), "pending")
        ledger.commit()
    assert delete_batch(home, stored.name, only_finished=True).run_ids == []
    assert stored.is_dir()


@pytest.mark.parametrize("code", ["batch_busy", "batch_damaged", "home_unwritable"])
def test_trouble_with_the_record_is_no_failure_of_a_row(tmp_path, capsys, home, monkeypatch, code):
    def hindered(*_):
        raise StudioError(code, "It cannot be kept.")

    monkeypatch.setattr(Ledger, "note_start", hindered)
    files = (written(tmp_path, REPEATING), asking(tmp_path, "a"), "--out", tmp_path / "o.csv")
    assert main(["batch", *map(str, files), "--column", "q"])
    assert "It cannot be kept." in capsys.readouterr().err
    [folder] = home.batches.glob("*/")
    with Ledger(home, folder.name) as ledger:
        assert [row.state for row in ledger.rows()] == ["pending"]


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (sqlite3.SQLITE_BUSY, "Another program holds"),
        (sqlite3.SQLITE_FULL, "Free some disk space"),
        (sqlite3.SQLITE_CORRUPT, "Run its table as a new batch"),
    ],
)
def test_only_real_damage_sends_the_user_to_a_new_batch(stored, home, code, words):
    error = sqlite3.OperationalError()
    error.sqlite_errorcode = code
    with Ledger(home, stored.name) as ledger, pytest.raises(StudioError, match=words), ledger._sound():
        raise error
