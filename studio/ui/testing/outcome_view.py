"""What came of a case: why, each verdict, the answer, what was held back, and what changed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QComboBox, QFrame, QGridLayout, QLabel, QLayout, QScrollArea, QWidget

from studio.project.cases import title_at
from studio.runtime.amounts import cost, counted, duration
from studio.runtime.bench import drill
from studio.runtime.bench.replay import Change
from studio.runtime.bench.results import Outcome, Verdict
from studio.runtime.bench.sitting import Sitting
from studio.ui import theme
from studio.ui.approvals.changes import Pieces, compared
from studio.ui.approvals.unseen import unturned
from studio.ui.approvals.words import outline
from studio.ui.chat.prose import Text
from studio.ui.chat.tab_order import order_as_laid_out
from studio.ui.testing import leading
from studio.ui.testing.words import OUTDATED, STATES
from studio.ui.widgets import Item, button, column, combo_box, empty, frame, label, picture, row, shortened
from studio.values import Json

if TYPE_CHECKING:
    from studio.ui.window import Window

_LONGEST_ANSWER, _LONGEST_SENTENCE = 8000, 1200
_MOST_LINES = 60
_MARKS = {True: ("done", "good", "Passed"), False: ("close", "danger", "Failed")}
_UNTOLD = ("warning", "warning", "Not judged")


class OutcomeView(QScrollArea):
    def __init__(self, window: "Window", name: str) -> None:
        super().__init__(widgetResizable=True)
        self._window = window
        self.setAccessibleName(name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._holder = column(gap=0)
        self._shown: object = None
        self.setWidget(frame(column(self._holder, None, margins=(18, 10, 16, 16))))

    def show_nothing(self, text: str) -> None:
        self._fill(text, lambda: [label(text, "hint", wrap=True)])

    def show_outcomes(
        self, sitting: Sitting, outcomes: Sequence[Outcome], first: Outcome, *, is_outdated: bool
    ) -> None:
        """`outcomes` are the repeats of one case, of which the `first` is shown."""
        ordered = sorted(outcomes, key=lambda one: one.repeat)

        def parts(shown: Outcome) -> Iterator[Item]:
            if is_outdated:
                yield label(OUTDATED, "warning", wrap=True)
            yield self._heading(sitting, shown, ordered, turn_to)
            yield from self._body(sitting, shown)

        def turn_to(at: int) -> None:
            self._build(partial(parts, ordered[at]))
            self.findChildren(QComboBox)[-1].setFocus()

        self._fill((sitting, id(first), len(outcomes), is_outdated), partial(parts, first))

    def _fill(self, what: object, parts: Callable[[], Iterable[Item]]) -> None:
        if what != self._shown:
            self._shown = what
            self._build(parts)
            self.verticalScrollBar().setValue(0)

    def _build(self, parts: Callable[[], Iterable[Item]]) -> None:
        if (focus := self.focusWidget()) and focus.hasFocus():
            self.setFocus()
        empty(self._holder)
        self._holder.addWidget(body := frame(column(*parts(), gap=14)))
        body.show()
        order_as_laid_out(self)

    def _heading(
        self, sitting: Sitting, shown: Outcome, repeats: Sequence[Outcome], turn_to: Callable[[int], object]
    ) -> QLayout:
        word, icon, ink = STATES[shown.state]
        spent = "free" if shown.cost == 0 else cost(shown.cost)
        facts = ["Replayed"] if sitting.recorded else [duration(1000 * shown.seconds), spent]
        line = row(
            picture(icon, ink), label(word, "strong"), label(" · ".join(facts) * bool(shown.run_id), "hint")
        )
        line.addStretch(1)
        if len(repeats) > 1:
            which = combo_box()
            which.setAccessibleName("Which repeat")
            which.setMinimumWidth(180)
            which.addItems([f"Repeat {one.repeat + 1}: {STATES[one.state][0].lower()}" for one in repeats])
            which.setCurrentIndex([one.repeat for one in repeats].index(shown.repeat))
            which.activated.connect(turn_to)
            line.addWidget(which)
        if shown.run_id:
            line.addWidget(
                button("Open its trace", partial(leading.to_run, self._window, shown.run_id), "link")
            )
        return line

    def _body(self, sitting: Sitting, shown: Outcome) -> Iterator[Item]:
        is_told_below = shown.state == "changed" or (
            shown.state == "failed" and shown.why.startswith("Expected")
        )
        if faults := sitting.cases[shown.case].faults:
            told = ", ".join(drill.in_words(sitting.sides[-1].project, one) for one in faults)
            yield _sentence(f"In this case, {told}.", "hint")
        if shown.why and not is_told_below:
            yield _sentence(shown.why, "error" if shown.state == "failed" else "warning")
        other = next(
            (one for one in list(sitting.outcomes) if (one.case, one.repeat, one.side + 1) == _key(shown)),
            None,
        )
        if shown.change:
            yield self._change(sitting, shown, shown.change, other)
        # After a changed request the replay has ended, so its checks say nothing.
        if shown.run_id and shown.state != "changed":
            lines = [_verdict(one) for one in shown.verdicts[:_MOST_LINES]]
            none = label("It has none, so it passes whenever the run completes.", "hint", wrap=True)
            yield _section("Checks", *lines or [none], *_rest(len(shown.verdicts)))
            yield _answer("Answer", shown)
        if other and other.run_id and (other.output, other.error) != (shown.output, shown.error):
            yield _answer(f"Answer of the other side ({shortened(sitting.sides[0].label, 40)})", other)
        if shown.held:
            held = [_sentence(f"•  {one}") for one in shown.held[:_MOST_LINES]]
            yield _section("Held back, and not carried out", *held, *_rest(len(shown.held)))

    def _change(self, sitting: Sitting, shown: Outcome, change: Change, other: Outcome | None) -> QLayout:
        window = self._window
        title = shortened(title_at(sitting.sides[-1].project, change.place), 30)
        to_node = partial(leading.to_node, window, sitting.sides[-1].project, change.place)
        links = row(button(f"Go to {title}", to_node, "link"), gap=4)
        if shown.run_id:
            to_step = partial(leading.to_run, window, shown.run_id, change.step)
            links.addWidget(button("See that step", to_step, "link"))
        if other and other.run_id:
            to_other = partial(leading.to_run, window, other.run_id, change.step)
            links.addWidget(button("See it on the other side", to_other, "link"))
        links.addStretch(1)
        parts: list[Item] = [_sentence(change.text)]
        if change.before or change.after:
            grid = QGridLayout()
            grid.setColumnStretch(1, 1)
            grid.setHorizontalSpacing(12)
            names = [shortened(one.label, 24) for one in sitting.sides] if other else ["Recorded", "Now"]
            sides = zip(names, compared(change.before, change.after), ("muted", "accent"), strict=True)
            for at, (name, pieces, ink) in enumerate(sides):
                grid.addWidget(label(name, "hint"), at, 0, Qt.AlignmentFlag.AlignTop)
                grid.addWidget(_marked(name, pieces, ink), at, 1)
            parts.append(frame(column(grid, margins=(10, 8, 10, 8)), "row"))
        heading = "The first request that changed" if shown.state == "changed" else "Where the two runs part"
        advice = "If you meant this change, run the case and keep its new recording."
        return _section(
            heading, *parts, links, *[label(advice, "hint", wrap=True)] * (shown.state == "changed")
        )


def _key(outcome: Outcome) -> tuple[str, int, int]:
    return outcome.case, outcome.repeat, outcome.side


def _section(title: str, *parts: Item) -> QLayout:
    return column(label(title, "section", wrap=True), *parts, gap=7)


def _rest(count: int) -> list[QLabel]:
    return [label(f"And {count - _MOST_LINES:,} more.", "hint")] if count > _MOST_LINES else []


def _sentence(text: str, role: str = "") -> QLabel:
    made = label(unturned(text[:_LONGEST_SENTENCE]) + "…" * (len(text) > _LONGEST_SENTENCE), role, wrap=True)
    made.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return made


def _verdict(verdict: Verdict) -> QFrame:
    icon, ink, word = _UNTOLD if verdict.passed is None else _MARKS[verdict.passed]
    texts = column(expected := _sentence("Expected: " * (verdict.passed is False) + verdict.text), gap=3)
    expected.setAccessibleName(f"{word}: {expected.text()}")
    if verdict.check.like and not verdict.passed:
        texts.addWidget(_sentence(f"The good answer: {shortened(verdict.check.like, 400)}", "hint"))
    if verdict.judge:
        by = label(f"by {shortened(verdict.judge, 50)}, which can be wrong", "hint")
        badge = label("Model-judged", "badge")
        badge.setFixedHeight(20)
        texts.addLayout(row(badge, by, None, gap=6))
    if verdict.found:
        texts.addWidget(_sentence("Its reason: " * bool(verdict.judge) + verdict.found, "hint"))
    line = row(column(picture(icon, ink), None, margins=(0, 2, 0, 0)), texts)
    line.setStretch(1, 1)
    return frame(line)


def _answer(title: str, outcome: Outcome) -> QLayout:
    box = Text(title, theme.font(13))
    error = outcome.error and f"There is none. {outcome.error['message']}"
    box.set_plain(error or _start(outcome.output))
    return _section(title, box)


def _start(value: Json) -> str:
    text = "There is none." if value is None else outline(value) or "It is empty."
    more = len(text) - _LONGEST_ANSWER
    return f"{text[:_LONGEST_ANSWER]}…\n\n({counted(more, 'more character')})" if more > 0 else text


def _marked(name: str, pieces: Pieces, ink: str) -> QWidget:
    box = Text(name, theme.font(13))
    cursor = QTextCursor(box.document())
    for text, is_own in pieces if any(text for text, _ in pieces) else [("(nothing)", False)]:
        style = QTextCharFormat()
        if is_own:
            style.setBackground(theme.colour(ink, 0.25))
            style.setFontWeight(QFont.Weight.DemiBold)
        cursor.insertText(unturned(text), style)
    return box
