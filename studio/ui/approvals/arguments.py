"""The form for a tool's arguments: empty in a trial, and filled in when an agent asks for approval."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QSyntaxHighlighter, QTextCharFormat
from PySide6.QtWidgets import QLabel, QLineEdit, QPlainTextEdit, QScrollArea, QVBoxLayout, QWidget

from studio.errors import StudioError
from studio.ui import theme
from studio.ui.approvals.slots import ABSENT, Slot, slots_of, with_values
from studio.ui.approvals.unseen import MARK, revealed
from studio.ui.text_boxes import exact_text, set_any_text
from studio.ui.widgets import (
    Fold,
    column,
    combo_box,
    counted,
    frame,
    label,
    labelled,
    restyle,
    say,
    scroll_to,
    shortened,
)
from studio.values import Json, as_text

_MOST_LINES = 10
_LONG = 200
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


class _Marks(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        style = QTextCharFormat()
        style.setForeground(theme.colour("danger"))
        style.setBackground(theme.colour("danger_soft"))
        # Qt counts in UTF-16 units.
        at, units = 0, 0
        for found in MARK.finditer(text):
            units += len(text[at : found.start()].encode("utf-16-le", "replace")) // 2
            at = found.start()
            self.setFormat(units, len(found[0]), style)


class ArgumentsForm(QScrollArea):
    """`draft` is what was typed over the `given` arguments before."""

    resized = Signal()

    def __init__(
        self,
        schema: Json,
        given: Mapping[str, Json] | None = None,
        draft: Mapping[str, str] | None = None,
        *,
        room_for_others: int = 400,
    ) -> None:
        """`room_for_others` is the height of the screen that it leaves to the rest of its dialog."""
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._given = given
        self._tallest = max(160, min(560, self.screen().availableSize().height() - room_for_others))
        self._entries: dict[Slot, _Entry] = {}
        self._body = frame(body := column(gap=12))
        unused = column(gap=12)
        # A long text comes last, or it would push a short one, such as where it goes, out of sight.
        slots = sorted(slots_of(schema, given), key=lambda slot: _is_long(slot.text))
        self.has_unseen = any(MARK.search(slot.title + slot.text) for slot in slots)
        for slot in slots:
            is_unused = given is not None and slot.value is ABSENT and not slot.required
            layout = self._field(slot, (draft or {}).get(repr(slot.path), slot.text))
            (unused if is_unused else body).addLayout(layout)
        if not body.count():
            body.addWidget(label("It is given nothing." if slots else "It takes no arguments.", "hint"))
        if unused.count():
            body.addWidget(fold := Fold("Arguments that it left out", unused))
            fold.set_open(any(slot.value is ABSENT for slot in self._edited()))
            fold.switch.clicked.connect(self._grown)
        body.addStretch()
        self.setWidget(self._body)

    def _field(self, slot: Slot, text: str) -> QVBoxLayout:
        widget, typed = self._editor(slot, text)
        entry = self._entries[slot] = _Entry(widget, typed, label(wrap=True))
        size = f"{counted(text.count(chr(10)) + 1, 'line')}, {counted(len(text), 'character')}"
        layout = labelled(
            slot.title + " (optional)" * (self._given is None and not slot.required),
            widget,
            shortened(revealed(as_text(slot.schema.get("description", ""))[:400]), 160),
            *([label(size, "hint")] if _is_long(text) else []),
        )
        widget.setAccessibleName(slot.title)
        layout.insertWidget(2, entry.complaint)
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
        area = QPlainTextEdit(placeholderText=placeholder, tabChangesFocus=True)
        if shape == "json":
            area.setFont(theme.fixed_font(12))
        set_any_text(area, text)
        _Marks(area.document())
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
        return QSize(0, min(self._tallest, max(self._body.heightForWidth(500), 20) + 2))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def enter(self) -> None:
        if first := next(iter(self._entries.values()), None):
            first.widget.setFocus()

    def _edited(self) -> list[Slot]:
        return [slot for slot, entry in self._entries.items() if entry.text() != slot.text]

    def draft(self) -> dict[str, str]:
        return {repr(slot.path): self._entries[slot].text() for slot in self._edited()}

    def arguments(self) -> dict[str, Json] | None:
        """None while an entry is wrong, which then says why. What was given and not touched is not judged."""
        values: dict[Slot, Json] = {}
        wrong: list[_Entry] = []
        judged = self._entries if self._given is None else self._edited()
        for slot, entry in self._entries.items():
            message = ""
            try:
                values |= {slot: slot.read(entry.text())} if slot in judged else {}
            except StudioError as error:
                message = error.message
                wrong.append(entry)
            say(entry.complaint, message)
            restyle(entry.widget, "wrong", bool(message))
        self._grown()
        for entry in wrong[:1]:
            entry.widget.setFocus()
            scroll_to(entry.complaint)
        return None if wrong else with_values(self._given, values)


def _is_long(text: str) -> bool:
    return len(text) > _LONG or text.count("\n") > 3
