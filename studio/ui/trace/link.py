"""Keeps the trace, the log, This run and the canvas on the same step."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QTabWidget

from studio.project.format import Project
from studio.runtime.telling.counterparts import Place, counterparts
from studio.runtime.telling.tree import Row
from studio.ui.document import Document, Selection
from studio.ui.running.watch import Watch
from studio.ui.trace.log import LogTab
from studio.ui.trace.this_run import Standing, ThisRun
from studio.ui.trace.waterfall import Waterfall
from studio.ui.widgets import shortened

_SETTINGS = 0
_LOOKS = ("layout", "sticky_notes", "tests")
_URGENCY = {"skipped": -1, "failed": 1, "paused": 2, "waiting": 2}


def _differs(one: Project, other: Project) -> bool:
    """Moving a card is no edit that anybody needs its settings for."""
    names = (name for name in Project.model_fields if name not in _LOOKS)
    return one is not other and any(getattr(one, name) != getattr(other, name) for name in names)


class Link(QObject):
    def __init__(
        self,
        document: Document,
        watch: Watch,
        side: QTabWidget,
        views: tuple[Waterfall, LogTab, ThisRun],
        run_again: QAction,
        reveal_card: Callable[[], object],
    ) -> None:
        super().__init__(side)
        self._document, self._watch, self._side = document, watch, side
        self._waterfall, self._log, self._this_run = views
        self._outline = self._waterfall.outline
        self._run_again, self._reveal_card = run_again, reveal_card
        self._step: Row | None = None
        self._seen = (document.project, document.team_name, document.selection)
        self._cards: dict[Place, Place] | None = None
        self._is_selecting = self._has_led = False
        self._tab_before: int | None = None
        """The user's own side tab, while a failure has put This run in front of it."""

        self._waterfall.chosen.connect(self.choose)
        self._this_run.chosen.connect(self.choose)
        self._log.log.chosen.connect(self._choose_from_log)
        self._this_run.again_wanted.connect(self._again)
        self._this_run.settings_wanted.connect(self._open_settings)
        self._outline.replaced.connect(self._start_over)
        self._outline.grown.connect(self._follow_run)
        document.changed.connect(self._follow_document)
        run_again.enabledChanged.connect(self._tell_standing)
        side.tabBarClicked.connect(lambda: setattr(self, "_tab_before", None))

    def choose(self, row: Row, *, narrows_log: bool = True) -> None:
        self._show(row, narrows_log=narrows_log)
        self._select_card()
        self._tab_before = None
        self._side.setCurrentWidget(self._this_run)

    def choose_step(self, key: str) -> None:
        if row := self._outline.tree.rows.get(key):
            self.choose(row)

    def culprit(self) -> Row | None:
        error = self._watch.summary and self._watch.summary["error"]
        return self._outline.tree.culprit(error["node"], error["message"]) if error else None

    def _choose_from_log(self, key: str) -> None:
        if row := self._outline.tree.rows.get(key):
            self.choose(row, narrows_log=False)

    def _show(self, row: Row | None, *, narrows_log: bool = True) -> None:
        """A call or an item is a chapter in the story of the step above it. A round shows its first step."""
        step, chapter = row, ""
        if row and row.kind == "round":
            step = next(row.steps(), None)
        elif row and row.kind != "step":
            step, chapter = row.parent, str(row.position)
        self._step = step
        self._waterfall.mark(row)
        self._this_run.show_step(step, chapter)
        if narrows_log:
            self._log.set_step(step.key if step else None)
        self._tell_standing()

    def _counterparts(self) -> dict[Place, Place]:
        if self._cards is None:
            then, now = self._outline.tree.project, self._document.project
            # A run whose copy of the project is gone has only the ids to go by.
            self._cards = counterparts(then if then.teams else now, now)
        return self._cards if self._watch.is_ours else {}

    def _card(self) -> Place | None:
        step = self._step.step if self._step else None
        return self._counterparts().get((step["team"], step["node"])) if step else None

    def _selected_card(self) -> Place | None:
        selection = self._document.selection
        is_one = len(selection) == 1 and selection.nodes
        return (self._document.team_name, min(selection.nodes)) if is_one else None

    def _select_card(self) -> None:
        """Without a card, nothing may stay selected that a command could be mistaken to mean."""
        team, node = self._card() or (None, None)
        self._is_selecting = True
        self._document.select(Selection.node(node) if node else Selection(), team)
        self._is_selecting = False
        self._reveal_card()

    def _step_of_selection(self) -> Row | None:
        """The one on show, or else the most urgent or latest, in the same call as the one on show."""
        if self._watch.run is None or (card := self._selected_card()) is None:
            return None
        if card == self._card():
            return self._step
        then = next((then for then, now in self._counterparts().items() if now == card), None)
        steps = self._outline.tree.by_node.get(then, []) if then else []
        near = self._step.parent if self._step else None
        return max(
            reversed(steps), key=lambda row: (row.parent is near, _URGENCY.get(row.state, 0)), default=None
        )

    def _follow_document(self) -> None:
        document, (project, *place) = self._document, self._seen
        self._seen = (document.project, document.team_name, document.selection)
        if is_edit := _differs(project, document.project):
            self._cards = None
            self._open_tab(_SETTINGS)
        if not self._is_selecting and place != [document.team_name, document.selection]:
            self._show(self._step_of_selection())
            if self._step is None:
                self._open_tab(_SETTINGS)
            elif self._tab_before is not None and not is_edit:
                self._open_tab(self._tab_before)
        self._tell_standing()

    def _open_tab(self, index: int) -> None:
        self._tab_before = None
        self._side.setCurrentIndex(index)

    def _start_over(self) -> None:
        self._cards, self._has_led = None, False
        self._show(None)
        if self._tab_before is not None or self._watch.run is None:
            self._open_tab(self._tab_before or _SETTINGS)

    def _follow_run(self) -> None:
        summary = self._watch.summary
        if summary and summary["status"] == "failed" and not self._has_led:
            self._has_led = True
            self._lead_to_failure()
        if self._step is None and (step := self._step_of_selection()):
            self._show(step)

    def _lead_to_failure(self) -> None:
        """The canvas stays as it is, and so do the settings while somebody is typing in them."""
        if (row := self.culprit()) is None:
            return
        self._show(row)
        focus = QApplication.focusWidget()
        if self._side.currentWidget() is not self._this_run and not (
            focus and self._side.isAncestorOf(focus)
        ):
            self._tab_before = self._side.currentIndex()
            self._side.setCurrentWidget(self._this_run)

    def _tell_standing(self) -> None:
        summary, card, step = self._watch.summary, self._card(), self._step.step if self._step else None
        selected, note = self._selected_card(), ""
        if step is None:
            if summary and selected and self._watch.is_ours:
                note = f"This run has not reached {shortened(self._document.team.title_of(selected[1]), 60)}."
        elif not self._watch.is_ours:
            note = "This run is of another project, so its steps have no cards here."
        elif card is None:
            note = "This node has been deleted since the run."
        elif (title := self._document.project.teams[card[0]].title_of(card[1])) != step["title"]:
            note = f"It is now called {shortened(title, 60)}."
            note += " Under its new name, the next run does its work anew." * (card[1] != step["node"])
        can_run_again = self._run_again.isEnabled() or card != selected
        self._this_run.set_standing(Standing(card is not None, can_run_again, note))

    def _again(self) -> None:
        self._select_card()
        self._tab_before = None
        self._run_again.trigger()

    def _open_settings(self) -> None:
        self._select_card()
        self._open_tab(_SETTINGS)
