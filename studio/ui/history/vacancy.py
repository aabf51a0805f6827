"""Stands in for the runs when there are none to show, and says what to do next."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from studio.runtime.amounts import counted
from studio.runtime.run_filter import RunFilter
from studio.ui.history.feed import View
from studio.ui.history.filters import Filters
from studio.ui.widgets import button, column, label, row


class Vacancy(QFrame):
    def __init__(self, filters: Filters, to_canvas: Callable[[], object]) -> None:
        super().__init__()
        self._title, self._advice = label("Reading the runs…", "title"), label(role="hint")
        self._to_canvas = button("Go to the canvas", to_canvas, "primary")
        self._all_kinds = button("Show all kinds", filters.show_all_kinds)
        self._clear = button("Clear the filters", filters.clear)
        buttons = (self._to_canvas, self._all_kinds, self._clear)
        for text in (self._title, self._advice):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        for one in buttons:
            one.hide()
        self.setLayout(column(None, self._title, self._advice, row(None, *buttons, None), None, gap=10))

    def explain(self, view: View) -> None:
        is_filtered = view.wanted != RunFilter()
        if view.unread:
            title, advice = "Reading the runs…", "None of those read so far fits."
        elif view.stored and is_filtered:
            title, advice = "No run fits", "Try other words, or a longer period."
        else:
            title = "No real runs yet" if view.stored else "No runs yet"
            advice = "Run a team, and its question, answer, time and cost are kept here."
            advice += " The rows of batches are on the Batch page."
        if view.apart and not view.unread:
            others = counted(view.apart, "run of another kind is", "runs of another kind are")
            advice = f"Real runs, rehearsals, trials and tests are kept apart. {others} hidden."
        self._title.setText(title)
        self._advice.setText(advice)
        self._clear.setVisible(is_filtered and bool(view.stored))
        self._to_canvas.setVisible(self._clear.isHidden() and not view.unread)
        self._all_kinds.setVisible(bool(view.apart))
