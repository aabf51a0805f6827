"""Which part of the team is on show: panning, zooming, fitting, and painting it."""

from typing import Literal

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QNativeGestureEvent, QPainter, QPaintEvent, QResizeEvent, QTransform, QWheelEvent
from PySide6.QtWidgets import QGraphicsView

from studio.ui.canvas import backdrop
from studio.ui.canvas.card_painting import FAR
from studio.ui.canvas.scene import Scene
from studio.ui.canvas.stretching import Stretching

_ZOOM = (0.02, 2.5)
_READABLE = 0.5
"""A team that would be smaller than this opens at its start instead."""
_OPENING = 0.72
_OVERVIEW_BELOW = 0.2
_MARGINS = (16, 20, 16, 44)
"""In pixels. The buttons stand at the bottom."""
_Hint = QPainter.RenderHint


class Viewpoint(QGraphicsView):
    moved = Signal()
    """It was panned, zoomed or resized."""

    def __init__(self, board: Scene) -> None:
        super().__init__(board)
        self.board = board
        self.setRenderHints(self.renderHints() | _Hint.Antialiasing | _Hint.SmoothPixmapTransform)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.NoAnchor)
        self.setResizeAnchor(QGraphicsView.ViewportAnchor.NoAnchor)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._kept: Literal["whole", "start"] | None = None
        """What a resize keeps in view, until the user looks elsewhere."""
        self._size = QSize()
        self._stretching = Stretching(self)
        board.redrawn.connect(self.viewport().update)

    @property
    def zoom(self) -> float:
        return self.transform().m11()

    @property
    def is_far(self) -> bool:
        """Cards show only their titles."""
        return self.zoom < FAR

    @property
    def is_distant(self) -> bool:
        """Nothing on a card could be read, so the team is painted as an overview."""
        return self.zoom < _OVERVIEW_BELOW

    def centre(self) -> QPointF:
        return self.mapToScene(self.viewport().rect().center())

    def in_view(self) -> QRectF:
        return self.mapToScene(self.viewport().rect()).boundingRect()

    def shows_all(self) -> bool:
        bounds = self.board.overview().bounds
        return bounds.isEmpty() or self.in_view().contains(bounds)

    def look_at(self, centre: QPointF, zoom: float) -> None:
        zoom = max(_ZOOM[0], min(_ZOOM[1], zoom))
        self.setTransform(QTransform.fromScale(zoom, zoom))
        self.pan_by(self.viewport().rect().center() - self.mapFromScene(centre))

    def _room(self) -> QRect:
        left, top, right, bottom = _MARGINS
        room = self.viewport().rect().adjusted(left, top, -right, -bottom)
        return room if room.isValid() else QRect(0, 0, 1, 1)

    def _whole(self) -> tuple[QRectF, float]:
        """The area of the team, and the zoom at which all of it fits."""
        area, room = self.board.overview().bounds.adjusted(-8, -24, 8, 8), self._room()
        for wire in self.board.wires.values():
            if wire.lane is not None or not wire.caption_area.isEmpty():
                area |= wire.rect()
        return area, min(1, room.width() / area.width(), room.height() / area.height())

    def _frame(self, centre: QPointF, zoom: float) -> None:
        self.look_at(centre, zoom)
        self.pan_by(self._room().center() - self.viewport().rect().center())

    def show_all(self) -> None:
        area, zoom = self._whole()
        self._frame(area.center(), zoom)
        self._kept = "whole"

    def fit(self) -> None:
        """The whole team if it can be read at that size, or else its start."""
        area, zoom = self._whole()
        if zoom >= _READABLE or not self.board.cards:
            self.show_all()
            return
        start = min(self.board.cards.values(), key=lambda card: (card.face.kind != "input", card.x())).area()
        half = self._room().size().toSizeF() / _OPENING / 2
        x = _within(start.center().x(), area.left(), area.right(), half.width())
        cards = (card.area() for card in self.board.cards.values())
        seen = [one for one in cards if abs(one.center().x() - x) < half.width()] or [start]
        top, bottom = min(one.top() for one in seen) - 24, max(one.bottom() for one in seen)
        y = _within(start.bottom(), top, bottom, half.height())
        self._frame(QPointF(x, y), _OPENING)
        self._kept = "start"

    def zoom_by(self, factor: float, about: QPoint | None = None) -> None:
        about = self.viewport().rect().center() if about is None else about
        anchor = self.mapToScene(about)
        self.look_at(anchor, self.zoom * factor)
        self.pan_by(about - self.mapFromScene(anchor))
        self._stretching.follow()

    def pan_by(self, pixels: QPoint) -> None:
        self._kept = None
        for bar, distance in (
            (self.horizontalScrollBar(), pixels.x()),
            (self.verticalScrollBar(), pixels.y()),
        ):
            bar.setValue(bar.value() - distance)
        self.moved.emit()

    def reveal(self, area: QRectF) -> None:
        """Pans as little as it can. Of an area that is too large, the top left corner counts."""
        if not self.in_view().contains(area):
            shown, room = self.mapFromScene(area).boundingRect(), self._room().adjusted(20, 10, -20, 0)
            x = max(min(0, room.right() - shown.right()), room.left() - shown.left())
            y = max(min(0, room.bottom() - shown.bottom()), room.top() - shown.top())
            self.pan_by(QPoint(x, y))

    def regain_whole(self) -> None:
        """After an edit of a team that was all in view, as long as it stays readable."""
        if not self.shows_all() and self._whole()[1] >= _READABLE:
            self.show_all()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """What was in the middle stays there, unless that would cut off a team that was all in view."""
        before, self._size = QRect(QPoint(), self._size), self.viewport().size()
        bounds, centre = self.board.overview().bounds, self.mapToScene(before.center())
        was_whole = not bounds.isEmpty() and self.mapToScene(before).boundingRect().contains(bounds)
        super().resizeEvent(event)
        if self._kept == "start":
            self.fit()
        elif self._kept == "whole":
            self.show_all()
        else:
            self.look_at(centre, self.zoom)
            if was_whole and not self.shows_all():
                self.show_all()

    def wheelEvent(self, event: QWheelEvent) -> None:
        on_touchpad = not event.pixelDelta().isNull() and event.phase() != Qt.ScrollPhase.NoScrollPhase
        if on_touchpad and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.pan_by(event.pixelDelta())
        else:
            self.zoom_by(1.0012 ** event.angleDelta().y(), event.position().toPoint())

    def viewportEvent(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.zoom_by(1 + event.value(), event.position().toPoint())
            return True
        return super().viewportEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.is_distant:
            super().paintEvent(event)
            self._stretching.note_frame()
            return
        with QPainter(self.viewport()) as painter:
            painter.setTransform(self.viewportTransform())
            self.drawBackground(painter, self.in_view())
            self.board.overview().paint(painter)
            self.drawForeground(painter, self.in_view())

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        backdrop.draw_grid(painter, QRectF(rect), self.zoom)


def _within(wanted: float, low: float, high: float, half: float) -> float:
    """The middle of a view that reaches `half` each way, and shows as little as it can beyond the bounds."""
    return (low + high) / 2 if high - low <= 2 * half else max(low + half, min(high - half, wanted))
