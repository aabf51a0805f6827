"""Saves a run as a report, where the user chooses."""

import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from studio.errors import StudioError
from studio.files import reason, write_atomically
from studio.runtime.run import Run
from studio.ui.dialogs import in_background, pick_file, tell


def export_report(
    parent: QWidget, run: Run, name: str, folder: Path, saved: Callable[[Path], object]
) -> None:
    """`name` is that of the run's project."""

    def write(path: Path) -> Path:
        from studio.runtime.report import as_report

        try:
            write_atomically(path, as_report(run).encode())
        except OSError as error:
            message = f"{path} cannot be written: {reason(error)}. Choose another folder."
            raise StudioError("file_unwritable", message) from None
        return path

    def save(path: Path) -> None:
        in_background(
            parent,
            lambda: write(path),
            saved,
            lambda error: tell(parent, "The report was not saved", error.message),
        )

    stem = "-".join([*re.findall(r"\w+", name[:60]), run.id])
    pick_file(
        parent, "Export the run as a report", folder / f"{stem}.html", "Web pages (*.html)", save, save=True
    )
