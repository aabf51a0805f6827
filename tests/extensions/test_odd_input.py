"""What extensions make of values, files and programs that are out of the ordinary."""

import asyncio
from datetime import date, datetime
from pathlib import Path
from unittest.mock import AsyncMock

import pytest

from studio.errors import StepError
from studio.extensions.folder import inside
from studio.extensions.kind import ToolError
from studio.extensions.mcp import launchers, program
from studio.extensions.mcp.server import Server
from studio.extensions.reach.guard import LONGEST_ADDRESS, parsed
from studio.extensions.skills import scripts
from studio.extensions.tables import arrived, columns
from tests.support.systems import only_on, pretend


def test_of_several_files_only_the_tables_are_taken():
    files = [{"name": name, "path": "", "text": "a,b"} for name in ("a.CSV", "b.txt", "c.xlsx")]
    found = arrived._in({"count": 3, "files": files})
    assert list(found) == [{"name": "a.CSV", "text": "a,b"}, {"name": "c.xlsx", "text": "a,b"}]


def test_a_column_of_midnights_is_stored_as_days():
    assert columns._stored([datetime(2026, 1, 2), date(2026, 1, 3), None]) == [
        "2026-01-02",
        "2026-01-03",
        None,
    ]


def test_a_folder_that_has_gone_is_named(tmp_path):
    with pytest.raises(ToolError, match="The folder 'gone' does not exist"):
        inside(tmp_path / "gone", "a.txt")


def test_an_overlong_address_is_refused():
    longest = "https://a.example/".ljust(LONGEST_ADDRESS, "a")
    assert str(parsed(longest)) == longest
    with pytest.raises(ToolError, match="An address can have at most"):
        parsed(f"{longest}a")


@pytest.mark.parametrize(
    ("error", "raised", "words"),
    [
        (StepError("python_timeout", "was slow."), ToolError, "a.py was stopped, .* more than 3 s"),
        (StepError("python_crashed", "crashed."), ToolError, "a.py could not be run to its end"),
        (StepError("python_not_started", "had no room.", retryable=True), StepError, "had no room"),
    ],
)
def test_a_scripts_own_failure_goes_to_the_model_and_a_passing_one_to_the_step(
    monkeypatch, error, raised, words
):
    monkeypatch.setattr(scripts, "attempt", AsyncMock(side_effect=error))
    with pytest.raises(raised, match=words):
        asyncio.run(scripts.run_script(Path("a.py"), Path(), [], 3))


@pytest.mark.parametrize("found", [None, "C:/tools/node.CMD"])
def test_a_script_needs_a_real_program(monkeypatch, found):
    monkeypatch.setattr(scripts, "locate", lambda name: found)
    with pytest.raises(ToolError, match="needs the program node, which is not installed"):
        asyncio.run(scripts.run_script(Path("a.js"), Path(), [], 3))


@only_on("posix", "files are marked as programs")
def test_a_servers_program_is_found_or_the_mistake_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(program, "login_path", lambda: str(tmp_path / "none"))
    (tmp_path / "serve").touch(0o755)
    (tmp_path / "serve.js").touch(0o644)

    def find(command):
        return program._find(Server(command=command, folder=tmp_path), str(tmp_path))

    assert find("serve") == (str(tmp_path / "serve"), str(tmp_path))
    with pytest.raises(StepError, match="is not marked as a program"):
        find("./serve.js")
    with pytest.raises(StepError, match="Enter only its name as the program"):
        find("serve --all")


def test_windows_has_no_login_shell_to_ask(monkeypatch):
    pretend(monkeypatch, "win32", launchers)
    assert launchers.login_path() == ""
