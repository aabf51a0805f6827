"""The dialog in which one node runs by itself: what it gets on the left, and what it gives on the right."""

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from studio.errors import StudioError
from studio.runtime.alone import Alone, Arrival, Surroundings, alone
from studio.runtime.runs import Runtime
from studio.runtime.telling.counterparts import counterparts
from studio.runtime.trace import Gave
from studio.ui.approvals.arguments import ArgumentsForm
from studio.ui.approvals.words import outline
from studio.ui.dialogs import Dialog
from studio.ui.document import Document
from studio.ui.running.aside import Aside
from studio.ui.running.control import Control
from studio.ui.text_boxes import set_any_text
from studio.ui.widgets import button, column, label, labelled, row, say, shortened

_SHOWN = 200_000


class AloneDialog(Dialog):
    """Not modal, so that the node's settings can be changed between tries."""

    def __init__(
        self,
        parent: QWidget,
        document: Document,
        control: Control,
        runtime: Runtime,
        node: str,
        given: Surroundings,
    ) -> None:
        super().__init__(parent, "Run alone", 700)
        self._document, self._control, self._runtime, self._given = document, control, runtime, given
        self._place = (document.team_name, node)
        self._project = document.project
        self._watch = Aside(self)
        self._step = ""
        self._gave: Gave | None = None
        self._titles: list[str] = []
        for source, _ in given.arrivals:
            title = f"From {document.team.title_of(source)}" if source else "What it gets"
            self._titles.append(f"{title} ({len(self._titles) + 1})" if title in self._titles else title)
        self._form = ArgumentsForm(
            {}, {title: one.value for title, one in zip(self._titles, given.arrivals, strict=True)}
        )
        self._result = QPlainTextEdit(readOnly=True, tabChangesFocus=True, placeholderText="Press Run it.")
        self._result.setMinimumHeight(230)
        self._notice = label(wrap=True)
        self._run = button("Run it", self._start, "primary", "run")
        self._stop = button("Stop", self._watch.cancel, "", "stop")
        self._review = button("Review", self._watch.inbox.review, "primary")
        self._pin = button("Pin this result", self._pin_result, "", "pin")
        sides = row(column(self._form, None), labelled("Result", self._result), gap=18)
        sides.setStretch(0, 1)
        sides.setStretch(1, 1)
        how = "No other node runs, but this one runs for real. You can change its settings and run it again."
        heading = label(f"Run {shortened(document.team.title_of(node), 50)} alone", "title")
        self.arrange(
            column(heading, label(how, "hint", wrap=True), gap=4),
            sides,
            self._notice,
            buttons=[self._pin, None, button("Close", self.reject), self._stop, self._review, self._run],
        )
        self._watch.updated.connect(self._show)
        self._watch.troubled.connect(self._complain)
        document.changed.connect(self._follow_node)
        document.opened.connect(self.reject)
        self._show()

    def _follow_node(self) -> None:
        """An id follows its title, so the node and those before it may have new ones."""
        before, self._project = self._project, self._document.project
        if before is self._project:
            return
        now = counterparts(before, self._project)
        if (place := now.get(self._place)) is None:
            self.reject()
            return
        self._given = self._given.renamed(
            {old[1]: new[1] for old, new in now.items() if old[0] == self._place[0]}
        )
        self._place = place

    def _start(self) -> None:
        if (typed := self._form.arguments()) is None:
            return
        project, arrivals = self._document.project, self._given.arrivals
        arrivals = [
            Arrival(one.source, typed.get(title, ""))
            for title, one in zip(self._titles, arrivals, strict=True)
        ]
        try:
            trial = alone(project, *self._place, self._given._replace(arrivals=arrivals))
        except StudioError as error:
            self._complain(error.message)
        else:
            self._control.when_ready(trial.job, lambda: self._begin(trial))

    def _begin(self, trial: Alone) -> None:
        document, self._step = self._document, trial.step
        self._watch.show(
            self._runtime.start(
                trial.job, trial.request, file=document.file, grants=document.allowed, pinned=trial.pins
            )
        )

    def _pin_result(self) -> None:
        self._document.pins.set(*self._place, self._gave)
        self.accept()

    def _complain(self, text: str) -> None:
        say(self._notice, text)
        self.fit()

    def _show(self) -> None:
        run, summary, is_running = self._watch.run, self._watch.summary, self._watch.is_running
        detail = run.detail(self._step) if run and not is_running else None
        self._gave = detail["gave"] if detail else None
        self._run.setVisible(not is_running)
        self._stop.setVisible(is_running)
        self._review.setVisible(bool(summary and summary["asks"]))
        self._pin.setVisible(self._gave is not None)
        if self._gave:
            self._write(outline(self._gave["value"]))
        elif summary:
            own = [step["text"] for step in self._watch.changed_steps if step["step"] == self._step]
            self._result.setPlaceholderText("Working…" if is_running else "It gave no result.")
            if own or not is_running:
                self._write("".join(own) if is_running else "")
        if summary and summary["error"]:
            say(self._notice, summary["error"]["message"][:1500])
        else:
            port = self._gave["port"] if self._gave else "out"
            say(self._notice, f"It goes on by the port “{port}”." * (port != "out"), "note")
        self.fit()

    def _write(self, text: str) -> None:
        set_any_text(self._result, text[:_SHOWN] + "\n\n(Only the start is shown.)" * (len(text) > _SHOWN))
