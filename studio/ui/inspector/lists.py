"""Editors for lists: of texts, or of rows that have settings of their own."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFrame, QHBoxLayout, QLineEdit, QPlainTextEdit, QWidget

from studio.project.format import Project
from studio.ui.inspector.binding import Binding, Field
from studio.ui.inspector.choosing import pick_name
from studio.ui.text_boxes import LineEditor
from studio.ui.widgets import Fold, button, column, frame, icon_button, label, row, scroll_to, shortened
from studio.values import as_text

_OPEN_UP_TO = 2
"""With more rows than this, they begin folded."""


class Order:
    """The buttons that move an item of a list up or down, or remove it."""

    def __init__(self, name: str, move: Callable[[int], object], remove: Callable[[], object]) -> None:
        self.up = icon_button("up", f"Move {name} up", partial(move, -1), small=True)
        self.down = icon_button("lower", f"Move {name} down", partial(move, 1), small=True)
        self.layout: QHBoxLayout = row(
            self.up, self.down, icon_button("close", f"Remove {name}", remove, small=True), gap=0
        )

    def show_place(self, at: int, count: int) -> None:
        for arrow, possible in ((self.up, at > 0), (self.down, at < count - 1)):
            arrow.setVisible(count > 1)
            arrow.setEnabled(possible)


class _List:
    """Each editor is bound to a position, so that no edit replaces the one that has the focus."""

    def __init__(self, binding: Binding, blank: Any) -> None:
        self._binding, self._blank = binding, blank
        self._word: str = binding.hints.get("row", "item")
        self._items: list[tuple[QWidget, Order, Callable[[], None]]] = []
        self._box = column(gap=6)
        self._add_button = button(f"Add {self._word}", self._add, "link", "plus")
        self._add_button.setAccessibleName(binding.named(f"Add {self._word}"))
        layout = column(label(binding.title, "strong", wrap=True), gap=5)
        if binding.info.description:
            layout.addWidget(label(binding.info.description, "hint", wrap=True))
        layout.addLayout(self._box)
        layout.addLayout(row(self._add_button, None))
        self.field = Field(layout, lambda: self._refresh())

    def _make(self, item: Binding, order: Order) -> tuple[QWidget, Callable[[], None]]:
        raise NotImplementedError

    def _values(self) -> list[Any]:
        values = self._binding.read()
        return list(values) if isinstance(values, list | tuple) else []

    def _read(self, at: int) -> Any:
        return next(iter(self._values()[at : at + 1]), self._blank)

    def _put(self, at: int, project: Project, value: Any) -> Project:
        values = self._values()
        values[at : at + 1] = [value]
        return self._binding.put(project, values)

    def _add(self) -> None:
        self._binding.write([*self._values(), self._blank])
        self._enter(len(self._items) - 1)

    def _enter(self, at: int) -> None:
        editors = self._items[at][0].findChildren(QWidget)
        kinds = QLineEdit | QPlainTextEdit | QComboBox
        if first := next((one for one in editors if isinstance(one, kinds) and one.isVisible()), None):
            first.setFocus(Qt.FocusReason.TabFocusReason)
            scroll_to(self._add_button)
            scroll_to(first)

    def _move(self, at: int, by: int) -> None:
        values = self._values()
        values.insert(at + by, values.pop(at))
        self._binding.write(values)

    def _remove(self, at: int) -> None:
        values = self._values()
        del values[at]
        self._binding.write(values)

    def _refresh(self) -> None:
        count = len(self._values())
        while len(self._items) > count:
            widget, *_ = self._items.pop()
            widget.hide()
            widget.deleteLater()
        for at in range(len(self._items), count):
            name = self._binding.named(f"{self._word.capitalize()} {at + 1}")
            item = replace(
                self._binding, read=partial(self._read, at), put=partial(self._put, at), within=name
            )
            order = Order(name, partial(self._move, at), partial(self._remove, at))
            widget, refresh = self._make(item, order)
            self._box.addWidget(widget)
            widget.show()
            self._items.append((widget, order, refresh))
        for at, (_, order, refresh) in enumerate(self._items):
            order.show_place(at, count)
            refresh()
        bounds = (getattr(bound, "max_length", None) for bound in self._binding.info.metadata)
        self._add_button.setEnabled(all(count < most for most in bounds if most is not None))


class Texts(_List):
    def __init__(self, binding: Binding) -> None:
        super().__init__(binding, "")

    def _make(self, item: Binding, order: Order) -> tuple[QWidget, Callable[[], None]]:
        editor = LineEditor(placeholderText=item.hints.get("placeholder", ""), maxLength=1_000_000)
        editor.setAccessibleName(item.within)
        editor.textEdited.connect(lambda text: item.write(text, typing=item))
        editor.returnPressed.connect(self._add_button.click)

        def refresh() -> None:
            if editor.text() != (text := as_text(item.read())):
                editor.setText(text)
                editor.setCursorPosition(0)

        line = row(editor, order.layout, gap=2)
        if "suggest" in item.hints:
            choose = icon_button("list", f"Choose {item.within}", lambda: pick_name(editor, item), small=True)
            line.insertWidget(1, choose)
        return frame(line), refresh


class Rows(_List):
    """`form_for` makes the editors of one row."""

    def __init__(self, binding: Binding, form_for: Callable[[Binding], Field]) -> None:
        super().__init__(binding, {})
        self._form_for = form_for
        self._folds: list[Fold] = []

    def _make(self, item: Binding, order: Order) -> tuple[QWidget, Callable[[], None]]:
        form = self._form_for(item)
        form.layout.setSpacing(10)
        form.layout.setContentsMargins(5, 0, 5, 6)
        fold = Fold("", form.layout, order.layout)
        fold.switch.setAccessibleName(item.within)
        fold.set_open(len(self._values()) <= _OPEN_UP_TO)
        self._folds[len(self._items) :] = [fold]
        box: QFrame = frame(column(fold, margins=(3, 3, 3, 3)), "row")
        plain_title = item.within.rpartition(", ")[2]

        def refresh() -> None:
            values = item.read()
            name = (values.get("name") or values.get("field")) if isinstance(values, dict) else None
            fold.set_title(shortened(as_text(name), 16) if name else plain_title)
            form.refresh()

        return box, refresh

    def _enter(self, at: int) -> None:
        self._folds[at].set_open(True)
        super()._enter(at)

    def _move(self, at: int, by: int) -> None:
        self._carry_folds(at, at + by)
        super()._move(at, by)

    def _remove(self, at: int) -> None:
        self._carry_folds(at, len(self._items) - 1)
        super()._remove(at)

    def _carry_folds(self, start: int, end: int) -> None:
        """A row stays open or folded as it changes its place."""
        folds = self._folds[: len(self._items)]
        states = [fold.is_open for fold in folds]
        states.insert(end, states.pop(start))
        for fold, is_open in zip(folds, states, strict=True):
            fold.set_open(is_open)
