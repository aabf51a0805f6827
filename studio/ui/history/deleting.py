"""Asks before runs are deleted, and says all that goes with them and all that does not."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from studio import _core
from studio.runtime.amounts import counted
from studio.runtime.deleting import files_of
from studio.runtime.digest import Digest
from studio.runtime.home import Home
from studio.runtime.sent import sent_from
from studio.runtime.trace import ENDED
from studio.ui.approvals.unseen import revealed
from studio.ui.dialogs import Dialog, in_background, tell
from studio.ui.widgets import button, label, shortened

_IN_USE = "A run cannot be deleted while a window or a terminal has it in hand. Stop it, or let it finish."
_NAMES_SHOWN = 3


def ask_to_delete(
    parent: QWidget,
    home: Home,
    runs: Sequence[Digest],
    stored: Sequence[Digest],
    delete: Callable[[list[str], bool], object],
) -> None:
    """`delete` gets the ids, and whether the runs' files go too."""

    def look() -> tuple[list[Digest], list[Path]]:
        free = [run for run in runs if not _core.is_owned(home.runs / run.run_id)]
        return free, files_of(home, (run.run_id for run in free))

    def ask(found: tuple[list[Digest], list[Path]]) -> None:
        free, files = found
        if not free:
            title = "This run is in use" if len(runs) == 1 else "These runs are in use"
            tell(parent, title, _IN_USE)
            return
        notes = _consequences(home, free, stored)
        if in_use := len(runs) - len(free):
            notes.append(f"{counted(in_use, 'more is', 'more are')} in use, and will stay.")
        _Question(parent, free, files, notes, delete).open()

    in_background(parent, look, ask, lambda error: tell(parent, "Nothing was deleted", error.message))


def _consequences(home: Home, runs: Sequence[Digest], stored: Sequence[Digest]) -> list[str]:
    going = {run.run_id for run in runs}
    staying = [run for run in stored if run.run_id not in going]
    parents = {run.parent for run in runs}
    notes = []
    open_runs = [run for run in runs if run.status not in ENDED and run.started]
    if sent := sum(sent_from(home.runs / run.run_id) is not None for run in open_runs):
        who = "It is" if len(runs) == 1 else counted(sent, "of them is", "of them are")
        notes.append(f"{who} on a Temporal server, and will not be stopped. Only the copy here is deleted.")
    if unfinished := len(open_runs) - sent:
        who = "It has" if len(runs) == 1 else counted(unfinished, "of them has", "of them have")
        notes.append(f"{who} not finished, and can then never go on.")
    if forks := sum(run.parent in going for run in staying):
        notes.append(f"{counted(forks, 'later run')} reused some of this work, and will keep a copy of it.")
    if any(run.run_id in parents for run in staying):
        notes.append("If you run the earlier run again, it will not know what was sent or written here.")
    if any(run.follows in going for run in staying):
        notes.append(
            "A conversation goes on after this. Its later turns keep what they were told, "
            "but new ones will not know this turn or any before it."
        )
    return notes


class _Question(Dialog):
    def __init__(
        self,
        parent: QWidget,
        runs: Sequence[Digest],
        files: Sequence[Path],
        notes: Sequence[str],
        delete: Callable[[list[str], bool], object],
    ) -> None:
        title = "Delete this run?" if len(runs) == 1 else f"Delete {len(runs):,} runs?"
        super().__init__(parent, title, 500)
        what = f"“{shortened(runs[0].question or runs[0].name, 70)}” goes" if len(runs) == 1 else "They go"
        body: list[QWidget] = [
            label(title, "title"),
            label(
                f"{what} for good, with every prompt, answer and decision. This cannot be undone.", wrap=True
            ),
        ]
        if notes:
            body.append(label("\n".join(notes), "warning", wrap=True))
        with_files = QCheckBox(f"Delete the {'file' if len(files) == 1 else 'files'} too", self)
        with_files.setVisible(bool(files))
        if files:
            names = ", ".join(revealed(path.name) for path in files[:_NAMES_SHOWN])
            more = f" and {len(files) - _NAMES_SHOWN:,} more" * (len(files) > _NAMES_SHOWN)
            made = f"{'It' if len(runs) == 1 else 'They'} made {names}{more}"
            body += [label(f"{made}, which you will find under Kept files.", wrap=True), with_files]
        cancel = button("Cancel", self.reject)
        self.arrange(*body, buttons=[None, cancel, button("Delete", self.accept, "danger")])
        cancel.setDefault(True)
        cancel.setFocus()
        self.accepted.connect(lambda: delete([run.run_id for run in runs], with_files.isChecked()))
