"""The This run tab: the story of the selected step, with the ways to mend it and to run it again."""

from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from studio.runtime.amounts import duration
from studio.runtime.telling.calls import Call, calls_of
from studio.runtime.telling.tree import STATE_WORDS, Row
from studio.ui.canvas.activity import STATES
from studio.ui.picker import Choice, Picker
from studio.ui.running.watch import Watch
from studio.ui.trace.outline import Outline, gist_of
from studio.ui.trace.reading import Errand, Reading, stamp_of
from studio.ui.widgets import Elided, button, column, frame, icon_button, label, literal, row, say

if TYPE_CHECKING:
    from studio.runtime.telling.parts import Chapter
    from studio.ui.trace.story_view import StoryView

_NO_RUN = (
    "Run the team, then select a card or a step in the trace, to read what it was given and what it did."
)
_NO_STEP = "Select a card or a step in the trace, to read what it was given and what it did."


class Standing(NamedTuple):
    """How the step on show stands to the project as it is now."""

    has_card: bool = False
    can_run_again: bool = False
    note: str = ""


class ThisRun(QFrame):
    chosen = Signal(object)
    """The user wants another row."""
    again_wanted = Signal()
    settings_wanted = Signal()

    def __init__(self, watch: Watch, outline: Outline, again_tip: str) -> None:
        super().__init__()
        self._watch, self._outline, self._again_tip = watch, outline, again_tip
        self._step: Row | None = None
        self._chapter = ""
        self._told: Row | None = None
        self._stamp: object = None
        self._standing = Standing()
        self.reading = Reading(self, self._next_errand)
        self.story: StoryView | None = None
        outline.grown.connect(self._refresh)

    def setVisible(self, visible: bool) -> None:
        """In `showEvent` it would be too late for a layout to take effect."""
        if visible and self.story is None:
            self._build()
        super().setVisible(visible)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _build(self) -> None:
        from studio.ui.trace.story_view import StoryView

        self.story = StoryView()
        self.story.followed.connect(self._follow)
        self._empty = label("", "hint", wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._title, self._facts = Elided("", "title"), label("", "hint", wrap=True)
        self._note = label(wrap=True)
        self._which = button("", self._offer_others, "link")
        self._which.setAccessibleName("Choose a round or an item")
        self._back = icon_button("left", "The time before", partial(self._move, -1), small=True)
        self._on = icon_button("right", "The time after", partial(self._move, 1), small=True)
        self._chooser = frame(row(self._back, self._which, self._on, gap=0))
        self._place = Elided("", "hint", from_left=True)
        self._again = button("Run again from here", self.again_wanted.emit, "remedy", "retry")
        self._again.setToolTip(self._again_tip)
        self._settings = button("Settings", self.settings_wanted.emit, "remedy", "edit")
        self._settings.setAccessibleName("Go to its settings")
        self._buttons = frame(row(self._again, self._settings, None, gap=6, margins=(0, 4, 0, 0)))
        self._bench = label()
        heading = row(self._title, self._bench, self._chooser, gap=4)
        heading.setStretch(0, 1)
        top = column(
            heading, self._place, self._facts, self._note, self._buttons, gap=3, margins=(0, 0, 10, 0)
        )
        self._body = frame(column(top, self.story, gap=8))
        self.setLayout(column(self._empty, self._body, margins=(16, 12, 4, 0)))

    def show_step(self, step: Row | None, chapter: str = "") -> None:
        self._step, self._chapter = step, chapter
        self._refresh()
        self.reading.prompt(at_once=True)

    def set_standing(self, standing: Standing) -> None:
        if standing != self._standing:
            self._standing = standing
            self._refresh()

    def _others(self) -> list[Row]:
        """All steps of the same node."""
        step = self._step.step if self._step else None
        return self._outline.tree.by_node.get((step["team"], step["node"]), []) if step else []

    def _refresh(self) -> None:
        if self.story is None or not self.isVisible():
            return
        step, axis, standing = self._step, self._outline.axis, self._standing
        self._empty.setText(standing.note or (_NO_STEP if self._watch.run else _NO_RUN))
        self._empty.setVisible(step is None)
        self._body.setVisible(step is not None)
        if step is None or axis is None:
            return
        self._title.setText(step.title)
        say(self._bench, bench := self._watch.run.bench if self._watch.run else "", "bench")
        self._place.setText(f"In {step.place}")
        self._place.setVisible(bool(step.place))
        self._facts.setText(
            " · ".join(fact.replace(" ", "\N{NO-BREAK SPACE}") for fact in step.facts(axis.end))
        )
        say(self._note, standing.note, "note")
        self._buttons.setVisible(standing.has_card)
        self._again.setVisible(not bench)
        self._again.setEnabled(standing.can_run_again)
        others = self._others()
        at = others.index(step)
        self._chooser.setVisible(len(others) > 1)
        self._which.setText(literal(f"{at + 1:,} of {len(others):,}"))
        self._back.setEnabled(at > 0)
        self._on.setEnabled(at < len(others) - 1)
        if self._told is not step:
            self.story.show_story((), anew=True)
            self._told, self._stamp = step, None
        elif self._chapter and self._stamp and not self.story.document().isEmpty():
            self.story.go_to(self._chapter)
            self._chapter = ""
        self.reading.prompt()

    def _next_errand(self) -> Errand | None:
        run, summary, row, tree = self._watch.run, self._watch.summary, self._step, self._outline.tree
        if not (run and summary and row and row is self._told and (step := row.step) and self.isVisible()):
            return None
        if self._stamp == (stamp := stamp_of(row, summary)):
            return None
        self._stamp = stamp
        from studio.runtime.telling.story import story_of

        def read() -> tuple[list["Chapter"], list[Call]]:
            if (detail := run.detail(step["step"])) is None:
                return story_of(step, None, tree.project), []
            # The engine's own question, whether to repeat an action, is no effect of the step.
            acts = any(one["effect"].get("changes_world") for one in detail["effects"])
            decisions = [one for one in run.decisions() if one["step"] == step["step"]] if acts else []
            return story_of(step, detail, tree.project, decisions), calls_of(step, detail, tree.project)

        def take(found: tuple[list["Chapter"], list[Call]]) -> None:
            if row is self._told and self.story:
                self._outline.take_calls(tree, {row.key: found[1]})
                self.story.show_story(found[0], anew=False)
                self._refresh()

        return read, take

    def _move(self, by: int) -> None:
        if self._step:
            others = self._others()
            self.chosen.emit(others[others.index(self._step) + by])

    def _offer_others(self) -> None:
        choices = [
            Choice(
                " › ".join(one.title for one in reversed([*step.above()]) if one.kind != "step")
                or f"Time {at}",
                partial(self.chosen.emit, step),
                STATES[step.state][1],
                gist_of(step)[:80],
                duration(step.ended - step.started) if step.ended else "",
                STATE_WORDS[step.state],
            )
            for at, step in enumerate(self._others(), 1)
        ]
        Picker(
            self, "Find a round or an item", choices, self._which.mapToGlobal(self._which.rect().bottomLeft())
        )

    def _follow(self, scope: str) -> None:
        rows = self._step.children if self._step else ()
        steps = (step for one in rows if one.key.startswith(scope) for step in one.steps())
        called = [*islice(steps, 2)]
        # An Input only repeats what the call was given.
        if found := next((step for step in called if step.icon != "input"), called[0] if called else None):
            self.chosen.emit(found)
