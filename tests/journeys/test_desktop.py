"""Projects that the desktop hands over, and the portable app's entry in its menu."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QObject, Signal

from studio import bundled
from studio.ui.desktop import open_given_files
from tests.journeys.test_help import from_the_help_menu
from tests.support.systems import only_on
from tests.support.teams import two_views, until, written

ROOT = Path(__file__).parents[2]
ENTRY = f"applications/{bundled.APP_ID}.desktop"


class Giver(QObject):
    file_given = Signal(Path)


def test_a_project_is_saved_under_the_ending_that_a_double_click_opens(launch, tmp_path):
    me = launch(written(tmp_path, two_views()))
    me.press("Ctrl+Shift+S")
    me.enter_path(tmp_path / "mine")
    assert json.loads((tmp_path / "mine.studio").read_bytes())["format"] == 1
    assert launch(tmp_path / "mine.studio").card("pro")


def test_the_application_passes_on_a_file_from_the_finder():
    code = (
        "from PySide6.QtGui import QFileOpenEvent; from studio.ui.desktop import Application\n"
        "app = Application(); app.file_given.connect(lambda path: print(path.name))\n"
        "app.sendEvent(app, QFileOpenEvent('/teams/a b.studio'))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "a b.studio\n"


@only_on("linux", "the others always have fonts")
def test_a_system_without_fonts_still_shows_letters(tmp_path, monkeypatch):
    (tmp_path / "fonts.conf").write_text("<fontconfig/>")
    monkeypatch.setenv("FONTCONFIG_FILE", str(tmp_path / "fonts.conf"))
    code = (
        "from PySide6.QtGui import QFontInfo; from studio.ui import desktop, theme\n"
        "app = desktop.Application()\n"
        "print([QFontInfo(font(13)).family() for font in (theme.font, theme.fixed_font)])"
    )
    families = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert families == "['DejaVu Sans', 'DejaVu Sans Mono']\n"


def test_a_file_that_is_handed_over_opens_once_the_edits_are_settled(launch, tmp_path):
    first, giver = written(tmp_path, two_views()), Giver()
    second = Path(shutil.copy(first, tmp_path / "second.studio"))
    me = launch(first)
    open_given_files(giver, me.window)
    me.click(me.at("pro"))
    me.press("Delete")
    for ignored in (first, Path("studio")):
        giver.file_given.emit(ignored)
        assert me.front() is me.window
    giver.file_given.emit(second)
    me.click("Do not save")
    assert me.window.document.path == second


@pytest.fixture
def portable(tmp_path, monkeypatch):
    """Pretends to be the portable app under a name, and gives the user's data folder."""
    (entry := tmp_path / "app/share" / ENTRY).parent.mkdir(parents=True)
    shutil.copy(ROOT / "packaging/linux/app.desktop", entry)
    monkeypatch.setattr(bundled, "APP", tmp_path / "app")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))

    def named(name):
        (tmp_path / name).write_text(f'#!/bin/sh\nprintf %s "$1" > {tmp_path}/given\n')
        (tmp_path / name).chmod(0o755)
        monkeypatch.setattr(bundled, "PORTABLE", tmp_path / name)
        return tmp_path / "data"

    return named


@only_on("linux", "desktop entries")
@pytest.mark.parametrize("name", ["Studio é (1).run", 'a "$b" `c` \\ 100%f.run'])
def test_the_menu_entry_starts_the_portable_file_whatever_its_name(launch, portable, tmp_path, name):
    entry, project = portable(name) / ENTRY, written(tmp_path, two_views())
    me = launch(project)
    assert not entry.exists()
    from_the_help_menu(me, "Show in the applications menu")
    me.wait_for(entry.exists)
    subprocess.run(["gio", "launch", entry, project], check=True)
    until(lambda: (tmp_path / "given").exists() and (tmp_path / "given").read_text() == str(project))
    me = launch(project)
    from_the_help_menu(me, "Show in the applications menu")
    me.wait_for(lambda: not entry.exists())


@only_on("linux", "desktop entries")
def test_a_menu_that_cannot_be_written_says_so(launch, portable, tmp_path):
    portable("studio.run").write_text("A file where the folder belongs")
    me = launch(written(tmp_path, two_views()))
    from_the_help_menu(me, "Show in the applications menu")
    me.wait_for(lambda: "cannot be changed" in me.sees())
