"""The chat: the transcript or the form, and below it the question and the buttons that start a run."""

import contextlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent, QTextCursor
from PySide6.QtWidgets import QFrame, QLabel, QPushButton, QToolButton

from studio.errors import StudioError
from studio.nodes.input import input_fields
from studio.project.entries import entries_of, sample_entries
from studio.project.format import MAIN, Team
from studio.runtime.home import Home
from studio.runtime.trace import DRILL
from studio.runtime.turn import asked
from studio.ui.chat.banner import Banner
from studio.ui.chat.estimate import Estimate
from studio.ui.chat.pinned import Pinned
from studio.ui.chat.question import Attachments, QuestionBox
from studio.ui.chat.recent import offer_runs
from studio.ui.chat.start_form import StartForm
from studio.ui.chat.tab_order import order_as_laid_out
from studio.ui.chat.transcript import Transcript
from studio.ui.document import Document
from studio.ui.drill.strip import ArmedStrip
from studio.ui.running.control import Control
from studio.ui.running.form import is_return
from studio.ui.running.steering import Steering
from studio.ui.text_boxes import exact_text
from studio.ui.widgets import Elided, button, column, frame, label, menu_button, row, say, tip
from studio.values import Json

_ROOM_FOR_ALL = 640


class Chat(QFrame):
    """`install` joins its buttons to their commands."""

    history_wanted = Signal()

    def __init__(
        self,
        document: Document,
        control: Control,
        commands: Steering,
        home: Home,
        review: Callable[[], object],
    ) -> None:
        super().__init__()
        self._document, self._control, self._watch = document, control, control.watch
        self._sent: str | None = None
        self._drilled: str | None = None
        self._wants_form = False
        self._is_just_opened = False
        self._run_id: str | None = None
        self._no_status = label()
        self.transcript, self.form, self.question = Transcript(control), StartForm(), QuestionBox()
        self.banner = Banner(document, control, commands, review)
        self._attachments, self._estimate = Attachments(home.pictures), Estimate(document)
        self._entered = Elided("", "hint")
        self._remark = label(wrap=True)
        self._remark.hide()
        self._to_form = button("", lambda: self._show_form(not self._wants_form), "link")
        self._form_line = frame(line := row(self._entered, self._to_form))
        line.setStretch(0, 1)

        self.run_button, self.rehearse_button = (
            button("Run", None, "primary", "run"),
            button("Rehearse", None, "quiet"),
        )
        self.stop_button = button("Stop", None, "quiet", "stop")
        self._pause = button("Pause", commands.pause.trigger, "quiet", "waiting")
        self._pause.setToolTip(tip("Let the steps at work finish, and start no more."))
        self.new_button, self.enlarge_button = QToolButton(), QToolButton()
        fill = partial(offer_runs, document, control, self.history_wanted.emit)
        runs = menu_button("Runs", fill, icon="history")
        tools = (self._attachments.picker, self.new_button, self.enlarge_button, runs)
        starting = row(
            self._estimate, self._pause, self.stop_button, self.rehearse_button, self.run_button, gap=4
        )
        buttons = frame(row(*tools, None, starting, gap=1), "asking")
        below = (
            self.banner,
            Pinned(document),
            ArmedStrip(document),
            self._attachments,
            self.question,
            self._form_line,
            buttons,
        )
        self.setLayout(
            whole := column(self.transcript, self.form, self._remark, *below, gap=5, margins=(12, 8, 10, 7))
        )
        whole.setStretch(0, 1)
        whole.setStretch(1, 1)

        for one in (self.run_button, self.rehearse_button):
            one.installEventFilter(self)
        self.question.got_files.connect(lambda paths: self.attach(*paths))
        for reading in (self.form.reading, self._attachments.reading):
            reading.remarked.connect(self._show_remark)
        document.opened.connect(self._remark.hide)
        self.question.recalled.connect(self._recall)
        self._file = document.file
        document.opened.connect(self.offer_sample)
        document.checked.connect(self._follow_project)
        document.changed.connect(self._follow_samples)
        control.turn_begun.connect(self._clear_question)
        control.drill_begun.connect(lambda: setattr(self, "_drilled", self._sent))
        for signal in (document.changed, document.faults.changed):
            signal.connect(lambda: setattr(self, "_drilled", None))
        control.turns.changed.connect(self._arrange)
        self._watch.restarted.connect(self._follow_run)
        self._watch.restarted.connect(self._show_state)
        self._watch.updated.connect(self._show_state)
        self._show_state()
        self._arrange()

    @property
    def status(self) -> QLabel:
        """Of the run on show."""
        return view.status if (view := self.transcript.shown) else self._no_status

    def run(self, *, rehearse: bool = False) -> None:
        """With nothing typed or attached, the last question is asked again."""
        if not self._document.is_checked:
            self._document.check_now()
        start = partial(self._control.start, rehearse=rehearse)
        self._sent = exact_text(self.question)
        self._remark.hide()
        if self.form.fields:
            self.form.submit("Rehearse" if rehearse else "Run", start, lambda: self._show_form(True))
        elif self._is_blank() and isinstance(last := self._last_input(), str):
            start(last)
        else:
            self._attachments.join(self._sent, start, rehearsal=rehearse)

    def _show_remark(self, text: str) -> None:
        say(self._remark, text, "hint")

    def attach(self, *paths: Path) -> None:
        if self.form.fields:
            self._show_form(True)
            self.form.take(paths)
        else:
            self._attachments.add(*paths)

    def enter(self) -> None:
        """Puts the cursor where the next run's input goes."""
        if self.form.fields:
            self._show_form(True)
        else:
            self.question.setFocus()

    def _is_blank(self) -> bool:
        return not self.question.toPlainText().strip() and self._attachments.is_empty

    def _last_input(self) -> Json:
        with contextlib.suppress(StudioError):
            if self._watch.run and self._watch.run.bench == DRILL and self._watch.is_ours:
                return self._watch.run.input
            if last := self._control.turns.last():
                return self._control.runtime.open(last).input
        return None

    def _recall(self) -> None:
        if isinstance(last := self._last_input(), str):
            self._set_question(asked(last).text)

    def _set_question(self, text: str) -> None:
        self.question.setPlainText(text)
        self.question.moveCursor(QTextCursor.MoveOperation.End)

    def _clear_question(self) -> None:
        """Unless the next one has been begun while files were read."""
        if exact_text(self.question) == self._sent:
            self.question.clear()
        self._attachments.clear()
        self._show_form(False)

    def offer_sample(self) -> None:
        document, sample = self._document, self._document.project.sample_input
        fields = input_fields(document.project.teams.get(MAIN, Team()))
        self._set_question(sample if isinstance(sample, str) else "")
        self._attachments.clear()
        self._is_just_opened = True
        self._file = document.file
        self.form.offer(fields, sample_entries(fields, sample, document.file))
        self._show_form(False)

    def _follow_run(self) -> None:
        run, form = self._watch.run, self.form
        if run is None or run.id == self._run_id:
            self._run_id = run.id if run else None
            return
        # The run that a project opens with remembers what was entered.
        if self._is_just_opened and run is self._watch.real and form.fields and form.is_untouched:
            form.offer(form.fields, form.typed() | entries_of(form.fields, run.input))
        self._run_id, self._is_just_opened = run.id, False
        self._show_form(False)

    def _follow_project(self) -> None:
        fields = input_fields(self._document.project.teams.get(MAIN, Team()))
        if tuple(fields) != tuple(self.form.fields):
            typed, names = self.form.typed(), [field.name for field in fields]
            gone, come = (
                [name for name in typed if name not in names],
                [name for name in names if name not in typed],
            )
            renamed = {come[0]: typed[gone[0]]} if len(gone) == len(come) == 1 else {}
            self.form.set_fields(fields, typed | renamed)
            self._attachments.clear()
        self.transcript.arrange()
        self._arrange()

    def _follow_samples(self) -> None:
        """An example that is saved gets its own copy of them."""
        if self._file == self._document.file:
            return
        form, sample = self.form, self._document.project.sample_input
        before, self._file = self._file, self._document.file
        old, new = (sample_entries(form.fields, sample, file) for file in (before, self._file))
        if moved := {
            name: new[name] for name, text in form.typed().items() if text == old.get(name) != new.get(name)
        }:
            form.offer(form.fields, form.typed() | moved)

    def _show_form(self, wanted: bool) -> None:
        was_hidden, self._wants_form = self.form.isHidden(), wanted
        self._arrange()
        if wanted and (was_hidden or not self.form.isAncestorOf(self.focusWidget() or self)):
            self.form.enter()

    def _arrange(self) -> None:
        has_form, has_turns = bool(self.form.fields), bool(self._control.turns.ids())
        shows_form = has_form and (self._wants_form or not has_turns)
        self.form.setVisible(shows_form)
        self.transcript.setVisible(not shows_form)
        self.question.setVisible(not has_form)
        self._attachments.picker.setVisible(not has_form)
        self._form_line.setVisible(has_form)
        self._entered.setText(
            "This team starts from a form." if shows_form else f"Next run: {self.form.in_brief()}"
        )
        self._to_form.setText("Back to the answers" if shows_form else "Change the form")
        self._to_form.setVisible(has_turns)
        if self._control.last_turn():
            self.question.setPlaceholderText("Ask a follow-up. The conversation goes on…")
        elif self._control.turns.last():
            self.question.setPlaceholderText("Ask another question, or press Run to repeat the last…")
        else:
            self.question.setPlaceholderText("Ask your team…")

    def _show_state(self) -> None:
        is_running = bool(self._watch.summary and self._watch.summary["status"] == "running")
        self._estimate.setVisible(not is_running or self.width() >= _ROOM_FOR_ALL)
        self._pause.setVisible(is_running)
        self.stop_button.setVisible(is_running)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_state()

    def focusNextPrevChild(self, forward: bool) -> bool:
        order_as_laid_out(self)
        return super().focusNextPrevChild(forward)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """A second Return, or one that is held down, must not pay for a second run."""
        focus = self.focusWidget() or self
        # A drill leaves its question in the box, for the next drill or for the real run.
        is_drilled = self._document.faults.all() and self._drilled == exact_text(self.question)
        is_new = focus is self.question and not (
            is_drilled or (self._is_blank() and self._control.turns.ids())
        )
        is_entry = self.form.isAncestorOf(focus) and not isinstance(focus, QPushButton)
        if is_return(event) and not event.isAutoRepeat() and (is_new or is_entry):
            self.run()
        elif event.key() == Qt.Key.Key_Escape:
            self.form.give_up()
        else:
            super().keyPressEvent(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Nor must a double click on Run."""
        return event.type() == QEvent.Type.MouseButtonDblClick
