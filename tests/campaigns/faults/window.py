"""The window, by mouse and keys: saving, drafts, runs and History under hardship, and beside a rival."""

import contextlib
import json
import os
import sys
from collections import Counter
from pathlib import Path

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication
from pytestqt.qt_compat import qt_api
from pytestqt.qtbot import QtBot

from studio.project.file import load
from studio.runtime import grants
from studio.runtime.drafts import Slot
from studio.runtime.history import list_runs
from studio.runtime.home import Home
from studio.runtime.runs import Runtime
from studio.ui.window import Window
from tests.campaigns.faults import hardships
from tests.campaigns.faults.faces import clear
from tests.campaigns.faults.rivals import obey, two_processes
from tests.campaigns.faults.scene import scene_in
from tests.support.history_page import cells
from tests.support.keeping import instruct
from tests.support.person import Person
from tests.support.teams import two_views, written

_uncaught = []


def _open(file):
    sys.excepthook = lambda kind, error, trail: (
        _uncaught.append(error),
        sys.__excepthook__(kind, error, trail),
    )
    qt_api.set_qt_api("pyside6")
    QApplication.instance() or QApplication([])
    window = Window(Runtime(Home.find()))
    window.resize(1366, 768)
    window.show()
    window.files.open_at_start(file)
    (me := Person(QtBot(None), window)).settle()
    return me


def _close(me):
    me.window.control.watch.stop()
    me.window.closing.emit()
    me.window.document.history.blockSignals(True)
    runtime = me.window.runtime
    me.window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    runtime.close()
    assert not _uncaught


def _told(me):
    """What a dialog says, which is then closed. Nothing if none is open."""
    if me.front() is me.window:
        return ""
    said = me.sees()
    me.press("Esc")
    return said


def _instructions(project, node):
    return project.teams["main"].nodes[node].settings["instructions"]


def full(folder, chance, count):
    hardships.mount_small_disk(folder)
    return _endure(folder, chance, count, hardships.nearly_full, hardships.FULL)


def read_only(folder, chance, count):
    return _endure(folder, chance, count, hardships.partly_read_only, hardships.READ_ONLY)


def _endure(folder, chance, count, hardship, cause):
    figures = Counter()
    with scene_in(folder) as scene:
        grants.remember(scene.home, scene.unasking, grants.wanted_by(load(scene.unasking)))
        for _ in range(-(-count // 10)):
            question = scene.question()
            with hardship(scene, chance):
                me = _open(scene.unasking)
                told = {"edit": _edit(me, scene, question), "save": _save(me, scene, question)}
                told["run"] = _run(me, question)
                me.click("History")
                me.wait_for(lambda me=me: "orders 1" in (cells(me, "Question") or ()))
                me.window.show_page("Canvas")
            for what, message in told.items():
                if message:
                    clear(message, cause)
                figures[f"{what} {'refused' if message else 'went through'}"] += 1
            assert _save(me, scene, question) == ""
            _close(me)
            if stored := [run.run_id for run in list_runs(scene.home) if run.question == question]:
                scene.see_through(scene.terminal, stored[0], question)
            scene.require_earlier_work()
    return figures


def _edit(me, scene, text):
    def is_drafted():
        drafts = (Slot(scene.home, one.parent.name).read() for one in scene.home.drafts.glob("*/draft.json"))
        return any(_instructions(draft.project, "write") == text for draft in drafts)

    instruct(me, "write", text)
    me.wait_for(lambda: is_drafted() or "would not survive a crash" in me.sees())
    return next((line for line in me.sees().splitlines() if "would not survive a crash" in line), "")


def _save(me, scene, text):
    before = scene.unasking.read_bytes()
    me.press("Ctrl+S")
    # Changing a file's permissions counts as a change to it, until the window has looked.
    if "changed elsewhere meanwhile" in me.sees():
        me.click("Replace it")
    if said := _told(me):
        assert (scene.unasking.read_bytes(), me.window.isWindowModified()) == (before, True)
        assert _instructions(me.window.document.project, "write") == text
    else:
        assert _instructions(load(scene.unasking), "write") == text
    return said


def _run(me, question):
    earlier = me.window.control.watch.run
    me.ask(question)

    def has_stopped():
        is_new = me.window.control.watch.run not in (None, earlier)
        return is_new and me.status() in ("Completed", "Failed", "Interrupted")

    me.wait_for(lambda: me.front() is not me.window or has_stopped())
    return _told(me) or ("" if me.status() == "Completed" else me.answer())


def compete(folder, chance, count):
    """Each edits a node of its own. An edit that its window calls saved must be in the file."""
    figures, file = Counter(), written(folder, two_views())
    with two_processes(__name__) if count else contextlib.nullcontext() as together:
        for trial in range(count):
            texts = {"pro": f"For {trial}", "con": f"Against {trial}"}
            together(chance, *(("edit", str(file), *one) for one in texts.items()))
            answers = together(chance, ("save",), ("save",))
            assert answers.count("") == 1, answers
            for (node, text), said in zip(texts.items(), answers, strict=True):
                assert (_instructions(load(file), node) == text) == (not said), answers
            clear(max(answers), "changed elsewhere")
            figures["stopped at the last moment" if "just now" in max(answers) else "asked first"] += 1
    for step in ("before", "after"):
        # Another file, or the draft that a rival has left would be brought back.
        _beside_an_editor(written(folder, two_views(), f"{step}.json"), step)
        figures["beside an editor"] += 1
    return figures


def _beside_an_editor(file, step):
    """The editor, which takes no lock, saves while the window syncs: its draft, or the folder afterwards."""
    me, real, syncs = _open(file), os.fsync, iter(["before", "after"])

    def fsync(descriptor):
        real(descriptor)
        synced = Path(f"/proc/self/fd/{descriptor}").resolve()
        if file.parent in (synced, synced.parent) and next(syncs, "") == step:
            file.write_text(json.dumps(json.loads(file.read_text()) | {"name": f"Edited {step}"}))

    instruct(me, "pro", step)
    os.fsync = fsync
    me.press("Ctrl+S")
    os.fsync = real
    assert ("changed elsewhere" in _told(me)) == (step == "before")
    noticed = "you have unsaved edits here" if step == "before" else "has been reloaded"
    me.wait_for(lambda: noticed in me.sees(), 20)
    me.press("Ctrl+S")
    _told(me)
    assert load(file).name == f"Edited {step}"
    assert _instructions(me.window.document.project, "pro") == step
    _close(me)


class _Rival:
    me = None

    def edit(self, file, node, text):
        self.me = self.me or _open(Path(file))
        self.me.window.files.open(Path(file))
        instruct(self.me, node, text)

    def save(self):
        self.me.press("Ctrl+S")
        said = _told(self.me)
        assert (self.me.window.isWindowModified(), _uncaught) == (bool(said), [])
        return said


if __name__ == "__main__":
    obey({"edit": (rival := _Rival()).edit, "save": rival.save})
