"""Puts a past run on the canvas, in its project or in a copy of the project as it was."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from studio.errors import StudioError
from studio.project.edits import changed
from studio.project.format import Project
from studio.runtime.digest import purpose_of, skimmed
from studio.runtime.grants import is_shipped
from studio.runtime.home import Home
from studio.runtime.revisiting import as_it_is, as_it_was, is_what_ran
from studio.runtime.trace import Summary
from studio.ui.dialogs import ask, in_background, tell
from studio.ui.document import Document, Selection

if TYPE_CHECKING:
    from studio.ui.keeping.files import Files
    from studio.ui.running.control import Control

_REFUSAL = "This run cannot be opened"


@dataclass(frozen=True)
class Whereabouts:
    """Of a run's project."""

    run_id: str
    summary: Summary
    is_open: bool = False
    now: Project | None = None
    is_same: bool = False

    @property
    def file(self) -> Path | None:
        return Path(file) if (file := self.summary["about"]["file"]) else None

    @property
    def notice(self) -> str:
        if self.is_same or not self.summary["about"] or purpose_of(self.summary) == "trial":
            return ""
        if self.now:
            return "The project has changed since this run."
        why = "Its project’s file is gone or cannot be read" if self.file else "Its project was not saved"
        return f"{why}, so it opens in a copy of the project as it was then."


class Opener:
    def __init__(
        self,
        parent: QWidget,
        home: Home,
        document: Document,
        files: "Files",
        control: "Control",
        to_canvas: Callable[[], object],
    ) -> None:
        self._parent, self._home, self._document = parent, home, document
        self._files, self._control, self._to_canvas = files, control, to_canvas
        self._copy: str | None = None
        """The snapshot that the open project is a copy of."""
        document.opened.connect(self._forget_copy)

    def _forget_copy(self) -> None:
        self._copy = None

    def finder(self, run_id: str) -> Callable[[], Whereabouts]:
        """For another thread, so what it needs of the open project is taken now."""
        document, watch = self._document, self._control.watch
        project, file, copy = document.project, document.file, None if document.path else self._copy
        # A conversation stays with its project through Save as, though its runs name the earlier file.
        is_in_chat = watch.is_ours and run_id in self._control.turns.ids()

        def find() -> Whereabouts:
            summary, _ = skimmed(self._home, run_id)
            if not (about := summary["about"]):
                return Whereabouts(run_id, summary)
            if copy == about["snapshot"]:
                return Whereabouts(run_id, summary, True, project, True)
            is_its_file = not copy and file is not None and about["file"] == str(file)
            if is_its_file or is_in_chat or (not about["file"] and is_what_ran(project, about)):
                return Whereabouts(run_id, summary, True, project, is_what_ran(project, about))
            now = as_it_is(about)
            return Whereabouts(run_id, summary, False, now, bool(now and is_what_ran(now, about)))

        return find

    def open(self, run_id: str, *, resume: bool = False, as_it_was: bool = False) -> None:
        def go(found: Whereabouts) -> None:
            in_project = partial(self._files.when_saved, partial(self._in_project, found, resume))
            in_copy = partial(self._in_copy, found, resume)
            if not found.summary["about"]:
                error = found.summary["error"]
                tell(self._parent, _REFUSAL, error["message"] if error else "It has been deleted.")
            elif as_it_was or not found.now or purpose_of(found.summary) == "trial":
                in_copy()
            elif found.is_open:
                self._show(found, resume)
            elif found.is_same:
                in_project()
            else:
                text = (
                    "You can see the run in a copy of the project as it was, which overwrites nothing, "
                    "or in the project as it is now."
                )
                choices = (("Cancel", None), ("As it is now", in_project), ("As it was", in_copy))
                ask(self._parent, "The project has changed since", text, *choices)

        in_background(
            self._parent, self.finder(run_id), go, lambda error: tell(self._parent, _REFUSAL, error.message)
        )

    def _in_project(self, found: Whereabouts, resume: bool) -> None:
        if found.file and self._files.open(found.file, as_copy=is_shipped(found.file)):
            text = f"That run is of {found.file.name}, which is now the open project."
            self._files.notices.tell(self._files.notices.PASSING, text)
            self._show(found, resume)

    def _in_copy(self, found: Whereabouts, resume: bool) -> None:
        about = found.summary["about"]
        try:
            project = as_it_was(self._home, about, found.now)
        except StudioError as error:
            choices = (("Cancel", None), ("Show them", partial(self._show, found, False, is_ours=False)))
            ask(self._parent, "It cannot be shown as it was", error.message, *choices)
            return
        day = datetime.fromtimestamp(found.summary["started"] / 1000)
        # Under another name, even Save as does not propose the project's own file.
        project = changed(project, name=f"{about['name']} as on {day.day} {day:%b %Y}")

        def show() -> None:
            self._files.show(project, found.file, as_copy=True)
            self._copy = about["snapshot"]
            self._show(found, resume)

        self._files.when_saved(show)

    def _show(self, found: Whereabouts, resume: bool, *, is_ours: bool = True) -> None:
        if is_ours and (team := found.summary["team"]) in self._document.project.teams:
            self._document.select(Selection(), team)
        self._to_canvas()
        self._control.show_stored(found.run_id, is_ours=is_ours)
        if resume and (run := self._control.watch.run) and run.id == found.run_id:
            self._control.resume()
