"""The table of runs."""

import time
from datetime import datetime

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QMenu

from studio.runtime.digest import Digest
from studio.ui import theme
from studio.ui.history import words
from studio.ui.history.commands import RunCommands
from studio.ui.history.grid import Column, Grid

_RANKS = {status: at for at, status in enumerate(words.STATES)}


def working_time(run: Digest) -> int | None:
    """That of a run at work counts on between its records."""
    since = max(0, round(time.time() * 1000) - run.updated) if run.status == "running" else 0
    return run.working + since if run.started else None


def _question(run: Digest) -> str:
    marks = {run.bench: True, "Rehearsal": run.purpose == "rehearsal", "Batch": run.purpose == "batch"}
    marks["Run again"] = bool(run.parent)
    return " · ".join(filter(None, [*(word for word, holds in marks.items() if holds), run.question]))


_COLUMNS: list[Column[Digest]] = [
    Column(
        "State",
        122,
        lambda run: words.STATES[run.status][0],
        lambda run: _RANKS[run.status],
        icon=lambda run: theme.icon(*words.STATES[run.status][1:]),
        most_first=False,
    ),
    Column(
        "Project",
        150,
        lambda run: run.name[:200],
        lambda run: run.name.casefold(),
        tip=lambda run: f"{run.name[:200]}\n{run.file or 'Not saved'}",
        most_first=False,
    ),
    Column("Question", 0, _question, lambda run: run.question.casefold(), tip=_question, most_first=False),
    Column(
        "When",
        126,
        lambda run: words.when(run.started),
        lambda run: run.started or None,
        tip=lambda run: (
            f"{datetime.fromtimestamp(run.started / 1000):%A %d %B %Y, %H:%M:%S}" * bool(run.started)
        ),
    ),
    Column(
        "Duration",
        92,
        lambda run: words.duration(working_time(run)),
        working_time,
        "Working time, without waiting for a person, pauses and interruptions",
        on_right=True,
    ),
    Column(
        "Tokens", 80, lambda run: words.number(run.whole.tokens), lambda run: run.whole.tokens, on_right=True
    ),
    Column(
        "Cost",
        106,
        lambda run: words.cost(run.whole.cost),
        lambda run: run.whole.cost,
        "In US dollars",
        on_right=True,
    ),
]


class RunTable(Grid):
    def __init__(self, commands: RunCommands) -> None:
        super().__init__("Past runs", _COLUMNS, lambda run: run.run_id, sorted_by=3)
        self._commands = commands
        self.setSelectionMode(Grid.SelectionMode.ExtendedSelection)
        self.doubleClicked.connect(lambda: commands.open.trigger())
        self._menu = QMenu(self)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._commands.open.trigger()
        elif event.matches(QKeySequence.StandardKey.Delete) or event.key() == Qt.Key.Key_Backspace:
            self._commands.delete.trigger()
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self._menu.clear()
        self._menu.addActions([action for action in self._commands if action.isEnabled()])
        if not self._menu.isEmpty():
            self._menu.popup(event.globalPos() + QPoint(1, 1))
