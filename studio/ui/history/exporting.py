"""Saves a run as a report that any browser opens."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from PySide6.QtWidgets import QWidget

from studio.errors import StudioError
from studio.files import reason, write_atomically
from studio.project.edits import fresh_id
from studio.runtime.digest import Digest
from studio.runtime.runs import Runtime
from studio.ui.dialogs import in_background, pick_file, tell


def export(
    parent: QWidget, runtime: Runtime, run: Digest, folder: Path, done: Callable[[Path], object]
) -> None:
    def write(path: Path) -> Path:
        from studio.runtime.report import as_report

        try:
            write_atomically(path, as_report(runtime.open(run.run_id)).encode())
        except OSError as error:
            message = f"{path} cannot be written: {reason(error)}. Choose another folder."
            raise StudioError("file_unwritable", message) from None
        return path

    def begin(path: Path) -> None:
        in_background(
            parent,
            lambda: write(path),
            done,
            lambda error: tell(parent, "No report was saved", error.message),
        )

    stem = fresh_id(run.name[:60], (), "run").replace("_", "-")
    name = f"{stem}-{datetime.fromtimestamp(run.started / 1000):%Y-%m-%d-%H%M}.html"
    pick_file(parent, "Export the run as a report", folder / name, "Web pages (*.html)", begin, save=True)
