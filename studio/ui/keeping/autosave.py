"""Writes every edit to a private draft, so that a crash loses at most the last moment."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, Qt, QTimer

from studio.errors import StepError, StudioError
from studio.project.format import Project
from studio.runtime.drafts import Draft, Slot
from studio.runtime.home import Home
from studio.runtime.versions import fingerprint
from studio.ui.document import Document
from studio.ui.keeping.notices import Notices
from studio.ui.keeping.scribe import Scribe

_SOON, _AFTER_A_FAILURE = 400, 3000
"""In milliseconds."""
_TOPIC = "autosave"


class Autosave(QObject):
    def __init__(
        self,
        document: Document,
        home: Home,
        scribe: Scribe,
        notices: Notices,
        origin: Callable[[], Project | None],
    ) -> None:
        """`origin` gives the saved project that the edits were made to."""
        super().__init__(document)
        self._document, self._home, self._scribe, self._notices = document, home, scribe, notices
        self._origin = origin
        self._slot: Slot | None = None
        self._written: Project | None = None
        self._fingerprinted: tuple[Project | None, str] = (None, "")
        self._has_failed = self._has_ended = False
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._when_due)
        document.changed.connect(self._follow)
        document.history.cleanChanged.connect(self._follow)

    def _follow(self) -> None:
        if self._has_ended:
            return
        if self._document.history.isClean():
            self._discard()
        # Not restarted, or steady typing would put it off for ever.
        elif self._document.project is not self._written and not 0 <= self._timer.remainingTime() <= _SOON:
            self._timer.start(_SOON)

    def _when_due(self) -> None:
        if self._scribe.is_busy:
            self._timer.start(_SOON // 4)
        else:
            self._write()

    def _write(self) -> None:
        document, origin = self._document, self._origin()
        if self._has_ended or document.history.isClean() or document.project is self._written:
            return
        slot = self._slot = self._slot or Slot(self._home)
        allowed = frozenset(document.allowed)
        draft = Draft(document.project, document.path, document.file, "", document.team_name, allowed)
        self._written = document.project

        def work() -> None:
            if self._fingerprinted[0] is not origin:
                self._fingerprinted = (origin, fingerprint(origin) if origin else "")
            slot.write(replace(draft, began_from=self._fingerprinted[1]))

        self._scribe.do(self, work, self._succeeded, self._failed)

    def _succeeded(self, _: None) -> None:
        self._has_failed = False
        self._notices.dismiss(_TOPIC)

    def _failed(self, error: StudioError | StepError) -> None:
        self._written = None
        if self._slot and not self._has_ended:
            self._timer.start(_AFTER_A_FAILURE)
            if not self._has_failed:
                text = f"Your unsaved edits would not survive a crash, so save often. {error.message}"
                self._notices.tell(_TOPIC, text, role="warning")
            self._has_failed = True

    def _discard(self) -> None:
        if self._slot:
            self._scribe.do(self, self._slot.discard)
        self._slot, self._written, self._has_failed = None, None, False
        self._notices.dismiss(_TOPIC)

    def adopt(self, slot: Slot) -> None:
        """That of recovered edits, which so are on disk at every moment."""
        self._discard()
        self._slot = slot
        self._follow()

    def flush(self) -> None:
        """Returns when the draft is on disk."""
        self._write()
        self._scribe.finish()

    def before_saving(self) -> None:
        """A crash right after the save must not find an older draft, and bring that back over it."""
        if self._slot:
            self._write()
        self._scribe.finish()

    def end(self, *, keep: bool) -> None:
        """With `keep`, the next start brings the edits back."""
        if keep:
            self._write()
            if self._slot:
                self._scribe.do(self, self._slot.release)
            self._slot = None
        self._discard()
        self._has_ended = True
        self._timer.stop()
        self._scribe.finish()
