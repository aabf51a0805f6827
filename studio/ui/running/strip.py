"""One line of small buttons, such as a run's files. Those that have no room go into a menu."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

from PySide6.QtCore import QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QMenu, QPushButton, QSizePolicy

from studio.ui import theme
from studio.ui.widgets import add_entry, button, empty, label, literal, menu_button, row, shortened, tip

_MOST_BUTTONS = 12
_GAP = 6


class Entry(NamedTuple):
    text: str
    icon: str
    action: Callable[[], object] = lambda: None
    fill: Callable[[QMenu], None] | None = None
    """If it opens a menu instead."""
    tip: str = ""


class Strip(QFrame):
    """Hidden while it is empty."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self._entries: Sequence[Entry] = ()
        self._buttons: list[QPushButton] = []
        self._fitting = 0
        self._title = label(title, "hint")
        self._line = row(gap=_GAP)
        self._more = menu_button("", self._offer_rest, "link")
        self._more.setAccessibleName(f"More {title.lower()}")
        self.setLayout(row(self._title, self._line, self._more, None, gap=_GAP))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.hide()

    def set_title(self, title: str) -> None:
        self._title.setText(title)

    def show_entries(self, entries: Sequence[Entry]) -> None:
        self._entries, self._buttons = entries, []
        empty(self._line)
        for entry in entries[:_MOST_BUTTONS]:
            text = shortened(entry.text, 34)
            if entry.fill:
                one = menu_button(text, entry.fill, "chip", entry.icon)
            else:
                one = button(text, entry.action, "chip", entry.icon)
            one.setToolTip(tip(entry.tip or entry.text))
            one.setAccessibleName(entry.tip)
            one.setIconSize(QSize(13, 13))
            self._line.addWidget(one)
            self._buttons.append(one)
        self.setVisible(bool(entries))
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        room = self.width() - self._title.sizeHint().width()
        ends = list(accumulate(one.sizeHint().width() + _GAP for one in self._buttons))
        if ends and (ends[-1] > room or len(ends) < len(self._entries)):
            self._more.setText(f"{len(self._entries):,} more")
            room -= self._more.sizeHint().width() + _GAP
        self._fitting = sum(end <= room for end in ends)
        for at, one in enumerate(self._buttons):
            one.setVisible(at < self._fitting)
        self._more.setText(f"{len(self._entries) - self._fitting:,} more")
        self._more.setVisible(self._fitting < len(self._entries))

    def _offer_rest(self, menu: QMenu) -> None:
        for entry in self._entries[self._fitting :]:
            if entry.fill:
                entry.fill(menu.addMenu(theme.icon(entry.icon), literal(shortened(entry.text, 70))))
            else:
                add_entry(menu, shortened(entry.text, 70), entry.action, entry.icon)
