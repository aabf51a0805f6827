"""The strip above the question that says why a run stands still, and offers the ways on."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame

from studio.runtime.revisiting import is_what_ran
from studio.runtime.trace import OF_A_CASE, Summary, bench_label
from studio.ui.document import Document
from studio.ui.running.control import Control
from studio.ui.running.steering import Steering
from studio.ui.widgets import button, label, row, shortened, tip


class Banner(QFrame):
    def __init__(
        self, document: Document, control: Control, commands: Steering, review: Callable[[], object]
    ) -> None:
        super().__init__()
        self.setProperty("role", "warning")
        self._watch, self._commands = control.watch, commands
        self._document = document
        self._held: dict[str, str] = {}
        """The title of each step that waits to start."""
        self._text = label(wrap=True)
        self._cancel = button("Cancel run", control.stop, "quiet")
        self._review = button("Review", review, "primary")
        self._resume = button("Resume", control.resume, "primary")
        self._step = button("Step", commands.step.trigger, "", "step")
        self._step.setToolTip(tip("Run one step, then pause again."))
        self._proceed = button("Continue", commands.proceed.trigger, "primary")
        self._retry = button("Retry", commands.retry.trigger, "primary", "retry")
        self._anew = button("Use my changes", control.fork, "quiet")
        self._anew.setToolTip(tip("Start a new run with them. It keeps the work that they do not affect."))
        buttons = (
            self._cancel,
            self._anew,
            self._review,
            self._resume,
            self._step,
            self._proceed,
            self._retry,
        )
        line = row(self._text, *buttons, gap=6, margins=(12, 5, 5, 5))
        line.setStretch(0, 1)
        self.setLayout(line)
        self._watch.restarted.connect(self._held.clear)
        self._watch.restarted.connect(self.hide)
        self._watch.updated.connect(self._follow)
        document.checked.connect(self._follow)
        self.hide()

    def _follow(self) -> None:
        if (summary := self._watch.summary) is None:
            return
        for step in self._watch.changed_steps:
            if step["state"] == "paused":
                self._held[step["step"]] = step["title"]
            else:
                self._held.pop(step["step"], None)
        status, asks = summary["status"], summary["asks"]
        is_outdated = (
            status == "paused"
            and self._watch.run is self._watch.real
            and not is_what_ran(self._document.project, summary["about"])
        )
        words, bench = self._words(summary), bench_label(summary["about"])
        words = f"{bench}: " * bool(bench and words) + words
        self._text.setText("This run lacks your changes." if is_outdated else words)
        self._anew.setVisible(is_outdated)
        self._cancel.setVisible(status != "failed" and not is_outdated)
        self._review.setVisible(bool(asks))
        self._resume.setVisible(status == "interrupted" and not asks and bench not in OF_A_CASE)
        self._step.setVisible(status == "paused")
        self._proceed.setVisible(status == "paused")
        self._retry.setVisible(status == "failed")
        self.setVisible(bool(self._text.text()))

    def _words(self, summary: Summary) -> str:
        if asks := summary["asks"]:
            more = f", and {len(asks) - 1} more" if len(asks) > 1 else ""
            what = "answer" if asks[0]["question"].get("fields") else "decision"
            return f"{shortened(asks[0]['title'], 40)} is waiting for your {what}{more}."
        match summary["status"]:
            case "paused":
                titles = list(self._held.values())
                more = f", and {len(titles) - 1:,} more" if len(titles) > 1 else ""
                return f"Paused before {shortened(titles[0], 40)}{more}." if titles else "Paused."
            case "failed" if self._watch.run is self._watch.real:
                return "A retry takes your changes, and keeps what went well."
            case "interrupted" if bench_label(summary["about"]) in OF_A_CASE:
                return "This run was interrupted. Run its case again."
            case "interrupted" if summary["error"]:
                return summary["error"]["message"]
            case "interrupted":
                return "This run was interrupted. Its finished steps will not be repeated."
        return ""
