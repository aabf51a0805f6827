"""Deletes runs in the background: those that the user chose, and now and then those whose time is up."""

from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication, QWidget

from studio.errors import StepError, StudioError
from studio.runtime.home import Home
from studio.ui.dialogs import in_background, tell
from studio.ui.running.control import Control

if TYPE_CHECKING:
    from studio.runtime.deleting import Deleted

_AFTER_START = 2000
_HOUR = 3_600_000


class Clearing(QObject):
    began = Signal()
    ended = Signal(object)
    """With what was `Deleted`."""
    failed = Signal(str)

    def __init__(self, window: QWidget, home: Home, control: Control) -> None:
        super().__init__(window)
        self._window, self._home, self._control = window, home, control
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._when_due)
        self._timer.start(_AFTER_START)

    def stop(self) -> None:
        self._timer.stop()

    @property
    def on_show(self) -> list[str]:
        """Retention spares these, so that nothing vanishes while somebody reads it."""
        return self._control.turns.ids()

    def delete(self, run_ids: Collection[str], with_files: bool) -> None:
        from studio.runtime.deleting import delete_runs

        self.began.emit()
        work = partial(delete_runs, self._home, run_ids, with_files=with_files)
        in_background(self, work, self._finish, self._tell)

    def apply_retention(self) -> None:
        self.began.emit()
        in_background(self, partial(_apply_retention, self._home, self.on_show), self._finish, self._tell)

    def _when_due(self) -> None:
        # A run may be waiting behind a dialog to start, with pictures that no journal names yet.
        if QApplication.activeModalWidget():
            self._timer.start(_AFTER_START)
            return
        self._timer.start(_HOUR)
        # Nobody has asked for this just now, so it opens no dialog.
        in_background(
            self,
            partial(_apply_retention, self._home, self.on_show),
            lambda deleted: self._finish(deleted) if deleted.run_ids else None,
            lambda error: self.failed.emit(error.message),
        )

    def _finish(self, deleted: "Deleted") -> None:
        control, left = self._control, self.on_show
        if control.watch.run and control.watch.run.id in deleted.run_ids:
            is_ours = control.watch.is_ours
            control.watch.show(None)
            # The rest of its conversation stays.
            if left:
                control.show_stored(left[-1], is_ours=is_ours)
        elif deleted.run_ids:
            control.turns.changed.emit()
        self.ended.emit(deleted)

    def _tell(self, error: StudioError | StepError) -> None:
        self.failed.emit(error.message)
        tell(self._window, "Not everything was deleted", error.message)


def _apply_retention(home: Home, spared: Collection[str]) -> "Deleted":
    from studio.runtime.retention import apply_retention

    return apply_retention(home, spared)
