"""The dialog that shows what is about to go out, and takes the decision."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit, QWidget

from studio.errors import StudioError
from studio.runtime.trace import Ask, approval, is_editable, rejection, shown
from studio.ui.dialogs import Dialog
from studio.ui.running.control import Control
from studio.ui.text_boxes import exact_text
from studio.ui.widgets import button, column, label, labelled, row, say, shortened
from studio.values import Json


class ApprovalDialog(Dialog):
    def __init__(
        self, parent: QWidget, ask: Ask, rehearsal: bool, draft: str | None, decide: Callable[[Json], None]
    ) -> None:
        super().__init__(parent, "Approval", 560)
        self.ask, self._decide = ask, decide
        self.editor = QPlainTextEdit(readOnly=not is_editable(ask), tabChangesFocus=True)
        self.editor.setMinimumHeight(190)
        self.editor.setPlainText(shown(ask))
        self._unedited = exact_text(self.editor)
        if draft is not None:
            self.editor.setPlainText(draft)
        self.reason = QLineEdit(placeholderText="Optional")
        self.notice = label(wrap=True)
        self.notice.hide()
        self.approve = button("Approve", self._approve, "primary", "done")
        self.reject_button = button(
            "Reject", lambda: self._finish(rejection(self.reason.text())), "danger", "close"
        )
        who = row(label(f"{shortened(ask['title'], 50)} asks", "hint"), None)
        if rehearsal:
            who.addWidget(label("Rehearsal", "badge"))
        hint = "You can edit it. What stands here is exactly what goes on." if is_editable(ask) else ""
        self.arrange(
            column(who, label(ask["question"]["prompt"][:600], "title", wrap=True), gap=4),
            labelled("Content", self.editor, hint),
            labelled("Reason, if you reject", self.reason),
            self.notice,
            buttons=[button("Decide later", self.reject, "quiet"), None, self.reject_button, self.approve],
        )
        # It may open while the user types elsewhere, so no field or button takes keys until it is chosen.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFocus()

    def edited(self) -> str | None:
        return text if (text := exact_text(self.editor)) != self._unedited else None

    def _approve(self) -> None:
        try:
            self._finish(approval(self.ask, self.edited()))
        except StudioError as error:
            say(self.notice, error.message)

    def _finish(self, answer: Json) -> None:
        self.accept()
        self._decide(answer)


class Approvals(QObject):
    """Opens each new request once, one at a time, and closes one that was decided elsewhere."""

    def __init__(self, window: QWidget, control: Control) -> None:
        super().__init__(window)
        self._window, self._control = window, control
        self._dialog: ApprovalDialog | None = None
        self._offered: set[tuple[str, str]] = set()
        self._drafts: dict[tuple[str, str], str | None] = {}
        self._later = QTimer(self, singleShot=True, interval=100)
        self._later.timeout.connect(self._follow)
        control.watch.updated.connect(self._follow)

    def _open_asks(self) -> dict[tuple[str, str], Ask]:
        run, summary = self._control.watch.run, self._control.watch.summary
        return {(run.id, ask["id"]): ask for ask in summary["asks"]} if run and summary else {}

    def _follow(self) -> None:
        asks = self._open_asks()
        if self._dialog and self._dialog.ask not in asks.values():
            self._dialog.reject()
        fresh = next((key for key in asks if key not in self._offered), None)
        if fresh and (QApplication.activeModalWidget() or QApplication.mouseButtons()):
            self._later.start()
        elif fresh:
            self.review(fresh)

    def review(self, key: tuple[str, str] | None = None) -> None:
        """The oldest request, unless one is named."""
        asks, watch = self._open_asks(), self._control.watch
        run, summary = watch.run, watch.summary
        if self._dialog or not (asks and run and summary):
            return
        chosen = key or next(iter(asks))
        self._offered.add(chosen)
        dialog = self._dialog = ApprovalDialog(
            self._window,
            asks[chosen],
            summary["about"]["rehearsal"],
            self._drafts.get(chosen),
            lambda answer: self._control.decide(run, chosen[1], answer),
        )

        def closed() -> None:
            self._drafts[chosen] = dialog.edited()
            self._dialog = None

        dialog.finished.connect(closed)
        dialog.open()
