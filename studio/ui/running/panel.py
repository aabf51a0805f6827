"""The panel below the canvas: the question, the answer, the log and the problems."""

from collections.abc import Callable
from datetime import datetime
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QMenu, QPlainTextEdit, QSplitter, QTabWidget

from studio.project.problem import Problem
from studio.runtime.history import list_runs
from studio.runtime.home import Home
from studio.runtime.trace import ENDED, Summary
from studio.ui import theme
from studio.ui.document import Document
from studio.ui.running.answer import Answer
from studio.ui.running.approval import Approvals
from studio.ui.running.control import Control
from studio.ui.running.log import Log
from studio.ui.running.problems import Problems
from studio.ui.widgets import (
    add_entry,
    button,
    column,
    frame,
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
    "completed": ("Completed", "done"),
    "failed": ("Failed", "close"),
    "cancelled": ("Stopped", "stop"),
    "interrupted": ("Interrupted", "warning"),
}


class _Question(QPlainTextEdit):
    submitted = Signal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        else:
            self.submitted.emit()


class RunPanel(QSplitter):
    def __init__(
        self, document: Document, control: Control, home: Home, go_to: Callable[[Problem], None]
    ) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self._document, self._control, self._home, self._watch = document, control, home, control.watch
        self._approvals = Approvals(self, control)
        self.question = _Question(placeholderText="Ask your team…", tabChangesFocus=True)
        self.question.setAccessibleName("Question")
        self.question.submitted.connect(self.run)
        self.question.document().documentLayout().documentSizeChanged.connect(self._fit_question)
        self.run_button = button("Run", self.run, "primary", "run")
        self.stop_button = button("Stop", control.stop, "", "stop")
        self.rehearse_button = button("Rehearse", lambda: self.run(rehearse=True))
        self.rehearse_button.setToolTip(tip("Try the wiring with stand-in answers instead of any model."))
        self.status = label(role="hint")
        self.rehearsal = label("Rehearsal", "badge")
        self._copy = icon_button("copy", "Copy the answer", self._copy_answer)
        self.answer = Answer(self._watch)
        self._banner_text = label(wrap=True)
        self.review_button = button("Review", self._approvals.review, "primary")
        self.resume_button = button("Resume", control.resume, "primary")
        banner = row(
            self._banner_text,
            button("Cancel run", control.stop, "quiet"),
            self.review_button,
            self.resume_button,
            margins=(12, 5, 5, 5),
        )
        banner.setStretch(0, 1)
        self.banner = frame(banner, "warning")
        self.runs_button = menu_button("Runs", self._offer_runs, icon="history")
        asking = row(self.question, self.rehearse_button, self.run_button, self.stop_button)
        for widget in (self.rehearse_button, self.run_button, self.stop_button):
            asking.setAlignment(widget, Qt.AlignmentFlag.AlignBottom)
        heading = row(
            label("Answer", "strong"), self.rehearsal, self.status, None, self._copy, self.runs_button
        )
        self.addWidget(
            frame(column(heading, self.answer, self.banner, asking, gap=6, margins=(16, 8, 14, 12)))
        )

        self.log = Log(self._watch)
        self.problems = Problems(document, go_to)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.log, "Log")
        self.tabs.addTab(self.problems, "Problems")
        self.addWidget(frame(column(self.tabs, margins=(14, 6, 4, 6))))
        self.setSizes([5500, 4500])

        document.checked.connect(self._count_problems)
        control.refused.connect(lambda: self.tabs.setCurrentWidget(self.problems))
        control.refused.connect(go_to)
        self._watch.restarted.connect(lambda: self.tabs.setCurrentWidget(self.log))
        self._watch.restarted.connect(self._show_state)
        self._watch.updated.connect(self._show_state)
        self._show_state()
        self._fit_question()

    def run(self, *, rehearse: bool = False) -> None:
        if self.stop_button.isHidden():
            self._control.start(self.question.toPlainText(), rehearse=rehearse)

    def _fit_question(self) -> None:
        lines = max(1, min(4, round(self.question.document().size().height())))
        self.question.setFixedHeight(32 + (lines - 1) * self.question.fontMetrics().lineSpacing())
        self.question.setVerticalScrollBarPolicy(
            Qt.ScrollBarPolicy.ScrollBarAsNeeded if lines == 4 else Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        )

    def _count_problems(self) -> None:
        count = len(self._document.problems) if self._document.team.nodes else 0
        self.tabs.setTabText(1, f"Problems ({count})" if count else "Problems")

    def _show_state(self) -> None:
        summary = self._watch.summary
        status, asks = (summary["status"], summary["asks"]) if summary else (None, [])
        self.stop_button.setVisible(status == "running")
        self.run_button.setVisible(status != "running")
        self.rehearse_button.setEnabled(status != "running")
        self.rehearsal.setVisible(bool(summary and summary["about"] and summary["about"]["rehearsal"]))
        self._copy.setVisible(status == "completed")
        self.status.setText(_describe(summary, self._watch.is_ours) if summary else "")
        self.banner.setVisible(bool(asks) or status == "interrupted")
        self.review_button.setVisible(bool(asks))
        self.resume_button.setVisible(status == "interrupted" and not asks)
        if asks:
            more = f", and {len(asks) - 1} more" if len(asks) > 1 else ""
            self._banner_text.setText(
                f"{shortened(asks[0]['title'], 40)} is waiting for your decision{more}."
            )
        elif summary and summary["error"]:
            self._banner_text.setText(summary["error"]["message"])
        else:
            self._banner_text.setText("This run was interrupted. Its finished steps will not be repeated.")

    def _copy_answer(self) -> None:
        if self._watch.summary:
            QGuiApplication.clipboard().setText(as_text(self._watch.summary["output"], indent=2))

    def _offer_runs(self, menu: QMenu) -> None:
        """This project's latest runs, and any project's unfinished ones."""
        file = str(self._document.path) if self._document.path else None
        runs = list_runs(self._home)
        unfinished = [run for run in runs if run.status not in ENDED][:20]
        latest = [run for run in runs if run.status in ENDED and run.file == file][:10]
        for run in (*unfinished, *latest):
            word, icon = _STATUS[run.status]
            is_ours = run.file == file and (file is not None or run.name == self._document.name)
            parts = [f"{datetime.fromtimestamp(run.started / 1000):%d %b %H:%M}", word]
            parts += (
                ["Rehearsal"] * run.rehearsal
                + [shortened(run.name, 30)] * (not is_ours)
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


def _describe(summary: Summary, is_ours: bool) -> str:
    parts = [_STATUS[summary["status"]][0]]
    if usage := summary["usage"]:
        parts.append(f"{usage['input_tokens'] + usage['output_tokens']:,} tokens")
    if not is_ours and summary["about"]:
        parts.append(f"from {shortened(summary['about']['name'], 30)}")
    return " · ".join(parts)
