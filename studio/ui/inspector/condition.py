"""The editor for a condition: rows that are joined by all or any, or else the expression as text."""

from functools import partial
from typing import Literal

from PySide6.QtWidgets import QFrame

from studio.project.check_words import error_in_words
from studio.project.conditions import MOST_ROWS, Condition, read_condition
from studio.project.expressions import Path, paths_in, write_path
from studio.project.format import Team
from studio.project.in_words import path_in_words
from studio.project.readable import MISSING, value_at
from studio.runtime.last_values import Values
from studio.ui import theme
from studio.ui.inspector.binding import Binding, Field
from studio.ui.inspector.choosing import glimpse, pick_result
from studio.ui.inspector.condition_row import RowEditor
from studio.ui.inspector.sight import Latest
from studio.ui.inspector.texts import bound, grow
from studio.ui.text_boxes import TextEditor
from studio.ui.widgets import Elided, button, column, combo_box, frame, label, restyle, row, scroll_to
from studio.values import as_text

_JOINS: dict[Literal["and", "or"], str] = {"and": "All of these hold", "or": "Any of these holds"}


def condition(binding: Binding) -> Field:
    editor = _Editor(binding)
    layout = column(label(binding.title, "strong", wrap=True), gap=5)
    if binding.info.description:
        layout.addWidget(label(binding.info.description, "hint", wrap=True))
    layout.addWidget(editor)
    return Field(layout, editor.refresh)


class _Editor(QFrame):
    def __init__(self, binding: Binding) -> None:
        super().__init__()
        self._binding, self._name = binding, binding.named(binding.title)
        self._sight = binding.sight(True)
        self._rows: list[RowEditor] = []
        """Those that are not filled in yet are only here, and never in the project."""
        self._shown: str | None = None
        self._is_text = False
        self._join = combo_box()
        self._join.addItems(list(_JOINS.values()))
        self._join.setAccessibleName(f"{self._name}, all or any")
        self._join.activated.connect(lambda: self._write(False))
        self._listed = column(gap=5)
        self._builder = frame(column(self._join, self._listed, gap=5))
        self._text = TextEditor(is_one_line=True)
        self._text.setFont(theme.fixed_font(12))
        self._text.setAccessibleName(self._name)
        self._show_text = bound(binding, self._text)
        grow(self._text, 2, 6)
        self._add = button("", lambda: pick_result(self._add, self._sight, self._take_field), "link", "plus")
        self._switch = button("", self._toggle, "link")
        self._verdict = _Verdict(binding)
        links = row(self._add, None, self._switch, gap=0)
        self.setLayout(column(self._builder, self._text, links, self._verdict, gap=5))
        self._sight.changed.connect(self._follow_run)

    @property
    def _expression(self) -> str:
        return "" if (stored := self._binding.read()) is None else as_text(stored)

    def refresh(self) -> None:
        read = read_condition(expression := self._expression)
        self._is_text |= read is None
        if read is not None and not self._is_text and expression != self._shown:
            self._shown = expression
            self._show_rows(read)
        self._show_text()
        self._builder.setVisible(not self._is_text and bool(self._rows))
        self._join.setVisible(len(self._rows) > 1)
        self._text.setVisible(self._is_text)
        self._add.setText("Insert" if self._is_text else "Add a check")
        self._add.setAccessibleName(f"{'Insert into' if self._is_text else 'Add a check to'} {self._name}")
        self._add.setEnabled(self._is_text or len(self._rows) < MOST_ROWS)
        self._switch.setText("Edit as rows" if self._is_text else "Edit as expression")
        self._switch.setAccessibleName(f"Edit {self._name} as {'rows' if self._is_text else 'expression'}")
        self._switch.setEnabled(read is not None)
        self._switch.setToolTip("" if read else "Rows cannot say this. Clear it to build another.")
        self._verdict.expression = expression
        self._follow_run()

    def _follow_run(self) -> None:
        for editor in self._rows:
            editor.refresh()
        self._verdict.refresh()

    def _toggle(self) -> None:
        self._is_text, self._shown = not self._is_text, None
        self.refresh()
        (self._text if self._is_text else self._add).setFocus()

    def _show_rows(self, read: Condition) -> None:
        self._resize(len(read.rows))
        self._join.setCurrentText(_JOINS[read.join])
        for editor, one in zip(self._rows, read.rows, strict=True):
            editor.show_row(one)

    def _resize(self, count: int) -> None:
        while len(self._rows) > count:
            gone = self._rows.pop()
            gone.hide()
            gone.deleteLater()
        for at in range(len(self._rows), count):
            editor = RowEditor(self._binding, f"{self._name}, check {at + 1}", partial(self._remove, at))
            editor.changed.connect(self._write)
            self._listed.addWidget(editor)
            editor.show()
            self._rows.append(editor)

    def _take_field(self, path: Path) -> None:
        if self._is_text:
            self._text.insertPlainText(write_path(path))
            self._text.setFocus()
            return
        self._resize(len(self._rows) + 1)
        self._rows[-1].take_field(path)
        self._binding.reorder()
        scroll_to(self._add)

    def _remove(self, at: int) -> None:
        built = self._built()
        self._show_rows(Condition(built.rows[:at] + built.rows[at + 1 :], built.join))
        self._write(False)

    def _built(self) -> Condition:
        return Condition(tuple(one.row for one in self._rows), list(_JOINS)[self._join.currentIndex()])

    def _write(self, is_typing: bool) -> None:
        """What says the same as before stays as it was written."""
        expression = self._built().expression
        if read_condition(expression) != read_condition(self._expression):
            self._shown = expression
            self._binding.write(expression, typing=self._binding if is_typing else None)
        self.refresh()


def _judged(values: Values, expression: str, team: Team) -> tuple[str, str, str]:
    """Its look, the verdict, and the values behind it."""
    found = {path: value_at(values.names, path) for path in paths_in(expression)}
    if found and all(value is MISSING for value in found.values()):
        return (
            "",
            "Not tried yet",
            "The last run did not reach it." if values.source == "run" else "Run the team to try it.",
        )
    try:
        held = values.holds(expression)
    except ValueError as error:
        return "failed", "It cannot be worked out", error_in_words(str(error), is_condition=True)
    behind = "; ".join(
        f"{path_in_words(path, team)}: {'no value' if value is MISSING else glimpse(value)}"
        for path, value in found.items()
    )
    verdict = f"{'Holds' if held else 'Does not hold'} on {values.origin}"
    return "held" if held else "", verdict, behind[:1].upper() + behind[1:]


class _Verdict(QFrame):
    """Two lines, whatever the outcome, which comes later and would move the editors below it."""

    def __init__(self, binding: Binding) -> None:
        super().__init__()
        self.expression = ""
        self._document, self._sight, self._trying = binding.document, binding.sight(True), Latest(self)
        self._shown: object = None
        self._verdict, self._values = Elided(" ", "verdict_line"), Elided(" ", "hint")
        self.setProperty("role", "verdict")
        self.setLayout(column(self._verdict, self._values, gap=1, margins=(9, 5, 9, 5)))
        self.hide()

    def refresh(self) -> None:
        self.setVisible(bool(self.expression.strip()) and self._sight.expects_values)
        shown = (self._sight.values, self.expression)
        if not self.isHidden() and self._sight.is_read and self._shown != shown:
            self._shown = shown
            self._trying.do(partial(_judged, *shown, self._document.team), self._show)

    def _show(self, outcome: tuple[str, str, str]) -> None:
        restyle(self, "outcome", outcome[0])
        self._verdict.setText(outcome[1])
        self._values.setText(outcome[2] or " ")
