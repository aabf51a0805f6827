"""Gives one panel most of the window, and gives the room back."""

from PySide6.QtWidgets import QSplitter, QWidget

_SHARE = 0.68


class Room:
    def __init__(self, panel: QWidget, within: QSplitter) -> None:
        """`within` is the outermost splitter that gives way."""
        self._panel, self._within = panel, within
        self._before: list[tuple[QSplitter, list[int]]] = []

    @property
    def is_taken(self) -> bool:
        return bool(self._before)

    def toggle(self) -> None:
        if self.is_taken:
            self.give_back()
            return
        inner = self._panel
        while inner is not self._within and (outer := inner.parentWidget()):
            if isinstance(outer, QSplitter):
                sizes = outer.sizes()
                self._before.append((outer, sizes))
                # The panel's neighbours go out of sight, but the canvas keeps a strip.
                own = round(sum(sizes) * _SHARE) if outer is self._within else sum(sizes)
                outer.setChildrenCollapsible(outer is not self._within)
                outer.setSizes(
                    [own if outer.widget(at) is inner else sum(sizes) - own for at in range(len(sizes))]
                )
            inner = outer

    def give_back(self) -> None:
        while self._before:
            splitter, sizes = self._before.pop()
            splitter.setSizes(sizes)
            splitter.setChildrenCollapsible(False)
