"""Makes a case of a run in one click."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from studio.errors import StepError, StudioError
from studio.project.cases import with_cases
from studio.project.format import Project
from studio.runtime.amounts import counted
from studio.runtime.bench.making import Made, case_from
from studio.runtime.grants import is_shipped
from studio.ui.dialogs import ask, in_background, tell
from studio.ui.history.opening import Opener, Whereabouts
from studio.ui.keeping.notices import Notices
from studio.ui.widgets import shortened

if TYPE_CHECKING:
    from studio.ui.window import Window


class Keeper:
    def __init__(self, window: "Window", show_case: Callable[[str], object]) -> None:
        self._window, self._document, self._show_case = window, window.document, show_case
        self._opener = Opener(
            window, window.runtime.home, window.document, window.files, window.control, lambda: None
        )
        self._made: dict[str, Made] = {}
        """By the run's id, so that a double click makes one case."""
        self._openings = 0
        window.document.opened.connect(self._forget)

    def _forget(self) -> None:
        self._made.clear()
        self._openings += 1

    def keep(self, run_id: str) -> None:
        in_background(self._window, self._opener.finder(run_id), self._place, self._refuse)

    def _place(self, found: Whereabouts) -> None:
        """Nearly any run would fit any project, so one from elsewhere is not added unasked."""
        make, files = partial(self._make, found.run_id), self._window.files
        if found.is_open or not found.summary["about"]:
            make()
            return

        def there() -> None:
            if found.file and files.open(found.file, as_copy=is_shipped(found.file)):
                make()

        its, ours = (shortened(name, 50) for name in (found.summary["about"]["name"], self._document.name))
        its = f"is of {found.file.name}" if found.file else f"is of “{its}”, which had not been saved"
        ask(
            self._window,
            "Which project is the case for?",
            f"The run {its}. The project that is open is “{ours}”.",
            ("Cancel", None),
            ("The open one", make),
            *[("The run’s own", partial(files.when_saved, there))] * bool(found.now),
        )

    def _make(self, run_id: str) -> None:
        document, runtime = self._document, self._window.runtime
        project, file, openings = document.project, document.file, self._openings
        if (before := self._made.get(run_id)) and project.tests.get(before.name) == before.case:
            self._confirm(before)
            return

        def work() -> tuple[Made, Project]:
            made = case_from(runtime.open(run_id), runtime.home, project, file)
            return made, with_cases(project, {made.name: made.case})

        def done(found: tuple[Made, Project]) -> None:
            if document.project is project:
                self._made[run_id] = found[0]
                document.edit("make test case", found[1])
                self._confirm(found[0])
            elif openings == self._openings:
                self._make(run_id)

        in_background(self._window, work, done, self._refuse)

    def _confirm(self, made: Made) -> None:
        notices = self._window.files.notices

        def show() -> None:
            notices.dismiss(Notices.PASSING)
            self._show_case(made.name)

        history = self._document.history
        is_latest = (
            history.undoText() == "make test case" and made.name == [*self._document.project.tests][-1]
        )
        text = f"The run is now the test case “{made.name}”, with {counted(len(made.case.checks), 'check')}."
        offers = [("Show the case", show), *[("Undo it", history.undo)] * is_latest]
        notices.tell(Notices.PASSING, " ".join([text, *made.notes]), *offers)

    def _refuse(self, error: StudioError | StepError) -> None:
        tell(self._window, "This run cannot become a test case", error.message)
