"""Blocking work on a thread, and what becomes of its result."""

import threading
import weakref

import shiboken6
from PySide6.QtCore import QObject

from studio.errors import StudioError
from studio.ui.dialogs import in_background


def test_a_result_and_an_error_each_reach_their_own_function(qtbot):
    owner, results, errors = QObject(), [], []

    def fail():
        raise StudioError("broken", "It broke.")

    in_background(owner, lambda: 42, results.append, errors.append)
    in_background(owner, fail, results.append, errors.append)
    qtbot.waitUntil(lambda: bool(results and errors))
    assert (results, [error.code for error in errors]) == ([42], ["broken"])


def test_an_owner_that_has_gone_is_not_told(qtbot):
    gone, staying, may_end, told = QObject(), QObject(), threading.Event(), []
    in_background(gone, may_end.wait, lambda _: told.append("gone"), told.append)
    shiboken6.delete(gone)
    may_end.set()
    for count in (1, 2):
        in_background(staying, may_end.wait, lambda _: told.append("staying"), told.append)
        qtbot.waitUntil(lambda count=count: len(told) >= count)
    assert told == ["staying", "staying"]


def test_an_owner_that_only_its_work_keeps_is_freed_afterwards(qtbot):
    def start():
        owner = QObject()
        in_background(owner, lambda: "done", lambda name: owner.setObjectName(name), print)
        return weakref.ref(owner)

    owners = [start() for _ in range(50)]
    qtbot.waitUntil(lambda: not any(owner() for owner in owners))
