import io
import sqlite3

import pytest
from PIL import Image

from studio import pictures
from studio.errors import StudioError
from studio.runtime import deleting
from studio.runtime.deleting import delete_runs, files_of, space_of
from studio.runtime.history import list_runs
from studio.runtime.job import Job
from studio.runtime.retention import Retention, apply_retention, ended_runs
from studio.runtime.run_index import RunIndex
from tests.support.past import DAY, let_go, newsroom, ran, retime
from tests.support.systems import DENIED, only_on
from tests.support.teams import decided, parsed, project, settled, start, team
from tests.support.tool_use import calling, equipped, extension

PLAIN = project(team({}, "ask > answer"))
GATE = project(team({"gate": {"kind": "approval"}}, "ask > gate > answer"))


@pytest.fixture(autouse=True)
def no_grace(monkeypatch):
    monkeypatch.setattr(deleting, "_GRACE", 0)


def everything(home):
    return {
        path.relative_to(home.folder).as_posix(): path.read_bytes()
        for path in home.folder.rglob("*")
        if path.is_file()
    }


def holding(home, word):
    return sorted({name.partition("/")[0] for name, data in everything(home).items() if word in data})


def picture(home, colour):
    Image.new("RGB", (4, 4), colour).save(file := io.BytesIO(), "png")
    return pictures.keep(home.pictures, file.getvalue(), colour)


def listed(home):
    return [run.question for run in list_runs(home)]


def forked(runtime, parent, data, **how):
    job = Job.checked(parsed(data))
    return let_go(runtime.fork(parent, job, grants=job.wants, **how))


def reporting(server):
    server.script = calling([("write_report", {"markdown": "# Plums", "format": "markdown"})])
    return equipped(server, reports=extension("report"))


def test_nothing_of_a_deleted_run_is_left_and_all_that_others_need(runtime, home):
    shared, own = picture(home, "red"), picture(home, "blue")
    waiting = picture(home, "green")
    staying = ran(runtime, PLAIN, f"kept {shared}")
    going = [
        ran(runtime, PLAIN | {"name": "quince"}, f"quince {shared} {own} " * 400),
        ran(runtime, PLAIN, "quince"),
    ]
    home.write(home.inbox / f"{going[0].id}.1.json", b'"quince"')
    list_runs(home), RunIndex(home).refresh()
    assert holding(home, b"quince") == ["history.sqlite", "inbox", "index.sqlite", "runs", "snapshots"]
    ids = [run.id for run in going]

    def stored():
        return sum(
            len(data) for name, data in everything(home).items() if name.startswith(("runs", "snap", "pic"))
        )

    expected = stored() - space_of(home, ids, with_files=True)
    assert delete_runs(home, [*ids, "../runs"]).run_ids == ids
    assert (holding(home, b"quince"), stored()) == ([], expected)
    assert {path.name for path in home.pictures.iterdir()} == {
        pictures.MARK.match(mark)[2] for mark in (shared, waiting)
    }
    assert runtime.open(staying.id).job.project == parsed(PLAIN)
    assert holding(home, b"kept") == ["history.sqlite", "index.sqlite", "runs"]


@only_on("posix", "Windows refuses while the index is open")
def test_a_locked_index_keeps_nothing_either(runtime, home):
    run = ran(runtime, PLAIN, "quince")
    RunIndex(home).refresh()
    other = sqlite3.connect(home.folder / "history.sqlite")
    other.execute("BEGIN EXCLUSIVE")
    delete_runs(home, [run.id])
    other.close()
    assert holding(home, b"quince") == []


def test_a_run_with_an_owner_stays_even_if_it_gets_one_at_the_last_moment(runtime, home, monkeypatch):
    run = start(runtime, GATE)
    settled(run)
    assert delete_runs(home, [run.id]) == deleting.Deleted([], [run.id], 0)
    is_owned = deleting._core.is_owned
    monkeypatch.setattr(deleting._core, "is_owned", lambda folder: folder != run.folder and is_owned(folder))
    assert delete_runs(home, [run.id]) == deleting.Deleted([], [run.id], 0)
    monkeypatch.undo()
    assert decided(run, {"approved": True})["output"] == "q"


def test_a_run_that_found_its_snapshot_and_picture_just_before_gets_them_back(runtime, home, tmp_path):
    mark = picture(home, "red")
    old, starting = ran(runtime, GATE, mark), ran(runtime, GATE, mark)
    # It has seen that both are there, and its folder is yet to come.
    starting.folder.rename(tmp_path / "late")

    def pause(seconds):
        if (tmp_path / "late").exists():
            assert [*home.snapshots.iterdir(), *home.pictures.iterdir()] == []
            (tmp_path / "late").rename(starting.folder)

    delete_runs(home, [old.id], pause=pause)
    assert [len(list(store.iterdir())) for store in (home.snapshots, home.pictures)] == [1, 1]
    assert decided(runtime.open(starting.id), {"approved": True})["output"] == mark


def test_a_deletion_that_was_cut_short_is_finished_later(runtime, home):
    run = ran(runtime, PLAIN | {"name": "quince"})

    def fail(seconds):
        raise PermissionError(13, "Permission denied", "that")

    with pytest.raises(StudioError, match=f"that cannot be removed: {DENIED}"):
        delete_runs(home, [run.id], pause=fail)
    assert (listed(home), holding(home, b"quince")) == ([], ["deleting"])
    apply_retention(home)
    assert holding(home, b"quince") == []


def test_files_go_only_when_asked_and_never_from_under_a_fork(runtime, home, server):
    data = reporting(server)
    kept, dropped, parent = (ran(runtime, data) for _ in range(3))
    assert (fork := forked(runtime, parent, data)).files() == files_of(home, [parent.id]) != []
    assert delete_runs(home, [kept.id]).kept_files == 1
    assert delete_runs(home, [dropped.id, parent.id], with_files=True).kept_files == 1
    assert {path.parent.name: path.read_text().strip() for path in home.kept_files.glob("*/*")} == {
        kept.id: "# Plums",
        parent.id: "# Plums",
    }
    assert [path.parent for path in fork.files()] == [home.kept_files / parent.id]


def test_a_family_of_forks_outlives_any_of_its_runs(runtime, home, server):
    data = newsroom(server)
    root = ran(runtime, data)
    older = forked(runtime, root, data)
    newer = forked(runtime, older, data)
    delete_runs(home, [root.id, newer.id])
    assert (home.forks / root.id).read_text() == older.id
    last = forked(runtime, older, data)
    assert (last.poll()["output"], len(server.requests)) == ("Edit(Write(q))", 2)
    delete_runs(home, [older.id, last.id])
    assert [*home.forks.iterdir(), *home.snapshots.iterdir(), *home.runs.iterdir()] == []


def test_retention_by_age_goes_by_the_end_and_spares_the_unfinished(runtime, home):
    def aged(run, days, but=""):
        retime(run, lambda at, records: at - days * DAY * all(record["type"] != but for record in records))
        return run

    aged(ran(runtime, GATE, "waiting"), 90)
    aged(ran(runtime, PLAIN, "old"), 31)
    on_show = aged(ran(runtime, PLAIN, "on show"), 32)
    aged(ran(runtime, PLAIN, "young"), 29)
    late = ran(runtime, GATE, "ended today")
    decided(late, {"approved": True})
    aged(let_go(late), 80, but="run_ended")
    assert apply_retention(home).run_ids == []
    Retention(days=30).save(home)
    apply_retention(home, [on_show.id])
    assert listed(home) == ["young", "on show", "ended today", "waiting"]


def test_retention_by_number_counts_rehearsals_apart(runtime, home):
    ran(runtime, GATE, "waiting")
    for question in "abc":
        ran(runtime, PLAIN, question)
    for question in "xyz":
        ran(runtime, PLAIN | {"rehearsal": True}, question)
    Retention(newest=2).save(home)
    foretold = Retention.of(home).expired(ended_runs(home))
    assert (apply_retention(home).run_ids, listed(home)) == (foretold, ["z", "y", "c", "b", "waiting"])


@pytest.mark.parametrize("text", ['{"days": 0, "newest": -1}', '{"days": true, "newest": "1"}', "[1]", "{"])
def test_a_damaged_choice_keeps_everything(home, text):
    home.write(home.folder / "retention.json", text.encode())
    assert Retention.of(home) == Retention()
