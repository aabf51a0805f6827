"""Folders and indexes that are partly unreadable, hidden, empty or damaged."""

import contextlib
import os
import sqlite3
import stat
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from studio.documents import reader
from studio.errors import StudioError
from studio.extensions.knowledge import indexing, passages, scan
from studio.extensions.knowledge.index import Index


@pytest.fixture
def root(tmp_path):
    for name in ("a.txt", "own/b.txt", "shut/c.txt"):
        (path := tmp_path / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("Text.")
    return (tmp_path / "docs").resolve()


def scanned(root, check=lambda: None):
    found = scan.scan([root], [".txt"], root / "own", check)
    return sorted(file.name for file in found.files.values()), found.problems


def listing(monkeypatch, scandir):
    monkeypatch.setattr(scan, "os", SimpleNamespace(**vars(os) | {"scandir": scandir}))


def test_the_apps_own_folder_is_passed_over(root):
    assert scanned(root) == (["a.txt", "shut/c.txt"], [])


def test_a_closed_subfolder_is_named_and_a_closed_root_fails(root, monkeypatch):
    def scandir(folder):
        if folder.endswith("shut"):
            raise PermissionError(13, "Permission denied")
        return os.scandir(folder)

    listing(monkeypatch, scandir)
    names, [problem] = scanned(root)
    assert (names, problem.startswith("The folder shut cannot be read")) == (["a.txt"], True)
    with pytest.raises(StudioError) as caught:
        scanned(root / "shut")
    assert caught.value.code == "file_unreadable"


@pytest.mark.parametrize(
    "mark", [{"st_file_attributes": stat.FILE_ATTRIBUTE_HIDDEN}, {"st_flags": stat.UF_HIDDEN}]
)
def test_what_the_system_hides_is_left_out_and_a_long_walk_can_be_stopped(root, monkeypatch, mark):
    entry = SimpleNamespace(name="a.txt", stat=lambda **_: SimpleNamespace(**mark))
    listing(monkeypatch, lambda folder: contextlib.nullcontext([entry] * 2500))
    assert (scanned(root, check := Mock()), check.call_count) == (([], []), 2)


def test_a_file_that_is_too_large_is_not_opened_for_its_hash(docs, monkeypatch):
    monkeypatch.setattr(reader, "MAX_MEGABYTES", 0)
    found = scan.Found("gone.txt", 9, "")
    assert indexing._hash(docs.folder / "gone.txt", found) == "9 bytes"


def test_an_index_knows_when_its_rows_are_gone(docs):
    docs.write("a.txt", "Cats purr.")
    assert docs.names("cats") == ["a.txt"]
    with contextlib.closing(Index(docs.database)) as index:
        assert index.passage(99) is None
        index.database.execute("DELETE FROM state")
        with pytest.raises(sqlite3.DatabaseError, match="it has no revision"):
            index.revision()


def test_a_search_by_meaning_in_an_empty_folder_finds_nothing(docs, provider):
    docs.write("a.txt", "Cats purr.")
    assert docs.names("kitten") == ["a.txt"]
    (docs.folder / "a.txt").unlink()
    assert docs.names("kitten") == []


def test_a_long_trail_of_headings_keeps_its_end():
    titles = [letter * passages._LONGEST_TITLE for letter in "ab"]
    assert passages._trail([*titles, "End"]) == f"{titles[1]} › End"
