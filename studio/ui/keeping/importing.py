"""Imports a steps-and-agents workflow as a new project, which has no file and has been allowed nothing."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from studio.project.importing import Imported, imported
from studio.runtime.amounts import counted
from studio.ui.dialogs import in_background, pick_files, tell
from studio.ui.keeping.notices import Notices
from studio.ui.keeping.replacing import replace_project

if TYPE_CHECKING:
    from studio.ui.window import Window

_PATTERN = "Workflows (*.json *.yaml *.yml);;All files (*)"


def import_workflow(window: "Window") -> None:
    files = window.files

    def show(found: Imported) -> None:
        files.show_blank()
        replace_project(window.document, "import a workflow", found.project)
        files.places.frame_recovered()
        files.notices.tell(
            Notices.PASSING, "The workflow is imported as a new project, which is not saved yet."
        )
        if found.notes:
            lines = "\n\n".join(f"•  {note}" for note in found.notes)
            title = f"Imported, with {counted(len(found.notes), 'note')}"
            tell(window, title, f"{lines}\n\nA sticky note on the canvas keeps this.")

    def read(*paths: Path) -> None:
        # Only a workflow that can be read is worth a question about unsaved changes.
        in_background(
            window,
            partial(imported, paths),
            lambda found: files.when_saved(partial(show, found)),
            lambda error: tell(window, "This workflow cannot be imported", error.message),
        )

    title = "Import a workflow: its file, or those of its steps and its agents"
    pick_files(window, title, files.folder(), read, _PATTERN)
