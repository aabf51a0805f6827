"""The dialogs that put a run's requests to the user: an approval, the use of a tool, or a question."""

import re
from collections.abc import Callable, Mapping
from datetime import date, datetime

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from studio.errors import StudioError
from studio.runtime.trace import Ask, answer, approval, fields_of, is_editable, rejection, shown
from studio.ui.approvals.arguments import ArgumentsForm
from studio.ui.approvals.unseen import revealed
from studio.ui.dialogs import Dialog
from studio.ui.running.form import Form
from studio.ui.text_boxes import exact_text
from studio.ui.widgets import Elided, Item, button, column, label, labelled, picture, row, say, shortened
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

    def _arrange(
        self, *body: Item, rehearsal: bool, yes: str, no: str, heading: str = "", why: str | None = ""
    ) -> None:
        """`why` stands below the box for a reason. With None, no reason is asked for."""
        heading = heading or self.ask["question"]["prompt"][:_LONGEST_PROMPT]
        # A tool's own question says who asks.
        is_passed_on = re.match(r"'\w+' asks: ", heading)
        title = shortened(self.ask["title"], 50)
        who = row(label(f"{title} is waiting" if is_passed_on else f"{title} asks", "hint"), None)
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
            column(who, label(heading, "title", wrap=True), gap=4),
            *body,
            *([] if why is None else [labelled(f"Reason, if you {no.lower()}", self.reason, why)]),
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


class ToolDialog(AskDialog):
    """`looks` are the icon and the words of the tool's extension."""

    def __init__(
        self,
        looks: tuple[str, str],
        parent: QWidget,
        ask: Ask,
        rehearsal: bool,
        draft: Draft,
        decide: Callable[[Json], None],
    ) -> None:
        super().__init__(parent, "Approve a tool", ask, decide)
        tool = ask["question"]["tool"]
        self._form = ArgumentsForm(tool["parameters"], ask["question"]["value"], draft)
        self._form.resized.connect(self.fit)
        whose = Elided(revealed(f"{looks[1]} ({tool['extension']})"), "hint")
        body: list[Item] = [row(picture(looks[0]), whose, gap=6)]
        if self._form.has_unseen:
            words = "There are characters here that would not show. Each is spelt out, like «U+200B»."
            body.append(label(words, "warning", wrap=True))
        self._arrange(
            *body,
            self._form,
            rehearsal=rehearsal,
            yes="Approve",
            no="Reject",
            heading=f"May it use {shortened(revealed(tool['name']), 200)}?",
            why="The agent is told, and can try another way.",
        )

    def draft(self) -> Draft:
        return self._form.draft()

    def _answer(self) -> Json:
        if not self.draft():
            return approval(self.ask)
        return None if (edited := self._form.arguments()) is None else {"approved": True, "value": edited}


class ConfirmationDialog(AskDialog):
    def __init__(
        self, parent: QWidget, ask: Ask, rehearsal: bool, draft: Draft, decide: Callable[[Json], None]
    ) -> None:
        super().__init__(parent, "Question", ask, decide)
        heading, _, rest = (prompt := revealed(ask["question"]["prompt"])).partition("\n")
        body: list[Item] = []
        # A label would clip a long address, which may be the very thing to judge.
        if rest := prompt if len(heading) > _LONGEST_PROMPT else rest.strip():
            body.append(details := QPlainTextEdit(rest, readOnly=True, tabChangesFocus=True))
            details.setAccessibleName("Details")
            details.setFixedHeight(110)
        heading = heading[:_LONGEST_PROMPT]
        self._arrange(*body, rehearsal=rehearsal, yes="Yes", no="No", heading=heading, why=None)

    def draft(self) -> Draft:
        return {}

    def _answer(self) -> Json:
        return approval(self.ask)


class QuestionDialog(AskDialog):
    """For free text, a choice or a form."""

    def __init__(
        self, parent: QWidget, ask: Ask, rehearsal: bool, draft: Draft, decide: Callable[[Json], None]
    ) -> None:
        super().__init__(parent, "Question", ask, decide)
        self._form = Form(fields_of(ask), draft)
        self._arrange(*_context(ask), self._form, rehearsal=rehearsal, yes="Send", no="Decline")

    def draft(self) -> Draft:
        return self._form.typed()

    def _answer(self) -> Json:
        return answer(self.ask, self._form.typed()) if self._form.is_sound() else None


def _context(ask: Ask) -> list[Item]:
    """What a question is about, and all of a prompt that is too long for a heading."""
    prompt = ask["question"]["prompt"]
    about = "\n\n".join(filter(None, (prompt * (len(prompt) > _LONGEST_PROMPT), shown(ask))))
    if not about.strip():
        return []
    context = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
    context.setPlainText(about)
    context.setFixedHeight(34 if len(about) < 70 and "\n" not in about else 84)
    return [labelled("It is about", context)]
