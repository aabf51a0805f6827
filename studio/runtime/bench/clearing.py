"""Deletes the runs of a project's older sittings, which would otherwise pile up by the thousand."""

import contextlib
import hashlib
from pathlib import Path

from studio.errors import StudioError
from studio.runtime.deleting import delete_runs
from studio.runtime.history import new_run_id
from studio.runtime.home import Home

KEPT = 10
"""Sittings for each project. Twice as many may gather, since a deletion reads all other runs."""


class Roll:
    """The list of one sitting's runs. Losing it only leaves them to the history's own limits."""

    def __init__(self, home: Home, file: Path | None) -> None:
        self._home = home
        whose = hashlib.sha256(bytes(file.resolve()) if file else b"").hexdigest()[:16]
        self._path = home.folder / "sittings" / whose / new_run_id()

    def note(self, run_id: str) -> None:
        with contextlib.suppress(OSError, StudioError):
            self._home.make(self._path.parent)
            with self._path.open("a", encoding="ascii") as roll:
                roll.write(f"{run_id}\n")

    def clear_older(self) -> None:
        with contextlib.suppress(OSError, StudioError):
            rolls = sorted(self._path.parent.iterdir(), key=lambda one: one.stat().st_mtime_ns)
            if len(rolls) <= 2 * KEPT:
                return
            old = rolls[:-KEPT]
            run_ids = [one for roll in old for one in roll.read_text("ascii", "replace").split()]
            if not delete_runs(self._home, run_ids, with_files=True).in_use:
                for roll in old:
                    roll.unlink()
