"""One row of the condition builder: a field, a comparison that suits its type, and a value."""

from collections.abc import Callable

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QPushButton, QSizePolicy

from studio.errors import StudioError
from studio.project.conditions import COMPARISONS, Row, Value, comparisons_for
from studio.project.expressions import Path
from studio.project.fields import PlainField
from studio.project.forms import read
from studio.project.in_words import path_in_words
from studio.project.readable import Mention
from studio.ui import theme
from studio.ui.inspector.binding import Binding
from studio.ui.inspector.choosing import pick_result
from studio.ui.text_boxes import LineEditor
from studio.ui.widgets import column, combo_box, icon_button, label, restyle, row, say, tip

_PLACEHOLDERS = {"number": "A number", "date": "2030-01-31", "text": "Some text"}
_WIDEST_BESIDE = 136


def mention_at(binding: Binding, path: Path) -> Mention:
    """Also for a path that is not offered, such as one that was written by hand."""
    listed = (one for one in binding.sight(True).mentions() if one.path == path)
    words = path_in_words(path, binding.document.team)
    return next(listed, Mention(path, words[:1].upper() + words[1:], "unknown"))


class _FieldButton(QPushButton):
    """Its words give way where there is no room."""

    def __init__(self) -> None:
        super().__init__(autoDefault=False)
        self.mention: Mention | None = None
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.mention is None:
            return
        with QPainter(self) as painter:
            top = (self.height() - 16) / 2
            theme.draw_icon(painter, self.mention.icon, self.mention.icon, QRectF(9, top, 16, 16))
            theme.draw_icon(painter, "down", "muted", QRectF(self.width() - 22, top, 16, 16))
            area = self.rect().adjusted(32, 0, -24, 0)
            words = self.fontMetrics().elidedText(
                self.mention.words, Qt.TextElideMode.ElideMiddle, area.width()
            )
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, words)


class RowEditor(QFrame):
    changed = Signal(bool)
    """Whether by typing."""

    def __init__(self, binding: Binding, name: str, remove: Callable[[], object]) -> None:
        super().__init__()
        self._binding = binding
        self.row = Row(("input",), "is")
        self._mention = Mention(("input",), "", "")
        self._field = _FieldButton()
        self._comparison, self._choice = combo_box(), combo_box()
        self._choice.setPlaceholderText("Choose…")
        self._choice.setMinimumContentsLength(3)
        self._text = LineEditor(maxLength=5000)
        self._notice = label(wrap=True)
        parts = ("field", self._field), ("comparison", self._comparison), ("value", self._text)
        for part, control in (*parts, ("value", self._choice)):
            control.setAccessibleName(f"{name}, {part}")
        self._lower = row(self._comparison, self._text, self._choice, gap=5)
        upper = row(self._field, icon_button("close", f"Remove {name}", remove, small=True), gap=2)
        upper.setStretch(0, 1)
        self.setLayout(column(upper, self._lower, self._notice, gap=5, margins=(6, 6, 6, 6)))
        self.setProperty("role", "clause")
        self._field.clicked.connect(lambda: pick_result(self._field, binding.sight(True), self.take_field))
        self._comparison.activated.connect(self._take_comparison)
        self._choice.activated.connect(
            lambda at: self._become(self.row.comparison, self._choice.itemData(at))
        )
        self._text.textEdited.connect(lambda: self._become(self.row.comparison, is_typing=True))

    def show_row(self, shown: Row) -> None:
        self.row = shown
        self._text.setText("" if shown.value is None else str(shown.value))
        self._text.setCursorPosition(0)
        self._arrange()

    def refresh(self) -> None:
        """A run may have told the field's type, and an edit its choices."""
        if self._mention != mention_at(self._binding, self.row.path):
            self._arrange()

    def take_field(self, path: Path) -> None:
        old, self._mention = self._mention, mention_at(self._binding, path)
        offered = comparisons_for(self._mention.type, bool(self._mention.choices))
        is_alike = (old.type, old.choices) == (self._mention.type, self._mention.choices)
        self.row = Row(path, self.row.comparison, self.row.value if is_alike else None)
        if not is_alike:
            self._text.clear()
        self._become(
            self.row.comparison if is_alike and self.row.comparison in offered else next(iter(offered))
        )
        self._enter()

    def _take_comparison(self, at: int) -> None:
        if self._comparison.itemData(at) != self.row.comparison:
            self._become(self._comparison.itemData(at))

    def _enter(self) -> None:
        controls = (self._text, self._choice, self._comparison)
        next(one for one in controls if not one.isHidden()).setFocus(Qt.FocusReason.TabFocusReason)

    def _kind(self, comparison: str) -> str:
        """How the value is entered."""
        takes, mention = COMPARISONS[comparison].takes, self._mention
        if takes in ("nothing", "number"):
            return takes
        if mention.choices and takes != "loose text":
            return "choice"
        return mention.type if mention.type in ("number", "date") and takes != "loose text" else "text"

    def _entered(self, comparison: str) -> tuple[Value, str]:
        """The value, or else what is wrong with it."""
        text = self._text.text()
        match self._kind(comparison):
            case "choice":
                return self.row.value if self.row.value in self._mention.choices else None, ""
            case "number" | "date" as kind:
                try:
                    return read(PlainField(name="value", type=kind), text), ""
                except StudioError as error:
                    return None, error.message.partition("the field 'value'. ")[2]
        return text, ""

    def _become(self, comparison: str, chosen: Value = None, *, is_typing: bool = False) -> None:
        value = self._entered(comparison)[0] if chosen is None else chosen
        if chosen is not None and chosen == self.row.value:
            return
        self.row = Row(self.row.path, comparison, value)
        if not is_typing:
            self._arrange()
        self._say_what_lacks()
        self.changed.emit(is_typing)

    def _arrange(self) -> None:
        shown, mention = self.row, mention_at(self._binding, self.row.path)
        self._mention = self._field.mention = mention
        self._field.setToolTip(tip(mention.words))
        self._field.setAccessibleDescription(mention.words)
        self._field.update()
        offered = comparisons_for(mention.type, bool(mention.choices), shown.comparison)
        self._comparison.clear()
        for comparison, words in offered.items():
            self._comparison.addItem(words, comparison)
        self._comparison.setCurrentIndex(self._comparison.findData(shown.comparison))
        self._comparison.view().setMinimumWidth(190)
        self._comparison.setMaxVisibleItems(len(offered))
        kind = self._kind(shown.comparison)
        self._choice.clear()
        choices = dict(mention.choices) if kind == "choice" else {}
        if choices and shown.value:
            choices.setdefault(str(shown.value), f"{shown.value} (not a choice)")
        for value, words in choices.items():
            self._choice.addItem(words, value)
        self._choice.setCurrentIndex(self._choice.findData(str(shown.value)) if shown.value else -1)
        self._choice.setVisible(kind == "choice")
        self._text.setVisible(kind in _PLACEHOLDERS)
        self._text.setPlaceholderText(_PLACEHOLDERS.get(kind, ""))
        # Short words leave room for the value beside them, and the row reads as a sentence.
        width = self.fontMetrics().horizontalAdvance(offered[shown.comparison]) + 48
        is_beside = kind != "nothing" and width <= _WIDEST_BESIDE
        self._comparison.setMinimumWidth(width if is_beside else 1)
        self._comparison.setMaximumWidth(width if is_beside else 10_000)
        self._lower.setDirection(
            QBoxLayout.Direction.LeftToRight if is_beside else QBoxLayout.Direction.TopToBottom
        )
        self._say_what_lacks()

    def _say_what_lacks(self) -> None:
        wrong = "" if self.row.is_complete else self._entered(self.row.comparison)[1]
        restyle(self._text, "wrong", bool(wrong))
        say(
            self._notice,
            "" if self.row.is_complete else f"{wrong} Not in use until it has a value.".strip(),
            "hint",
        )
