"""The pop-up lists from which an earlier result, or a name, is chosen."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from studio.project.expressions import Path, write_path
from studio.project.readable import MISSING, value_at
from studio.runtime.suggestions import SOURCES, Asker
from studio.ui.inspector.binding import Binding
from studio.ui.inspector.sight import Sight
from studio.ui.picker import Choice, Picker
from studio.ui.widgets import shortened
from studio.values import Json, as_text

_PROMPT = "Search earlier results"


def glimpse(value: Json) -> str:
    """The start of a value, on one line and without the punctuation of JSON."""
    if isinstance(value, list):
        is_plain = value and not any(isinstance(item, dict | list) for item in value[:9])
        return ", ".join(map(glimpse, value[:9])) if is_plain else f"a list of {len(value):,}"
    if isinstance(value, dict):
        return f"the fields {', '.join(list(value)[:9])}" if value else "empty"
    if value is None or isinstance(value, bool):
        return {None: "empty", True: "yes", False: "no"}[value]
    return shortened(as_text(value), 120) or "empty"


def _results(sight: Sight, take: Callable[[Path], object]) -> list[Choice]:
    return [
        Choice(
            mention.words,
            partial(take, mention.path),
            mention.icon,
            "" if (value := value_at(sight.values.names, mention.path)) is MISSING else glimpse(value),
            keywords=write_path(mention.path),
        )
        for mention in sight.mentions()
        if mention.is_listed
    ]


def _below(widget: QWidget) -> QPoint:
    return widget.mapToGlobal(widget.rect().bottomLeft())


def _open(opener: QWidget, prompt: str, choices: Sequence[Choice]) -> None:
    opener.destroyed.connect(Picker(opener, prompt, choices, _below(opener)).deleteLater)


def pick_result(opener: QWidget, sight: Sight, take: Callable[[Path], object]) -> None:
    _open(opener, _PROMPT, _results(sight, take))


def pick_name(opener: QWidget, binding: Binding) -> None:
    """For a setting with the hint `suggest`."""
    sight = binding.sight(False)
    names = SOURCES[binding.hints["suggest"]](Asker(binding.document.project, sight.reader, sight.values))
    choices = [Choice(name, partial(binding.write, name), detail=about) for name, about in names.items()]
    _open(opener, "Search", choices or [Choice("Nothing is known yet, so type it.", opener.setFocus)])


class Completion(Picker):
    """Opens when {{ is typed. Whatever is typed into it and not chosen goes on into the text."""

    def __init__(
        self,
        editor: QWidget,
        at: QPoint,
        sight: Sight,
        take: Callable[[Path], object],
        give_back: Callable[[str], object],
    ) -> None:
        self._give_back: Callable[[str], object] | None = give_back
        super().__init__(editor, _PROMPT, _results(sight, take), at)
        self._search.textEdited.connect(self._typed)
        editor.destroyed.connect(self.deleteLater)

    def _typed(self, text: str) -> None:
        if not self.shown or "}" in text:
            self.close()

    def _choose(self) -> None:
        self._give_back = None
        super()._choose()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        give_back, self._give_back = self._give_back, None
        if give_back and self._search.text().strip():
            give_back(self._search.text())
