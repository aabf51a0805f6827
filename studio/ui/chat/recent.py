"""The Runs menu: this project's latest runs, and any project's unfinished ones."""

from collections.abc import Callable
from datetime import datetime
from functools import partial

from PySide6.QtWidgets import QMenu

from studio.runtime import trial
from studio.runtime.history import Listed, list_runs
from studio.runtime.trace import ENDED, OF_A_CASE
from studio.runtime.turn import question_in_words
from studio.ui import theme
from studio.ui.chat.turn_view import STATUS
from studio.ui.document import Document
from studio.ui.running.control import Control
from studio.ui.widgets import add_entry, shortened

_MOST_OF_EACH = 5


def offer_runs(document: Document, control: Control, show_history: Callable[[], object], menu: QMenu) -> None:
    file = str(document.file) if document.file else None
    runs = [run for run in list_runs(control.runtime.home, with_batches=False) if run.bench not in OF_A_CASE]
    turns = set(control.turns.ids()) if control.watch.is_ours else set()

    def is_ours(run: Listed) -> bool:
        """Projects without a file cannot be told apart, except by the conversation."""
        return run.run_id in turns or (file is not None and run.file == file)

    unfinished = [run for run in runs if run.status not in ENDED]
    # An extension's trials would soon crowd the team's runs out.
    latest = [
        run
        for run in runs
        if run.status in ENDED and is_ours(run) and not run.bench
        if run.name == document.name or not run.name.startswith(trial.RUN_NAME)
    ]
    for run in (*unfinished[:_MOST_OF_EACH], *latest[:_MOST_OF_EACH]):
        word, icon = STATUS[run.status]
        parts = [f"{datetime.fromtimestamp(run.started / 1000):%d %b %H:%M}", word]
        parts += [run.bench, "Rehearsal" * run.rehearsal]
        parts += [shortened(run.name, 30)] * (not is_ours(run) or run.name != document.name)
        parts.append(shortened(question_in_words(run.question), 40))
        show = partial(control.show_stored, run.run_id, is_ours=is_ours(run))
        add_entry(menu, " · ".join(filter(None, parts)), show, icon)
    if menu.isEmpty():
        menu.addAction(theme.icon("history"), "No runs yet").setEnabled(False)
    menu.addSeparator()
    add_entry(menu, "All runs in History", show_history, "history")
