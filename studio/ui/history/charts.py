"""The figures of the runs that fit the filters."""

from PySide6.QtWidgets import QCheckBox, QFrame, QSizePolicy, QStackedWidget, QTabBar

from studio.runtime.amounts import counted
from studio.runtime.digest import Outcome
from studio.runtime.statistics import Figures, Statistics
from studio.ui.history import words
from studio.ui.history.grid import Column, Grid
from studio.ui.history.ranking import ERRORS_SHOWN, Ranking, common_errors
from studio.ui.history.timeline import OUTCOMES, Period, Timeline, period_name
from studio.ui.widgets import Elided, column, frame, label, row


def _headlines(total: Figures) -> dict[str, tuple[str, str]]:
    unfinished, failed = total.outcomes["unfinished"], total.outcomes["failed"]
    return {
        "Runs": (words.number(total.count), f"{unfinished:,} not finished" if unfinished else "all finished"),
        "Completed": (
            words.share(total.completion),
            f"{total.outcomes['completed']:,} of {total.ended:,} that ended",
        ),
        "Median working time": (
            words.duration(total.median),
            f"95th percentile {words.duration(total.slow)}",
        ),
        "Errors": (words.number(failed), counted(total.retries, "retry", "retries")),
        "Tokens": (words.number(total.tokens), "in and out" if total.tokens else "none reported"),
        "Cost": _cost(total),
    }


def _cost(total: Figures) -> tuple[str, str]:
    if not total.unpriced:
        return words.cost(total.cost), "in US dollars"
    if total.cost:
        return words.cost(total.cost), f"+ {counted(total.unpriced, 'run')} of unknown cost"
    return words.cost(None), "enter prices under Models"


class Charts(QFrame):
    def __init__(self, first: Statistics) -> None:
        super().__init__()
        self._statistics = first
        self._tiles = {title: (Elided("", "figure"), Elided("", "hint")) for title in _headlines(first.total)}
        tiles = [
            frame(column(label(title, "section"), *lines, gap=0, margins=(12, 7, 8, 7)), "row")
            for title, lines in self._tiles.items()
        ]
        headlines = row(*tiles, gap=10)
        for at in range(len(tiles)):
            headlines.setStretch(at, 1)

        self._timeline = Timeline()
        when: Column[Period] = Column(
            "Started",
            0,
            lambda period: period_name(period[0], self._statistics.unit),
            lambda period: period[0],
        )
        self._periods = Grid(
            "Runs over time, as a table", [when, *map(_counts_of, OUTCOMES)], lambda period: period[0], 0
        )
        self._periods.verticalHeader().setDefaultSectionSize(26)
        over_time = QStackedWidget()
        over_time.addWidget(self._timeline)
        over_time.addWidget(self._periods)
        as_table = QCheckBox("As a table")
        as_table.toggled.connect(over_time.setCurrentIndex)

        self._by = QTabBar(usesScrollButtons=False, expanding=False)
        self._by.setAccessibleName("What is ranked")
        self._by.addTab("By team")
        self._by.addTab("By agent")
        self._by.currentChanged.connect(self._rank)
        self._ranking = Ranking()
        self._ranking.chosen_changed.connect(self._show_errors)
        self._errors_of = Elided("", "section")
        self._errors = [Elided("") for _ in range(ERRORS_SHOWN)]

        whole = column(
            headlines,
            row(label("Runs over time", "strong"), None, as_table, margins=(0, 8, 0, 0)),
            over_time,
            row(self._by, None, label("Click a heading to rank by it.", "hint")),
            self._ranking,
            column(self._errors_of, *self._errors, gap=1, margins=(8, 2, 0, 0)),
            gap=2,
            margins=(16, 10, 16, 6),
        )
        whole.setStretch(2, 2)
        whole.setStretch(4, 3)
        over_time.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        over_time.setMinimumHeight(150)
        self._ranking.setSizePolicy(over_time.sizePolicy())
        self._ranking.setMinimumHeight(116)
        self.setLayout(whole)

    def show_statistics(self, statistics: Statistics) -> None:
        self._statistics = statistics
        for title, texts in _headlines(statistics.total).items():
            for line, text in zip(self._tiles[title], texts, strict=True):
                line.setText(text)
        periods = list(statistics.periods.items())
        self._timeline.show_periods(periods, statistics.unit)
        self._periods.show_rows(periods)
        self._ranking.make_room_for(max(len(statistics.teams), len(statistics.agents)))
        self._rank()

    def _rank(self) -> None:
        self._ranking.show_figures(
            self._statistics.agents if self._by.currentIndex() else self._statistics.teams
        )

    def _show_errors(self) -> None:
        chosen = self._ranking.chosen()
        lines = common_errors(chosen[0]) if chosen else []
        if chosen:
            self._errors_of.setText(
                f"Most common errors of {chosen[0].name}" if lines else f"{chosen[0].name} had no errors."
            )
        else:
            self._errors_of.setText(
                "Select a row to see its errors." if self._ranking.rows else "No agent worked in these runs."
            )
        for at, line in enumerate(self._errors):
            line.setText(lines[at] if at < len(lines) else "")
            line.setVisible(at < len(lines))


def _counts_of(outcome: Outcome) -> Column[Period]:
    return Column(
        OUTCOMES[outcome][0],
        0,
        lambda period: words.number(period[1][outcome]),
        lambda period: period[1][outcome],
        on_right=True,
    )
