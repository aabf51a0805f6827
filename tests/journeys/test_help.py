"""The Help menu, and what the window does when something goes wrong."""

import os
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from PySide6.QtWidgets import QApplication

from studio import bundled
from studio.runtime import logs
from tests.support.mcp_projects import agent_project, program
from tests.support.screens import look
from tests.support.systems import only_on
from tests.support.teams import studio, two_views, until, written


def from_the_help_menu(me, entry):
    bar = me.window.menuBar()
    me.click(bar.mapToGlobal(bar.actionGeometry(bar.actions()[-1]).center()))
    me.pick(entry)


def mishap(*arguments):
    command = [sys.executable, "-m", "tests.support.mishaps", *map(str, arguments)]
    return subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=120)


def test_the_report_that_is_shown_is_the_one_that_is_copied_and_saved(launch, home, tmp_path):
    me = launch()
    me.window.runtime.secrets.store("openai", "of-no-known-shape")
    logs.append(home, logs.MESSAGES, "Refused of-no-known-shape")
    from_the_help_menu(me, "Report a problem")
    shown = me.wait_for(me.find("The report").toPlainText)
    assert (version("supervisor-studio") in shown, shown[-14:]) == (True, "Refused [key]\n")
    me.click("Copy")
    assert QApplication.clipboard().text() == shown
    look(me, "report-a-problem")
    me.browse("Save…", tmp_path / "report.txt")
    assert (tmp_path / "report.txt").read_text(encoding="utf-8") == shown
    me.press("Escape")


def test_about_gives_the_version_and_the_licences(launch, tmp_path, monkeypatch):
    def licences():
        me.click("Read the licences")
        look(me, "licences")
        text = me.find("Licences").toPlainText()
        me.click("Close")
        return text

    me = launch()
    from_the_help_menu(me, "About")
    look(me, "about")
    for words in (
        f"Version {version('supervisor-studio')}",
        "MIT",
        "The Qt Company",
        "Lesser General Public",
    ):
        assert words in me.sees()
    assert "LGPL" in next(line for line in licences().splitlines() if line.startswith("PySide6"))
    monkeypatch.setattr(bundled, "APP", tmp_path)
    (tmp_path / "THIRD-PARTY-LICENCES.txt").write_text("<b>All of them</b>")
    text = licences()
    assert text.startswith("MIT License") and text.endswith("\n\n<b>All of them</b>")
    me.press("Escape")


def test_a_missing_launcher_is_named_in_the_window(launch, server, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("SHELL", "/bin/true")
    me = launch(written(tmp_path, agent_project(server, program("uvx", "some-server"))))
    me.ask()
    me.dialog()
    me.click("Allow and run")
    assert "cannot find the program 'uvx' on this computer. Install uv from docs.astral.sh/uv" in me.outcome()
    me.click(me.chip("a", "peer"))
    me.click("Connect")
    me.wait_for(lambda: me.sees().count("Install uv from") == 2)
    look(me, "missing-launcher")


def test_a_fault_of_any_origin_puts_the_work_on_disk_and_is_told_once(tmp_path, home):
    done = mishap("faults", written(tmp_path, two_views()))
    assert done.stdout.splitlines()[:5] == [
        "slot True Something unexpected went wrong (KeyError).",
        "thread True Something unexpected went wrong (IndexError).",
        "task True Something unexpected went wrong (EOFError).",
        "finaliser True Something unexpected went wrong (BufferError).",
        "usable",
    ], done.stdout
    assert (done.returncode, done.stdout.count(" ZeroDivisionError\n"), done.stderr) == (0, 1, "")
    assert "Qt: Unknown colour '…'" in done.stdout and "warning at tests/support/mishaps.py:" in done.stdout
    assert "planted" not in done.stdout + "".join(log.read_text() for log in home.folder.glob("*.log"))


@only_on("posix", "it ends by a signal")
def test_after_a_crash_the_work_is_back_and_the_trail_is_kept(tmp_path, home):
    assert mishap("crash", written(tmp_path, two_views())).returncode == -signal.SIGSEGV
    seen = mishap("show").stdout
    for words in ("crashed the last time it ran", "Your unsaved edits are back", "Before the crash"):
        assert words in seen
    assert "Segmentation fault" in (log := logs.recent(home, logs.FAULTS)) and " in crash\n" in log
    assert (home.folder / "crashes.log").read_text() == ""


def test_a_start_that_fails_is_seen_without_a_terminal():
    done = mishap("start")
    assert done.stdout.startswith("True Supervisor Studio cannot start.\n\nSomething unexpected went wrong")
    assert (done.returncode, " LookupError\n  studio/cli/" in done.stdout) == (1, True)


def test_a_project_that_breaks_the_start_does_not_keep_the_user_out(tmp_path):
    done = mishap("reopen", written(tmp_path, two_views()))
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "That did not work")


def test_a_data_folder_that_cannot_be_written_is_told_at_the_start(home):
    home.folder.write_text("a file")
    why = "" if os.name == "nt" else "not a directory."
    assert mishap("show").stdout.startswith(
        f"The data folder cannot be used\nNothing can be stored in {home.folder}: {why}"
    )


@only_on("linux", "it uses zenity and X11")
def test_if_qt_cannot_start_the_desktops_own_box_says_why(tmp_path):
    (box := tmp_path / "zenity").write_text(f'#!/bin/sh\necho "$@" > {tmp_path / "said"}\n')
    box.chmod(0o755)
    # No display has such a name, so none is tried.
    env = os.environ | {"PATH": str(tmp_path), "QT_QPA_PLATFORM": "xcb", "DISPLAY": "none"}
    assert studio(env=env).returncode == 2
    said = until(lambda: (tmp_path / "said").exists() and (tmp_path / "said").read_text())
    assert "Supervisor Studio cannot start.\n\nThe display none does not answer." in said
