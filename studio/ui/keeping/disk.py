"""Knows what the project's file holds, and notices when something else changes it."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication

from studio.errors import StepError, StudioError
from studio.project.file import load
from studio.project.format import Project
from studio.project.layout import laid_out
from studio.runtime.kinds import CATALOGUE
from studio.ui.dialogs import in_background
from studio.ui.document import Document
from studio.ui.keeping.notices import Notices, Offer
from studio.ui.keeping.replacing import replace_project

Stamp = tuple[int, ...] | None
"""None if there is no such file."""
_TOPIC = "disk"


def stamp_of(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def stamp_if_it_holds(path: Path, data: bytes) -> Stamp:
    """Otherwise one that no file has, since somebody else has been quick to save over it."""
    stamp = stamp_of(path)
    try:
        return stamp if path.read_bytes() == data else ()
    except OSError:
        return stamp


def read(path: Path) -> Project:
    """As the canvas would have it."""
    return laid_out(load(path), CATALOGUE)


class Disk(QObject):
    """It asks the file again and again. A system's watcher misses network drives and replaced folders."""

    save_wanted = Signal()
    reloaded = Signal(object)
    """With the project that the file held before."""

    def __init__(self, document: Document, notices: Notices) -> None:
        super().__init__(document)
        self._document, self._notices = document, notices
        self._path: Path | None = None
        self.saved: Project | None = None
        """What the file held when it was last read or written here."""
        self.is_contested = False
        """The edits were recovered, and the file has changed since they were made."""
        self._accepted: Stamp = None
        self._noticed: Stamp = None
        self._last_seen: Stamp = None
        self._timer = QTimer(self, interval=300)
        self._timer.timeout.connect(self._look)

    def follow(self, stamp: Stamp) -> None:
        """The document is now what its file held at this stamp."""
        self._path = self._document.path
        self._accept(self._document.project if self._path else None, stamp)
        if self._path:
            self._timer.start()
        else:
            self.stop()

    def stop(self) -> None:
        self._path = None
        self._timer.stop()

    def _accept(self, project: Project | None, stamp: Stamp) -> None:
        self.saved, self.is_contested = project, False
        self._accepted = self._noticed = stamp
        self._notices.dismiss(_TOPIC)

    def origin(self) -> Project | None:
        return None if self.is_contested else self.saved

    def would_lose_changes(self, path: Path) -> bool:
        """Whether saving would replace something that the user has not seen."""
        is_contested = self.is_contested and not self._document.history.isClean()
        return is_contested or stamp_of(path) not in (None, self._accepted)

    def _look(self) -> None:
        if (path := self._path) is None or path != self._document.path:
            return
        before, stamp = self._last_seen, stamp_of(path)
        self._last_seen = stamp
        # Only once it has come to rest, since it may be in the middle of being written or replaced.
        if stamp == before != self._noticed and not _is_user_occupied():
            self._noticed = stamp
            found = partial(self._found, path, stamp)
            in_background(self, partial(read, path), found, found)

    def _found(self, path: Path, stamp: Stamp, theirs: Project | StudioError | StepError) -> None:
        document, history = self._document, self._document.history
        if (path, stamp) != (self._path, self._noticed):
            return
        if stamp_of(path) != stamp or _is_user_occupied():
            self._noticed = ()
        elif not isinstance(theirs, Project):
            what = f"{path.name} was deleted or moved." if stamp is None else ""
            what = what or f"{path.name} was changed elsewhere and cannot be read now. {theirs.message}"
            again = ("Save it again", self.save_wanted.emit)
            self._warn(f"{what} Nothing has changed in this window.", again)
        elif theirs == document.project:
            self._accept(document.project, stamp)
            history.setClean()
        elif theirs == self.saved:
            self._accepted = stamp
            self._notices.dismiss(_TOPIC)
        elif document.project == self.saved:
            self._reload(path, stamp, theirs)
        else:
            self._warn(
                f"{path.name} was changed elsewhere, and you have unsaved edits here.",
                ("Compare…", partial(self._compare_both, path, stamp, theirs)),
                *self._ways_out(path, stamp, theirs),
            )

    def _warn(self, text: str, *offers: Offer) -> None:
        # The window has the only copy of what it shows, so closing must ask, and a draft must be kept.
        self._document.history.resetClean()
        self._notices.tell(_TOPIC, text, *offers, role="warning")

    def _ways_out(self, path: Path, stamp: Stamp, theirs: Project) -> tuple[Offer, Offer]:
        return (
            ("Keep my edits", partial(self._accept, theirs, stamp)),
            ("Load the file", partial(self._reload, path, stamp, theirs)),
        )

    def _compare_both(self, path: Path, stamp: Stamp, theirs: Project) -> None:
        self.compare(
            "What loading the file would change",
            self._document.project,
            theirs,
            *self._ways_out(path, stamp, theirs),
        )

    def compare(self, title: str, before: Project, after: Project, *offers: Offer) -> None:
        from studio.ui.keeping.comparison import ComparisonDialog

        ComparisonDialog(self._notices, title, before, after, offers).open()

    def _reload(self, path: Path, stamp: Stamp, theirs: Project) -> None:
        document, mine = self._document, self._document.project
        self.reloaded.emit(self.saved)
        replace_project(document, "reload", theirs)
        self._accept(document.project, stamp)
        document.history.setClean()
        self._notices.tell(
            Notices.PASSING,
            f"{path.name} was changed elsewhere, and has been reloaded.",
            ("See what changed…", partial(self.compare, f"What changed in {path.name}", mine, theirs)),
            ("Undo the reload", document.history.undo),
        )


def _is_user_occupied() -> bool:
    """A drag, a menu or a dialog counts on the project staying as it is."""
    is_dragging = QApplication.mouseButtons() != Qt.MouseButton.NoButton
    return bool(is_dragging or QApplication.activeModalWidget() or QApplication.activePopupWidget())
