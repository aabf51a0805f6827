"""An index of format 1 is searched as it is: no document is read again, and no passage embedded again."""

import contextlib
import os
import shutil
import sqlite3
from pathlib import Path

from studio.documents import reader
from studio.extensions.knowledge import passages
from studio.extensions.knowledge.local_model import Encoder
from studio.extensions.knowledge.shelf import Shelf

FIXTURE = Path(__file__).parents[2] / "fixtures" / "format-1" / "knowledge"


def put_in_place(docs):
    """An index knows its files by their whole paths, and is named after its folders."""
    shutil.copytree(FIXTURE / "docs", docs.folder, dirs_exist_ok=True)
    path = Shelf(docs.store, [folder := docs.folder.resolve()]).path
    path.parent.mkdir(parents=True)
    shutil.copy(FIXTURE / "index.sqlite", path)
    with contextlib.closing(sqlite3.connect(path)) as index, index:
        for [name] in index.execute("SELECT name FROM files").fetchall():
            index.execute("UPDATE files SET path = ? WHERE name = ?", (os.fsencode(folder / name), name))


def revision(path):
    with contextlib.closing(sqlite3.connect(path)) as index:
        return index.execute("SELECT identity, changes FROM state").fetchall()


def test_an_index_of_format_1_is_searched_without_being_made_anew(docs, local, reads, monkeypatch):
    # A later reader rightly reads the documents again, which is no change of format.
    monkeypatch.setattr(reader, "VERSION", 3)
    monkeypatch.setattr(passages, "VERSION", 1)
    embedded, embed = [], Encoder._embedded
    monkeypatch.setattr(Encoder, "_embedded", lambda self, text: embedded.append(text) or embed(self, text))
    put_in_place(docs)
    stored = revision(docs.database)

    by_meaning = [docs.search(query)[0] for query in ("vacation", "food")]
    assert [(one["name"], one["place"]) for one in by_meaning] == [
        ("rules/staff.md", "section Time off"),
        ("canteen.txt", "line 1"),
    ]
    assert by_meaning[1]["text"] == "The canteen serves lunch."
    docs.settings["match"] = "words"
    assert (docs.names("bikes"), docs.names("salary")) == (["equipment.csv"], ["rules/staff.md"])
    assert "broken.docx cannot be read" in docs.warnings[0]
    assert (reads, embedded, revision(docs.database)) == ([], ["vacation", "food"], stored)
