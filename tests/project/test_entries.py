"""What a form starts with."""

import pytest

from studio.project.entries import entries_of, sample_entries
from studio.project.fields import InputField

FIELDS = [InputField(name=kind, type=kind) for kind in ("number", "yes_no", "list", "file", "folder")]


def test_a_sample_is_written_as_one_would_type_it(tmp_path):
    sample = {"number": 2.5, "yes_no": True, "list": ["a", 1], "file": "docs/a.txt", "unknown": "x"}
    assert sample_entries(FIELDS, sample, tmp_path / "team.json") == {
        "number": "2.5",
        "yes_no": "Yes",
        "list": "a\n1",
        "file": str(tmp_path / "docs" / "a.txt"),
    }
    assert sample_entries(FIELDS, "Only text", None) == sample_entries(FIELDS, {"file": "a"}, None) == {}


@pytest.mark.parametrize("path", ["../private", "{outside}", ".", ".env", "link"])
def test_a_sample_names_no_path_outside_its_project(tmp_path, path):
    (folder := tmp_path / "project").mkdir()
    (folder / "link").symlink_to(tmp_path)
    assert sample_entries(FIELDS, {"folder": path.format(outside=tmp_path)}, folder / "team.json") == {}


def test_an_earlier_input_gives_back_its_paths(tmp_path):
    file = {"name": "deep/a.txt", "path": str(tmp_path / "deep" / "a.txt"), "text": "alpha"}
    entries = entries_of(FIELDS, {"file": file, "folder": [file], "number": None})
    assert entries == {"file": file["path"], "folder": str(tmp_path), "number": ""}
