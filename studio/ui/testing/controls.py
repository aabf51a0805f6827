"""The small controls of a case's editor. Each begins with a value, and tells of the user's changes only."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFrame, QGridLayout, QLabel, QLayout, QWidget

from studio.project.cases import Place, name_of
from studio.project.format import Project
from studio.project.in_words import team_title
from studio.ui.text_boxes import LineEditor, TextEditor
from studio.ui.widgets import column, combo_box, frame, icon_button, label, row, shortened

_Value = TypeVar("_Value")
_MOST_LINES = 8


class GrowingEditor(TextEditor):
    def __init__(self, name: str, text: str, take: Callable[[str], object], placeholder: str, lines: int = 1):
        super().__init__()
        self._fewest = lines
        self.setAccessibleName(name)
        self.setPlaceholderText(placeholder)
        self.show_text(text)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.textChanged.connect(lambda: take(self.text()))
        self._fit()

    def _fit(self) -> None:
        lines = max(self._fewest, min(_MOST_LINES, round(self.document().size().height())))
        self.setFixedHeight(32 + (lines - 1) * self.fontMetrics().lineSpacing())
        policies = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(
            policies.ScrollBarAsNeeded if lines == _MOST_LINES else policies.ScrollBarAlwaysOff
        )


def line_box(name: str, text: str, take: Callable[[str], object], placeholder: str = "") -> LineEditor:
    box = LineEditor(text, placeholderText=placeholder)
    box.setAccessibleName(name)
    box.setCursorPosition(0)
    box.textEdited.connect(take)
    return box


def choice(
    name: str,
    options: Mapping[_Value, str],
    chosen: _Value,
    take: Callable[[_Value], object],
    prompt: str = "",
) -> QComboBox:
    """A value that is none of the options is shown as missing, or with the `prompt` if it is empty."""
    if chosen and chosen not in options:
        options = {**options, chosen: f"Missing: {chosen}"}
    box, values = combo_box(), list(options)
    box.setAccessibleName(name)
    box.setPlaceholderText(prompt)
    box.addItems([shortened(text, 80) for text in options.values()])
    box.setCurrentIndex(values.index(chosen) if chosen in options else -1)
    box.setMaxVisibleItems(16)
    box.activated.connect(lambda at: take(values[at]))
    return box


def suggesting(
    name: str, text: str, known: Sequence[str], take: Callable[[str], object], placeholder: str
) -> QWidget:
    """For a name that may be one of those known, or any other."""
    if not known:
        return line_box(name, text, take, placeholder)
    box = combo_box(editable=True)
    box.setAccessibleName(name)
    box.setLineEdit(LineEditor(placeholderText=placeholder))
    box.addItems(list(known))
    box.setCurrentIndex(-1)
    box.setEditText(text)
    box.editTextChanged.connect(take)
    return box


def node_options(
    project: Project, places: Iterable[Place], own_team: str, form: str = "{}"
) -> dict[str, str]:
    """Each as a case names it, with its title."""
    return {
        name_of((team, node)): form.format(project.teams[team].title_of(node))
        + f", in {team_title(team)}" * (team != own_team)
        for team, node in places
    }


def titled_lines(*lines: tuple[str, QLayout]) -> QLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(10)
    grid.setVerticalSpacing(6)
    grid.setColumnStretch(1, 1)
    for at, (text, entry) in enumerate(lines):
        title = label(shortened(text, 22), "hint")
        title.setFixedHeight(32)
        grid.addWidget(title, at, 0, Qt.AlignmentFlag.AlignTop)
        grid.addLayout(entry, at, 1)
    return grid


def card(
    name: str, first: Sequence[QWidget], *below: QWidget | QLayout, remove: Callable[[], object]
) -> tuple[QFrame, QLabel]:
    """One row of a list, and the label for its flaw."""
    flaw = label(wrap=True)
    flaw.hide()
    line = row(*first, *[None] * (len(first) == 1), gap=6)
    for at in range(len(first)):
        line.setStretch(at, 1)
    line.addWidget(icon_button("close", f"Remove {name.lower()}", remove, small=True))
    return frame(column(line, *below, flaw, gap=6, margins=(8, 8, 6, 8)), "row"), flaw
