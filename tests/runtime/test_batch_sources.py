"""What a batch makes of its table or folder before any row is run, and when it stops by itself."""

import pytest

from studio.errors import StudioError
from studio.project.fields import Field
from studio.runtime.batch import brake, mapping, source
from studio.runtime.batch.mapping import Choices
from studio.runtime.batch.source import read_source
from tests.documents.reading import saved
from tests.support import samples
from tests.support.outlook import compound


@pytest.fixture
def table(tmp_path):
    return lambda text, **options: read_source(saved(tmp_path / "a.csv", text), **options)


@pytest.mark.parametrize(
    ("name", "content", "options", "words"),
    [
        ("~$a.xlsx", b"x", {}, "only the note that Excel keeps"),
        ("a.csv", b"", {}, "it is empty"),
        ("a.csv", b"%PDF-1.7", {}, "table"),
        ("a.json", b"[]", {}, "table"),
        ("a.xls", compound({"Workbook": b"x"}), {}, "damaged"),
        ("a.csv", b"a,b\n1,2\n", {"sheet": "One"}, "it has no sheets"),
        ("a.csv", b'text\n"Open\n', {"wanted": ["text"]}, "is not closed"),
    ],
    ids=range(7),
)
def test_a_file_that_is_no_table_is_refused(tmp_path, name, content, options, words):
    with pytest.raises(StudioError, match=words):
        read_source(saved(tmp_path / name, content), **options)


def test_a_workbook_without_the_table_is_refused(tmp_path):
    with pytest.raises(StudioError, match="it is empty"):
        read_source(samples.excel(tmp_path / "a.xlsx", []))
    with pytest.raises(StudioError, match="it has no sheet 'Other' with anything in it"):
        read_source(samples.excel(tmp_path / "a.xlsx", [["a"], [1]]), "Other")
    with pytest.raises(StudioError, match="table"):
        read_source(samples.word(tmp_path / "a.docx", "Words"))


def test_of_two_tables_on_a_sheet_one_is_run(tmp_path):
    rows = [["Item", "Count"], ["Tea", 1], ["Milk", 2], [], ["Town", "People"], ["Oslo", 3], ["Bern", 4]]
    found = read_source(samples.excel(tmp_path / "a.xlsx", rows), wanted=["Town"])
    assert [record.cells for record in found.records] == [["Oslo", "3"], ["Bern", "4"]]
    assert found.warnings == ["The sheet holds 2 tables. Only that from row 5 is run."]


def test_a_wanted_name_settles_the_header(table):
    assert table("Item,20,10\nTea,5,6\nMilk,7,8\n", wanted=["10"]).layout.columns == ["Item", "20", "10"]


def test_a_folder_is_its_visible_files_up_to_the_limit(tmp_path, monkeypatch):
    (folder := tmp_path / "in" / "inner").mkdir(parents=True)
    for name in ("b.txt", ".hidden", "Thumbs.db", "results.csv", "inner/a.txt"):
        saved(folder.parent / name, "x")
    found = read_source(folder.parent, without=folder.parent / "results.csv")
    assert [record.cells for record in found.records] == [["b.txt"], ["inner/a.txt"]]
    assert mapping.guessed([Field(name="n", type="number"), Field(name="scan", type="file")], found) == {
        "scan": source.FILE_COLUMN
    }
    monkeypatch.setattr(source, "MAX_ROWS", 1)
    with pytest.raises(StudioError, match="it holds more than 1 files"):
        read_source(folder.parent)
    with pytest.raises(StudioError, match="it has more than 1 rows"):
        read_source(saved(tmp_path / "a.csv", "a,b\n1,2\n3,4\n"))


def test_a_folder_s_stamp_follows_only_what_a_run_would_read(tmp_path):
    first, results = mapping.stamp_of(tmp_path), saved(tmp_path / "results.csv", "x")
    saved(tmp_path / ".hidden", "x")
    assert mapping.stamp_of(tmp_path, [results]) == first != mapping.stamp_of(tmp_path)


def test_columns_are_found_by_name_and_each_required_field_needs_one(table):
    found, due = table("Due date,Note,NOTE\n1,a,b\n"), Field(name="due_date", type="text", required=True)
    assert mapping.guessed([due], found) == {"due_date": "Due date"}
    for name, words in [("note", "Spell one exactly"), ("size", "has no column 'size'")]:
        with pytest.raises(StudioError, match=words):
            mapping.column_named(name, found)
    scan = Field(name="scan", type="file")
    for choices, fields, words in [
        (Choices({}), [], "No column goes into the team"),
        (Choices({"a": "Note"}), [scan, due], "The field 'due_date' is required"),
        (Choices({"a": "Note"}, {"due_date": "Monday", "scan": "lost.pdf"}), [due, scan], "There is no file"),
    ]:
        with pytest.raises(StudioError, match=words):
            mapping.require_complete(choices, fields)


def test_a_column_of_numbers_has_its_exact_values_and_its_gaps(tmp_path):
    found = read_source(samples.excel(tmp_path / "a.xlsx", [["Item", "Share"], ["a", 0.125], ["b", "n/a"]]))
    assert list(map(mapping.cell_reader(found, 1, "number"), found.records)) == ["0.125", ""]


def stops_at(watching, failures):
    return next((at for at, failure in enumerate(failures, 1) if watching.note_failure(*failure)), None)


def test_a_batch_stops_after_outages_with_no_success_between_them():
    outages = [(turn, "model_unreachable", "Down.") for turn in range(30)]
    assert stops_at(brake.Brake(has_succeeded=True), outages) == brake.MOST_OUTAGES
    (watching := brake.Brake(has_succeeded=True)).note_success(4)
    assert stops_at(watching, outages) == 5 + brake.MOST_OUTAGES


def test_a_batch_stops_if_all_its_first_rows_fail_alike():
    alike = [(turn, "bad_field", "No.") for turn in range(30)]
    assert stops_at(brake.Brake(has_succeeded=False), alike) == brake.MOST_ALIKE
    assert stops_at(brake.Brake(has_succeeded=True), alike) is None
    assert stops_at(brake.Brake(has_succeeded=False), [(0, "bad_field", "Other."), *alike]) is None
