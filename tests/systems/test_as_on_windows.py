"""The code for Windows that calls nothing of that system, and so can be tried on any."""

import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from studio import files, programs


@pytest.fixture(autouse=True)
def windows(monkeypatch):
    for module in (files, programs):
        monkeypatch.setattr(module, "sys", SimpleNamespace(**vars(sys) | {"platform": "win32"}))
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


def test_a_program_is_never_looked_for_in_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("npx", "npx.cmd"):
        (tmp_path / name).touch()
    assert (programs.which("npx", "."), programs.which("npx", str(tmp_path))) == (
        None,
        str(tmp_path / "npx.cmd"),
    )


def test_a_batch_file_s_arguments_are_quoted_for_cmd_and_never_span_lines():
    _, variables = programs.as_started(["npx.cmd", "plain", 'a "b" & c'])
    assert list(variables.values()) == ['npx.cmd plain "a ""b"" & c"']
    with pytest.raises(ValueError, match="several lines"):
        programs.as_started(["npx.cmd", "a\nb"])
