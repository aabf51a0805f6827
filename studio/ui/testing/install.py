"""Adds the Tests page and its commands to the window. The page is imported when it is first shown."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSize
from PySide6.QtWidgets import QBoxLayout, QWidget

from studio.ui.widgets import action_button

if TYPE_CHECKING:
    from studio.ui.testing.keeping import Keeper
    from studio.ui.testing.page import TestsPage
    from studio.ui.window import Window

PAGE = "Tests"
MAKE_A_CASE = "Make a test case"
MAKE_A_CASE_HINT = "Keep this run as a test case: its input, your answers, and checks that it passes."
_PLACE = "Run/start/Tests"


def install(window: "Window") -> None:
    _Entrance(window)


def make_a_case(window: "Window", run_id: str) -> None:
    if entrance := window.findChild(_Entrance):
        entrance.make_a_case(run_id)


class _Entrance(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window = window
        self._page: TestsPage | None = None
        self._keeper: Keeper | None = None
        window.add_page(PAGE, "Ctrl+6", "tests", self._make)
        self._add_making()
        add = self._add
        add("Run all test cases", lambda page: page.run(), "Run each case, and hold it against its checks.")
        add(
            "Replay the test cases",
            lambda page: page.replay(),
            "Run them from their recordings, with no model.",
        )
        add("Compare two versions…", lambda page: page.compare(), "See whether an edit made the team worse.")
        add("New test case", lambda page: page.edits.add(), "Write one by hand.", needs_cases=False)
        hint = "One case for each row."
        add(
            "Import test cases from a spreadsheet…", lambda page: page.choose_table(), hint, needs_cases=False
        )

    def _add(
        self, text: str, do: Callable[["TestsPage"], object], hint: str, *, needs_cases: bool = True
    ) -> None:
        document = self._window.document
        self._window.commands.add(
            _PLACE,
            text,
            lambda: do(self._shown_page()),
            icon="tests",
            hint=hint,
            when=lambda: document.project.tests or not needs_cases,
            anywhere=True,
        )

    def _add_making(self) -> None:
        window, watch = self._window, self._window.control.watch
        command = window.commands.add(
            "Run/answer",
            f"{MAKE_A_CASE} of this run",
            lambda: self.make_a_case(watch.run.id) if watch.run else None,
            "Ctrl+Shift+T",
            icon="tests",
            hint=MAKE_A_CASE_HINT,
            when=lambda: watch.summary and watch.summary["status"] in ("completed", "failed"),
        )
        window.chat.transcript.case_wanted.connect(self.make_a_case)
        in_trace = action_button(command)
        in_trace.setIconSize(QSize(15, 15))
        in_trace.setProperty("role", "small")
        if isinstance(corner := window.tabs.cornerWidget().layout(), QBoxLayout):
            corner.insertWidget(1, in_trace)

    def make_a_case(self, run_id: str) -> None:
        from studio.ui.testing.keeping import Keeper

        self._keeper = self._keeper or Keeper(self._window, lambda name: self._shown_page().show_case(name))
        self._keeper.keep(run_id)

    def _make(self) -> QWidget:
        from studio.ui.testing.page import TestsPage

        self._page = TestsPage(self._window)
        return self._page

    def _shown_page(self) -> "TestsPage":
        self._window.show_page(PAGE)
        assert self._page is not None
        return self._page
