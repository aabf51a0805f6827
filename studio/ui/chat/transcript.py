"""The turns of the conversation on show. Only a page of them has widgets."""

import contextlib
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from shiboken6 import delete

from studio.errors import StudioError
from studio.runtime.amounts import counted
from studio.runtime.run import Run
from studio.runtime.runs import Runtime
from studio.runtime.trace import DRILL
from studio.runtime.turn import TurnState, is_record
from studio.ui.chat.prose import Text
from studio.ui.chat.saving import Saver
from studio.ui.chat.scroller import Scroller
from studio.ui.chat.turn_view import TurnView
from studio.ui.dialogs import in_background
from studio.ui.running.control import Control
from studio.ui.running.watch import Watch
from studio.ui.widgets import button, column, label

PAGE = 10
_ALONE = "Each question stands alone. Give an agent Memory to have it remember."


class Transcript(Scroller):
    case_wanted = Signal(str)
    """The run with this id is to become a test case."""

    def __init__(self, control: Control) -> None:
        self._column = column(gap=8, margins=(0, 0, 4, 0))
        super().__init__(self._column)
        self.setAccessibleName("Conversation")
        self.setMinimumHeight(70)
        self._control, self._watch, self._turns = control, control.watch, control.turns
        self._saver = Saver(self, control.runtime.home.runs)
        self._ids: list[str] = []
        self._page: list[str] = []
        self._views: dict[str, TurnView] = {}
        self._asked_for: set[str] = set()
        self._unfinished: dict[str, Run] = {}
        self._watches: dict[str, Watch] = {}
        """Of the unfinished turns that are not on show."""
        self._followed: str | None = None
        self._earlier = button("", partial(self._turn_page, -1), "link")
        self._later = button("", partial(self._turn_page, 1), "link")
        self._alone = label(_ALONE, "hint", wrap=True)
        self._empty = label(
            "Type a question below and press Run. The answer appears here.", "hint", wrap=True
        )
        for one in (self._alone, self._empty):
            one.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._turns.changed.connect(self._sync)
        self._watch.updated.connect(self._follow_shown)
        self._sync()

    @property
    def _shown_id(self) -> str | None:
        return self._watch.run.id if self._watch.run else None

    @property
    def shown(self) -> TurnView | None:
        return self._views.get(self._shown_id or "")

    def views(self) -> list[TurnView]:
        """The page's."""
        return [self._views[run_id] for run_id in self._page if run_id in self._views]

    def showEvent(self, event: QShowEvent) -> None:
        """Runs may have been deleted from the history."""
        self._sync()

    def stop(self) -> None:
        for watch in self._watches.values():
            watch.stop()

    def _sync(self) -> None:
        before, self._ids = self._ids, self._turns.ids()
        if self._ids[-1:] != before[-1:]:
            self._page = self._ids[-PAGE:]
            self.follow()
        self._set_page([run_id for run_id in self._page if run_id in self._ids])

    def _turn_page(self, direction: int) -> None:
        """It grows to three pages, and then moves."""
        first, end = self._ids.index(self._page[0]), self._ids.index(self._page[-1]) + 1
        if views := self.views():
            self.show_top_of(views[0 if direction < 0 else -1])
        if direction < 0:
            self._set_page(self._ids[max(0, first - PAGE) : end][: 3 * PAGE])
        else:
            self._set_page(self._ids[first : end + PAGE][-3 * PAGE :])

    def _set_page(self, page: list[str]) -> None:
        self._page, runtime = page, self._control.runtime
        shown = self._shown_id
        for run_id in [run_id for run_id in self._views if run_id not in page and run_id != shown]:
            self._drop(run_id)
        self._asked_for &= set(page)
        self._unfinished = {one: run for one, run in self._unfinished.items() if one in (*page, shown)}
        missing = [
            one for one in page if one not in self._views and one not in self._asked_for and one != shown
        ]
        self._asked_for.update(missing)
        # One that has only just begun cannot be read yet, so its watch makes its view.
        self._unfinished |= {run_id: run for run_id in missing if (run := runtime.owned.get(run_id))}
        if stored := [run_id for run_id in missing if run_id not in self._unfinished]:
            in_background(self, partial(_read, runtime, stored), self._take_in, lambda _: None)
        self.arrange()

    def _take_in(self, turns: Sequence[tuple[Run, TurnState]]) -> None:
        for run, turn in turns:
            if run.id in self._page and run.id not in self._views:
                self._add(turn)
                self._note(run, turn)
        self.arrange()

    def _add(self, turn: TurnState) -> TurnView:
        view = self._views[turn.run_id] = TurnView(turn, self._saver)
        view.setParent(self.body)
        view.answer.grew.connect(partial(self.settle, view))
        view.chosen.connect(partial(self._choose, turn.run_id))
        view.stop_wanted.connect(lambda: self._control.stop(self._unfinished[turn.run_id]))
        view.case_wanted.connect(partial(self.case_wanted.emit, turn.run_id))
        view.ask_now_wanted.connect(partial(self._turns.ask_now, turn.run_id))
        for text in (view.question, view.answer):
            text.dragged.connect(self.reach)
            text.selectionChanged.connect(partial(self._keep_selection_in_view, text))
        return view

    def _keep_selection_in_view(self, text: Text) -> None:
        if text.textCursor().hasSelection():
            self.hold(text)

    def _drop(self, run_id: str) -> None:
        view = self._views.pop(run_id)
        self.forget(view)
        view.hide()
        view.deleteLater()

    def _note(self, run: Run, turn: TurnState) -> None:
        view = self._views[run.id]
        if turn.has_ended and run.bench == DRILL and not view.has_account:
            from studio.ui.drill.account import Account

            view.add_account(account := Account())
            account.told.connect(partial(self._show_account, view))
            account.read(run, self._control.runtime.home, self._control.project_on_show())
        if turn.has_ended:
            self._unfinished.pop(run.id, None)
        else:
            self._unfinished[run.id] = run

    def _show_account(self, view: TurnView) -> None:
        self.settle(view)
        if view is self.shown:
            self.show_top_of(view)

    def _choose(self, run_id: str) -> None:
        if run_id != self._shown_id:
            self._control.show_stored(run_id, is_ours=self._watch.is_ours)

    def _follow_shown(self) -> None:
        if (run := self._watch.run) is None:
            return
        was_in_view = bool(self.shown and not self.shown.visibleRegion().isEmpty())
        is_new, self._followed = self.shown is None or run.id != self._followed, run.id
        view = self._take(self._watch)
        if view and is_new:
            at = self._ids.index(run.id) if run.id in self._ids else 0
            self._set_page(self._page if run.id in self._page else self._ids[max(0, at - PAGE // 2) :][:PAGE])
            if not was_in_view and (view.turn.has_ended or self._ids[-1:] != [run.id]):
                self.show_top_of(view)

    def _follow_other(self, watch: Watch) -> None:
        count = len(self._views)
        self._take(watch)
        if len(self._views) > count:
            self.arrange()

    def _take(self, watch: Watch) -> TurnView | None:
        run, summary = watch.run, watch.summary
        if not (run and summary and summary["about"]):
            return None
        view = self._views.get(run.id) or self._add(TurnState(run, summary))
        was_streaming = view.turn.draft is not None
        is_arriving = run.id in self._unfinished and self._ids[-1:] == [run.id]
        view.turn.take(run, summary, watch.changed_steps)
        self._note(run, view.turn)
        view.refresh()
        self.settle(view)
        # An answer that arrives in one piece is read from its start.
        if view.turn.has_answer and is_arriving and not was_streaming and self.is_following:
            self.show_top_of(view)
        return view

    def arrange(self) -> None:
        views, ids, page = self.views(), self._ids, self._page
        earlier, later = (ids.index(page[0]), len(ids) - 1 - ids.index(page[-1])) if page else (0, 0)
        self._earlier.setText(f"Show {counted(min(earlier, PAGE), 'earlier turn')}")
        self._later.setText(f"Show {counted(min(later, PAGE), 'later turn')}")
        questions = [view for view in views if not {"parent", "test"} & view.turn.summary["about"].keys()]
        # A form starts a job, which is no conversation, and may well remember through Only new.
        is_chat = not any(is_record(view.turn.summary["question"]) for view in questions)
        is_alone = len(questions) > 1 and is_chat and self._watch.is_ours and not self._control.remembers()
        order = [*[self._earlier] * bool(earlier), *views, *[self._later] * bool(later)] or [self._empty]
        if is_alone:
            order.insert(order.index(questions[1]), self._alone)
        while item := self._column.takeAt(0):
            # While the old item lives, the new one is not told when its widget's height changes.
            delete(item)
        for widget in order:
            self._column.addWidget(widget, int(widget is self._empty))
        self._column.addStretch(int(bool(views)))
        for widget in (self._earlier, self._later, self._alone, self._empty, *self._views.values()):
            widget.setVisible(widget in order and (widget is not self._empty or not ids))
        for run_id, view in self._views.items():
            view.set_standing(
                is_shown=run_id == self._shown_id,
                is_queued=self._turns.is_queued(run_id),
                has_company=len(ids) > 1,
                elsewhere=not self._watch.is_ours,
            )
        self._watch_the_others()

    def _watch_the_others(self) -> None:
        wanted = {run_id: run for run_id, run in self._unfinished.items() if run_id != self._shown_id}
        for run_id in set(self._watches) - set(wanted):
            self._watches[run_id].stop()
            self._watches.pop(run_id).deleteLater()
        for run_id, run in wanted.items():
            if run_id not in self._watches:
                watch = self._watches[run_id] = Watch(self, self._control.runtime.owned)
                watch.updated.connect(partial(self._follow_other, watch))
                watch.show(run)


def _read(runtime: Runtime, run_ids: Sequence[str]) -> list[tuple[Run, TurnState]]:
    """Without one that cannot be read, which the history lists as such."""
    turns = []
    for run_id in run_ids:
        with contextlib.suppress(StudioError):
            run = runtime.open(run_id)
            turns.append((run, TurnState(run, run.poll())))
    return turns
