"""What the dialogs of all requests share: who asks, the buttons that decide, and the source beside it."""

import re
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import (
    QGridLayout,
    QLineEdit,
    QPlainTextEdit,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from studio.errors import StudioError
from studio.runtime.home import Home
from studio.runtime.run import Run
from studio.runtime.trace import Ask, approval, rejection
from studio.runtime.waiting import Origin, default_in_words
from studio.ui.approvals.guarded import GuardedDialog
from studio.ui.approvals.keys import give_keys
from studio.ui.approvals.marks import marked_box
from studio.ui.approvals.papers import papers_of
from studio.ui.approvals.source import SourcePane
from studio.ui.approvals.unseen import revealed
from studio.ui.approvals.words import asked_for, due_words, name_of, whereabouts
from studio.ui.widgets import Elided, Item, button, column, frame, label, labelled, row, say, shortened, tip
from studio.values import Json

Draft = Mapping[str, str]
"""What was typed before a dialog was put off."""

_LONGEST_HEADING = 200
REASON = "\0reason"


class Occasion(NamedTuple):
    """What a dialog is for."""

    run: Run
    ask: Ask
    origin: Origin
    turn: str = ""
    """Its place among requests that are gone through one by one, such as "3 of 30"."""


class AskDialog(GuardedDialog):
    decided = Signal(object)
    skipped = Signal()

    def __init__(self, parent: QWidget, title: str, occasion: Occasion, *, is_roomy: bool = False) -> None:
        """One that `is_roomy` takes most of the window's height, as does any with a source."""
        super().__init__(parent, title, 580)
        run, ask, origin, self._turn = occasion
        self.ask, self._origin = ask, origin
        self._source: SourcePane | None = None
        if "source" in ask["question"]:
            originals = Home(run.folder.parents[1]).originals
            self._source = SourcePane(papers_of(ask["question"]["source"], originals))
        self._is_roomy = is_roomy or self._source is not None
        self._facts = whereabouts(origin, ask)
        self._is_settled = False
        self._beside_reason: Sequence[QWidget] = ()
        self.reason = QLineEdit(placeholderText="Optional", maxLength=1_000_000)
        self._notice = label(wrap=True)
        self._notice.hide()
        self._later = button("Decide later", self.reject, "quiet")
        self._later.setToolTip(tip("It stays in the inbox, with what you have typed. (Esc)"))

    def draft(self) -> Draft:
        return {**self._typed(), **({REASON: self.reason.text()} if self.reason.text() else {})}

    def enter(self) -> None:
        """The user has opened it."""
        if self._turn:
            self.reason.setFocus()

    @property
    def is_edited(self) -> bool:
        return bool(self._typed())

    def as_edited(self) -> Json:
        """The answer that approving would give. None while an entry is wrong."""
        try:
            return self._answer()
        except StudioError:
            return None

    def fit(self) -> None:
        if not self._is_roomy:
            super().fit()
        elif not self.isVisible():
            main: QWidget = self
            while parent := main.parentWidget():
                main = parent
            screen = self.screen().availableSize()
            width = max(1180, main.width() - 400) if self._source else 860
            height = max(640, min(main.height() - 80, 960))
            self.resize(min(width, screen.width() - 40), min(height, screen.height() - 60))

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
            top.append(labelled("Details", reading(details)))
        if unseen:
            words = "There are characters here that would not show. Each is spelt out, like «U+200B»."
            top.append(label(words, "warning", wrap=True))
        refuse = button(no, lambda: self._finish(rejection(self.reason.text())), "danger", "close")
        agree = button(yes, self._agree, "primary", "done")
        keys = QKeySequence("Ctrl+Return").toString(QKeySequence.SequenceFormat.NativeText)
        agree.setToolTip(tip(f"{yes} ({keys}, from any of the boxes)"))
        give_keys(refuse, "Ctrl+R", no)
        buttons: list[Item] = [self._later, None, refuse, agree]
        if self._turn:
            buttons.insert(1, skip := button("Skip", self._skip, "quiet"))
            give_keys(skip, "Ctrl+N", "Leave it waiting, and go to the next")
        asking = f"Reason, if you {no.lower()}"
        if self._is_roomy:
            self.reason.setAccessibleName(asking)
            self.reason.setPlaceholderText(asking)
            below = row(self.reason, *self._beside_reason)
            self._spread(column(*top, *body, below, self._notice, row(*buttons), gap=10), len(top))
        else:
            reason = [] if why is None else [labelled(asking, self.reason, why, *self._beside_reason)]
            self.arrange(*top, *body, *reason, self._notice, buttons=buttons)
        self.guard(refuse, agree)

    def _spread(self, ours: QVBoxLayout, growing: int) -> None:
        """The source stands beside all the rest, and is as tall."""
        ours.setStretch(growing, 1)
        both = QSplitter(childrenCollapsible=False, handleWidth=18)
        both.setProperty("role", "gap")
        both.addWidget(frame(ours))
        if self._source:
            both.addWidget(self._source)
            both.setSizes([6200, 5000])
        self.setLayout(column(both, margins=(24, 18, 24, 18)))
        self.fit()

    def _skip(self) -> None:
        self.reject()
        self.skipped.emit()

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
        if self._turn:
            who.addWidget(label(self._turn, "hint"))
        if due := self.ask.get("due"):
            who.addWidget(label(due_words(due, time.time() * 1000), "badge"))
        if self._origin.bench:
            who.addWidget(label(self._origin.bench, "bench"))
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


def reading(text: str) -> QPlainTextEdit:
    box = marked_box(text)
    box.setReadOnly(True)
    box.setTextInteractionFlags(box.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard)
    box.setFixedHeight(34 if len(text) < 70 and "\n" not in text else 84)
    return box
