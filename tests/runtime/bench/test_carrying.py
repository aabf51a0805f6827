"""What cases read goes along when their project is saved elsewhere."""

from pathlib import Path

import pytest

from studio.errors import StudioError
from studio.runtime.bench.carrying import carry_inputs
from tests.support.teams import parsed, project, team


def reading(*named):
    data = project(team({}, "ask > answer"))
    data["teams"]["main"]["nodes"]["ask"]["settings"] = {"fields": [{"name": "papers", "type": "folder"}]}
    return parsed(data | {"tests": {str(at): {"input": one} for at, one in enumerate(named)}})


@pytest.fixture
def old(tmp_path):
    for name in (
        "papers/a.txt",
        "papers/deep/b.txt",
        "papers/.hidden",
        "more/c.txt",
        "unread.txt",
        "../d.txt",
    ):
        (path := tmp_path / "old" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("old")
    return tmp_path / "old" / "team.json"


def test_only_what_a_case_may_read_is_copied_and_nothing_is_overwritten(old, tmp_path):
    (old.parent / "papers/link.txt").symlink_to(tmp_path / "d.txt")
    (new := tmp_path / "a" / "new").joinpath("papers").mkdir(parents=True)
    (new / "papers/a.txt").write_text("mine")
    cases = reading(
        {"papers": "papers"}, "./more", "../d.txt", str(tmp_path / "d.txt"), "gone", {"papers": []}
    )
    assert carry_inputs(cases, old, new / "team.json") == [Path("papers"), Path("more")]
    files = filter(Path.is_file, new.parent.rglob("*"))
    assert {one.relative_to(new).as_posix(): one.read_text() for one in files} == {
        "papers/a.txt": "mine",
        "papers/deep/b.txt": "old",
        "more/c.txt": "old",
    }
    assert carry_inputs(cases, old, new / "team.json") == []


def test_a_copy_that_cannot_be_made_is_told(old, tmp_path):
    (tmp_path / "papers").write_text("a file in the folder's place")
    with pytest.raises(StudioError, match="The files of its test cases could not be copied"):
        carry_inputs(reading("papers"), old, tmp_path / "team.json")
