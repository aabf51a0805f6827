"""What is too large, too new or not there is refused with its remedy, and nothing is lost by that."""

import json
import zipfile

import pytest

from studio.errors import StudioError
from studio.project.fields import Field
from studio.runtime import intake
from studio.runtime.bundle import unpacking
from studio.runtime.bundle.contents import survey
from studio.runtime.bundle.packing import remarks
from studio.runtime.drafts import Draft, Slot
from studio.runtime.home import Home
from studio.runtime.job import Job
from studio.runtime.sent import NOTE, Sent, sent_from
from studio.runtime.versions import Versions
from studio.runtime.waiting import require_means
from tests.support.systems import pretend
from tests.support.teams import parsed, settled, start, two_views

PROJECT = parsed(two_views())


@pytest.mark.parametrize(
    ("sizes", "why"),
    [
        ([1, 1, 1], "holds more than 2 files or 1 MB"),
        ([1 << 19, (1 << 19) + 1], "holds more than 2 files or 1 MB"),
    ],
)
def test_a_folder_beyond_the_limits_is_refused(tmp_path, monkeypatch, sizes, why):
    monkeypatch.setattr(intake, "MAX_MEGABYTES", 1)
    monkeypatch.setattr(intake, "MAX_FILES", 2)
    (folder := tmp_path / "in").mkdir()
    for at, size in enumerate(sizes):
        (folder / f"{at}.txt").write_text("x" * size)
    with pytest.raises(StudioError, match=why):
        intake.take_in([Field(name="doc", type="folder")], {"doc": str(folder)})


def test_a_draft_of_a_newer_app_is_left_for_that_app(home):
    (slot := Slot(home)).write(Draft(PROJECT))
    record = json.loads((file := home.drafts / slot.name / "draft.json").read_bytes())
    record["project"]["format"] = 99
    file.write_text(json.dumps(record))
    with pytest.raises(StudioError) as refused:
        slot.read()
    slot.release()
    assert (refused.value.code, json.loads(file.read_bytes())) == ("newer_format", record)


def test_only_its_owner_releases_or_discards_a_draft(home):
    (slot := Slot(home)).write(Draft(PROJECT))
    Slot(home, slot.name).release()
    Slot(home, slot.name).discard()
    assert (Slot.claimed(home, slot.name), slot.read()) == (None, Draft(PROJECT))
    slot.release()


def test_a_version_of_a_newer_app_is_not_called_damaged(home, tmp_path):
    versions = Versions(home, tmp_path / "a.json")
    version = versions.keep(PROJECT)
    versions._file(version).write_text(json.dumps(two_views() | {"format": 99}))
    with pytest.raises(StudioError) as refused:
        versions.read(version)
    assert refused.value.code == "newer_format"


@pytest.mark.parametrize("note", [{"format": 2, "address": "there"}, {"format": 1}])
def test_a_sent_run_with_an_unknown_note_is_still_not_this_computers(tmp_path, note):
    (tmp_path / NOTE).write_text(json.dumps(note))
    assert sent_from(tmp_path) == Sent("")


def built_in(name):
    return two_views() | {"models": {"default": {"provider": "builtin", "model": name}}}


@pytest.mark.parametrize(("name", "why"), [("", "needs a built-in model"), ("huge", "'huge' does not exist")])
def test_a_run_is_not_woken_without_its_model_unless_a_worker_has_it(runtime, name, why):
    run = type("Stored", (), {"on": None, "job": Job(parsed(built_in(name)), "main")})
    with pytest.raises(StudioError, match=why):
        require_means(runtime, run)
    run.on = "elsewhere"
    assert require_means(runtime, run) is None


def test_a_run_that_starts_without_its_model_fails_with_the_remedy(runtime):
    error = settled(start(runtime, built_in(""), "skip"))["error"]
    assert (error["code"], error["message"]) == (
        "model_missing",
        "pro needs the built-in model, which is not on this computer. Fetch it under Models.",
    )


def test_a_bundle_says_that_a_model_file_stays_behind(home, tmp_path):
    contents = survey(parsed(built_in(str(tmp_path / "own.gguf"))), None, home)
    assert remarks(contents) == ["The model file own.gguf does not go in."]


def bundle_in(folder, *names):
    with zipfile.ZipFile(path := folder / "team.zip", "w") as archive:
        for name in ("team.json", *names):
            archive.writestr(name, json.dumps(two_views()) if name == "team.json" else "x")
    return path


def test_windows_refuses_a_bundle_with_a_name_that_it_forbids(home, tmp_path, monkeypatch):
    pretend(monkeypatch, "win32", unpacking)
    with pytest.raises(StudioError, match=r"holds docs/aux\.txt, a name that Windows does not allow"):
        unpacking.unpack(bundle_in(tmp_path, "docs/aux.txt"), home, tmp_path)
    assert not (tmp_path / "team").exists()


def test_a_bundle_with_nowhere_to_go_is_refused(home, tmp_path):
    with pytest.raises(StudioError, match="no such file or directory"):
        unpacking.unpack(bundle_in(tmp_path), home, tmp_path / "gone", tmp_path / "gone too")


def test_the_data_folder_is_the_systems_unless_another_is_named(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STUDIO_HOME", "here")
    assert Home.find().folder == tmp_path / "here"
    monkeypatch.delenv("STUDIO_HOME")
    assert Home.find().folder.name == "supervisor-studio"


def test_a_made_file_that_is_nowhere_keeps_its_path(home):
    made = home.runs / "20300101-000000-abcdef" / "files" / "a.txt"
    assert home.where_now(made) == made
