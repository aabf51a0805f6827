"""Opens and saves projects."""

import contextlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt

from studio.errors import StepError, StudioError
from studio.project import edits
from studio.project.file import ENDING, load, save
from studio.project.format import Project
from studio.runtime import grants
from studio.runtime.bench.carrying import carry_inputs
from studio.runtime.bundle.limits import is_bundle
from studio.runtime.versions import Versions
from studio.ui import paths
from studio.ui.dialogs import ask, pick_file, tell, usual_folder
from studio.ui.keeping.autosave import Autosave
from studio.ui.keeping.disk import Disk, Stamp, read, stamp_if_it_holds, stamp_of
from studio.ui.keeping.notices import Notices
from studio.ui.keeping.places import Places
from studio.ui.keeping.recovery import Recovery
from studio.ui.keeping.scribe import Scribe

if TYPE_CHECKING:
    from studio.ui.window import Window

_VERSIONS = "versions"
_SEEN = "seen"


class Files:
    def __init__(self, window: "Window") -> None:
        self._window = window
        self._document = document = window.document
        self._home = home = window.runtime.home
        self.notices = Notices(document)
        self.scribe = Scribe()
        self.places = Places(window)
        self.disk = Disk(document, self.notices)
        self.autosave = Autosave(document, home, self.scribe, self.notices, self.disk.origin)
        self._recovery = Recovery(self, document, home)
        self.disk.save_wanted.connect(self.save)
        self.disk.reloaded.connect(lambda earlier: self._keep_versions([earlier]))
        window.closing.connect(self._closed)
        # Not only on leaving, or a crash would forget the conversation.
        window.control.turn_begun.connect(self.remember_place, Qt.ConnectionType.QueuedConnection)

    def _closed(self) -> None:
        self.disk.stop()
        self.autosave.end(keep=False)

    def leave(self) -> None:
        """When the system ends the app, nobody is there to be asked. The next start has the edits."""
        self.autosave.end(keep=True)
        self._document.history.setClean()
        self._window.close_anyway()

    def open_at_start(self, path: Path | None) -> None:
        """Without a file: the edits that a crash left unsaved, or else the file that was open last."""
        if path or not self._recovery.bring_back(None):
            path = path or self.places.last()
            if path is None or is_bundle(path):
                self.show(edits.new_project(), None)
            if path and not self.open(path):
                self.show(edits.new_project(), None)
        self._recovery.offer_the_rest()
        if self._window.control.watch.run is None:
            self.places.show_unfinished_run()
        has_something = self._document.path or not self._document.history.isClean()
        if not has_something and self._window.control.watch.run is None:
            self._window.show_page("Home")

    def recent(self) -> list[Path]:
        """The projects that were open last and are still there, the latest first."""
        return self.places.recent()

    def remember_place(self) -> None:
        self.places.remember()

    def new(self) -> None:
        self.when_saved(self.show_blank)

    def show_blank(self) -> None:
        from studio.runtime.seen.lists import forget_unsaved

        self.scribe.do(self.notices, partial(forget_unsaved, self._home))
        self.show(edits.new_project(), None)

    def choose(self) -> None:
        pattern = f"Projects and bundles (*{ENDING} *.json *.zip)"
        self.when_saved(lambda: pick_file(self._window, "Open a project", self.folder(), pattern, self.open))

    def open(self, path: Path, *, as_copy: bool = False) -> bool:
        """A copy has no file yet, so saving it asks where. A bundle opens a moment later, once unpacked."""
        if is_bundle(path):
            from studio.ui.keeping.unpacking import open_bundle

            open_bundle(self, self._document, self._home, path)
            return True
        if not as_copy and self._recovery.bring_back(path.resolve()):
            self._recovery.offer_the_rest()
            return True
        stamp = stamp_of(path)
        try:
            project = load(path)
        except StudioError as error:
            tell(self._window, "This project cannot be opened", error.message)
            return False
        self.show(project, path.resolve(), as_copy=as_copy, stamp=stamp)
        return True

    def show(
        self, project: Project, file: Path | None, *, as_copy: bool = False, stamp: Stamp = None
    ) -> None:
        """`stamp` is the file's from before it was read, so that no change slips in unnoticed."""
        path = None if as_copy else file
        if self._document.path:
            self.remember_place()
        self._window.control.watch.show(None)
        self.notices.dismiss(Notices.PASSING, _VERSIONS, _SEEN)
        self._document.open(project, path, grants.granted(self._home, file) if file else set(), file)
        self.disk.follow(stamp or (stamp_of(path) if path else None))
        self.places.go_back()
        if path:
            self.remember_place()

    def when_saved(self, then: Callable[[], object]) -> None:
        if self._document.history.isClean():
            then()
            return
        choices = (("Do not save", then), ("Cancel", None), ("Save", lambda: self.save(then)))
        text = f"The changes to “{self._document.name}” are lost otherwise."
        ask(self._window, "Save your changes?", text, *choices)

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        path = self._document.path
        if path is None:
            self.save_as(then)
            return
        stamp = stamp_of(path)
        if self.disk.would_lose_changes(path):
            text = f"{path.name} was changed elsewhere meanwhile. Replacing it takes those changes out of it."
            choices = (
                ("Replace it", lambda: self._write(path, then)),
                ("Cancel", None),
                ("Save a copy…", lambda: self.save_as(then)),
            )
            ask(self._window, "The file has changed", text, *choices)
        elif self._document.history.isClean() and path.exists():
            # A file written by hand keeps its own formatting until it is edited here.
            self._keep_versions([self._document.project])
            then()
        else:
            self._write(path, then, stamp)

    def save_as(self, then: Callable[[], object] = lambda: None) -> None:
        write = partial(self._write, then=then)
        pattern = f"Projects (*{ENDING} *.json)"
        pick_file(self._window, "Save the project", self.proposed(ENDING), pattern, write, save=True)

    def _write(self, path: Path, then: Callable[[], object], stamp: Stamp = None) -> None:
        """`stamp` is that of the file which may be replaced. Without it, whichever is there now may be."""
        self.autosave.before_saving()
        document, path, old = self._document, path.resolve(), self._document.path
        stamp = stamp or stamp_of(path)
        replaced = [self.disk.saved] if path == old and self.disk.saved else []
        if path != old or self.disk.would_lose_changes(path):
            with contextlib.suppress(StudioError):
                replaced.append(read(path))
        written_at = stamp[0] / 1e9 if stamp else None
        try:
            samples = paths.copy_samples(document.project, document.file, path, self._home.samples)
            inputs = carry_inputs(document.project, document.file, path)
            project = paths.moved(document.project, document.file, path)
            written = save(project, path, is_unchanged=lambda: stamp_of(path) == stamp)
        except StudioError as error:
            tell(self._window, "The project was not saved", f"{error.message} Your changes are still here.")
            return
        if path != old:
            # What the replaced project was allowed is not this one's.
            with contextlib.suppress(StudioError):
                grants.forget(self._home, path)
            self._carry_seen(path)
        before = self.disk.saved
        document.saved_as(path)
        self.disk.follow(stamp_if_it_holds(path, written))
        self.notices.dismiss(Notices.PASSING)
        if samples:
            names = ", ".join(sample.as_posix() for sample in samples)
            self.notices.tell(Notices.PASSING, f"It now uses the sample files beside it, in {names}.")
        elif inputs:
            names = ", ".join(one.as_posix() for one in inputs)
            self.notices.tell(Notices.PASSING, f"What its test cases read was copied beside it: {names}.")
        if old and before and old != path:
            self._in_versions(partial(Versions(self._home, path).inherit, old, before))
        self._keep_versions(replaced, document.project, written_at)
        self.remember_place()
        then()

    def _carry_seen(self, path: Path) -> None:
        from studio.runtime.seen.lists import saved_as

        def failed(error: StudioError | StepError) -> None:
            text = f"The project is saved, but without what Only new remembers. {error.message}"
            self.notices.tell(_SEEN, text, role="warning")

        work = partial(saved_as, self._home, self._document.project, self._document.file, path)
        self.scribe.do(self.notices, work, failed=failed)

    def _keep_versions(
        self, found: list[Project], saved: Project | None = None, found_at: float | None = None
    ) -> None:
        """`found` is what the file held before, which may never have been saved by this app."""
        if path := self._document.path:
            self._in_versions(partial(Versions(self._home, path).record, found, saved, found_at))

    def _in_versions(self, work: Callable[[], object]) -> None:
        def failed(error: StudioError | StepError) -> None:
            text = f"The project's file is fine, but no version of it could be kept. {error.message}"
            self.notices.tell(_VERSIONS, text, role="warning")

        self.scribe.do(self.notices, work, lambda _: self.notices.dismiss(_VERSIONS), failed)

    def folder(self) -> Path:
        return usual_folder(self._document.path)

    def proposed(self, ending: str) -> Path:
        return self.folder() / f"{edits.fresh_id(self._document.name, (), 'team').replace('_', '-')}{ending}"
