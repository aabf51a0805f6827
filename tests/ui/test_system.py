import os
import signal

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
