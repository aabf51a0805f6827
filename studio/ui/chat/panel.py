"""The question and the answer."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QMenu

from studio.nodes.input import input_fields
from studio.project.format import MAIN, Team
from studio.runtime import trial
from studio.runtime.history import list_runs
from studio.runtime.home import Home
from studio.runtime.trace import ENDED, Summary
from studio.ui import theme
from studio.ui.chat.answer import Answer
from studio.ui.chat.banner import Banner
from studio.ui.chat.question import Attachments, Conversation, QuestionBox
from studio.ui.chat.results import Results
from studio.ui.document import Document
from studio.ui.running.control import Control
from studio.ui.running.steering import Steering
from studio.ui.widgets import (
    add_entry,
    button,
    column,
    icon_button,
    label,
    menu_button,
    row,
    shortened,
    tip,
)
from studio.values import as_text

_STATUS = {
    "running": ("Running", "run"),
    "waiting": ("Waiting", "waiting"),
    "paused": ("Paused", "breakpoint"),
    "completed": ("Completed", "done"),
    "failed": ("Failed", "close"),
    "cancelled": ("Stopped", "stop"),
    "interrupted": ("Interrupted", "warning"),
}


class Chat(QFrame):
    def __init__(
        self,
        document: Document,
        control: Control,
        commands: Steering,
        home: Home,
        review: Callable[[], object],
    ) -> None:
        super().__init__()
        self._document, self._control, self._home, self._watch = document, control, home, control.watch
        self.question = QuestionBox()
        self._attachments = Attachments(home.pictures)
        self.question.submitted.connect(self.run)
        self.question.got_files.connect(lambda paths: self._attachments.add(*paths))
        self.run_button = button("Run", self.run, "primary", "run")
        self.stop_button = button("Stop", control.stop, "", "stop")
        self.pause_button = button("Pause", commands.pause.trigger, "", "waiting")
        self.pause_button.setToolTip(tip("Let the steps at work finish, and start no more."))
        self.rehearse_button = button("Rehearse", lambda: self.run(rehearse=True))
        self.rehearse_button.setToolTip(tip("Try the wiring with stand-in answers instead of any model."))
        self.status = label(role="hint")
        self.rehearsal = label("Rehearsal", "badge")
        self._copy = icon_button("copy", "Copy the answer", self._copy_answer)
        self.answer = Answer(self._watch)
        self.banner = Banner(control, commands, review)
        self.runs_button = menu_button("Runs", self._offer_runs, icon="history")
        self._form_hint = label("This team starts from a form.", "hint")
        buttons = (
            self._attachments.picker,
            self.rehearse_button,
            self.run_button,
            self.pause_button,
            self.stop_button,
        )
        asking = row(self.question, self._form_hint, *buttons)
        asking.setStretch(0, 1)
        asking.setStretch(1, 1)
        for widget in buttons:
            asking.setAlignment(widget, Qt.AlignmentFlag.AlignBottom)
        heading = row(
            label("Answer", "strong"), self.rehearsal, self.status, None, self._copy, self.runs_button
        )
        below = (Results(self._watch), self.banner, Conversation(document, control), self._attachments)
        self.setLayout(column(heading, self.answer, *below, asking, gap=6, margins=(16, 8, 14, 12)))

        document.checked.connect(self._offer_form)
        control.turn_begun.connect(self._clear_question)
        document.opened.connect(self._clear_question)
        self._watch.restarted.connect(self._show_state)
        self._watch.updated.connect(self._show_state)
        self._show_state()
        self._offer_form()

    def run(self, *, rehearse: bool = False) -> None:
        if self.stop_button.isHidden():
            self._attachments.join(
                self.question.toPlainText(), partial(self._control.start, rehearse=rehearse)
            )

    def attach(self, *paths: Path) -> None:
        self._attachments.add(*paths)

    def _clear_question(self) -> None:
        self.question.clear()
        self._attachments.clear()

    def _offer_form(self) -> None:
        has_form = bool(input_fields(self._document.project.teams.get(MAIN, Team())))
        self.question.setVisible(not has_form)
        self._attachments.picker.setVisible(not has_form)
        self._form_hint.setVisible(has_form)
        if has_form:
            self._attachments.clear()
        self.answer.setPlaceholderText(
            f"{'Press Run' if has_form else 'Type a question below and press Run'}. The answer appears here."
        )

    def _show_state(self) -> None:
        summary = self._watch.summary
        status = summary["status"] if summary else None
        self.pause_button.setVisible(status == "running")
        self.stop_button.setVisible(status == "running")
        self.run_button.setVisible(status != "running")
        self.rehearse_button.setVisible(status != "running")
        self.rehearsal.setVisible(bool(summary and summary["about"] and summary["about"]["rehearsal"]))
        self._copy.setVisible(status == "completed")
        self.status.setText(_describe(summary, self._watch.is_ours) if summary else "")

    def _copy_answer(self) -> None:
        if self._watch.summary:
            QGuiApplication.clipboard().setText(as_text(self._watch.summary["output"], indent=2))

    def _offer_runs(self, menu: QMenu) -> None:
        """This project's latest runs, and any project's unfinished ones."""
        file = str(self._document.file) if self._document.file else None
        runs = list_runs(self._home)
        unfinished = [run for run in runs if run.status not in ENDED][:20]
        latest = [run for run in runs if run.status in ENDED and run.file == file]
        # An extension's trials would soon crowd the team's runs out.
        latest = [
            run
            for run in latest
            if run.name == self._document.name or not run.name.startswith(trial.RUN_NAME)
        ][:10]
        for run in (*unfinished, *latest):
            word, icon = _STATUS[run.status]
            is_ours = run.file == file and (file is not None or run.name == self._document.name)
            parts = [f"{datetime.fromtimestamp(run.started / 1000):%d %b %H:%M}", word]
            parts += (
                ["Rehearsal"] * run.rehearsal
                + [shortened(run.name, 30)] * (not is_ours or run.name != self._document.name)
                + [shortened(run.question, 40)]
            )
            add_entry(
                menu,
                " · ".join(filter(None, parts)),
                partial(self._control.show_stored, run.run_id, is_ours=is_ours),
                icon,
            )
        if menu.isEmpty():
            menu.addAction(theme.icon("history"), "No runs yet").setEnabled(False)


def _cost(dollars: float | None) -> str:
    if dollars is None:
        return "cost unknown"
    return "under $0.0001" if dollars < 0.0001 else f"${dollars:,.{2 if dollars >= 0.1 else 4}f}"


def _describe(summary: Summary, is_ours: bool) -> str:
    parts = [_STATUS[summary["status"]][0]]
    if usage := summary["usage"]:
        parts.append(f"{usage['input_tokens'] + usage['output_tokens']:,} tokens")
    if summary["cost"] != 0:
        parts.append(_cost(summary["cost"]))
    if count := len(summary["warnings"]):
        parts.append(f"{count:,} warning{'s' * (count > 1)}")
    if not is_ours and summary["about"]:
        parts.append(f"from {shortened(summary['about']['name'], 30)}")
    return " · ".join(parts)
