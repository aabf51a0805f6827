"""Starts, forks, answers, pauses, resumes and stops runs, after asking for whatever they need."""

from collections.abc import Callable, Collection

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from studio.errors import StepError, StudioError
from studio.project.edits import rehearsed
from studio.project.format import MAIN
from studio.runtime import grants
from studio.runtime.first_use import missing_offers
from studio.runtime.intake import input_fields
from studio.runtime.job import InvalidProjectError, Job
from studio.runtime.readiness import require_keys
from studio.runtime.run import Run
from studio.runtime.runs import Runtime
from studio.ui.dialogs import ask, in_background, tell
from studio.ui.document import Document
from studio.ui.models.fetch import FetchDialog
from studio.ui.running.start_form import StartDialog
from studio.ui.running.watch import Watch
from studio.values import Json


class Control(QObject):
    refused = Signal(object)
    """The project has errors. Carries the first."""

    def __init__(self, window: QWidget, document: Document, runtime: Runtime) -> None:
        super().__init__(window)
        self._window, self._document, self._runtime = window, document, runtime
        self.watch = Watch(self)
        self._typed: dict[str, str] = {}
        """What the form for the team's input held last."""
        document.opened.connect(self._typed.clear)
        document.breakpoints_changed.connect(self._pass_breakpoints)
        self.watch.troubled.connect(lambda message: tell(window, "The run cannot go on", message))

    def start(self, question: str, *, rehearse: bool = False) -> None:
        """If the team's Input has fields, a form takes the place of the question."""
        document = self._document
        if (job := self._job(rehearse)) is None:
            return

        def with_input(value: Json) -> None:
            def begin() -> Run:
                return self._runtime.start(
                    job,
                    value,
                    file=document.path,
                    grants=document.grants,
                    breakpoints=document.breakpoints,
                )

            self._launch(job, begin)

        if fields := input_fields(job.project.teams[job.team]):
            dialog = StartDialog(
                self._window, "Rehearse" if rehearse else "Run", fields, self._typed, with_input
            )
            dialog.finished.connect(lambda: self._typed.update(dialog.form.typed()))
            dialog.open()
        else:
            with_input(question)

    def fork(self, again: Collection[str] = ()) -> None:
        """Runs the project as it is now, reusing what the run on show did, except in the steps named."""
        document, parent, summary = self._document, self.watch.run, self.watch.summary
        if parent is None or summary is None:
            return
        try:
            job = self._job(parent.job.project.rehearsal, summary["team"])
        except StudioError as error:
            self._failed(error)
            return
        if job is None:
            return

        def begin() -> Run:
            return self._runtime.fork(
                parent,
                job,
                again=again,
                file=document.path,
                grants=document.grants,
                breakpoints=document.breakpoints,
            )

        self._launch(job, begin)

    def _job(self, rehearse: bool, team: str = MAIN) -> Job | None:
        self._document.check_now()
        try:
            return Job.checked(
                rehearsed(self._document.project) if rehearse else self._document.project, team
            )
        except InvalidProjectError as error:
            self.refused.emit(error.problems[0])
            return None

    def _launch(self, job: Job, make: Callable[[], Run]) -> None:
        document = self._document

        def begin() -> None:
            self.watch.show(make())

        def allow() -> None:
            document.grants |= set(job.wants)
            if document.path:
                grants.remember(self._runtime.home, document.path, job.wants)
            self._with_models(job, begin)

        if wanted := [want for want in job.wants if want not in document.grants]:
            text = (
                "It wants to:\n"
                + "".join(f"\n•  {job.in_words(want)}" for want in wanted)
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

    def pause(self) -> None:
        if run := self.watch.run:
            self._trying(run.pause)
            self.watch.pull()

    def proceed(self) -> None:
        if run := self.watch.run:
            self._go_on(run, run.proceed)

    def single_step(self) -> None:
        if run := self.watch.run:
            self._go_on(run, run.single_step)

    def _pass_breakpoints(self) -> None:
        """A message would wake a run that nobody owns, so that one gets them when it goes on."""
        if (run := self.watch.run) and self.watch.is_ours and run.has_owner:
            self._trying(lambda: run.set_breakpoints(self._document.breakpoints))
            self.watch.pull()

    def stop(self) -> None:
        if run := self.watch.run:
            self._trying(run.cancel)
            self.watch.pull()

    def show_stored(self, run_id: str, *, is_ours: bool) -> None:
        self._trying(lambda: self.watch.show(self._runtime.open(run_id), is_ours=is_ours))

    def _go_on(self, run: Run, action: Callable[[], object]) -> None:
        def act() -> None:
            # A stored run may lack breakpoints that the cards show, or be paused with others of its own.
            is_paused = self.watch.summary and self.watch.summary["status"] == "paused"
            if run is self.watch.run and self.watch.is_ours and (is_paused or self._document.breakpoints):
                run.set_breakpoints(self._document.breakpoints)
            action()
            self.watch.pull()

        if run.has_owner:
            self._trying(act)
            return
        in_background(
            self,
            lambda: require_keys(run.job, self._runtime.secrets),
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
