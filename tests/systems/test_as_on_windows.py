"""The code for Windows that calls nothing of that system, and so can be tried on any."""

import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from studio import files


@pytest.fixture(autouse=True)
def windows(monkeypatch):
    monkeypatch.setattr(files, "sys", SimpleNamespace(**vars(sys) | {"platform": "win32"}))
    monkeypatch.setattr(files, "_PAUSES", (0, 0))


def test_a_file_that_is_held_for_a_moment_is_waited_for_but_not_for_ever():
    assert files.patiently(Mock(side_effect=[PermissionError, PermissionError, "done"])) == "done"
    with pytest.raises(PermissionError):
        files.patiently(held := Mock(side_effect=PermissionError))
    assert held.call_count == 3


def test_read_only_files_are_made_writable_before_their_folder_goes(tmp_path, monkeypatch):
    for name, mode in (("a", 0o400), ("b", 0o600)):
        (tmp_path / name).touch(mode)
    monkeypatch.setattr(files.shutil, "rmtree", removing := Mock())
    files.remove_folder(tmp_path)
    assert (tmp_path / "a").stat().st_mode & 0o200
    removing.assert_called_once_with(tmp_path)
