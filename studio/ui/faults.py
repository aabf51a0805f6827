"""What the window does about an unexpected error: it puts the work on disk, and then says so."""

import contextlib
import sys
import time
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import (
    QCoreApplication,
    QMessageLogContext,
    QObject,
    Qt,
    QtMsgType,
    Signal,
    qInstallMessageHandler,
)

from studio.errors import StudioError
from studio.runtime.faults import Catcher, in_words
from studio.ui.dialogs import ask, tell
from studio.ui.false_start import tell_without_qt
from studio.ui.help import report_a_problem

if TYPE_CHECKING:
    from studio.ui.window import Window

_TOPIC = "fault"
_REPORT = "Report a problem…"
_SECONDS_BETWEEN_REMINDERS = 10
_FOR_DEVELOPERS = (QtMsgType.QtDebugMsg, QtMsgType.QtInfoMsg)


@contextlib.contextmanager
def logging_qt(catcher: Catcher) -> Iterator[None]:
    def hear(kind: QtMsgType, _: QMessageLogContext, text: str) -> None:
        with contextlib.suppress(OSError):
            print(text, file=sys.stderr)
        if kind not in _FOR_DEVELOPERS:
            # A quotation may go on over several lines, and then could not be told from the rest.
            catcher.note("Qt", text.strip().partition("\n")[0])
        if kind == QtMsgType.QtFatalMsg and QCoreApplication.startingUp():
            tell_without_qt(text.strip())

    before = qInstallMessageHandler(hear)
    try:
        yield
    finally:
        qInstallMessageHandler(before)


class Faults(QObject):
    _met = Signal(str, bool)

    def __init__(self, window: "Window", catcher: Catcher) -> None:
        super().__init__(window)
        self._window, self._catcher = window, catcher
        self._is_telling = False
        self._quiet_until = 0.0
        # Queued, since a fault comes from any thread, and perhaps from the middle of painting.
        self._met.connect(self._tell, Qt.ConnectionType.QueuedConnection)

    @contextlib.contextmanager
    def shown(self) -> Iterator[None]:
        catcher, before = self._catcher, self._catcher.on_fault
        catcher.on_fault = lambda error, is_new: self._met.emit(in_words(error), is_new)
        try:
            yield
        finally:
            catcher.on_fault = before

    def tell_of_the_start(self) -> None:
        window, home = self._window, self._window.runtime.home
        if self._catcher.has_crashed:
            self._remind("Supervisor Studio crashed the last time it ran.")
        try:
            home.require_writable()
        except StudioError as error:
            text = f"{error.message}\n\nUntil then no team can run, and only what you save yourself is kept."
            tell(window, "The data folder cannot be used", text)

    def _tell(self, what: str, is_new: bool) -> None:
        if not is_new and time.monotonic() < self._quiet_until:
            return
        self._quiet_until = time.monotonic() + _SECONDS_BETWEEN_REMINDERS
        try:
            self._window.files.autosave.flush()
        except Exception as error:
            if is_new:
                self._catcher.record(error)
        if self._is_telling:
            return
        if not is_new:
            self._remind(f"It happened again: {what}")
            return
        self._is_telling = True
        text = f"{what}\n\nYour project is still open, with your edits. If this goes on, start the app again."
        report = partial(report_a_problem, self._window)
        dialog = ask(self._window, "That did not work", text, (_REPORT, report), ("Carry on", None))
        dialog.finished.connect(self._told)

    def _told(self) -> None:
        self._is_telling = False

    def _remind(self, text: str) -> None:
        offer = (_REPORT, partial(report_a_problem, self._window))
        self._window.files.notices.tell(_TOPIC, text, offer, role="warning")
