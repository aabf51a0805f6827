"""Starts, answers, resumes and stops runs, after asking for whatever they need."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from studio.errors import StepError, StudioError
from studio.project.edits import rehearsed
from studio.runtime import grants
from studio.runtime.first_use import missing_offers
from studio.runtime.job import InvalidProjectError, Job
from studio.runtime.runs import Run, Runtime
from studio.ui.dialogs import ask, in_background, tell
from studio.ui.document import Document
from studio.ui.models.fetch import FetchDialog
from studio.ui.running.watch import Watch
from studio.values import Json


class Control(QObject):
    refused = Signal(object)
    """The project has errors. Carries the first."""

    def __init__(self, window: QWidget, document: Document, runtime: Runtime) -> None:
        super().__init__(window)
        self._window, self._document, self._runtime = window, document, runtime
        self.watch = Watch(self)
        self.watch.troubled.connect(lambda message: tell(window, "The run cannot go on", message))

    def start(self, question: str, *, rehearse: bool = False) -> None:
        document = self._document
        document.check_now()
        try:
            job = Job.checked(rehearsed(document.project) if rehearse else document.project)
        except InvalidProjectError as error:
            self.refused.emit(error.problems[0])
            return

        def begin() -> None:
            self.watch.show(self._runtime.start(job, question, file=document.path, grants=document.grants))

        def allow() -> None:
            document.grants |= set(job.wants)
            if document.path:
                grants.remember(self._runtime.home, document.path, job.wants)
            self._with_models(job, begin)

        if wanted := [want for want in job.wants if want not in document.grants]:
            text = (
                "It wants to:\n"
                + "".join(f"\n•  {want}" for want in wanted)
                + "\n\nAllow this only if you trust its author."
            )
            choices = (("Allow and run", lambda: self._trying(allow)), ("Do not run", None))
            ask(self._window, "Trust this project?", text, *choices)
        else:
            self._trying(lambda: self._with_models(job, begin))

    def decide(self, run: Run, ask_id: str, answer: Json) -> None:
        self._go_on(run, lambda: run.decide(ask_id, answer))

    def resume(self) -> None:
        if run := self.watch.run:
            self._go_on(run, run.resume)

    def stop(self) -> None:
        if run := self.watch.run:
            self._trying(run.cancel)
            self.watch.pull()

    def show_stored(self, run_id: str, *, is_ours: bool) -> None:
        self._trying(lambda: self.watch.show(self._runtime.open(run_id), is_ours=is_ours))

    def _go_on(self, run: Run, action: Callable[[], object]) -> None:
        def act() -> None:
            action()
            self.watch.pull()

        if run.has_owner:
            self._trying(act)
            return
        in_background(
            self,
            lambda: self._runtime.secrets.require_keys(run.job.models),
            lambda _: self._trying(lambda: self._with_models(run.job, act)),
            self._failed,
        )

    def _with_models(self, job: Job, then: Callable[[], None]) -> None:
        missing = missing_offers(job, self._runtime.library)
        if not missing:
            then()
            return
        name, offer = missing[0]
        dialog = FetchDialog(self._window, self._runtime.library, offer if name else None)
        dialog.accepted.connect(lambda: self._trying(lambda: self._with_models(job, then)))
        dialog.open()

    def _trying(self, action: Callable[[], object]) -> None:
        try:
            action()
        except StudioError as error:
            self._failed(error)

    def _failed(self, error: StudioError | StepError) -> None:
        tell(self._window, "The run cannot go on", error.message)
