"""The Compare tab: the project as it is beside another version or model, and the cases that flipped."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QSplitter, QStackedWidget

from studio.project.format import Project
from studio.runtime.amounts import counted
from studio.runtime.bench.results import Flip, Side, flips_in
from studio.runtime.bench.sitting import Sitting
from studio.runtime.versions import Version, Versions
from studio.ui import theme
from studio.ui.history.grid import Column, Grid
from studio.ui.models.editor import ModelDialog
from studio.ui.testing.latest import Latest
from studio.ui.testing.others import Other, model_key, others_of
from studio.ui.testing.outcome_view import OutcomeView
from studio.ui.testing.scores import Scores
from studio.ui.widgets import Elided, button, column, combo_box, frame, label, row, shortened

if TYPE_CHECKING:
    from studio.ui.window import Window

_WHAT_FOR = (
    "Each case runs on both sides, and you see which of them flipped, and where the two runs part. "
    "A request that is the same on both sides is asked only once, so an unchanged team never flips."
)
_NOTHING_YET = "Save the project to compare later edits with it, or add another model."


class CompareView(QFrame):
    def __init__(
        self, window: "Window", latest: Latest, compare: Callable[[Callable[[], Side]], object]
    ) -> None:
        super().__init__()
        self._window, self._document, self._latest, self._compare = window, window.document, latest, compare
        self._sitting: Sitting | None = None
        self._versions: list[Version] = []
        self._others: list[Other] = []
        self._wanted = ""
        self._other = combo_box()
        self._other.setAccessibleName("Compare with")
        self._other.setFixedWidth(340)
        self._other.setMaxVisibleItems(16)
        self._other.setPlaceholderText("Nothing to compare with yet")
        self._start = button("Compare", self.start, "primary", "run")
        self._scores = Scores()
        self._flips = Grid("Cases that flipped", _COLUMNS, lambda one: one[1].case, sorted_by=0)
        self._flips.sort_by(0)
        self._title, self._outcome = Elided("", "title"), OutcomeView(window, "Result of the flipped case")
        self._split = QSplitter(childrenCollapsible=False, handleWidth=1)
        self._split.addWidget(frame(column(self._flips, margins=(8, 0, 0, 0))))
        self._split.addWidget(frame(column(row(self._title, margins=(18, 10, 16, 0)), self._outcome, gap=0)))
        self._split.setSizes([5000, 5000])
        self._headline, self._advice = label(role="title"), label(role="hint", wrap=True)
        self._advice.setFixedWidth(560)
        for text in (self._headline, self._advice):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._vacancy = frame(column(None, self._headline, row(None, self._advice, None), None, gap=10))
        self._body = QStackedWidget()
        self._body.addWidget(self._vacancy)
        self._body.addWidget(self._split)
        self._add = button("Another model…", self._add_model, "link", "plus")
        choosing = row(
            label("Compare the project as it is now with"), self._other, self._start, self._add, None
        )
        above = frame(column(choosing, self._scores, gap=12, margins=(16, 10, 16, 12)), "bar")
        self.setLayout(whole := column(above, self._body, gap=0))
        whole.setStretch(1, 1)
        self._other.activated.connect(lambda at: setattr(self, "_wanted", self._others[at].key))
        self._flips.chosen_changed.connect(self._show_flip)
        self._document.opened.connect(self._forget)
        self._document.history.cleanChanged.connect(self._read_versions)
        latest.progressed.connect(self._note_sitting)
        self._note_sitting()

    def enter(self) -> None:
        (self._other if self._other.isEnabled() else self._add).setFocus()

    def _forget(self) -> None:
        self._sitting, self._versions, self._wanted = None, [], ""

    def _note_sitting(self) -> None:
        if (begun := self._latest.begun) and len(begun.sides) > 1:
            self._sitting = begun

    def showEvent(self, event: QShowEvent) -> None:
        self._read_versions()

    def _read_versions(self) -> None:
        def take(versions: list[Version]) -> None:
            if path == self._document.path:
                self._versions = versions
                self._offer()

        if (path := self._document.path) and self.isVisible():
            self._window.files.scribe.do(self, Versions(self._window.runtime.home, path).all, take)

    def _offer(self) -> None:
        before = [one[:2] for one in self._others]
        self._others = list(others_of(self._document, self._window.runtime.home, self._versions))
        if before != [one[:2] for one in self._others]:
            self._other.clear()
            for one in self._others:
                self._other.addItem(theme.icon(one.icon), shortened(one.label, 80))
        keys = [one.key for one in self._others]
        self._other.setCurrentIndex(keys.index(self._wanted) if self._wanted in keys else 0)
        self._other.setEnabled(bool(keys))
        self._start.setEnabled(bool(keys) and not self._latest.is_busy)

    def _add_model(self) -> None:
        def use(project: Project, name: str) -> Project:
            self._wanted = model_key(name)
            return project

        ModelDialog(self, self._document, self._window.runtime, None, use).open()

    def start(self) -> None:
        self._offer()
        if self._others:
            self._compare(partial(self._others[self._other.currentIndex()].side, self._document.file))

    def refresh(self) -> None:
        self._offer()
        sitting = self._sitting
        flips = flips_in(sitting.in_order()) if sitting else []
        flips.sort(key=lambda one: (not one.is_worse, one.may_be_chance))
        self._scores.setVisible(sitting is not None)
        self._body.setCurrentWidget(self._split if flips else self._vacancy)
        count = len(self._flips.rows)
        self._flips.show_rows(list(enumerate(flips)))
        # Flips arrive in any order. Until the user looks at one, the first is on show.
        if len(flips) != count and not self._split.isAncestorOf(self.focusWidget() or self):
            self._flips.selectRow(0)
        if sitting is None:
            headline, advice = "Did an edit make it worse?", _WHAT_FOR if self._others else _NOTHING_YET
        else:
            is_at_work = sitting is self._latest.at_work
            self._scores.show_sitting(sitting, flips, is_outdated=self._latest.results.is_past(sitting))
            headline, advice = (
                ("Comparing…", "Cases that flip appear here.") if is_at_work else _none_flipped(sitting)
            )
        self._headline.setText(headline)
        self._advice.setText(advice)

    def _show_flip(self) -> None:
        if (sitting := self._sitting) and (chosen := self._flips.chosen()):
            flip = chosen[0][1]
            self._title.setText(flip.case)
            repeats = [one for one in list(sitting.outcomes) if one.case == flip.case and one.side == 1]
            self._outcome.show_outcomes(sitting, repeats, flip.outcome, is_outdated=False)
        else:
            self._title.setText("")
            self._outcome.show_nothing("Select a case to see where its two runs part.")


def _none_flipped(sitting: Sitting) -> tuple[str, str]:
    outcomes = sitting.in_order()
    judged = {
        side: {(one.case, one.repeat) for one in outcomes if one.side == side and one.state != "unjudged"}
        for side in (0, 1)
    }
    compared = len({case for case, _ in judged[0] & judged[1]})
    if not compared:
        why = next(
            (one.why for one in outcomes if one.state == "unjudged"),
            "It was stopped before any case had run.",
        )
        return "Nothing could be compared", shortened(why, 400)
    advice = f"{counted(compared, 'case')} passed as often on one side as on the other."
    if left := len(sitting.cases) - compared:
        advice += f" {counted(left, 'case')} could not be compared."
    return "No case flipped", advice


def _change(flip: Flip) -> str:
    return ("Worse" if flip.is_worse else "Better") + ", may be chance" * flip.may_be_chance


def _passed(count: int, runs: int) -> str:
    return ("Passed" if count else "Failed") if runs == 1 else f"{count} of {runs}"


_COLUMNS: list[Column[tuple[int, Flip]]] = [
    Column(
        "Change",
        190,
        lambda one: _change(one[1]),
        lambda one: one[0],
        "Of the project as it is now, the worse first",
        lambda one: "A side passed some repeats and failed others. Try more repeats." * one[1].may_be_chance,
        lambda one: theme.icon(*(("close", "danger") if one[1].is_worse else ("done", "good"))),
        most_first=False,
    ),
    Column(
        "Case",
        0,
        lambda one: shortened(one[1].case, 200),
        lambda one: one[1].case.casefold(),
        tip=lambda one: one[1].case[:500],
        most_first=False,
    ),
    Column("Other side", 92, lambda one: _passed(one[1].before, one[1].runs), lambda one: one[1].before),
    Column("Now", 84, lambda one: _passed(one[1].after, one[1].runs), lambda one: one[1].after),
]
