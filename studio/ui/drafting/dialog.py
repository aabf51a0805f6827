"""The dialog that leads from a description to a preview, and from there to an accepted draft."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QKeyEvent
from PySide6.QtWidgets import QProgressBar, QRadioButton, QSizePolicy

from studio.errors import StudioError
from studio.project.adopting import earlier_name
from studio.project.check_models import flaw_of
from studio.project.format import DEFAULT_MODEL, FORMAT, MAIN, Model, Project
from studio.runtime.amounts import counted
from studio.runtime.drafting import asking
from studio.runtime.drafting.draft import Draft
from studio.runtime.job import Job
from studio.ui.dialogs import Dialog
from studio.ui.drafting import accepting
from studio.ui.drafting.description import Description
from studio.ui.drafting.preview import Preview, line_of
from studio.ui.extensions.bench import Errand
from studio.ui.widgets import Elided, button, column, frame, label, row, say, show_progress

if TYPE_CHECKING:
    from studio.ui.window import Window

_TITLE = "Draft with words"
_NARROW = 660
_WIDE = QSize(1400, 860)


class DraftDialog(Dialog):
    """Not modal, since a model can take minutes. It is only ever hidden, so the words outlast it."""

    def __init__(self, window: "Window") -> None:
        super().__init__(window, _TITLE, _NARROW)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
        self._window, self._document = window, window.document
        self._draft: Draft | None = None
        self._errand = Errand(self)
        self._description = Description(window.document, window.runtime)
        how = "Say what the team should do. You see the draft before anything changes."
        self._heading = frame(column(label(_TITLE, "title"), label(how, "hint", wrap=True), gap=4))
        self._bar, self._stage = QProgressBar(textVisible=False), Elided("", "hint")
        self._bar.setAccessibleName("Progress")
        self._stop = button("Stop", self._errand.stop, "", "stop")
        self._working = frame(row(column(self._bar, self._stage, gap=4), self._stop, gap=14))
        self._notice = label(wrap=True)
        self._preview = Preview()
        self._preview.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._here, self._anew = QRadioButton("Put it in this project"), QRadioButton("Start a new project")
        self._where = frame(row(self._here, self._anew, None, gap=18))
        self._consequences = label(role="hint", wrap=True)
        self._outlook = frame(column(self._where, self._consequences, gap=4))
        self._leave = button("Cancel", self.reject)
        self._begin = button("Draft", self._ask, "primary")
        self._accept = button("Accept", self._take, "primary")
        ending = row(self._outlook, None, self._leave, self._begin, self._accept)
        ending.setStretch(0, 1000)
        for one in (self._leave, self._accept):
            ending.setAlignment(one, Qt.AlignmentFlag.AlignBottom)
        self._ending = frame(ending)
        self.arrange(
            self._heading,
            self._description,
            self._notice,
            self._preview,
            buttons=[self._working, self._ending],
        )
        self._accept.setDefault(True)
        self._description.words.sent.connect(self._ask)
        self._description.words.textChanged.connect(self._allow)
        self._errand.changed.connect(self._follow_errand)
        self._anew.toggled.connect(self._foretell)
        window.document.changed.connect(self._foretell)
        window.closing.connect(self.reject)
        self.finished.connect(self._errand.stop)

    def present(self) -> None:
        if self.isHidden():
            # On Home, everything else starts a new project too.
            (self._anew if self._window.page == "Home" else self._here).setChecked(True)
            self._notice.hide()
            self._show_draft(None)
            self.show()
            # Only now do the layouts know what is hidden.
            self._take_room()
            self._description.words.setFocus()
        self.raise_()
        self.activateWindow()

    def fit(self) -> None:
        """A preview has the room that it was given, whatever is said above it."""
        if self._draft is None:
            super().fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self._errand.is_busy:
            self._errand.stop()
        else:
            super().keyPressEvent(event)

    def _ask(self) -> None:
        text, model = self._description.text, self._description.model
        if not text or self._errand.is_busy:
            return
        self._say("")
        if flaw := flaw_of(model):
            self._say(f"This model {flaw.replace(' (base_url)', '')}")
            return

        def begin() -> None:
            self._errand.result = None
            try:
                self._errand.start(partial(asking.draft, self._window.runtime, text, model))
            except StudioError as error:
                self._say(error.message)

        self._window.control.when_ready(_job_for(model), begin, self)

    def _follow_errand(self) -> None:
        errand, was_busy = self._errand, not self._working.isHidden()
        self._stage.setText(f"{errand.progress or 'Starting'}… You can go on working meanwhile.")
        show_progress(self._bar, errand.progress)
        if errand.is_busy == was_busy:
            return
        # The focus would otherwise fall from a control that goes to whichever comes next.
        self._description.words.setFocus()
        if errand.is_busy:
            self._speak("Drafting. Escape stops it.")
        elif errand.result:
            self._show_draft(errand.result)
            self._preview.enter()
            self._speak(f"The draft is ready, with {counted(len(errand.result.steps), 'step')}.")
        self._allow()
        self._say(errand.error)

    def _allow(self) -> None:
        is_busy = self._errand.is_busy
        self._working.setVisible(is_busy)
        self._ending.setVisible(not is_busy)
        self._description.set_busy(is_busy)
        self._begin.setEnabled(not is_busy and bool(self._description.text))
        self._accept.setEnabled(not is_busy and self._draft is not None)

    def _show_draft(self, draft: Draft | None) -> None:
        had_one, self._draft = self._draft is not None, draft
        for one in (self._preview, self._outlook, self._accept):
            one.setVisible(draft is not None)
        for one in (self._heading, self._begin):
            one.setVisible(draft is None)
        self._description.set_low(draft is not None)
        self._leave.setText("Discard" if draft else "Cancel")
        self._allow()
        self._foretell()
        if draft and not had_one:
            self._take_room()

    def _take_room(self) -> None:
        if self._draft is None:
            self.resize(_NARROW, self.height())
        self.fit()
        screen = self._window.screen().availableGeometry()
        room = self._window.size().boundedTo(screen.size()) - QSize(60, 70)
        area = QRect(self.pos(), _WIDE.boundedTo(room) if self._draft else self.size())
        area.moveCenter(self._window.geometry().center())
        area.moveLeft(max(screen.left(), min(area.left(), screen.right() - area.width())))
        area.moveTop(max(screen.top() + 30, min(area.top(), screen.bottom() - area.height())))
        self.setGeometry(area)

    @property
    def _is_for_a_new_project(self) -> bool:
        return not self._where.isHidden() and self._anew.isChecked()

    def _foretell(self) -> None:
        """The project can be edited, or another opened, while the preview is up."""
        if (draft := self._draft) and self.isVisible():
            project = self._document.project
            self._where.setVisible(bool(earlier_name(project, draft.project)))
            as_new = self._is_for_a_new_project
            self._preview.show_draft(accepting.as_it_would_be(project, draft, as_new=as_new))
            text = accepting.consequences(project, draft, as_new=as_new)
            self._consequences.setText(text)
            self._accept.setAccessibleDescription(text)

    def _take(self) -> None:
        draft, as_new = self._draft, self._is_for_a_new_project
        assert draft

        def take() -> None:
            self.accept()
            self._window.come_forward()
            accepting.accept(self._window, draft, as_new=as_new)

        if as_new:
            self._window.files.when_saved(take)
        else:
            take()

    def _say(self, text: str) -> None:
        say(self._notice, line_of(text))
        self._speak(text)
        self.fit()

    def _speak(self, text: str) -> None:
        if text and QAccessible.isActive():
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))


def _job_for(model: Model) -> Job:
    """One that wants what asking this model wants, and nothing else."""
    nodes = {kind: {"kind": kind} for kind in ("input", "agent", "output")}
    team = {"nodes": nodes, "edges": [{"from": "input", "to": "agent"}, {"from": "agent", "to": "output"}]}
    data = {"format": FORMAT, "models": {DEFAULT_MODEL: model}, "teams": {MAIN: team}}
    return Job(Project.model_validate(data))
