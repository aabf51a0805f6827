"""A box of one line for a declared value: a text, or a number within its bounds."""

from collections.abc import Callable
from types import NoneType
from typing import Annotated, Any, get_args

from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from PySide6.QtGui import QValidator

from studio.project.catalogue import hints_of
from studio.ui.text_boxes import LineEditor
from studio.ui.widgets import label, restyle, say
from studio.values import as_text

_IN_WORDS = {
    **dict.fromkeys(("int_parsing", "int_parsing_size"), "It should be a whole number"),
    **dict.fromkeys(("float_parsing", "finite_number"), "It should be a number, such as 2 or 0.5"),
}
_NOTHING = object()


class _Spellable(QValidator):
    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        return QValidator.State.Acceptable, text.replace(" ", "_"), position


class ValueBox(LineEditor):
    """`take` gets each value that fits, and may answer with an objection to it."""

    def __init__(self, info: FieldInfo, take: Callable[[Any], str | None]) -> None:
        when_empty = None if NoneType in get_args(info.annotation) else info.default
        usual = "" if when_empty is None or info.annotation is str else as_text(when_empty)
        super().__init__(placeholderText=hints_of(info).get("placeholder", usual), maxLength=1_000_000)
        self._info, self._take, self._when_empty = info, take, when_empty
        self._value: Any = _NOTHING
        self.complaint = label(wrap=True)
        """Its owner puts this below it."""
        self.complaint.hide()
        if hints_of(info).get("is_name"):
            self.setValidator(_Spellable(self))
        self.textEdited.connect(self._typed)

    def show_value(self, value: Any) -> None:
        """Leaves what is being typed as it is, unless the value has changed elsewhere."""
        if value != self._value:
            self._value = value
            self.setText("" if value is None else as_text(value))
            self.setCursorPosition(0)
            self._complain("")

    def _typed(self, text: str) -> None:
        info = self._info
        annotation: Any = Annotated[info.annotation, *info.metadata, None]
        try:
            entered = text if info.annotation is str else text.strip() or self._when_empty
            value = TypeAdapter(annotation).validate_python(entered, strict=False)
        except ValidationError as error:
            why = error.errors()[0]
            self._complain(f"{_IN_WORDS.get(why['type']) or why['msg'].replace('Input', 'It')}.")
            return
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
            value = int(value)
        before, self._value = self._value, value
        if objection := self._take(value):
            self._value = before
        self._complain(objection or "")

    def _complain(self, text: str) -> None:
        say(self.complaint, text)
        restyle(self, "wrong", bool(text))
