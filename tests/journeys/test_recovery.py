import subprocess
import sys
from pathlib import Path

import pytest

from studio import bundled
from studio.project.edits import changed
from studio.project.file import load
from studio.project.wants import Want
from studio.runtime import grants
from studio.runtime.drafts import Slot, left_behind
from tests.support.keeping import entries, instruct
from tests.support.screens import look
from tests.support.systems import only_on
from tests.support.teams import two_views, until, written


@pytest.fixture
def typist():
    """Starts the real app in a process of its own, in which somebody types on and on."""
    started = []

    def start(path, text):
        command = [sys.executable, "-m", "tests.support.keeping", str(path), text]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(app := subprocess.Popen(command, cwd=Path(__file__).parents[2], text=True, **pipes))
        assert app.stdout.readline() == "typed\n", app.stderr.read()
        return app

    yield start
    for app in started:
        app.kill()
        app.communicate()


def instructions(me, node="pro"):
    return me.team()["nodes"][node]["settings"]["instructions"]


def drafted(home):
    return "".join(draft.read_text() for draft in home.drafts.glob("*/draft.json"))


def log_out(me):
    me.window.files.leave()
    assert not me.window.isVisible()


def test_edits_outlive_kill_9_and_no_other_app_takes_them_before(typist, launch, tmp_path, home):
    path = written(tmp_path, two_views())
    saved = path.read_bytes()
    app = typist(path, "Argue warmly")
    until(lambda: "Argue warmly..." in drafted(home))
    me = launch(path)
    assert (instructions(me), "unsaved edits" in me.sees()) == ("For", False)

    assert app.poll() is None
    app.kill()
    app.wait()
    me = launch()
    assert (instructions(me)[:15], me.front(), path.read_bytes()) == ("Argue warmly...", me.window, saved)
    assert ("Your unsaved edits are back." in me.sees(), me.window.isWindowModified()) == (True, True)
    look(me, "keeping-recovered")
    me.click("Discard them")
    assert (instructions(me), me.window.isWindowModified()) == ("For", False)
    me.wait_for(lambda: list(home.drafts.iterdir()) == [])
    me.press("Ctrl+Shift+Z", "Ctrl+S")
    assert load(path).teams["main"].nodes["pro"].settings["instructions"].startswith("Argue warmly...")


@only_on("posix", "it sends a signal")
def test_sigterm_ends_the_app_at_once_and_loses_nothing(typist, tmp_path, home):
    app = typist(written(tmp_path, two_views()), "To the last letter")
    app.terminate()
    assert (app.wait(), "Traceback" in app.stderr.read()) == (0, False)
    [(_, draft)] = left_behind(home)
    assert (
        draft.project.teams["main"].nodes["pro"].settings["instructions"].rstrip(".") == "To the last letter"
    )


def test_edits_come_back_when_another_file_is_opened_and_theirs_has_changed_or_gone(launch, tmp_path, home):
    me = launch(path := written(tmp_path, two_views()))
    instruct(me, "pro", "Mine sk-Zq7Lm2Xw9Rt4Vb8Nc3Kd6Hs1Jf5G")
    log_out(me)
    assert ("Mine [key removed" in drafted(home), "Zq7Lm2" in drafted(home)) == (True, False)

    written(tmp_path, two_views() | {"name": "Theirs"})
    me = launch(written(tmp_path, two_views(), "other.json"))
    assert (instructions(me), "Your unsaved edits to “team” were kept" in me.sees()) == ("For", True)
    me.click("Open them")
    assert "team.json was changed elsewhere meanwhile. It lacks 1 key" in me.sees()
    me.click("Compare…")
    me.wait_for(lambda: "2 changes" in me.sees())
    assert entries(me, "Changes") == ["Changed · pro: Instructions", "Changed · Project: Project name"]
    me.click("Close")
    me.press("Ctrl+S")
    me.click("Cancel")
    assert load(path).name == "Theirs"
    log_out(me)

    path.unlink()
    me = launch()
    assert (instructions(me)[:4], "is gone, so saving will ask where" in me.sees()) == ("Mine", True)
    me = launch()
    assert ("unsaved edits" in me.sees(), list(home.drafts.iterdir())) == (False, [])


def test_a_crash_just_after_a_save_brings_back_no_older_draft(launch, tmp_path, home, monkeypatch):
    me = launch(path := written(tmp_path, two_views()))
    instruct(me, "pro", "Older")
    me.window.files.autosave.flush()
    document = me.window.document
    document.edit("rename", changed(document.project, name="Newer"))
    with monkeypatch.context() as crash:
        crash.setattr(Slot, "discard", Slot.release)
        me.window.files.save()
        log_out(me)
    me = launch(path)
    assert (me.window.document.name, "unsaved edits" in me.sees(), drafted(home)) == ("Newer", False, "")


def test_a_copy_of_an_example_comes_back_trusted_and_is_saved_with_its_samples(launch, tmp_path, home):
    me = launch()
    me.window.files.open(bundled.EXAMPLES / "ask-my-documents.json", as_copy=True)
    allowed = me.window.document.allowed
    me.drag("Agent", me.spot(300, 40))
    edited = me.window.document.project
    log_out(me)
    me = launch()
    assert (me.window.page, me.window.document.project, me.window.document.allowed) == (
        "Canvas",
        edited,
        allowed,
    )
    grants.remember(home, tmp_path / "mine.json", [Want("read", "what an earlier file was allowed")])
    me.press("Ctrl+S")
    me.enter_path(tmp_path / "mine.json")
    assert load(tmp_path / "mine.json").extensions["documents"].settings["paths"] == ["samples/handbook"]
    names = [
        sorted(one.name for one in (at / "samples/handbook").iterdir()) for at in (tmp_path, bundled.EXAMPLES)
    ]
    assert (names[0], grants.granted(home, tmp_path / "mine.json")) == (names[1], allowed)


def test_a_damaged_draft_and_a_home_that_takes_none_are_told(launch, tmp_path, home):
    (home.drafts / "old").mkdir(parents=True)
    (home.drafts / "old" / "draft.json").write_text('{"pa')
    me = launch(written(tmp_path, two_views()))
    assert "their draft is damaged. Your saved projects are unharmed." in me.sees()
    me.click("Dismiss")
    home.drafts.rename(home.folder / "aside")
    home.drafts.touch()
    instruct(me, "pro", "Still here")
    me.wait_for(lambda: "would not survive a crash, so save often" in me.sees())
    home.drafts.unlink()
    me.type("!")
    me.wait_for(lambda: "would not survive" not in me.sees())
    assert "Still here!" in drafted(home)
