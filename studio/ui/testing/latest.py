"""The sitting that this window has at work, and the last one that has finished."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from studio.errors import StepError, StudioError
from studio.runtime.job import InvalidProjectError, Job
from studio.ui.dialogs import ask, in_background, tell

if TYPE_CHECKING:
    from studio.runtime.bench.results import Side
    from studio.runtime.bench.sitting import Sitting
    from studio.ui.testing.results import Results
    from studio.ui.window import Window

AS_IT_IS = "As it is now"
_INTERVAL = 150
_SECONDS_TO_LEAVE = 5


def latest_of(window: "Window") -> "Latest":
    return window.findChild(Latest) or Latest(window)


class Latest(QObject):
    changed = Signal()
    """`sitting` is another."""
    progressed = Signal()
    """A sitting has begun, got further, or ended in any way."""

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window = window
        self.sitting: Sitting | None = None
        """The last one of the open project that came to its end. Its last side is the project as it was."""
        self.at_work: Sitting | None = None
        self.begun: Sitting | None = None
        """The last one that was started, even if it was stopped."""
        self.is_stopping = False
        self._results: Results | None = None
        self._preparing: object = None
        self._taken = 0
        self._leaving: list[Sitting] = []
        self._timer = QTimer(self, interval=_INTERVAL)
        self._timer.timeout.connect(self._pull)
        window.document.opened.connect(self._forget)
        window.closing.connect(self._leave)

    @property
    def is_busy(self) -> bool:
        return bool(self.at_work or self._preparing)

    @property
    def results(self) -> "Results":
        from studio.ui.testing.results import Results

        if self._results is None:
            self._results = Results(self._window.document)
        return self._results

    def replay(self) -> None:
        """All cases, in the background."""
        self.start(recorded=True)

    def start(
        self,
        names: Collection[str] | None = None,
        *,
        against: Callable[[], "Side"] | None = None,
        repeats: int = 1,
        recorded: bool = False,
        allow_changes: bool = False,
    ) -> None:
        """`against` reads the other side of a comparison, on another thread."""
        document, runtime = self._window.document, self._window.runtime
        project, file, wanted = document.project, document.file, None if names is None else set(names)
        cases = {name: case for name, case in project.tests.items() if wanted is None or name in wanted}
        if self.is_busy or not cases:
            return
        attempt = self._preparing = object()

        def prepare() -> "Sitting":
            from studio.runtime.bench.results import Side
            from studio.runtime.bench.sitting import Sitting

            sides = [*([against()] if against else []), Side(AS_IT_IS, project, file)]
            return Sitting(
                runtime, cases, sides, repeats=repeats, recorded=recorded, allow_changes=allow_changes
            )

        def go_on(made: "Sitting | StudioError | StepError") -> None:
            if self._preparing is not attempt:
                return
            self._preparing = None
            if isinstance(made, StudioError | StepError):
                self._refuse(made)
            else:
                self._make_ready(made, [job for _, job in made.jobs])
            self.progressed.emit()

        in_background(self, prepare, go_on, go_on)
        self.progressed.emit()

    def _make_ready(self, sitting: "Sitting", jobs: Sequence[Job]) -> None:
        if jobs:
            self._window.control.when_ready(jobs[0], partial(self._make_ready, sitting, jobs[1:]))
        elif not self.is_busy:
            sitting.start(self._window.document.allowed)
            self.at_work = self.begun = sitting
            self._taken, self.is_stopping = 0, False
            self.results.expect(sitting)
            self._timer.start()
            self.progressed.emit()

    def _refuse(self, error: StudioError | StepError) -> None:
        window = self._window
        window.document.check_now()
        if not isinstance(error, InvalidProjectError):
            tell(window, "The cases cannot run", error.message)
        elif (problem := error.problems[0]) in window.document.problems:

            def show() -> None:
                window.show_page("Canvas")
                window.control.refused.emit(problem)

            ask(window, "The project cannot run yet", error.message, ("Cancel", None), ("Show me", show))
        else:
            tell(window, "The other side cannot run", f"{error.message}\n\nCompare with something else.")

    def stop(self) -> None:
        self._preparing = None
        if self.at_work:
            self.is_stopping = True
            self.at_work.stop()
        self.progressed.emit()

    def _pull(self) -> None:
        if (sitting := self.at_work) is None:
            return
        # In this order, so that no outcome comes in after the last look.
        is_done, new = sitting.is_done, sitting.outcomes[self._taken :]
        self._taken += len(new)
        self.results.take(sitting, new)
        if is_done:
            self._timer.stop()
            self.results.expect(None)
            self.at_work, self.is_stopping = None, False
            if not sitting.was_stopped:
                self.sitting = sitting
                self.changed.emit()
        if new or is_done:
            self.progressed.emit()

    def _abandon(self) -> None:
        self._timer.stop()
        if self.at_work:
            self.results.expect(None)
            self.at_work.stop()
            self._leaving = [*(one for one in self._leaving if not one.is_done), self.at_work]
        self.at_work = self._preparing = None
        self.is_stopping = False

    def _forget(self) -> None:
        self._abandon()
        self.sitting = self.begun = self._results = None
        self.changed.emit()
        self.progressed.emit()

    def _leave(self) -> None:
        self._abandon()
        for sitting in self._leaving:
            sitting.wait(_SECONDS_TO_LEAVE)
