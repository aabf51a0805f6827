"""The foot of the Tests page: how the last sitting stands, its coverage, and what can be kept of it."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFrame, QProgressBar

from studio.runtime.amounts import counted
from studio.runtime.bench.sitting import Sitting
from studio.ui.coverage.survey import Survey
from studio.ui.testing import words
from studio.ui.testing.exporting import export_junit
from studio.ui.testing.latest import Latest
from studio.ui.testing.recordings import keep_recordings
from studio.ui.widgets import Elided, button, column, label, row, tip

if TYPE_CHECKING:
    from studio.ui.window import Window

_UNCOVERED = "Show uncovered routes"


class Footer(QFrame):
    def __init__(self, window: "Window", latest: Latest) -> None:
        super().__init__()
        self.setProperty("role", "footer")
        self._window, self._latest = window, latest
        self._is_keeping = False
        self._covered: tuple[object, str] = None, ""
        self.standing, self._figures = label(role="strong"), Elided("", "hint")
        self._outdated = label("Older than your latest edit", "badge")
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
        self._bar.setFixedWidth(360)
        self._stop = button("Stop", latest.stop, "notice", "stop")
        self._stop.setToolTip(tip("The results so far are kept. (Ctrl+.)"))
        self._coverage = label(role="hint")
        self._uncovered = button(_UNCOVERED, self._show_uncovered, "link")
        self._keep = button("", self._keep_recordings, "notice")
        self._keep.setToolTip(tip("Store what the models and tools answered, so that Replay needs neither."))
        self._export = button("Export as JUnit…", self._save, "link", "download")
        self._export.setToolTip(tip("Save the results in the XML form that build servers read."))
        acts = (self._bar, self._stop, self._keep, self._export)
        first = row(self.standing, self._outdated, None, *acts, gap=10)
        second = row(self._figures, self._coverage, self._uncovered, gap=6)
        second.setStretch(0, 1)
        for line, height in ((first, 26), (second, 22)):
            line.addStrut(height)
        self.setLayout(column(first, second, gap=0, margins=(16, 6, 12, 6)))

    def refresh(self) -> None:
        latest, cases = self._latest, self._window.document.project.tests
        sitting, is_idle = latest.begun, not latest.is_busy
        for one in (self._bar, self._stop):
            one.setVisible(not is_idle)
        self._bar.setMaximum(latest.at_work.total if latest.at_work else 0)
        self._bar.setValue(len(latest.at_work.outcomes) if latest.at_work else 0)
        if latest.at_work:
            self._show_work(latest.at_work)
        elif not is_idle or sitting is None:
            self.standing.setText(counted(len(cases), "case") if is_idle else "Getting ready…")
            recorded = sum(one.recording is not None for one in cases.values())
            self._figures.setText(f"Not run yet · {recorded:,} recorded" * is_idle)
        else:
            outcomes = sitting.in_order(-1)
            tally = [words.tally(outcomes, of_runs=sitting.repeats > 1)] * bool(outcomes)
            self.standing.setText(" · ".join(["Stopped"] * sitting.was_stopped + tally))
            self._figures.setText(words.figures(sitting) * bool(outcomes))
        self._outdated.setVisible(bool(is_idle and sitting and latest.results.is_past(sitting)))
        count = len(latest.results.unrecorded()) if is_idle else 0
        self._keep.setText(f"Keep {counted(count, 'new recording')}")
        self._keep.setVisible(bool(count))
        self._keep.setEnabled(not self._is_keeping)
        self._export.setVisible(bool(is_idle and sitting and sitting is latest.sitting))
        self._coverage.setText(self._about_coverage() if is_idle else "")
        self._uncovered.setVisible(is_idle)

    def _show_work(self, sitting: Sitting) -> None:
        verb = "Replaying" if sitting.recorded else "Comparing" if len(sitting.sides) > 1 else "Running"
        done = f"{verb}: {len(sitting.outcomes):,} of {sitting.total:,} done"
        self.standing.setText("Stopping…" if self._latest.is_stopping else done)
        outcomes = [one for one in list(sitting.outcomes) if one.side == len(sitting.sides) - 1]
        so_far = f"So far, {words.tally(outcomes, of_runs=sitting.repeats > 1)}" * bool(outcomes)
        self._figures.setText(
            " · ".join(filter(None, ("Changes are allowed" * sitting.allow_changes, so_far)))
        )

    def _about_coverage(self) -> str:
        """As the canvas counts it. Typing in a case changes none of this."""
        project, results = self._window.document.project, self._latest.results
        names = [name for name in project.tests if results.of(name)]
        if self._covered[0] != (basis := (self._latest.begun, project.teams, names)):
            coverage = Survey(project.tests, results).coverage(project)
            # A replay ends at a request that has changed, so it shows only a part of its way.
            is_partial = any(
                (result := results.of(name)) and result.worst.state == "changed" for name in names
            )
            text = coverage.in_words if coverage else ""
            self._covered = basis, text.replace("cover ", "cover at least ") if is_partial else text
        if len(names) == len(project.tests):
            return self._covered[1]
        ran = "case that has run covers" if len(names) == 1 else "cases that have run cover"
        return self._covered[1].replace("cases cover", ran)

    def _show_uncovered(self) -> None:
        for command in self._window.commands.in_order():
            if command.text == _UNCOVERED:
                command.action.trigger()

    def _keep_recordings(self) -> None:
        def done() -> None:
            self._is_keeping = False
            self.refresh()

        self._is_keeping = True
        self.refresh()
        keep_recordings(self._window, self._latest.results, done)

    def _save(self) -> None:
        if self._latest.sitting:
            export_junit(self._window, self._latest.sitting)
