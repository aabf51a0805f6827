"""An example changes only a copy of its samples, and a saved project takes that copy along."""

import openpyxl

from studio import bundled
from studio.project.file import load
from studio.runtime.job import Job
from studio.samples import CHANGING
from studio.ui import paths
from tests.support.teams import node, parsed, project, settled, team

EXAMPLE = bundled.EXAMPLES / "invoices.json"


def suppliers(book):
    return [cell.value for cell in openpyxl.load_workbook(book)["Invoices"]["A"][1:]]


def test_a_run_changes_the_copy_and_saving_takes_it_along(runtime, home, tmp_path):
    shipped = {path: path.read_bytes() for path in CHANGING.rglob("*") if path.is_file()}
    add = node("table", file="samples/office/Invoices.xlsx", action="add")
    job = Job.checked(parsed(project(team({"add": add}, "ask > add > answer"))))
    for name in ("One", "Two"):
        settled(run := runtime.start(job, {"Supplier": name}, file=EXAMPLE, grants=job.wants))
    assert run.files() == [home.samples / "Invoices.xlsx"]
    assert shipped == {path: path.read_bytes() for path in CHANGING.rglob("*") if path.is_file()}

    loaded, mine = load(EXAMPLE), tmp_path / "mine" / "invoices.studio"
    paths.copy_samples(loaded, EXAMPLE, mine, home.samples)
    assert paths.moved(loaded, EXAMPLE, mine) == loaded
    assert suppliers(mine.parent / "samples/office/Invoices.xlsx") == ["Spoke and Rim Ltd", "One", "Two"]
    assert len(list((mine.parent / "samples/invoices").iterdir())) == 3


def test_the_paths_of_steps_and_triggers_keep_their_meaning_in_another_folder(tmp_path):
    moved = paths.moved(load(EXAMPLE), tmp_path / "old" / "a.studio", tmp_path / "a.studio")
    assert moved.teams["one_invoice"].nodes["known"].settings["file"] == "old/samples/office/Invoices.xlsx"
    assert moved.triggers["new_invoice"].settings["folder"] == "old/samples/invoices"


def test_code_beside_a_project_is_still_found_after_save_as(tmp_path):
    loaded = parsed(project(team({"count": node("function", target="words:count")})))
    moved = paths.moved(loaded, tmp_path / "old" / "a.studio", tmp_path / "a.studio")
    assert moved.teams["main"].nodes["count"].settings == {"target": "words:count", "folder": "old"}
