"""Saves a sitting's results as JUnit XML."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from studio.runtime.bench.sitting import Sitting
from studio.ui.dialogs import in_background, pick_file, tell
from studio.ui.keeping.notices import Notices
from studio.ui.widgets import shortened

if TYPE_CHECKING:
    from studio.ui.window import Window


def export_junit(window: "Window", sitting: Sitting) -> None:
    from studio.runtime.bench.junit import write_junit

    def save(path: Path) -> None:
        if window.document.path == path.resolve():
            tell(window, "Nothing was saved", "That is the project’s own file. Choose another name.")
            return
        text = f"Saved the results as {shortened(str(path), 200)}."
        in_background(
            window,
            partial(write_junit, sitting, path),
            lambda _: window.files.notices.tell(Notices.PASSING, text),
            lambda error: tell(window, "Nothing was saved", error.message),
        )

    start = window.files.proposed("-tests.xml")
    pick_file(window, "Export the results", start, "JUnit XML (*.xml)", save, save=True)
