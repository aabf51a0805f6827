"""Puts requests to the user: those of one watched run by itself, and any other when it is chosen."""

import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from studio.errors import StudioError
from studio.runtime.run import Run
from studio.runtime.trace import ENDED, Ask, Summary
from studio.runtime.waiting import Key, Origin, why_unheard
from studio.ui.approvals.answers import Answers
from studio.ui.approvals.attention import Attention
from studio.ui.dialogs import tell
from studio.ui.running.watch import Watch
from studio.ui.widgets import shortened
from studio.values import Json

if TYPE_CHECKING:
    from studio.ui.approvals.ask_dialog import AskDialog, Draft


class Turn(NamedTuple):
    """Of a request among several that are gone through one by one."""

    words: str
    go_on: Callable[[], None]


class Inbox(QObject):
    """Opens each new request once, one at a time, when the user is free. It closes one that is settled."""

    def __init__(self, window: QWidget, watch: Watch, decide: Callable[[Run, str, Json], None]) -> None:
        super().__init__(window)
        self._window, self.watch, self._decide = window, watch, decide
        self._attention = Attention(window)
        self._open: tuple[AskDialog, Run] | None = None
        self._offered: set[Key] = set()
        self._is_stopped = False
        self._drafts: dict[Key, Draft] = {}
        self.edits: dict[Key, Json] = {}
        """For each request that was edited and put off, the answer that approves it. None if it is wrong."""
        self._later = QTimer(self, singleShot=True, interval=100)
        self._later.timeout.connect(self._follow)
        self.answers = Answers(self, lambda run: self.shows(run.id))
        self.answers.unheard.connect(self._tell_unheard)
        self.answers.troubled.connect(lambda why: tell(self._front(), "The run cannot go on", why))
        watch.updated.connect(self._follow)

    def shows(self, run_id: str) -> bool:
        return self.watch.run is not None and self.watch.run.id == run_id

    def review(self, key: Key | None = None) -> None:
        """The oldest request of the watched run, unless one is named."""
        run, asks = self.watch.run, _open_asks(self.watch.summary)
        if run and asks:
            self.put(run, key[1] if key else asks[0]["id"])

    def put(self, run: Run, ask_id: str, *, unasked: bool = False, turn: Turn | None = None) -> bool:
        """False if that request waits no more."""
        summary = self._summary_of(run)
        ask = next((ask for ask in _open_asks(summary) if ask["id"] == ask_id), None)
        if ask and summary and not self._open:
            self._show(run, ask, Origin.of(run.id, summary), unasked, turn)
        return ask is not None

    def send(self, answers: Sequence[tuple[Run, Ask, Json]], first: int = 0) -> None:
        """One in each turn of the event loop, since each is written to the disk."""
        if first >= len(answers) or self._is_stopped:
            return
        run, ask, answer = answers[first]
        self._offered.add((run.id, ask["id"]))
        self.answers.follow(run, ask)
        self._decide(run, ask["id"], answer)
        QTimer.singleShot(0, self, lambda: self.send(answers, first + 1))

    def stop(self) -> None:
        self._is_stopped = True
        self._later.stop()
        self.answers.stop()

    def _summary_of(self, run: Run) -> Summary | None:
        try:
            return self.watch.summary if run is self.watch.run else run.poll()
        except StudioError:
            return None

    def _follow(self) -> None:
        if self._open:
            self._check(*self._open)
        if self._open:
            self._later.start()
        elif (run := self.watch.run) and (fresh := self._fresh(run)):
            if self._attention.is_free():
                self.put(run, fresh["id"], unasked=True)
            else:
                self._later.start()

    def _fresh(self, run: Run) -> Ask | None:
        """One that is overdue can be answered no more."""
        now = time.time() * 1000
        asks = (ask for ask in _open_asks(self.watch.summary) if ask["due"] is None or ask["due"] > now)
        return next((ask for ask in asks if (run.id, ask["id"]) not in self._offered), None)

    def _check(self, dialog: "AskDialog", run: Run) -> None:
        if not any(ask["id"] == dialog.ask["id"] for ask in _open_asks(self._summary_of(run))):
            dialog.settle(why_unheard(run, dialog.ask) or "It has been answered already.")

    def _show(self, run: Run, ask: Ask, origin: Origin, unasked: bool, turn: Turn | None) -> None:
        from studio.ui.approvals.ask_dialog import Occasion
        from studio.ui.approvals.asks import dialog_for

        key = (run.id, ask["id"])
        self._offered.add(key)
        occasion = Occasion(run, ask, origin, turn.words if turn else "")
        dialog = dialog_for(self._front(), occasion, self._drafts.get(key, {}))
        self._open = dialog, run

        def closed() -> None:
            # Also after an answer, since a missing key may keep that from being sent.
            self._drafts.pop(key, None)
            if draft := dialog.draft():
                self._drafts[key] = draft
            self.edits.pop(key, None)
            if dialog.is_edited:
                self.edits[key] = dialog.as_edited()
            self._open = None

        dialog.decided.connect(lambda answer: self.send([(run, ask, answer)]))
        if turn:
            dialog.decided.connect(lambda _: turn.go_on())
            dialog.skipped.connect(turn.go_on)
        dialog.finished.connect(closed)
        self._later.start()
        if unasked:
            dialog.open_unasked()
        else:
            dialog.open()
            dialog.enter()

    def _front(self) -> QWidget:
        return QApplication.activeModalWidget() or self._window

    def _tell_unheard(self, ask: Ask, why: str) -> None:
        tell(self._front(), f"Your answer to {shortened(ask['title'], 50)} came too late", why)


def _open_asks(summary: Summary | None) -> list[Ask]:
    return summary["asks"] if summary and summary["status"] not in ENDED else []
