"""How much of the window the chat has: more from the first run on, and nearly all of it for reading."""

import contextlib

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QSplitter

from studio.errors import StudioError
from studio.runtime.home import Home

_SHARE = 0.45
_READING_SHARE = 0.85
_READING_WIDTH = 860


class Room(QObject):
    def __init__(self, down: QSplitter, across: QSplitter, home: Home) -> None:
        """`down` divides the canvas from what is below it, and `across` the chat from the tabs."""
        super().__init__(down)
        self._down, self._across, self._home = down, across, home
        self._is_sized = home.read_table("window").get("chat_sized") is True
        self._before: list[list[int]] = []
        down.splitterMoved.connect(self._note_sizing)

    @property
    def is_enlarged(self) -> bool:
        return bool(self._before)

    def _note_sizing(self) -> None:
        if not self._is_sized and not self.is_enlarged:
            self._is_sized = True
            with contextlib.suppress(StudioError):
                self._home.update_table("window", {"chat_sized": True})

    def grow(self) -> None:
        above, below = self._down.sizes()
        wanted = round((above + below) * _SHARE)
        if not self._is_sized and not self.is_enlarged and below < wanted:
            self._down.setSizes([above + below - wanted, wanted])

    def toggle(self) -> None:
        if self.is_enlarged:
            self.restore()
            return
        self._before = [self._down.sizes(), self._across.sizes()]
        height, width = map(sum, self._before)
        chat = max(self._before[1][0], min(_READING_WIDTH, width - 1))
        self._down.setSizes([round(height * (1 - _READING_SHARE)), round(height * _READING_SHARE)])
        self._across.setSizes([chat, width - chat])

    def restore(self) -> None:
        for splitter, sizes in zip((self._down, self._across), self._before, strict=False):
            splitter.setSizes(sizes)
        self._before = []
