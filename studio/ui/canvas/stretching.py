"""While a large team is zoomed, its cards are stretched. They are painted sharp again when the zoom rests."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from studio.ui.canvas.card import Card

if TYPE_CHECKING:
    from studio.ui.canvas.viewpoint import Viewpoint

_FEW = 30
"""So many cards can be painted anew for every frame."""
_FURTHEST = 1.6
"""Stretched or shrunk by more, a card would be a blur."""
_REST = 200


class Stretching(QObject):
    def __init__(self, view: "Viewpoint") -> None:
        super().__init__(view)
        self._view = view
        self._zoom: float | None = None
        """At which the cards' pictures are made."""
        self._held: set[Card] = set()
        self._is_frame_due = False
        self._resting = QTimer(self, singleShot=True, interval=_REST)
        self._resting.timeout.connect(self._let_go)

    def follow(self) -> None:
        """After a step of the zoom."""
        view = self._view
        if view.is_distant or len(view.board.cards) <= _FEW:
            return
        if self._zoom is None or not 1 / _FURTHEST <= view.zoom / self._zoom <= _FURTHEST:
            self._let_go()
            self._zoom = view.zoom
        ratio = view.devicePixelRatioF()
        for card in set(view.board.cards_in(view.in_view())) - self._held:
            card.hold(self._zoom, ratio)
            self._held.add(card)
        self._is_frame_due = True
        self._resting.start()

    def note_frame(self) -> None:
        """The rest counts from the last frame, or a slow machine would paint each one sharp."""
        if self._is_frame_due:
            self._is_frame_due = False
            self._resting.start()

    def _let_go(self) -> None:
        for card in self._held:
            card.hold(None)
        self._zoom, self._held = None, set()
