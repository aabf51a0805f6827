"""The Runs menu: this project's latest runs, and any project's unfinished ones."""

from collections.abc import Callable
from datetime import datetime
from functools import partial

from PySide6.QtWidgets import QMenu

from studio.runtime import trial
from studio.runtime.history import list_runs
from studio.runtime.trace import ENDED
from studio.runtime.turn import asked, is_record, without_syntax
from studio.ui import theme
from studio.ui.chat.turn_view import STATUS
from studio.ui.document import Document
from studio.ui.running.control import Control
from studio.ui.widgets import add_entry, shortened

_MOST_OF_EACH = 5


def offer_runs(document: Document, control: Control, show_history: Callable[[], object], menu: QMenu) -> None:
    file = str(document.file) if document.file else None
    runs = list_runs(control.runtime.home)
    unfinished = [run for run in runs if run.status not in ENDED]
    # An extension's trials would soon crowd the team's runs out.
    latest = [
        run
        for run in runs
        if run.status in ENDED and run.file == file
        if run.name == document.name or not run.name.startswith(trial.RUN_NAME)
    ]
    for run in (*unfinished[:_MOST_OF_EACH], *latest[:_MOST_OF_EACH]):
        word, icon = STATUS[run.status]
        is_ours = run.file == file and (file is not None or run.name == document.name)
        parts = [f"{datetime.fromtimestamp(run.started / 1000):%d %b %H:%M}", word]
        parts += ["Rehearsal"] * run.rehearsal
        parts += [shortened(run.name, 30)] * (not is_ours or run.name != document.name)
        parts.append(shortened(_in_words(run.question), 40))
        show = partial(control.show_stored, run.run_id, is_ours=is_ours)
        add_entry(menu, " · ".join(filter(None, parts)), show, icon)
    if menu.isEmpty():
        menu.addAction(theme.icon("history"), "No runs yet").setEnabled(False)
    menu.addSeparator()
    add_entry(menu, "All runs in History", show_history, "history")


def _in_words(question: str) -> str:
    return without_syntax(question) if is_record(question) else asked(question).text
