"""Where the window has an extension do something outside a run. The work outlasts the page that began it."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from studio.errors import StudioError
from studio.project.format import Extension
from studio.runtime.job import Job
from studio.runtime.runs import Runtime
from studio.runtime.trial import STEP_TITLE, Trial, trial_job
from studio.ui.dialogs import tell
from studio.ui.document import Document
from studio.ui.extensions.names import without_subject
from studio.ui.running.control import Control
from studio.ui.trust import with_trust
from studio.values import Json

Work = Callable[[Trial, Callable[[str], None]], "Future[Any]"]
"""Gets what shows its progress."""
Subject = Callable[[Extension], object]
"""What of an extension a result depends on."""


class Errand(QObject):
    """One piece of work at a time, and what came of the last."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.result: Json = None
        self.error = ""
        self.progress = ""
        self.was_begun = False
        self._future: Future[Any] | None = None
        self._reports = [""]
        self._timer = QTimer(self, interval=30)
        self._timer.timeout.connect(self._look)

    @property
    def is_busy(self) -> bool:
        return self._future is not None

    def begin(self, trial: Trial, work: Work) -> None:
        self.start(partial(work, trial))

    def start(self, work: Callable[[Callable[[str], None]], "Future[Any]"]) -> None:
        self.stop()
        # A new list, since work that was stopped may still report from its thread.
        reports = self._reports = [""]
        self.error, self.progress, self.was_begun = "", "", True
        self._future = work(lambda text: reports.__setitem__(0, text))
        self._timer.start()
        self.changed.emit()

    def stop(self) -> None:
        if future := self._future:
            self._future = None
            self._timer.stop()
            future.cancel()
            self.changed.emit()

    def _look(self) -> None:
        if (future := self._future) and future.done():
            self._future = None
            self._timer.stop()
            try:
                self.result = None if future.cancelled() else future.result()
            except StudioError as error:
                self.result, self.error = None, error.message
            finally:
                self.changed.emit()
        elif self.progress != self._reports[0]:
            self.progress = self._reports[0]
            self.changed.emit()


class Bench(QObject):
    changed = Signal()
    """One of its errands."""

    def __init__(self, parent: QWidget, document: Document, runtime: Runtime, control: Control) -> None:
        super().__init__(parent)
        self.widget, self.document, self.runtime, self.control = parent, document, runtime, control
        self._errands: list[tuple[Subject, object, Errand]] = []
        document.changed.connect(self._drop_outdated)

    def errand(self, name: str, subject: Subject) -> Errand:
        """The same one for as long as the extension has this subject, whatever it is called."""
        about = self._about(subject, self.document.project.extensions[name])
        for one, known, errand in self._errands:
            if (one, known) == (subject, about):
                return errand
        errand = Errand(self)
        errand.changed.connect(self.changed)
        self._errands.append((subject, about, errand))
        return errand

    def _about(self, subject: Subject, extension: Extension) -> object:
        return self.document.file, extension.kind, subject(extension)

    def _drop_outdated(self) -> None:
        extensions = self.document.project.extensions.values()
        for entry in list(self._errands):
            subject, about, errand = entry
            if all(self._about(subject, extension) != about for extension in extensions):
                self._errands.remove(entry)
                errand.blockSignals(True)
                errand.stop()
                errand.deleteLater()

    def trial(self, name: str) -> Trial | None:
        """None if its settings are unfinished, or if the user would have to be asked."""
        document = self.document
        try:
            return Trial(self.runtime, document.project, name, document.file, document.allowed)
        except StudioError:
            return None

    def job(self, name: str) -> Job | None:
        """Says what is wrong, if there is none."""
        try:
            return trial_job(self.document.project, name)
        except StudioError as error:
            tell(self.widget, "It is not ready yet", without_subject(error.message, name, STEP_TITLE))
            return None

    def with_trial(self, name: str, then: Callable[[Trial], object]) -> None:
        """At the user's wish, so it may ask for trust."""

        def go_on() -> None:
            if trial := self.trial(name):
                then(trial)

        if job := self.job(name):
            with_trust(self.widget, self.document, self.runtime.home, job, go_on)
