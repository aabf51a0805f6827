"""The dialogs that put a run's requests to the user: an approval, or a question."""

from collections.abc import Callable, Mapping
from datetime import date, datetime

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from studio.errors import StudioError
from studio.runtime.trace import Ask, answer, approval, fields_of, is_editable, rejection, shown
from studio.ui.dialogs import Dialog
from studio.ui.running.form import Form
from studio.ui.text_boxes import exact_text
from studio.ui.widgets import Item, button, column, label, labelled, row, say, shortened
from studio.values import Json

Draft = Mapping[str, str]
"""What was typed before a dialog was put off."""

_LONGEST_PROMPT = 600


class AskDialog(Dialog):
    def __init__(self, parent: QWidget, title: str, ask: Ask, decide: Callable[[Json], None]) -> None:
        super().__init__(parent, title, 560)
        self.ask, self._decide = ask, decide
        self.reason = QLineEdit(placeholderText="Optional")
        self.notice = label(wrap=True)
        self.notice.hide()

    def draft(self) -> Draft:
        raise NotImplementedError

    def _answer(self) -> Json:
        """None if it cannot be given yet."""
        raise NotImplementedError

    def _arrange(self, *body: Item, rehearsal: bool, yes: str, no: str) -> None:
        who = row(label(f"{shortened(self.ask['title'], 50)} asks", "hint"), None)
        if due := self.ask.get("due"):
            moment = datetime.fromtimestamp(due / 1000)
            day = "" if moment.date() == date.today() else f" on {moment:%d %b %Y}"
            who.addWidget(label(f"Answer by {moment:%H:%M:%S}{day}", "badge"))
        if rehearsal:
            who.addWidget(label("Rehearsal", "badge"))
        buttons = [
            button("Decide later", self.reject, "quiet"),
            None,
            button(no, lambda: self._finish(rejection(self.reason.text())), "danger", "close"),
            button(yes, self._agree, "primary", "done"),
        ]
        self.arrange(
            column(who, label(self.ask["question"]["prompt"][:_LONGEST_PROMPT], "title", wrap=True), gap=4),
            *body,
            labelled(f"Reason, if you {no.lower()}", self.reason),
            self.notice,
            buttons=buttons,
        )
        # It may open while the user types elsewhere, so no field or button takes keys until it is chosen.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFocus()

    def _agree(self) -> None:
        try:
            if (given := self._answer()) is not None:
                self._finish(given)
                return
        except StudioError as error:
            say(self.notice, error.message)
        self.fit()

    def _finish(self, given: Json) -> None:
        self.accept()
        self._decide(given)


class ApprovalDialog(AskDialog):
    """Shows exactly what is about to go out."""

    def __init__(
        self, parent: QWidget, ask: Ask, rehearsal: bool, draft: Draft, decide: Callable[[Json], None]
    ) -> None:
        super().__init__(parent, "Approval", ask, decide)
        self.editor = QPlainTextEdit(readOnly=not is_editable(ask), tabChangesFocus=True)
        self.editor.setMinimumHeight(190)
        self.editor.setPlainText(shown(ask))
        self._unedited = exact_text(self.editor)
        if "content" in draft:
            self.editor.setPlainText(draft["content"])
        hint = "You can edit it. What stands here is exactly what goes on." if is_editable(ask) else ""
        self._arrange(labelled("Content", self.editor, hint), rehearsal=rehearsal, yes="Approve", no="Reject")

    def draft(self) -> Draft:
        return {"content": text} if (text := exact_text(self.editor)) != self._unedited else {}

    def _answer(self) -> Json:
        return approval(self.ask, self.draft().get("content"))


class QuestionDialog(AskDialog):
    """For free text, a choice or a form."""

    def __init__(
        self, parent: QWidget, ask: Ask, rehearsal: bool, draft: Draft, decide: Callable[[Json], None]
    ) -> None:
        super().__init__(parent, "Question", ask, decide)
        prompt = ask["question"]["prompt"]
        about = "\n\n".join(filter(None, (prompt * (len(prompt) > _LONGEST_PROMPT), shown(ask))))
        body: list[Item] = []
        if about.strip():
            context = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
            context.setPlainText(about)
            context.setFixedHeight(34 if len(about) < 70 and "\n" not in about else 84)
            body.append(labelled("It is about", context))
        self._form = Form(fields_of(ask), draft)
        self._arrange(*body, self._form, rehearsal=rehearsal, yes="Send", no="Decline")

    def draft(self) -> Draft:
        return self._form.typed()

    def _answer(self) -> Json:
        return answer(self.ask, self._form.typed()) if self._form.is_sound() else None
