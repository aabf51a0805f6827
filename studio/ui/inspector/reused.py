"""How many answers Reuse keeps, and the way to forget them."""

import contextlib
import sqlite3
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame

from studio import databases
from studio.errors import StepError, StudioError
from studio.nodes.pieces.answers import FILE
from studio.runtime.amounts import counted
from studio.ui.dialogs import ask, in_background, tell
from studio.ui.widgets import button, column, label, row, tip

_MILLISECONDS_BETWEEN_COUNTS = 1500


def _count(path: Path, *, forget: bool = False) -> int:
    if not path.exists():
        return 0
    try:
        with contextlib.closing(databases.connect(path, timeout=30)) as store, store:
            if not store.execute("SELECT 1 FROM sqlite_master WHERE name = 'answers'").fetchone():
                return 0
            if forget:
                store.execute("PRAGMA secure_delete = ON")
                store.execute("DELETE FROM answers")
            return int(store.execute("SELECT count(*) FROM answers").fetchone()[0])
    except sqlite3.Error as error:
        raise StudioError("store_unreadable", f"{path} cannot be used ({error}). Delete that file.") from None


class ReusedBox(QFrame):
    def __init__(self, store: Path) -> None:
        super().__init__()
        self._path = store / FILE
        self._words = label("Counting…", "strong", wrap=True)
        self._forget = button("Forget…", self._ask)
        self._forget.setEnabled(False)
        self.setProperty("role", "note")
        line = row(self._words, self._forget)
        line.setStretch(0, 1)
        about = label("For all Reuse steps on this computer together.", "hint", wrap=True)
        self.setLayout(column(line, about, gap=4, margins=(10, 8, 8, 8)))
        self._timer = QTimer(self, singleShot=True, interval=_MILLISECONDS_BETWEEN_COUNTS)
        self._timer.timeout.connect(self._look)
        self._look()

    def _look(self) -> None:
        path = self._path
        in_background(self, lambda: _count(path), self._show, self._unreadable)

    def _show(self, count: int) -> None:
        self._words.setText(f"Keeps {counted(count, 'answer') if count else 'no answers yet'}")
        self._forget.setEnabled(count > 0)
        self._timer.start()

    def _unreadable(self, error: StudioError | StepError) -> None:
        self._words.setText("Its answers cannot be read")
        self._words.setToolTip(tip(error.message))
        self._timer.start()

    def _ask(self) -> None:
        path = self._path

        def forget() -> None:
            in_background(
                self,
                lambda: _count(path, forget=True),
                self._show,
                lambda error: tell(self, "Nothing was forgotten", error.message),
            )

        text = (
            "The Reuse steps of every project then do their work again, and it is paid for again. "
            "To redo only this step's work, switch on Start afresh for one run instead."
        )
        ask(self, "Forget all kept answers?", text, ("Forget", forget), ("Cancel", None))
