"""Keeps the page supplied with the runs that fit its filters. All the reading is done on another thread."""

from dataclasses import dataclass
from datetime import date
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from studio.runtime.digest import Digest
from studio.runtime.home import Home
from studio.runtime.run_filter import ProjectKey, RunFilter, project_names
from studio.runtime.run_index import RunIndex
from studio.runtime.statistics import Statistics, statistics
from studio.ui.history.latest import Latest

_INTERVAL = 700
_SHORT_STINT, _LONG_STINT = 0.1, 0.5
"""Seconds of reading journals: before the first answer to a request, and between those that follow."""


@dataclass(frozen=True)
class View:
    wanted: RunFilter
    runs: list[Digest]
    apart: int
    """How many more would fit, but are of another purpose."""
    stored: list[Digest]
    unread: int
    projects: dict[ProjectKey, str]
    statistics: Statistics | None


class Feed(QObject):
    changed = Signal()
    polled = Signal()

    def __init__(self, parent: QObject, home: Home) -> None:
        super().__init__(parent)
        self.view: View | None = None
        self._index = RunIndex(home)
        self._made: tuple[object, View] | None = None
        """The last view, and all that it depends on. Like the index, it belongs to the other thread."""
        self._request = (RunFilter(), False)
        self._latest = Latest(self, self._show)
        self._timer = QTimer(self, interval=_INTERVAL)
        self._timer.timeout.connect(self._poll)
        self._timer.timeout.connect(self.polled)

    def ask(self, wanted: RunFilter, *, with_statistics: bool) -> None:
        self._request = (wanted, with_statistics)
        self.refresh()

    def refresh(self) -> None:
        self._latest.ask(partial(self._read, *self._request, _SHORT_STINT))

    def set_live(self, is_live: bool) -> None:
        if is_live:
            self._timer.start()
        else:
            self._timer.stop()

    def _poll(self) -> None:
        if not self._latest.is_busy:
            self._latest.ask(partial(self._read, *self._request, _LONG_STINT))

    def _read(self, wanted: RunFilter, with_statistics: bool, seconds: float) -> View:
        index = self._index
        index.refresh(seconds, with_batches=wanted.purpose in (None, "batch"))
        basis = (index.version, index.unread, wanted, with_statistics, date.today())
        if self._made is None or self._made[0] != basis:
            runs, apart = wanted.apply(index)
            stored = list(index.digests.values())
            names = project_names(run for run in stored if wanted.purpose in (None, run.purpose))
            # A replay shows what its recording cost, which nobody has spent again.
            counted = [run for run in runs if not run.bench or wanted.purpose == "test"]
            figures = statistics(counted) if with_statistics else None
            self._made = basis, View(wanted, runs, apart, stored, index.unread, names, figures)
        return self._made[1]

    def _show(self, view: View) -> None:
        if view is not self.view:
            self.view = view
            self.changed.emit()
        if view.unread and self._timer.isActive():
            self._poll()
