"""The editor of one case: its input, checks, answers, faults and recording."""

from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QFrame, QLayout, QMenu, QPlainTextEdit, QScrollArea, QWidget

from studio.errors import StudioError
from studio.project.cases import name_of
from studio.project.format import MAIN, Answer, Case, Check, Fault, Project
from studio.project.in_words import team_title
from studio.runtime.bench.check_kinds import CHECKS
from studio.ui.chat.tab_order import order_as_laid_out
from studio.ui.dialogs import tell
from studio.ui.document import Document
from studio.ui.testing.answer_row import answer_row, asking_places, drilled_places, fault_row
from studio.ui.testing.check_row import check_row
from studio.ui.testing.controls import choice
from studio.ui.testing.edits import change_case
from studio.ui.testing.entries import input_entries
from studio.ui.testing.tie import NOUNS, Rows, Tie
from studio.ui.widgets import (
    Item,
    add_entry,
    button,
    column,
    empty,
    frame,
    label,
    menu_button,
    row,
    say,
    scroll_to,
    shortened,
)

_MOST_ROWS = 60


class CaseEditor(QScrollArea):
    def __init__(self, document: Document) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName("The case")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._document = document
        self._tie: Tie | None = None
        self._project: Project | None = None
        """The one that the controls show."""
        self._body = QFrame()
        self._is_writing = False
        self._holder = column(gap=0)
        self.setWidget(frame(column(self._holder, None, margins=(18, 10, 16, 16))))

    def show_case(self, name: str) -> None:
        is_same = self._tie is not None and self._tie.name == name
        if not self._is_writing and not (is_same and self._project is self._document.project):
            self._build(name)
            if not is_same:
                self.verticalScrollBar().setValue(0)

    def enter(self) -> None:
        self._focus("Input")

    def _write(self, case: Case, text: str, typing: object) -> None:
        assert self._tie is not None
        name, before = self._tie.name, self._tie.case
        self._is_writing = True
        try:
            change_case(self._document, name, case, text, typing)
        except StudioError as error:
            tell(self, "The case was not changed", error.message)
            typing = None
        finally:
            self._is_writing = False
        if typing:
            self._project = self._document.project
            self._show_flaws()
            return
        self._build(name)
        for part, noun in NOUNS.items():
            if (count := len(getattr(case, part))) > len(getattr(before, part)):
                needed = CHECKS[case.checks[-1].kind].value.lower() if part == "checks" else ""
                self._focus(f"{noun.capitalize()} {count}, {needed or 'node'}")
            elif count < len(getattr(before, part)):
                self._focus(f"Add {_a(noun)}")

    def _build(self, name: str) -> None:
        focus = self.focusWidget()
        had_focus = focus.accessibleName() if focus and focus.hasFocus() and focus is not self else None
        if had_focus is not None:
            self.setFocus()
        # Hidden controls live on for a moment, and must no longer write.
        for control in self._body.findChildren(QWidget):
            control.blockSignals(True)
        position = self.verticalScrollBar().value()
        self._tie, self._project = Tie(self._document, name, self._write), self._document.project
        empty(self._holder)
        self._body = frame(column(*self._parts(self._tie), gap=18))
        self._holder.addWidget(self._body)
        self._show_flaws()
        self._body.show()
        order_as_laid_out(self)
        self.verticalScrollBar().setValue(position)
        if had_focus:
            self._focus(had_focus)

    def _focus(self, start: str) -> None:
        """On the first control whose name begins so."""
        found = (one for one in self._body.findChildren(QWidget) if one.accessibleName().startswith(start))
        if control := next(found, None):
            control.setFocus()
            if isinstance(control, QPlainTextEdit):
                control.moveCursor(QTextCursor.MoveOperation.End)
            scroll_to(control)

    def _show_flaws(self) -> None:
        for notice, flaw in self._tie.flaws if self._tie else ():
            say(notice, shortened(flaw() or "", 500), "warning")

    def _parts(self, tie: Tie) -> Iterator[Item]:
        yield column(_heading("Input"), input_entries(tie), gap=6)
        add = menu_button("Add a check", partial(_offer_checks, tie), "link", "plus")
        yield _rows(
            tie, "checks", "Checks", add, check_row, "With none, it passes whenever the run completes."
        )
        asking, drilled = asking_places(tie), drilled_places(tie)
        add = button(
            "Add an answer", lambda: tie.add_row("answers", Answer(node=name_of(asking[0]))), "link", "plus"
        )
        add.setEnabled(bool(asking))
        hint = "A test asks nobody. Approvals with no answer here are given, unless changes are allowed."
        yield _rows(tie, "answers", "What you answer when it asks", add, answer_row, hint)
        add = button(
            "Add a fault", lambda: tie.add_row("faults", Fault(node=name_of(drilled[0]))), "link", "plus"
        )
        add.setEnabled(bool(drilled))
        hint = "Make a node fail or time out, to check what the team does then."
        yield _rows(tie, "faults", "Faults", add, fault_row, hint)
        teams = {name: team_title(name) for name in tie.project.teams}
        if len(teams) > 1 or tie.case.team != MAIN:
            team = choice(
                "Team of the case", teams, tie.case.team, lambda one: tie.set("change team", team=one)
            )
            yield column(_heading("The team that it runs"), team, gap=6)
        remove = button("Remove the recording", lambda: tie.set("remove recording", recording=None), "link")
        beside = [remove] * (tie.case.recording is not None)
        yield column(
            _heading("Recording", *beside), label(_about_recording(tie.case), "hint", wrap=True), gap=4
        )


def _a(noun: str) -> str:
    return f"an {noun}" if noun[0] in "aeiou" else f"a {noun}"


def _heading(title: str, *beside: QWidget) -> QLayout:
    return row(label(title, "strong"), None, *beside)


def _rows(
    tie: Tie, part: Rows, title: str, add: QWidget, make: Callable[[Tie, int], QFrame], hint: str
) -> QLayout:
    count = len(getattr(tie.case, part))
    add.setAccessibleName(f"Add {_a(NOUNS[part])}")
    rows: list[QWidget] = [make(tie, at) for at in range(min(count, _MOST_ROWS))]
    if count > _MOST_ROWS:
        rows.append(label(f"And {count - _MOST_ROWS:,} more, which count too.", "hint"))
    return column(_heading(title, add), *rows or [label(hint, "hint", wrap=True)], gap=6 if rows else 4)


def _offer_checks(tie: Tie, menu: QMenu) -> None:
    for key, kind in CHECKS.items():
        if key in ("through", "cost", "judged"):
            menu.addSeparator()
        add_entry(menu, kind.title, partial(tie.add_row, "checks", Check(kind=key)))


def _about_recording(case: Case) -> str:
    if case.recording is None:
        return "Not recorded. Run it and keep its recording, and it can be replayed with no model."
    if case.recording.get("rehearsal"):
        return "Recorded in a rehearsal, with stand-in answers. It can be replayed with no model."
    by = shortened(str(case.recording.get("by") or ""), 120)
    return f"Recorded with {by}. It can be replayed with no model." if by else "Recorded. It asked no model."
