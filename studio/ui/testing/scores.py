"""The two sides of a comparison, one above the other: pass rate, cost and time."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout

from studio.runtime.amounts import counted, duration
from studio.runtime.bench.results import Flip, Score
from studio.runtime.bench.sitting import Sitting
from studio.ui.history.words import cost
from studio.ui.testing import words
from studio.ui.testing.interval import Interval
from studio.ui.testing.others import FOR_EVERY_NODE
from studio.ui.widgets import Elided, column, label, row, say, shortened, tip

_TITLES = ("Pass rate", "Passed", "Cost", "Time")
_RANGE = "The dot is the pass rate. The band is where it likely lies (95%), and more repeats narrow it."


class Scores(QFrame):
    def __init__(self) -> None:
        super().__init__()
        grid = QGridLayout()
        grid.setHorizontalSpacing(22)
        grid.setVerticalSpacing(2)
        grid.setColumnMinimumWidth(0, 230)
        grid.setColumnStretch(1, 1)
        grid.addWidget(Interval(), 0, 1)
        self._names = [Elided("", "strong") for _ in range(2)]
        self._intervals = [Interval("muted"), Interval("accent")]
        self._figures = [[label() for _ in _TITLES] for _ in range(2)]
        for at, title in enumerate(_TITLES):
            side = Qt.AlignmentFlag.AlignRight if at else Qt.AlignmentFlag.AlignLeft
            for line, text in enumerate((label(title, "hint"), *(figures[at] for figures in self._figures))):
                grid.addWidget(text, line, 2 + at, side | Qt.AlignmentFlag.AlignVCenter)
        for at in range(2):
            grid.addWidget(self._names[at], at + 1, 0)
            grid.addWidget(self._intervals[at], at + 1, 1)
            self._intervals[at].setToolTip(tip(_RANGE))
        self._verdict, self._legend, self._notice = label(role="strong"), Elided("", "hint"), label(wrap=True)
        below = row(self._verdict, self._legend, gap=14)
        below.setStretch(1, 1)
        self.setLayout(column(grid, below, self._notice, gap=8))

    def show_sitting(self, sitting: Sitting, flips: Sequence[Flip], *, is_outdated: bool) -> None:
        for at, side in enumerate(sitting.sides):
            score = Score.of(sitting.in_order(at))
            self._names[at].setText(side.label)
            self._intervals[at].show_score(score)
            self._intervals[at].setAccessibleName(f"Pass rate, {side.label}: {score.rate_in_words}")
            passed = f"{score.passed:,} of {score.runs:,}"
            texts = (score.rate_in_words, passed, cost(score.cost), duration(1000 * score.seconds))
            for figure, text in zip(self._figures[at], texts, strict=True):
                figure.setText(text)
        worse = sum(one.is_worse for one in flips)
        counts = ((worse, "worse"), (len(flips) - worse, "better"))
        said = " and ".join(
            f"{counted(count, 'case is', 'cases are')} {how}" for count, how in counts if count
        )
        other = shortened(sitting.sides[0].label.removesuffix(FOR_EVERY_NODE), 50)
        other = f"the {other[4:]}" if other.startswith("The ") else other
        say(self._verdict, f"{said} now than with {other}." * bool(said), "strong")
        self._legend.setText(" ".join(filter(None, (_RANGE, words.judging(sitting)))))
        notes = [words.OUTDATED] * is_outdated + ["It was stopped before its end."] * sitting.was_stopped
        if unjudged := [one for one in sitting.in_order() if one.state == "unjudged"]:
            example = f"“{shortened(unjudged[0].case, 60)}”: {shortened(unjudged[0].why, 200)}"
            notes.append(f"{counted(len(unjudged), 'run')} could not be judged, such as {example}")
        say(self._notice, " ".join(notes), "warning")
