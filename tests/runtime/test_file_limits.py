"""Bundles and attached files past their limits, and what stays out of a bundle."""

import json
import threading
import zipfile

import pytest

from studio.errors import StudioError
from studio.project.file import load
from studio.runtime import intake
from studio.runtime.bundle import limits
from studio.runtime.bundle.contents import survey
from studio.runtime.bundle.packing import pack
from studio.runtime.bundle.screening import Item, Screen
from studio.runtime.bundle.unpacking import unpack
from tests.documents.reading import saved
from tests.support.teams import two_views, written

PROJECT = json.dumps(two_views())


def zipped(folder, files):
    with zipfile.ZipFile(path := folder / "team.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def test_a_bundle_that_is_locked_or_too_large_is_not_unpacked(tmp_path, home, monkeypatch):
    path = zipped(tmp_path, {"project.json": PROJECT})
    data = bytearray(path.read_bytes())
    data[data.index(b"PK\1\2") + 8] |= 1
    with pytest.raises(StudioError, match="is locked with a password"):
        unpack(saved(tmp_path / "locked.zip", bytes(data)), home, tmp_path)
    for limit, words in [("MOST_FILES", "holds more than a bundle may"), ("MOST_BYTES", "is larger than")]:
        monkeypatch.setattr(limits, limit, 0)
        with pytest.raises(StudioError, match=words):
            unpack(path, home, tmp_path)
    assert not (tmp_path / "team").exists()


def test_the_topmost_project_is_taken_without_the_folders_around_it(tmp_path, home):
    files = {"a/": "", "a/b/": "", "a/b/mine.json": PROJECT, "a/b/old/project.json": PROJECT}
    path = zipped(tmp_path, files)
    assert unpack(path, home, tmp_path).project == tmp_path.resolve() / "team" / "mine.json"
    with pytest.raises(StudioError, match="could not be unpacked"):
        unpack(path, home, tmp_path / "lost")


def test_what_may_never_go_in_is_listed_with_its_reason(tmp_path, monkeypatch):
    for name in ("inner", "own"):
        (tmp_path / name).mkdir()
    for name in ("inner/a.txt", "own/key.txt", "~$a.docx", "project.json"):
        saved(tmp_path / name, "x")
    screen = Screen({tmp_path.resolve() / "own": "The app's own data"}, [])
    assert {item.name: item.refusal for item in screen.items(tmp_path.resolve(), ".")} == {
        "inner/a.txt": "",
        "own": "The app's own data",
        "~$a.docx": "Made by another program",
        "project.json": "The project has this name in the bundle",
    }
    monkeypatch.setattr(limits, "MOST_FILES", 2)
    assert [item.refusal for item in screen.items(tmp_path.resolve(), ".")] == ["More than 2 files"]


def test_a_bundle_appears_whole_or_not_at_all(tmp_path, home):
    path, target, stop = written(tmp_path, two_views()), tmp_path / "team.zip", threading.Event()
    contents, one = survey(load(path), path, home), Item("a.txt", saved(tmp_path / "a.txt", "x"), 1)
    for other, words in [(Item("A.txt", path), "one name on Windows"), (Item("b", path, 10**10), "at most")]:
        with pytest.raises(StudioError, match=words):
            pack(contents, [one, other], [], target)
    stop.set()
    pack(contents, [one], [], target, stop)
    assert {left.name for left in tmp_path.iterdir()} - {"home"} == {"a.txt", "team.json"}


def test_attached_files_count_together(tmp_path, home, monkeypatch):
    monkeypatch.setattr(intake, "MAX_MEGABYTES", 1)
    path = saved(tmp_path / "a.txt", "x" * 600_000)
    with pytest.raises(StudioError, match="The attached files hold more than 1 MB of text"):
        intake.with_attachments("Read", [path, path], home.pictures)
