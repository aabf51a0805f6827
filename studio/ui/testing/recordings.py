"""Keeps the latest runs of the cases as their recordings."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from studio.errors import StepError, StudioError
from studio.project.cases import with_cases
from studio.project.format import Case, Project
from studio.runtime.amounts import counted
from studio.runtime.bench.making import recorded
from studio.ui.dialogs import in_background, tell
from studio.ui.keeping.notices import Notices
from studio.ui.testing.results import Results

if TYPE_CHECKING:
    from studio.ui.window import Window

_MOST_NOTES = 3


def keep_recordings(window: "Window", results: Results, then: Callable[[], object]) -> None:
    """As one edit. `then` is called however it ends."""
    document, runtime = window.document, window.runtime
    project, wanted = document.project, results.unrecorded()
    runs = {name: outcome for name, result in wanted.items() if (outcome := result.to_record)}

    def work() -> tuple[Project, dict[str, Case], list[str]]:
        cases, notes = {}, []
        for name, outcome in runs.items():
            try:
                run = runtime.open(outcome.run_id or "")
                cases[name] = recorded(project.tests[name], run, runtime.home, outcome.rulings)
            except StudioError as error:
                notes.append(f"“{name}”: {error.message}")
        return with_cases(project, cases), cases, notes

    def done(found: tuple[Project, dict[str, Case], list[str]]) -> None:
        if document.project is not project:
            failed(StudioError("edited", "The project was edited meanwhile. Keep them again."))
            return
        edited, cases, notes = found
        document.edit("keep recordings", edited)
        for name in cases:
            wanted[name].kept = document.project.tests[name].recording
        more = [f"{len(notes) - _MOST_NOTES:,} more were not kept."] * (len(notes) > _MOST_NOTES)
        text = f"Kept {counted(len(cases), 'recording')}, which Replay runs with no model."
        lines = [*[text] * bool(cases), *notes[:_MOST_NOTES], *more]
        window.files.notices.tell(Notices.PASSING, " ".join(lines), role="warning" if notes else "note")
        then()

    def failed(error: StudioError | StepError) -> None:
        tell(window, "The recordings were not kept", error.message)
        then()

    in_background(window, work, done, failed)
