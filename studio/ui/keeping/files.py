"""Opens and saves projects, and remembers where the user was in each."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QPointF, QStandardPaths

from studio.errors import StudioError
from studio.project import edits
from studio.project.file import load, save
from studio.project.format import Project
from studio.runtime import grants
from studio.runtime.history import list_runs
from studio.runtime.trace import ENDED
from studio.ui import paths
from studio.ui.dialogs import ask, pick_file, tell
from studio.ui.document import Selection

if TYPE_CHECKING:
    from studio.ui.window import Window

_PATTERN = "Projects (*.json)"
_PLACES_KEPT = 50


class Files:
    def __init__(self, window: "Window") -> None:
        self._window = window
        self._document = window.document
        self._home = window.runtime.home
        self._stamp: tuple[int, int] | None = None
        """The file as it was when last read or written here."""

    def open_at_start(self, path: Path | None) -> None:
        """Without a file, the one that was open last."""
        last = self._home.read_table("window").get("project")
        if path is None and isinstance(last, str) and Path(last).is_file():
            path = Path(last)
        if not (path and self.open(path)):
            self.show(edits.new_project(), None)
        if self._window.control.watch.run is None:
            self._show_unfinished_run()
        if self._document.path is None and self._window.control.watch.run is None:
            self._window.show_page("Home")

    def recent(self) -> list[Path]:
        """The projects that were open last and are still there, the latest first."""
        places = self._home.read_table("window").get("places")
        return [
            path for path in map(Path, reversed(places if isinstance(places, dict) else {})) if path.is_file()
        ]

    def new(self) -> None:
        self.when_saved(lambda: self.show(edits.new_project(), None))

    def choose(self) -> None:
        self.when_saved(
            lambda: pick_file(self._window, "Open a project", self._folder(), _PATTERN, self.open)
        )

    def open(self, path: Path, *, as_copy: bool = False) -> bool:
        """A copy has no file yet, so saving it asks where."""
        try:
            project = load(path)
        except StudioError as error:
            tell(self._window, "This project cannot be opened", error.message)
            return False
        self.show(project, path.resolve(), as_copy=as_copy)
        return True

    def when_saved(self, then: Callable[[], object]) -> None:
        if self._document.history.isClean():
            then()
            return
        choices = (("Do not save", then), ("Cancel", None), ("Save", lambda: self.save(then)))
        ask(
            self._window,
            "Save your changes?",
            f"The changes to “{self._document.name}” are lost otherwise.",
            *choices,
        )

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        path = self._document.path
        if path is None:
            self.save_as(then)
        elif _stamp_of(path) not in (None, self._stamp):
            text = f"{path.name} was changed elsewhere meanwhile. Replacing it loses those changes."
            choices = (
                ("Replace it", lambda: self._write(path, then)),
                ("Cancel", None),
                ("Save a copy…", lambda: self.save_as(then)),
            )
            ask(self._window, "The file has changed", text, *choices)
        elif self._document.history.isClean() and path.exists():
            # A file written by hand keeps its own formatting until it is edited here.
            then()
        else:
            self._write(path, then)

    def save_as(self, then: Callable[[], object] = lambda: None) -> None:
        start = self._folder() / f"{edits.fresh_id(self._document.name, (), 'team').replace('_', '-')}.json"
        pick_file(
            self._window, "Save the project", start, _PATTERN, lambda path: self._write(path, then), save=True
        )

    def _write(self, path: Path, then: Callable[[], object]) -> None:
        document = self._document
        try:
            save(paths.moved(document.project, document.file, path.resolve()), path)
        except StudioError as error:
            tell(self._window, "The project was not saved", f"{error.message} Your changes are still here.")
            return
        self._stamp = _stamp_of(path)
        document.saved_as(path.resolve())
        self.remember_place()
        then()

    def _folder(self) -> Path:
        if self._document.path:
            return self._document.path.parent
        documents = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))
        return documents if documents.is_dir() else Path.home()

    def show(self, project: Project, file: Path | None, *, as_copy: bool = False) -> None:
        window, path = self._window, None if as_copy else file
        if self._document.path:
            self.remember_place()
        window.control.watch.show(None)
        self._stamp = _stamp_of(path) if path else None
        self._document.open(project, path, grants.granted(self._home, file) if file else set(), file)
        window.canvas.fit()
        # Only a convenience: if the note is damaged or its run is gone, the project still opens.
        with contextlib.suppress(KeyError, TypeError, ValueError, StudioError):
            self._return_to(self._home.read_table("window")["places"][str(path)])

    def _return_to(self, place: dict[str, Any]) -> None:
        window = self._window
        if place["team"] in self._document.project.teams:
            self._document.select(Selection(), place["team"])
            window.canvas.look_at(QPointF(*place["centre"]), place["zoom"])
        window.chat.question.setPlainText(place["question"])
        if place["run"]:
            window.control.watch.show(window.runtime.open(place["run"]))

    def _show_unfinished_run(self) -> None:
        """After a crash nothing was remembered, but the journals know."""
        file = str(self._document.path) if self._document.path else None
        if run := next(
            (
                run
                for run in list_runs(self._home)
                if run.file == file and run.started and run.status not in ENDED
            ),
            None,
        ):
            self._window.control.show_stored(run.run_id, is_ours=file is not None)

    def remember_place(self) -> None:
        window, document, watch = self._window, self._document, self._window.control.watch
        places = self._home.read_table("window").get("places")
        places = places if isinstance(places, dict) else {}
        with contextlib.suppress(StudioError):
            if document.path:
                grants.remember(self._home, document.path, document.lasting_grants())
                places.pop(str(document.path), None)
                places[str(document.path)] = {
                    "team": document.team_name,
                    "centre": window.canvas.centre().toTuple(),
                    "zoom": window.canvas.zoom,
                    "question": window.chat.question.toPlainText(),
                    "run": watch.run.id if watch.run and watch.is_ours else None,
                }
            project = str(document.path) if document.path else None
            self._home.update_table(
                "window", {"project": project, "places": dict(list(places.items())[-_PLACES_KEPT:])}
            )


def _stamp_of(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
