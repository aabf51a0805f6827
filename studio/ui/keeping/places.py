"""Remembers where the user was in each project: the team, the view, the question and the run."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QPointF

from studio.errors import StudioError
from studio.runtime import grants
from studio.runtime.history import list_runs
from studio.runtime.trace import ENDED, OF_A_CASE
from studio.ui.document import Selection

if TYPE_CHECKING:
    from studio.ui.window import Window

_PLACES_KEPT = 50


class Places:
    def __init__(self, window: "Window") -> None:
        self._window, self._document, self._home = window, window.document, window.runtime.home

    def _all(self) -> dict[str, Any]:
        places = self._home.read_table("window").get("places")
        return places if isinstance(places, dict) else {}

    def last(self) -> Path | None:
        last = self._home.read_table("window").get("project")
        return Path(last) if isinstance(last, str) and Path(last).is_file() else None

    def recent(self) -> list[Path]:
        return [path for path in map(Path, reversed(self._all())) if path.is_file()]

    def go_back(self) -> None:
        """To the place in a project that has just been opened."""
        window = self._window
        window.canvas.fit()
        # Only a convenience: if the note is damaged or its run is gone, the project still opens.
        with contextlib.suppress(KeyError, TypeError, ValueError, StudioError):
            place = self._all()[str(self._document.path)]
            if place["team"] in self._document.project.teams:
                self._document.select(Selection(), place["team"])
                window.canvas.look_at(QPointF(*place["centre"]), place["zoom"])
            window.chat.question.setPlainText(place["question"])
            if place["run"]:
                window.control.watch.show(window.runtime.open(place["run"]))

    def frame_recovered(self) -> None:
        """The view that was remembered is older than the edits, and may not show them."""
        self._window.canvas.fit()

    def show_unfinished_run(self) -> None:
        """After a crash nothing was remembered, but the journals know."""
        file = str(self._document.file) if self._document.file else None
        runs = (run for run in list_runs(self._home, with_batches=False) if run.file == file and run.started)
        if run := next((run for run in runs if run.status not in ENDED and run.bench not in OF_A_CASE), None):
            self._window.control.show_stored(run.run_id, is_ours=file is not None)

    def remember(self) -> None:
        window, document, watch = self._window, self._document, self._window.control.watch
        places = self._all()
        with contextlib.suppress(StudioError):
            if document.path:
                grants.remember(self._home, document.path, document.lasting_grants())
                places.pop(str(document.path), None)
                places[str(document.path)] = {
                    "team": document.team_name,
                    "centre": window.canvas.centre().toTuple(),
                    "zoom": window.canvas.zoom,
                    "question": window.chat.question.toPlainText(),
                    "run": watch.real.id if watch.real else None,
                }
            project = str(document.path) if document.path else None
            self._home.update_table(
                "window", {"project": project, "places": dict(list(places.items())[-_PLACES_KEPT:])}
            )
