import os
import signal
import subprocess
import sys

import pytest

from studio import bundled
from studio.errors import StudioError
from studio.ui import system
from tests.support.systems import only_on
from tests.support.teams import spawn, studio, two_views, until, written


@only_on("linux", "others need no libraries and no display")
def test_a_missing_library_is_named_with_its_package(monkeypatch, tmp_path):
    rows = "always libc.so.6 libc6\nalways libnone.so.1 libnone1\nx11 libnone-x.so.0 libnone-x0\n"
    (tmp_path / "linux-libraries.txt").write_text(rows)
    monkeypatch.setattr(bundled, "RESOURCES", tmp_path)
    for platform, packages in (("offscreen", "libnone1"), ("xcb", "libnone1 libnone-x0")):
        monkeypatch.setenv("QT_QPA_PLATFORM", platform)
        with pytest.raises(StudioError, match=f"apt-get install {packages}$"):
            system.require_desktop()


@only_on("linux", "others need no libraries and no display")
def test_without_a_display_there_is_a_message_and_no_abort():
    bare = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "WAYLAND_DISPLAY")}
    done = studio(env=bare | {"QT_QPA_PLATFORM": "xcb"})
    assert (done.returncode, "There is no display" in done.stderr) == (2, True)


@only_on("posix", "it sends a signal")
def test_the_app_opens_a_project_and_ends_cleanly(tmp_path, home):
    path = written(tmp_path, two_views())
    assert studio("run", path, "--input", "x", "--team", "main").returncode == 3
    run_id = next(home.runs.iterdir()).name
    assert studio("reject", run_id).returncode == 0
    with spawn(path) as app:
        # It lists the runs once its project is on screen, which is when the index appears.
        until((home.folder / "index.sqlite").exists)
        app.send_signal(signal.SIGINT)
        assert ("Traceback" in app.communicate()[1], app.returncode) == (False, 0)
    assert home.read_table("window")["project"] == str(path)
    assert not (home.folder / "faults.log").exists()


@only_on("linux", "its way of finding libraries")
def test_another_qt_on_the_library_path_is_passed_over(tmp_path):
    for name in ("Core", "DBus", "Gui", "Widgets"):
        (tmp_path / f"libQt6{name}.so.6").write_text("Another program's")
    code = "from studio.ui import system; system.require_desktop(); import PySide6.QtWidgets"
    subprocess.run(
        [sys.executable, "-c", code], env=os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}, check=True
    )


@only_on("linux", "Wayland")
def test_asking_for_a_wayland_that_is_not_there_names_the_variable(tmp_path, monkeypatch):
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    monkeypatch.setenv("QT_QPA_PLATFORM", "wayland")
    with pytest.raises(StudioError, match="QT_QPA_PLATFORM asks for Wayland"):
        system.require_desktop()


def test_a_folder_that_cannot_be_made_is_not_blamed_on_the_disk(home):
    home.folder.write_text("A file where the folder belongs")
    with pytest.raises(StudioError, match="Check that you may change that folder, or set STUDIO_HOME"):
        home.make(home.runs)
