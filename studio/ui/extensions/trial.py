"""Try it: runs one tool of an extension with arguments that the user enters."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QPlainTextEdit, QProgressBar

from studio.errors import StudioError
from studio.extensions.kind import Tool
from studio.runtime.trace import Summary
from studio.runtime.trial import trial_job
from studio.ui.approvals.arguments import ArgumentsForm
from studio.ui.approvals.words import outline
from studio.ui.dialogs import Dialog
from studio.ui.extensions.bench import Bench, Errand
from studio.ui.extensions.names import looks_of
from studio.ui.running.aside import Aside
from studio.ui.running.made import file_entry
from studio.ui.running.strip import Strip
from studio.ui.text_boxes import set_any_text
from studio.ui.widgets import (
    button,
    column,
    combo_box,
    empty,
    frame,
    label,
    labelled,
    say,
    shortened,
    show_progress,
)

_SHOWN = 200_000


def try_out(bench: Bench, name: str) -> None:
    if job := bench.job(name):
        bench.control.when_ready(job, lambda: TrialDialog(bench, name).open())


class TrialDialog(Dialog):
    def __init__(self, bench: Bench, name: str) -> None:
        super().__init__(bench.widget, "Try it", 580)
        self._bench, self._name = bench, name
        self._tools: list[Tool] = []
        self._form: ArgumentsForm | None = None
        self._listing = Errand(self)
        self._watch = Aside(self)
        self._choice = combo_box()
        self._choice.setMaxVisibleItems(14)
        self._about = label(role="hint", wrap=True)
        self._effect = label("This is for real: the tool may change something.", "warning", wrap=True)
        self._arguments = column()
        self._asking = frame(
            column(
                column(labelled("Tool", self._choice), self._about, gap=5),
                self._arguments,
                self._effect,
                gap=14,
            )
        )
        self._bar = QProgressBar(maximum=0, textVisible=False)
        self._notice = label(wrap=True)
        self._warnings = label(wrap=True)
        self._answer = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self._answer.setMinimumHeight(120)
        self._files = Strip("Files")
        self._result = frame(column(labelled("Result", self._answer), self._files))
        self._run = button("Run the tool", self._start, "primary", "run")
        self._stop = button("Stop", self._cancel, "", "stop")
        self._again = button("Try again", self._list, "primary", "retry")
        self._review = button("Review", self._watch.inbox.review, "primary")
        self.arrange(
            label(f"Try {shortened(looks_of(bench.document.project, name)[1], 50)}", "title", wrap=True),
            self._asking,
            self._bar,
            self._notice,
            self._warnings,
            self._result,
            buttons=[None, button("Close", self.reject), self._stop, self._again, self._review, self._run],
        )
        self._choice.activated.connect(self._show_tool)
        self._listing.changed.connect(self._listed)
        self._watch.updated.connect(self._show)
        self._watch.troubled.connect(self._complain)
        self.finished.connect(self._listing.stop)
        self._list()

    def showEvent(self, event: QShowEvent) -> None:
        """It grows downwards as its parts arrive, so it begins near the top."""
        super().showEvent(event)
        if not event.spontaneous():
            window = self._bench.widget.window().geometry()
            self.move(window.center().x() - self.width() // 2, window.top() + 50)

    def _list(self) -> None:
        if trial := self._bench.trial(self._name):
            self._listing.begin(trial, lambda trial, progress: trial.tools(progress))

    def _listed(self) -> None:
        if self._listing.result and not self._tools:
            self._tools = self._listing.result
            self._choice.addItems([shortened(tool.name, 70) for tool in self._tools])
            self._show_tool(0)
        self._show()

    def _show_tool(self, at: int) -> None:
        tool = self._tools[at]
        say(self._about, shortened(tool.description, 300), "hint")
        self._effect.setVisible(tool.changes_world)
        empty(self._arguments)
        self._form = ArgumentsForm(tool.parameters, room_for_others=560)
        self._arguments.addWidget(self._form)
        self._form.show()
        self._form.resized.connect(self.fit)
        self._watch.show(None)
        self._show()
        self._form.enter()

    def _start(self) -> None:
        if self._form is None or (arguments := self._form.arguments()) is None:
            return
        document, tool = self._bench.document, self._tools[self._choice.currentIndex()]
        try:
            job = trial_job(document.project, self._name, tool.name)
            run = self._bench.runtime.start(job, arguments, file=document.file, grants=document.allowed)
        except StudioError as error:
            self._complain(error.message)
        else:
            self._watch.show(run)

    def _cancel(self) -> None:
        self._listing.stop()
        self._watch.cancel()

    def _complain(self, text: str) -> None:
        say(self._notice, text)
        self.fit()

    def _show(self) -> None:
        run, summary, listing = self._watch.run, self._watch.summary, self._listing
        is_busy, is_asking = listing.is_busy or self._watch.is_running, bool(summary and summary["asks"])
        is_done = bool(summary and summary["status"] == "completed")
        self._asking.setVisible(bool(self._tools))
        self._choice.setEnabled(not is_busy)
        self._bar.setVisible(is_busy and not is_asking)
        self._stop.setVisible(is_busy)
        self._review.setVisible(is_asking)
        self._run.setVisible(bool(self._tools) and not is_busy)
        self._again.setVisible(listing.result is None and not is_busy)
        self._result.setVisible(is_done)
        say(self._notice, *(_standing(summary) if summary else self._before_a_run()))
        show_progress(self._bar, self._notice.text())
        warnings = dict.fromkeys(summary["warnings"] if summary else ())
        say(self._warnings, shortened(" ".join(warnings), 500), "warning")
        if run and summary and is_done:
            text = outline(summary["output"])
            set_any_text(
                self._answer, text[:_SHOWN] + "\n\n(Only the start is shown.)" * (len(text) > _SHOWN)
            )
            self._files.show_entries([file_entry(self, path) for path in run.files()])
        self.fit()

    def _before_a_run(self) -> tuple[str, str]:
        listing = self._listing
        if listing.is_busy:
            return shortened(listing.progress or "Finding its tools…", 200), "hint"
        if listing.result is None:
            return (listing.error[:1500], "error") if listing.error else ("Stopped.", "hint")
        return (
            "" if self._tools else "As it is set, it has no tool to try. It works when its agent runs.",
            "note",
        )


def _standing(summary: Summary) -> tuple[str, str]:
    if summary["error"]:
        return summary["error"]["message"][:1500], "error"
    if summary["asks"]:
        return "It is waiting for your answer.", "hint"
    words = {"completed": "", "cancelled": "Stopped."}
    return words.get(summary["status"], summary["progress"] or "Working…"), "hint"
