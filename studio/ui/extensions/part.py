"""What a kind may add to its page: the result of one of its actions, and the button that runs it."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QVBoxLayout, QWidget

from studio.project.format import Extension
from studio.runtime.trial import Trial
from studio.ui.dialogs import tell
from studio.ui.extensions.bench import Bench, Errand
from studio.ui.widgets import button, column, empty, frame, label, row, say, shortened, show_progress
from studio.values import Json

_PROBLEMS_SHOWN = 5


class Part(QFrame):
    title: ClassVar[str]
    action: ClassVar[str]
    verb: ClassVar[str]
    doing: ClassVar[str]
    follows: ClassVar[str]
    """The setting below which it stands."""
    starts_when_shown: ClassVar[bool] = False
    replaces: ClassVar[tuple[str, ...]] = ()
    """Settings that it edits itself."""

    def __init__(self, bench: Bench, name: Callable[[], str]) -> None:
        super().__init__()
        self.bench, self.document, self._name = bench, bench.document, name
        self.commands: Sequence[QWidget] = ()
        """They stand beside "Try it"."""
        self._shown: object = None
        self._started: Errand | None = None
        self._start = button(self.verb, self.start, "link")
        self._stop = button("Stop", lambda: self.errand.stop(), "link")
        self._stop.setAccessibleName(f"Stop {self.doing.rstrip('…').lower()}")
        self._bar = QProgressBar(maximum=0, textVisible=False)
        self._notice = label(wrap=True)
        self._content = frame(column())
        self.heading = row(label(self.title, "strong"), None, self._start, self._stop, gap=4)
        self.setLayout(column(self.heading, self._bar, self._notice, self._content, gap=6))
        bench.changed.connect(self.refresh)

    @staticmethod
    def subject(extension: Extension) -> object:
        """What its result depends on."""
        raise NotImplementedError

    @classmethod
    def begin(cls, errand: Errand, trial: Trial, request: Json = None) -> None:
        errand.begin(trial, lambda trial, progress: trial.act(cls.action, request, progress))

    def applies(self) -> bool:
        return True

    def fill(self, box: QVBoxLayout, result: Json) -> None:
        """The result is None until there is one."""
        raise NotImplementedError

    @property
    def name(self) -> str:
        return self._name()

    @property
    def settings(self) -> dict[str, Json]:
        return self.document.project.extensions[self.name].settings

    @property
    def errand(self) -> Errand:
        return self.bench.errand(self.name, self.subject)

    def start(self) -> None:
        errand = self.errand
        self.bench.with_trial(self.name, lambda trial: self.begin(errand, trial))

    def is_current(self) -> bool:
        """A page that has been replaced lives on for a moment."""
        return (chip := self.document.selection.chip) is not None and chip.name == self.name

    def refresh(self) -> None:
        if not self.is_current():
            return
        self.setVisible(self.applies())
        errand = self.errand
        if self.starts_when_shown and self.applies() and errand is not self._started:
            self._started = errand
            # The edit that led here may yet be noted as the user's own choice.
            QTimer.singleShot(0, self, self.start_unasked)
        self._start.setVisible(not errand.is_busy)
        self._stop.setVisible(errand.is_busy)
        self._bar.setVisible(errand.is_busy)
        if errand.is_busy:
            show_progress(self._bar, errand.progress)
            say(self._notice, shortened(errand.progress or self.doing, 200), "hint")
        else:
            say(self._notice, errand.error[:2000])
        is_quiet = errand.result is None and (errand.is_busy or bool(errand.error)) and not self.replaces
        self._content.setVisible(not is_quiet)
        if self._shown != (shown := (errand, errand.result)):
            self._shown = shown
            self.refill()

    def refill(self) -> None:
        layout, box = self._content.layout(), column(gap=6)
        assert layout is not None
        empty(layout)
        self.fill(box, self.errand.result)
        layout.addWidget(frame(box))

    def start_unasked(self) -> None:
        if self.is_current() and self.applies() and (trial := self.bench.trial(self.name)):
            self.begin(self.errand, trial)

    def add_problems(self, box: QVBoxLayout, problems: Sequence[str]) -> None:
        for problem in problems[:_PROBLEMS_SHOWN]:
            box.addWidget(label(shortened(problem, 400), "warning", wrap=True))
        if len(problems) > _PROBLEMS_SHOWN:
            text = "\n\n".join(problems)
            show_all = button(f"Show all {len(problems):,}", lambda: tell(self, "Problems", text), "link")
            box.addLayout(row(show_all, None))
