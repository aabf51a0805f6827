"""The window keeps nothing of what the user has left behind."""

import gc
import weakref

import shiboken6

from studio.ui.approvals.papers import Paper
from studio.ui.approvals.source import SourcePane
from studio.ui.document import Document


def test_the_projects_between_two_keystrokes_are_let_go(qtbot):
    document = Document()
    first, typed = document.project, []
    for name in ("a", "ab", "abc"):
        document.edit("rename", document.project.model_copy(update={"name": name}), typing="name")
        typed.append(weakref.ref(document.project))
    document.check_now()
    gc.collect()
    assert [project() and project().name for project in typed] == [None, None, "abc"]
    document.history.undo()
    assert (document.project, document.history.count()) == (first, 1)
    document.history.redo()
    assert document.project.name == "abc"
    # Its timer is running, and another test's thread must not be the one to collect it.
    shiboken6.delete(document)


def test_the_only_source_of_an_approval_goes_with_its_pane(qtbot):
    pane = SourcePane([paper := Paper("minutes.txt", "We met.")])
    kept = weakref.ref(paper)
    shiboken6.delete(pane)
    del pane, paper
    gc.collect()
    assert kept() is None
