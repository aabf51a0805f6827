"""Adds the History page and its commands to the window. The page is imported when it is first needed."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from studio.runtime.history import batch_of, stored_ids
from studio.runtime.trace import OF_A_CASE
from studio.ui.dialogs import in_background
from studio.ui.history.clearing import Clearing
from studio.ui.history.commands import RunCommands
from studio.ui.testing.install import MAKE_A_CASE, MAKE_A_CASE_HINT, make_a_case

if TYPE_CHECKING:
    from studio.runtime.digest import Digest
    from studio.ui.history.page import HistoryPage
    from studio.ui.window import Window

_PAGE = "History"
_PLACE = "Run/answer/History"
_LONG = 1000
"""So many runs would keep the user waiting, so the page is made and filled ahead."""
_AFTER_THE_START = 1000


def install(window: "Window") -> None:
    home = window.runtime.home
    clearing = Clearing(window, home, window.control)
    window.closing.connect(clearing.stop)
    page: HistoryPage | None = None

    def make() -> QWidget:
        from studio.ui.history.opening import Opener
        from studio.ui.history.page import HistoryPage

        nonlocal page
        to_canvas = partial(window.show_page, "Canvas")
        opener = Opener(window, home, window.document, window.files, window.control, to_canvas)
        page = HistoryPage(window.runtime, opener, clearing, commands, retention, to_canvas)
        page.chosen_changed.connect(window.commands.refresh)
        return page

    def count_runs() -> int:
        return sum(not batch_of(run_id) for run_id in stored_ids(home))

    def prepare(count: int) -> None:
        if count >= _LONG and page is None:
            cast("HistoryPage", window.make_page(_PAGE)).read_ahead()

    def choose_retention() -> None:
        from studio.ui.history.retention import RetentionDialog

        dialog = RetentionDialog(window, home, clearing.on_show)
        dialog.accepted.connect(clearing.apply_retention)
        dialog.open()

    def add(
        text: str, do: Callable[["HistoryPage"], object], when: Callable[[list["Digest"]], object], hint: str
    ) -> QAction:
        return window.commands.add(
            _PLACE,
            text,
            lambda: page and do(page),
            hint=hint,
            when=lambda: page and window.page == _PAGE and when(page.chosen),
            anywhere=True,
        )

    def opening(**how: bool) -> Callable[["HistoryPage"], object]:
        return lambda page: page.opener.open(page.chosen[0].run_id, **how)

    window.add_page(_PAGE, "Ctrl+3", "history", make)
    QTimer.singleShot(
        _AFTER_THE_START, window, lambda: in_background(window, count_runs, prepare, lambda _: None)
    )
    commands = RunCommands(
        add("Open on the canvas", opening(), _is_one, "Show the run with its steps, trace and answer."),
        add(
            "Open as it was",
            opening(as_it_was=True),
            _is_one,
            "Show the run in a copy of the project as it was then.",
        ),
        add("Resume this run", opening(resume=True), _is_interrupted, "Go on from where it was cut short."),
        add(
            "Export as a report…",
            lambda page: page.export(window.files.folder()),
            _is_one,
            "Save it as one file that any browser opens.",
        ),
        add(
            MAKE_A_CASE, lambda page: make_a_case(window, page.chosen[0].run_id), _has_ended, MAKE_A_CASE_HINT
        ),
        add("Delete the selected runs…", lambda page: page.delete(), bool, "Delete for good, after asking."),
    )
    retention = window.commands.add(
        _PLACE,
        "How long to keep runs…",
        choose_retention,
        hint="Choose how long runs are kept.",
        anywhere=True,
    )


def _is_one(runs: list["Digest"]) -> bool:
    """And readable."""
    return len(runs) == 1 and bool(runs[0].started)


def _has_ended(runs: list["Digest"]) -> bool:
    return _is_one(runs) and runs[0].status in ("completed", "failed")


def _is_interrupted(runs: list["Digest"]) -> bool:
    return _is_one(runs) and runs[0].status == "interrupted" and runs[0].bench not in OF_A_CASE
