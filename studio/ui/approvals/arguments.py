"""A box for each value of a record: a tool's arguments, empty or as an agent gave them, or any content."""

import gc
from collections.abc import Callable, Mapping
from functools import partial
from itertools import groupby
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QMainWindow,
    QPlainTextEdit,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from studio.errors import StudioError
from studio.runtime.amounts import counted
from studio.ui import theme
from studio.ui.approvals.marks import marked_box
from studio.ui.approvals.slots import ABSENT, Slot, Way, slots_of, title_of, with_values
from studio.ui.approvals.unseen import MARK, revealed
from studio.ui.text_boxes import exact_text
from studio.ui.widgets import (
    Elided,
    Fold,
    button,
    column,
    combo_box,
    frame,
    label,
    labelled,
    restyle,
    row,
    say,
    scroll_to,
    shortened,
    tip,
)
from studio.values import Json, as_text

_MOST_LINES = 10
_LONG = 200
_PAGE = 50
_NAMES_WIDTH = 110
_LEFT_OUT = "without "
_PLACEHOLDERS = {
    "number": "A number",
    "integer": "A whole number",
    "lines": "One item on each line",
    "json": "In JSON",
}


class _Entry(NamedTuple):
    widget: QWidget
    text: Callable[[], str]
    complaint: QLabel


class ArgumentsForm(QScrollArea):
    """`draft` is what was typed over the `given` arguments before. Many values are shown a page at a time."""

    resized = Signal()

    def __init__(
        self,
        schema: Json,
        given: Mapping[str, Json] | None = None,
        draft: Mapping[str, str] | None = None,
        *,
        room_for_others: int = 400,
    ) -> None:
        """`room_for_others` is the height of the window that it leaves to the rest of its dialog."""
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._given = given
        height = min(self.screen().availableSize().height(), max([700, *_heights_of_main_windows()]))
        self._tallest = max(160, height - room_for_others)
        # A long text comes last, or it would push a short one, such as where it goes, out of sight.
        slots = self._slots = sorted(
            slots_of(schema, given), key=lambda slot: 1 if slot.item else 2 * _is_long(slot.text)
        )
        self.has_unseen = any(MARK.search(slot.title + slot.text) for slot in slots)
        draft = draft or {}
        self._typed = {slot: draft[repr(slot.path)] for slot in slots if repr(slot.path) in draft}
        """What the boxes held when their page was last on show."""
        self._left_out = {slot.item for slot in slots if slot.item and f"{_LEFT_OUT}{slot.item}" in draft}
        self._entries: dict[Slot, _Entry] = {}
        self._show_page(0)

    def _show_page(self, first: int) -> None:
        self._typed, self._entries = self._edited(), {}
        slots = self._slots[first : first + _PAGE]
        body, unused = column(gap=12), column(gap=12)
        if len(self._slots) > _PAGE:
            body.addLayout(self._pager(first, first + len(slots)))
        for item, its_slots in groupby(slots, lambda slot: slot.item):
            parts, group = list(its_slots), column(gap=4) if item else body
            if item and parts[0].path != item:
                group.addLayout(heading := row(Elided(title_of(item), "strong"), self._leaving_out(item)))
                heading.setStretch(0, 1)
            for slot in parts:
                is_unused = self._given is not None and slot.value is ABSENT and not (slot.required or item)
                (unused if is_unused else group).addLayout(
                    self._field(slot, self._typed.get(slot, slot.text))
                )
            if item:
                body.addLayout(group)
        if not body.count():
            body.addWidget(label("It is given nothing." if slots else "It takes no arguments.", "hint"))
        if unused.count():
            body.addWidget(fold := Fold("Arguments that it left out", unused))
            fold.set_open(any(slot.value is ABSENT for slot in self._typed))
            fold.switch.clicked.connect(self._grown)
        if (rest := len(self._slots) - first - _PAGE) > 0:
            words = f"Go on to the other {counted(rest, 'value')}"
            body.addWidget(button(words, partial(self._turn, first + _PAGE), "link"))
        body.addStretch()
        # The button that turned the page is still in its click.
        if before := self.takeWidget():
            before.deleteLater()
        self._body = frame(body)
        self.setWidget(self._body)
        self._dim()

    def _turn(self, first: int) -> None:
        self._show_page(first)
        self.enter()

    def _pager(self, first: int, end: int) -> QHBoxLayout:
        back = button("Previous", partial(self._turn, first - _PAGE), "link")
        on = button("Next", partial(self._turn, end), "link")
        back.setEnabled(first > 0)
        on.setEnabled(end < len(self._slots))
        words = label(f"Values {first + 1:,} to {end:,} of {len(self._slots):,}", "strong")
        return row(words, None, back, on)

    def _leaving_out(self, item: Way) -> QCheckBox:
        def leave_out(is_wanted: bool) -> None:
            (self._left_out.add if is_wanted else self._left_out.discard)(item)
            self._dim()

        box = QCheckBox("Leave out")
        box.setAccessibleName(f"Leave out {title_of(item)}")
        box.setChecked(item in self._left_out)
        box.toggled.connect(leave_out)
        return box

    def _dim(self) -> None:
        for slot, entry in self._entries.items():
            entry.widget.setEnabled(slot.item not in self._left_out)

    def _field(self, slot: Slot, text: str) -> QVBoxLayout:
        widget, typed = self._editor(slot, text)
        entry = self._entries[slot] = _Entry(widget, typed, label(wrap=True))
        hint = shortened(revealed(as_text(slot.schema.get("description", ""))[:400]), 160)
        if slot.item:
            # The parts of an item take one line each, so that several items are in view.
            is_whole = slot.path == slot.item
            name = Elided(title_of(slot.path if is_whole else slot.path[len(slot.item) :]))
            name.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
            name.setFixedWidth(_NAMES_WIDTH)
            line = row(name, widget, *([self._leaving_out(slot.item)] if is_whole else []))
            line.setStretch(1, 1)
            widget.setToolTip(tip(hint))
            layout = column(line, entry.complaint, gap=5)
        else:
            size = f"{counted(text.count(chr(10)) + 1, 'line')}, {counted(len(text), 'character')}"
            title = slot.title + " (optional)" * (self._given is None and not slot.required)
            layout = labelled(title, widget, hint, *([label(size, "hint")] if _is_long(text) else []))
            layout.insertWidget(2, entry.complaint)
        widget.setAccessibleName(slot.title)
        entry.complaint.hide()
        return layout

    def _editor(self, slot: Slot, text: str) -> tuple[QWidget, Callable[[], str]]:
        default, shape = slot.schema.get("default"), slot.shape
        usual = f"Usually {shortened(as_text(default), 50)}" if default not in (None, "", []) else ""
        placeholder = (usual or _PLACEHOLDERS.get(shape, "")) if slot.is_empty else "Empty"
        if shape == "choice":
            box = combo_box()
            box.setPlaceholderText(usual or "Choose…")
            box.addItems([""] * (not slot.required) + list(slot.options))
            box.setCurrentIndex(box.findText(text) if text else -1)
            return box, box.currentText
        if shape in ("number", "integer"):
            line = QLineEdit(text, placeholderText=placeholder)
            return line, line.text
        area = marked_box(text, placeholder)
        if shape == "json":
            area.setFont(theme.fixed_font(12))
        area.document().documentLayout().documentSizeChanged.connect(lambda: self._fit(area))
        self._fit(area)
        return area, partial(exact_text, area)

    def _fit(self, area: QPlainTextEdit) -> None:
        lines = max(1, round(area.document().size().height()))
        height = 32 + (min(lines, _MOST_LINES) - 1) * area.fontMetrics().lineSpacing()
        policy = Qt.ScrollBarPolicy
        area.setVerticalScrollBarPolicy(policy.ScrollBarAsNeeded if lines > 1 else policy.ScrollBarAlwaysOff)
        if height != area.maximumHeight():
            area.setFixedHeight(height)
            QTimer.singleShot(0, self, self._grown)

    def _grown(self) -> None:
        self.updateGeometry()
        self.resized.emit()

    def sizeHint(self) -> QSize:
        body = self._body
        wanted = body.heightForWidth(500) if body.hasHeightForWidth() else body.sizeHint().height()
        return QSize(0, min(self._tallest, max(wanted, 20) + 2))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def enter(self) -> None:
        if first := next(iter(self._entries.values()), None):
            first.widget.setFocus()

    def _edited(self) -> dict[Slot, str]:
        typed = self._typed | {slot: entry.text() for slot, entry in self._entries.items()}
        return {slot: text for slot, text in typed.items() if text != slot.text}

    def draft(self) -> dict[str, str]:
        typed = {repr(slot.path): text for slot, text in self._edited().items()}
        return typed | {f"{_LEFT_OUT}{item}": "yes" for item in self._left_out}

    def arguments(self) -> dict[str, Json] | None:
        """None while an entry is wrong, which then says why. What was given and not touched is not judged."""
        values: dict[Slot, Json] = {}
        wrong: dict[Slot, str] = {}
        edited = self._edited()
        for slot in self._slots:
            try:
                if (self._given is None or slot in edited) and slot.item not in self._left_out:
                    values[slot] = slot.read(edited.get(slot, slot.text))
            except StudioError as error:
                wrong[slot] = error.message
        first = next(iter(wrong), None)
        if first and first not in self._entries:
            self._show_page(self._slots.index(first) // _PAGE * _PAGE)
        for slot, entry in self._entries.items():
            say(entry.complaint, wrong.get(slot, ""))
            restyle(entry.widget, "wrong", slot in wrong)
        self._grown()
        if first:
            self._entries[first].widget.setFocus()
            scroll_to(self._entries[first].complaint)
        return None if wrong else with_values(self._given, values, self._left_out)


def _is_long(text: str) -> bool:
    return len(text) > _LONG or text.count("\n") > 3


def _heights_of_main_windows() -> list[int]:
    """A collection while PySide wraps Qt's list could free a widget that is still to come in it."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return [one.height() for one in QApplication.topLevelWidgets() if isinstance(one, QMainWindow)]
    finally:
        if was_collecting:
            gc.enable()
