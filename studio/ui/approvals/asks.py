"""The dialogs that put a run's requests to the user: an approval, the use of a tool, or a question."""

import re
import time
from collections.abc import Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QGridLayout, QLineEdit, QPlainTextEdit, QWidget

from studio.errors import StudioError
from studio.runtime.run import Run
from studio.runtime.trace import Ask, answer, approval, fields_of, rejection
from studio.runtime.waiting import Origin, default_in_words, request_of
from studio.ui.approvals.arguments import ArgumentsForm
from studio.ui.approvals.guarded import GuardedDialog
from studio.ui.approvals.marks import marked_box
from studio.ui.approvals.unseen import MARK, restored, revealed
from studio.ui.approvals.words import asked_for, due_words, name_of, outline, whereabouts
from studio.ui.extensions.names import looks_of
from studio.ui.running.form import Form
from studio.ui.text_boxes import exact_text
from studio.ui.widgets import Elided, Item, button, column, frame, label, labelled, row, say, shortened, tip
from studio.values import Json

Draft = Mapping[str, str]
"""What was typed before a dialog was put off."""

_LONGEST_HEADING = 200
_REASON = "\0reason"
_EXACT = "You can edit it. What stands here is exactly what goes on."
_ROOM_FOR_OTHERS = 430


def dialog_for(parent: QWidget, run: Run, ask: Ask, origin: Origin, draft: Draft) -> "AskDialog":
    question, kind = ask["question"], ask["question"]["kind"]
    typed = {name: text for name, text in draft.items() if name != _REASON}
    dialog: AskDialog
    if kind in ("text", "choice", "form"):
        dialog = QuestionDialog(parent, ask, origin, typed)
    elif kind == "tool":
        dialog = ToolDialog(parent, ask, origin, typed, _extension_of(run, question["tool"]["extension"]))
    elif kind != "approval":
        dialog = ConfirmationDialog(parent, ask, origin)
    elif isinstance(question["value"], str):
        dialog = TextDialog(parent, ask, origin, typed)
    else:
        dialog = RecordDialog(parent, ask, origin, typed)
    if ask["due"] is not None:
        dialog.tell_default(request_of(origin, ask, run.detail(ask["step"])).default)
    dialog.reason.setText(draft.get(_REASON, ""))
    return dialog


def _extension_of(run: Run, name: str) -> str:
    try:
        return revealed(f"{looks_of(run.job.project, name)[1]} ({name})")
    except StudioError:
        return name


class AskDialog(GuardedDialog):
    decided = Signal(object)

    def __init__(self, parent: QWidget, title: str, ask: Ask, origin: Origin) -> None:
        super().__init__(parent, title, 580)
        self.ask, self._origin = ask, origin
        self._facts = whereabouts(origin, ask)
        self._is_settled = False
        self.reason = QLineEdit(placeholderText="Optional", maxLength=1_000_000)
        self._notice = label(wrap=True)
        self._notice.hide()
        self._later = button("Decide later", self.reject, "quiet")
        self._later.setToolTip(tip("It stays in the inbox, with what you have typed. (Esc)"))

    def draft(self) -> Draft:
        return {**self._typed(), **({_REASON: self.reason.text()} if self.reason.text() else {})}

    def enter(self) -> None:
        """The user has opened it."""

    def tell_default(self, default: Json) -> None:
        say(self._notice, f"If nobody answers in time, {revealed(default_in_words(default))}.", "warning")
        self.fit()

    def settle(self, why: str) -> None:
        """It waits no more. Closing it on a user at work would lose their words and their next keys."""
        if self._is_settled:
            return
        self._is_settled = True
        if self.focusWidget() is self and not any(self.draft().values()):
            self.reject()
            return
        for one in self._deciding:
            one.deleteLater()
        self.guard()
        self._later.setText("Close")
        self._later.setToolTip("")
        say(self._notice, f"This request is no longer open. {why}", "warning")
        self.fit()

    def _typed(self) -> Draft:
        return {}

    def _answer(self) -> Json:
        """None if it cannot be given yet."""
        return approval(self.ask)

    def _arrange(self, *body: Item, yes: str, no: str, why: str | None = "", unseen: bool = False) -> None:
        """`why` stands below the box for a reason. With None, no reason is asked for."""
        heading, details = self._prompt()
        top: list[Item] = [
            column(self._who(heading), label(heading, "title", wrap=True), gap=4),
            self._where(),
        ]
        if details:
            top.append(labelled("Details", _reading(details)))
        if unseen:
            words = "There are characters here that would not show. Each is spelt out, like «U+200B»."
            top.append(label(words, "warning", wrap=True))
        refuse = button(no, lambda: self._finish(rejection(self.reason.text())), "danger", "close")
        agree = button(yes, self._agree, "primary", "done")
        keys = QKeySequence("Ctrl+Return").toString(QKeySequence.SequenceFormat.NativeText)
        agree.setToolTip(tip(f"{yes} ({keys}, from any of the boxes)"))
        self.arrange(
            *top,
            *body,
            *([] if why is None else [labelled(f"Reason, if you {no.lower()}", self.reason, why)]),
            self._notice,
            buttons=[self._later, None, refuse, agree],
        )
        self.guard(refuse, agree)

    def _prompt(self) -> tuple[str, str]:
        """A heading, and the rest in a box: a label would clip a long address, the very thing to judge."""
        prompt = asked_for(self.ask["question"]).strip()
        first, _, rest = prompt.partition("\n")
        if len(first) > _LONGEST_HEADING or any(len(word) > 50 for word in first.split()):
            return shortened(first, 100), revealed(prompt)
        is_judged = self.ask["question"]["kind"] == "confirmation"
        return revealed(first) if is_judged else first, revealed(rest.strip())

    def _who(self, heading: str) -> Item:
        title = name_of(self.ask["title"])
        # A tool's own question says who asks.
        is_passed_on = re.match(r"'\w+' asks: ", heading)
        who = row(Elided(f"{title} is waiting" if is_passed_on else f"{title} asks", "hint"))
        who.setStretch(0, 1)
        if due := self.ask.get("due"):
            who.addWidget(label(due_words(due, time.time() * 1000), "badge"))
        if self._origin.rehearsal:
            who.addWidget(label("Rehearsal", "badge"))
        return who

    def _where(self) -> Item:
        grid = QGridLayout()
        grid.setContentsMargins(10, 7, 10, 7)
        grid.setHorizontalSpacing(10)
        grid.setVerticalSpacing(2)
        for at, (name, text) in enumerate(self._facts):
            # The project and its team share a line.
            line, first = (0, 2 * at) if at < 2 else (at - 1, 0)
            grid.addWidget(label(name, "hint"), line, first)
            grid.addWidget(Elided(text), line, first + 1, 1, 1 if at < 2 else 3)
        grid.setColumnStretch(1, 3)
        grid.setColumnStretch(3, 2)
        return frame(grid, "origin")

    def _agree(self) -> None:
        try:
            if (given := self._answer()) is not None:
                self._finish(given)
                return
        except StudioError as error:
            say(self._notice, error.message)
        self.fit()

    def _finish(self, given: Json) -> None:
        self.accept()
        self.decided.emit(given)


class TextDialog(AskDialog):
    """Shows exactly the text that is about to go on."""

    def __init__(self, parent: QWidget, ask: Ask, origin: Origin, typed: Draft) -> None:
        super().__init__(parent, "Approval", ask, origin)
        self._unedited = revealed(ask["question"]["value"])
        self._editor = marked_box(typed.get("content", self._unedited), placeholder="Empty")
        self._editor.setMinimumHeight(150)
        content = labelled("Content", self._editor, _EXACT)
        self._arrange(content, yes="Approve", no="Reject", unseen=bool(MARK.search(self._unedited)))

    def _typed(self) -> Draft:
        return {"content": text} if (text := exact_text(self._editor)) != self._unedited else {}

    def _answer(self) -> Json:
        typed = self._typed()
        return approval(self.ask, restored(typed["content"]) if typed else None)


class RecordDialog(AskDialog):
    """Shows anything else that is about to go on, with a box for each of its values."""

    def __init__(self, parent: QWidget, ask: Ask, origin: Origin, typed: Draft) -> None:
        super().__init__(parent, "Approval", ask, origin)
        value = ask["question"]["value"]
        # Boxes need names, so what has none is given one.
        self._name = None if isinstance(value, dict) and value else "content"
        given = {self._name: value} if self._name else value
        self._form = ArgumentsForm({"required": [self._name]}, given, typed, room_for_others=_ROOM_FOR_OTHERS)
        self._form.resized.connect(self.fit)
        content = column(self._form, label(_EXACT, "hint", wrap=True), gap=5)
        self._arrange(content, yes="Approve", no="Reject", unseen=self._form.has_unseen)

    def _typed(self) -> Draft:
        return self._form.draft()

    def _answer(self) -> Json:
        edited = _edited(self._form)
        if edited and self._name and "value" in edited:
            edited["value"] = edited["value"][self._name]
        return edited


class ToolDialog(AskDialog):
    def __init__(self, parent: QWidget, ask: Ask, origin: Origin, typed: Draft, extension: str) -> None:
        super().__init__(parent, "Approve a tool", ask, origin)
        schema, given = ask["question"]["tool"]["parameters"], ask["question"]["value"]
        self._form = ArgumentsForm(schema, given, typed, room_for_others=_ROOM_FOR_OTHERS)
        self._form.resized.connect(self.fit)
        self._facts.append(("Tool of", extension))
        why = "The agent is told, and can try another way."
        self._arrange(self._form, yes="Approve", no="Reject", why=why, unseen=self._form.has_unseen)

    def _typed(self) -> Draft:
        return self._form.draft()

    def _answer(self) -> Json:
        return _edited(self._form)


class ConfirmationDialog(AskDialog):
    """Yes or no, with nothing to edit: a tool's own question, or whether to repeat an action."""

    def __init__(self, parent: QWidget, ask: Ask, origin: Origin) -> None:
        is_question = ask["question"]["kind"] == "confirmation"
        super().__init__(parent, "Question" if is_question else "Approval", ask, origin)
        yes, no = ("Yes", "No") if is_question else ("Approve", "Reject")
        self._arrange(*_context(ask, "Content"), yes=yes, no=no, why=None)


class QuestionDialog(AskDialog):
    """For free text, a choice or a form."""

    def __init__(self, parent: QWidget, ask: Ask, origin: Origin, typed: Draft) -> None:
        super().__init__(parent, "Question", ask, origin)
        self._form = Form(fields_of(ask), typed)
        self._arrange(*_context(ask, "It is about"), self._form, yes="Send", no="Decline")

    def enter(self) -> None:
        self._form.enter()

    def _typed(self) -> Draft:
        return self._form.typed()

    def _answer(self) -> Json:
        return answer(self.ask, self._form.typed()) if self._form.is_sound() else None


def _edited(form: ArgumentsForm) -> Json:
    if not form.draft():
        return {"approved": True}
    return None if (edited := form.arguments()) is None else {"approved": True, "value": edited}


def _context(ask: Ask, title: str) -> list[Item]:
    about = revealed(outline(ask["question"]["value"]))
    return [labelled(title, _reading(about))] if about.strip() else []


def _reading(text: str) -> QPlainTextEdit:
    box = marked_box(text)
    box.setReadOnly(True)
    box.setTextInteractionFlags(box.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard)
    box.setFixedHeight(34 if len(text) < 70 and "\n" not in text else 84)
    return box
