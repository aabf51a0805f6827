"""A form for fields, in which a person answers a question or gives a team its input."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QGridLayout,
    QLayout,
    QLineEdit,
    QPlainTextEdit,
    QRadioButton,
    QScrollArea,
    QWidget,
)

from studio.errors import StudioError
from studio.project.fields import Field
from studio.project.forms import read
from studio.ui.dialogs import pick_file
from studio.ui.text_boxes import exact_text
from studio.ui.widgets import (
    button,
    column,
    combo_box,
    frame,
    label,
    labelled,
    literal,
    restyle,
    row,
    say,
    scroll_to,
    shortened,
    tip,
)
from studio.writing.records import label_of

_MOST_BUTTONS = 7
_TALLEST = 330
_MOST_LINES = 4
_PLACEHOLDERS = {
    "number": "A number",
    "date": "A date, such as 2030-01-31",
    "list": "One item on each line",
    "file": "The path of a file",
    "folder": "The path of a folder",
}


class _Entry(NamedTuple):
    widget: QWidget
    text: Callable[[], str]
    beside: tuple[QWidget, ...] = ()


class GrowingBox(QPlainTextEdit):
    """One line at first. Unless it holds a list, Return is for its owner and Shift+Return breaks a line."""

    def __init__(self, placeholder: str, *, is_list: bool = False) -> None:
        super().__init__(placeholderText=placeholder, tabChangesFocus=True)
        self._is_list = is_list
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def _fit(self) -> None:
        lines = max(1, min(_MOST_LINES, round(self.document().size().height())))
        self.setFixedHeight(32 + (lines - 1) * self.fontMetrics().lineSpacing())
        policies = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(
            policies.ScrollBarAsNeeded if lines == _MOST_LINES else policies.ScrollBarAlwaysOff
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not is_return(event):
            super().keyPressEvent(event)
        elif self._is_list or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        else:
            event.ignore()


def is_return(event: QKeyEvent) -> bool:
    return event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class Form(QScrollArea):
    """`typed` is what it begins with. A `compact` one has each title beside its entry."""

    def __init__(self, fields: Sequence[Field], typed: Mapping[str, str], *, compact: bool = False) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._fields = fields
        self._entries = {
            field.name: _entry(field, typed.get(field.name, ""), len(fields) == 1, compact)
            for field in fields
        }
        self._complaints = {field.name: label(wrap=True) for field in fields}
        self._body = frame(column(self._side_by_side() if compact else self._stacked(), None, gap=0))
        for field in fields:
            self._entries[field.name].widget.setAccessibleName(label_of(field.name))
            self._complaints[field.name].hide()
        self.setWidget(self._body)

    def _stacked(self) -> QLayout:
        body = column(gap=12)
        for field in self._fields:
            entry = self._entries[field.name]
            title = label_of(field.name) + " (optional)" * (not field.required)
            layout = labelled(title, entry.widget, field.description, *entry.beside)
            layout.insertWidget(2, self._complaints[field.name])
            body.addLayout(layout)
        return body

    def _side_by_side(self) -> QLayout:
        grid = QGridLayout()
        grid.setHorizontalSpacing(10)
        grid.setVerticalSpacing(5)
        grid.setColumnStretch(1, 1)
        for at, field in enumerate(self._fields):
            entry, title = self._entries[field.name], label(shortened(label_of(field.name), 22), "strong")
            title.setFixedHeight(32)
            title.setToolTip(tip(label_of(field.name)))
            line = row(entry.widget, *entry.beside, gap=4)
            line.setStretch(0, 1)
            cell = column(line, self._complaints[field.name], gap=3)
            if field.description:
                cell.addWidget(label(field.description, "hint", wrap=True))
            grid.addWidget(title, at, 0, Qt.AlignmentFlag.AlignTop)
            grid.addLayout(cell, at, 1)
        return grid

    def sizeHint(self) -> QSize:
        return QSize(0, min(_TALLEST, self._body.heightForWidth(480) + 2))

    def typed(self) -> dict[str, str]:
        return {name: entry.text() for name, entry in self._entries.items()}

    def enter(self) -> None:
        if first := next(iter(self._entries.values()), None):
            first.widget.setFocus()

    def is_sound(self) -> bool:
        """If not, each wrong entry says why, and the first has the focus."""
        wrong = []
        for field in self._fields:
            entry, message = self._entries[field.name], ""
            try:
                read(field, entry.text())
            except StudioError as error:
                message = error.message
                wrong.append(field.name)
            say(self._complaints[field.name], message)
            restyle(entry.widget, "wrong", bool(message))
        self.updateGeometry()
        if wrong:
            self._entries[wrong[0]].widget.setFocus()
            scroll_to(self._complaints[wrong[0]])
            scroll_to(self._entries[wrong[0]].widget)
        return not wrong


def _entry(field: Field, text: str, is_alone: bool, compact: bool) -> _Entry:
    # Beside its entry, a title has no room to say so.
    optional = "Optional" * (compact and not field.required)
    placeholder = ". ".join(filter(None, (optional, _PLACEHOLDERS.get(field.type))))
    if field.type in ("choice", "yes_no"):
        options = (
            list(dict.fromkeys(filter(None, field.choices))) if field.type == "choice" else ["Yes", "No"]
        )
        if is_alone and field.required and len(options) <= _MOST_BUTTONS:
            return _buttons(options, text)
        box = combo_box()
        box.setPlaceholderText("Optional. " * bool(optional) + "Choose…")
        box.addItems([""] * (not field.required) + options)
        box.setCurrentIndex(box.findText(text) if text else -1)
        return _Entry(box, box.currentText)
    if field.type in ("text", "list"):
        if compact:
            area: QPlainTextEdit = GrowingBox(placeholder, is_list=field.type == "list")
        else:
            area = QPlainTextEdit(placeholderText=placeholder, tabChangesFocus=True)
            area.setFixedHeight(110 if is_alone else 68 if field.type == "list" else 50)
        area.setPlainText(text)
        return _Entry(area, partial(exact_text, area))
    line = QLineEdit(text, placeholderText=placeholder)
    if field.type not in ("file", "folder"):
        return _Entry(line, line.text)

    def browse() -> None:
        pattern = "All files (*)" if field.type == "file" else ""
        start = Path(line.text()).parent if line.text() else Path.home()
        pick_file(line, f"Choose a {field.type}", start, pattern, lambda path: line.setText(str(path)))

    browser = button("Browse…", browse, "link")
    browser.setAccessibleName(f"Browse for {field.name}")
    return _Entry(line, line.text, (browser,))


def _buttons(options: list[str], chosen: str) -> _Entry:
    buttons = {option: QRadioButton(literal(shortened(option, 70))) for option in options}
    group = frame(column(*buttons.values(), margins=(0, 2, 0, 0)))
    for option, one in buttons.items():
        one.setChecked(option == chosen)
        one.setToolTip(tip(option) if len(option) > 70 else "")
    return _Entry(group, lambda: next((option for option, one in buttons.items() if one.isChecked()), ""))
