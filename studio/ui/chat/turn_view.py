"""One turn in the transcript: the question, who is at work, the answer and what comes with it."""

import os
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFrame, QWidget

from studio.runtime import amounts
from studio.runtime.amounts import counted
from studio.runtime.trace import OF_A_CASE, Status, Summary, bench_label
from studio.runtime.turn import TurnState
from studio.ui import theme
from studio.ui.chat.links import show_passage
from studio.ui.chat.prose import MOST_SHOWN, Prose, Text
from studio.ui.chat.saving import FORMATS, Saver, copy_answer
from studio.ui.chat.turn_footer import TurnFooter
from studio.ui.chat.voices import Voices, voice_of
from studio.ui.dialogs import in_background
from studio.ui.running.made import file_entry, is_mail
from studio.ui.running.strip import Entry, Strip
from studio.ui.testing.install import MAKE_A_CASE, MAKE_A_CASE_HINT
from studio.ui.widgets import (
    Elided,
    button,
    column,
    frame,
    icon_button,
    label,
    restyle,
    row,
    say,
    shortened,
    tip,
)
from studio.values import encode
from studio.writing.records import as_markdown

STATUS: dict[Status, tuple[str, str]] = {
    "running": ("Running", "run"),
    "waiting": ("Waiting", "waiting"),
    "paused": ("Paused", "breakpoint"),
    "completed": ("Completed", "done"),
    "failed": ("Failed", "close"),
    "cancelled": ("Stopped", "stop"),
    "interrupted": ("Interrupted", "warning"),
}
"""The word and the icon."""
_WARNINGS_SHOWN = 3
_QUESTION_LINES, _QUESTION_LENGTH = 6, 500
_LONGEST_QUESTION = 50_000


class TurnView(QFrame):
    chosen = Signal()
    stop_wanted = Signal()
    ask_now_wanted = Signal()
    case_wanted = Signal()

    def __init__(self, turn: TurnState, saver: Saver) -> None:
        super().__init__()
        self.turn, self._saver = turn, saver
        self._is_shown = self._is_queued = self._has_company = self._is_answered = False
        self.has_account = False
        self._elsewhere = ""
        self._saved: list[Path] = []
        self._listed: object = None
        self.question, self.answer, self.voices = Text("Asked", theme.font(13)), Prose(), Voices()
        self.notices = (label(wrap=True), label(wrap=True))
        """The warnings, and why there is no answer. Below a long answer nobody would see them."""
        for notice in self.notices:
            notice.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.progress, self.status = Elided("", "hint"), Elided("", "hint")
        self._sources, self._files = Strip("Sources"), Strip("Files")
        self._asked = self._question_box()
        self._on_show = label("On the canvas", "mark")
        self._choose = button("Show run", self.chosen.emit, "link")
        self._choose.setToolTip(tip("Show this turn's run on the canvas and in the trace."))
        self._ask_now = button("Ask now", self.ask_now_wanted.emit, "link")
        self._ask_now.setToolTip(tip("Do not wait. It will not know the answers that are still to come."))
        self._stop = icon_button("stop", "Stop this turn", self.stop_wanted.emit, small=True)
        self._copy = icon_button("copy", "Copy the answer", self.copy, small=True)
        self._taking: list[QWidget] = [self._copy]
        for kind in FORMATS:
            self._taking.append(one := button(kind, partial(self.save, kind), "link", "download"))
            one.setAccessibleName(f"Save as {kind}")
            one.setToolTip(tip(f"Save the answer as {kind}"))
        self._keep = button("Test case", self.case_wanted.emit, "link", "tests")
        self._keep.setAccessibleName(MAKE_A_CASE)
        self._keep.setToolTip(tip(MAKE_A_CASE_HINT))
        standing = (self._on_show, self._choose, self._ask_now, self._stop)
        footer = self._footer = TurnFooter(self.status, standing, [*self._taking, self._keep])
        parts = (*self.notices, self.voices, self.answer, self.progress, self._sources, self._files, footer)
        self._below = column(*parts, gap=5, margins=(2, 0, 0, 0))
        self.setLayout(column(self._asked, self._below, gap=7))
        self.question.clicked.connect(self.chosen)
        self.answer.clicked.connect(self.chosen)
        self.answer.hide()
        if not turn.has_ended:
            self.answer.warm_up()
        self.refresh()

    def _question_box(self) -> QFrame:
        (text, attached), summary = self.turn.asked, self.turn.summary
        start = "\n".join(text[:_QUESTION_LENGTH].split("\n")[:_QUESTION_LINES])
        self.question.setPlainText(start + "…" * (start != text) or "(No question)")
        line = row(self.question, gap=6)
        line.setStretch(0, 1)
        marks = [("Run again", "mark")] * ("parent" in summary["about"])
        marks += [(bench_label(summary["about"]), "bench")] * bool(self.turn.standing)
        for mark, role in marks + [("Rehearsal", "badge")] * summary["about"]["rehearsal"]:
            line.addWidget(label(mark, role), 0, Qt.AlignmentFlag.AlignTop)
        lines = column(line, gap=3, margins=(10, 6, 8, 6))
        if start != text:
            more = button("Show all", lambda: self._show_question(more), "link")
            lines.addLayout(row(more, None))
        for title, names in (("Attached", attached), ("Pinned, so not run", self.turn.pinned)):
            if names:
                lines.addWidget(Elided(f"{title}: {', '.join(names)}", "hint"))
        if self.turn.standing:
            # With a wrapping label, Qt would keep the turn at a height that its voices have outgrown.
            lines.addWidget(standing := Text("What this run is", theme.font(12)))
            standing.setProperty("role", "standing")
            standing.setPlainText(self.turn.standing)
            standing.clicked.connect(self.chosen)
        box = frame(lines, "asked")
        box.setToolTip(tip(f"{datetime.fromtimestamp(summary['started'] / 1000):%d %b %Y, %H:%M}"))
        return box

    def _show_question(self, opener: QWidget) -> None:
        text = self.turn.asked.text
        rest = "…\n\nThe trace has all of it." * (len(text) > _LONGEST_QUESTION)
        self.question.set_plain(text[:_LONGEST_QUESTION] + rest)
        opener.hide()

    def add_account(self, account: QWidget) -> None:
        """Of a drill. It takes the place of the error and the warnings, which would say the same."""
        self.has_account = True
        self._below.insertWidget(0, account)
        self.refresh()

    def set_standing(self, *, is_shown: bool, is_queued: bool, has_company: bool, elsewhere: bool) -> None:
        """`elsewhere` is for a run of another project."""
        self._is_shown, self._is_queued, self._has_company = is_shown, is_queued, has_company
        self._elsewhere = self.turn.summary["about"]["name"] * elsewhere
        self._show_footer()

    def refresh(self) -> None:
        turn, summary = self.turn, self.turn.summary
        draft, voices = turn.draft, turn.voices
        say(self.notices[0], _warnings(summary) if turn.has_ended and not self.has_account else "", "warning")
        say(self.notices[1], *(("", "") if self.has_account else _lack_of_answer(turn)))
        self.voices.show_voices([voice_of(step) for step in voices])
        if not turn.has_answer:
            self._show_answer(draft["text"] if draft else "")
        elif not self._is_answered:
            self._is_answered, output = True, summary["output"]
            if isinstance(output, str) or len(encode(output)) < MOST_SHOWN:
                self._show_answer(as_markdown(output))
            else:
                in_background(self, partial(as_markdown, output), self._show_answer, lambda _: None)
        unseen = turn.at_work - sum(step["state"] == "running" for step in [*voices, *filter(None, [draft])])
        progress = summary["progress"] or f"{unseen:,} more at work" * (unseen > 0)
        self.progress.setText(progress * (summary["status"] == "running"))
        self.progress.setVisible(bool(self.progress.text()))
        self._show_extras()
        self._show_footer()

    def _show_answer(self, markdown: str) -> None:
        self.answer.setVisible(bool(markdown))
        self.answer.show_markdown(markdown, self.turn.cited, is_final=self.turn.has_ended)

    def _show_extras(self) -> None:
        turn, files = self.turn, [*self.turn.files, *self._saved]
        if self._listed != (listed := (turn.citations, files, turn.has_ended)):
            self._listed = listed
            self._sources.show_entries(
                [
                    Entry(turn.source_name(one), "knowledge", partial(show_passage, self, one))
                    for one in turn.citations
                ]
            )
            # A draft is removed once it has been sent.
            kept = (path for path in dict.fromkeys(files) if not is_mail(path) or os.path.lexists(path))
            self._files.show_entries([file_entry(self, path) for path in kept])

    def _show_footer(self) -> None:
        turn = self.turn
        parts = ["Queued", "waits for the answer before it"] if self._is_queued else _facts(turn)
        self.status.setText(
            " · ".join(parts + [f"from {shortened(self._elsewhere, 30)}"] * bool(self._elsewhere))
        )
        restyle(self._asked, "shown", self._is_shown)
        self._on_show.setVisible(self._is_shown and self._has_company and not self._elsewhere)
        self._choose.setVisible(not self._is_shown and not self._is_queued)
        self._ask_now.setVisible(self._is_queued)
        self._stop.setVisible(not self._is_shown and not turn.has_ended)
        is_a_case = bench_label(turn.summary["about"]) in OF_A_CASE
        self._keep.setVisible(turn.summary["status"] in ("completed", "failed") and not is_a_case)
        for one in self._taking:
            one.setVisible(turn.has_answer)
        self._footer.arrange()

    def copy(self) -> None:
        copy_answer(self, self.turn)
        self._copy.setIcon(theme.icon("done", "good"))
        QTimer.singleShot(1500, self, lambda: self._copy.setIcon(theme.icon("copy")))

    def save(self, kind: str) -> None:
        def saved(path: Path) -> None:
            self._saved.append(path)
            self._show_extras()

        self._saver.save(self.turn, kind, self, saved)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.chosen.emit()


def _facts(turn: TurnState) -> list[str]:
    summary, draft = turn.summary, turn.draft
    facts = [STATUS[summary["status"]][0], *filter(None, [bench_label(summary["about"])])]
    if draft and summary["status"] == draft["state"] == "running":
        facts.append(f"{shortened(draft['title'], 30)} is writing")
    if summary["usage"]:
        facts.append(f"{amounts.tokens_in(summary['usage']):,} tokens")
    if summary["cost"] != 0:
        facts.append(amounts.cost(summary["cost"]))
    if summary["warnings"]:
        facts.append(counted(len(summary["warnings"]), "warning"))
    return facts


def _warnings(summary: Summary) -> str:
    distinct = list(dict.fromkeys(summary["warnings"]))
    lines = [f"Warning: {shortened(warning, 400)}" for warning in distinct[:_WARNINGS_SHOWN]]
    lines += [f"The log has {more:,} more."] if (more := len(distinct) - len(lines)) else []
    return "\n".join(lines)


def _lack_of_answer(turn: TurnState) -> tuple[str, str]:
    """The words, and their style."""
    summary = turn.summary
    if not turn.has_ended or turn.has_answer:
        return "", ""
    if summary["error"]:
        return summary["error"]["message"], "error"
    if summary["status"] == "cancelled":
        return "The run was stopped.", "hint"
    if not summary["note"]:
        return "The answer is empty.", "hint"
    # A step's own reason, such as that nothing is new, needs no apology before it.
    return "There is no answer. " * turn.note.startswith("Nothing reached") + turn.note, "hint"
