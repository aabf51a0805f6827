"""A small map of the whole team, with a frame round the part that is in view."""

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QTransform
from PySide6.QtWidgets import QWidget

from studio.ui import theme
from studio.ui.canvas.viewpoint import Viewpoint
from studio.ui.widgets import tip

_LARGEST = QSizeF(164, 84)
_SMALLEST = QSizeF(84, 34)
_PAD = 8


class Minimap(QWidget):
    """Shows while the team does not fit, until the user says otherwise."""

    toggled = Signal(bool)

    def __init__(self, view: Viewpoint) -> None:
        super().__init__(view)
        self._view = view
        self._wanted: bool | None = None
        self._grip: QPointF | None = None
        """While it is dragged: from the pointer to the middle of the view."""
        self._picture: tuple[object, QPixmap] | None = None
        self.setAccessibleName("Minimap")
        self.setToolTip(tip("Click or drag to move around the team."))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.hide()
        view.moved.connect(self._follow)
        view.board.redrawn.connect(self._follow)

    def toggle(self) -> None:
        """Turned back to what it would do by itself, it follows the view again."""
        wanted = self.isHidden()
        self._wanted = None if wanted != self._view.shows_all() else wanted
        self._follow()

    def _follow(self) -> None:
        view, bounds = self._view, self._view.board.overview().bounds
        wanted = not view.shows_all() if self._wanted is None else self._wanted
        is_shown = not bounds.isEmpty() and (wanted or self._grip is not None)
        if is_shown:
            size = bounds.size().scaled(_LARGEST, Qt.AspectRatioMode.KeepAspectRatio).expandedTo(_SMALLEST)
            self.resize((size + QSizeF(2 * _PAD, 2 * _PAD)).toSize())
            self.move(view.width() - self.width() - 12, view.height() - self.height() - 12)
            self.update()
        if is_shown == self.isHidden():
            self.setVisible(is_shown)
            self.toggled.emit(is_shown)

    def mapping(self) -> QTransform:
        """From the scene to this widget."""
        bounds = self._view.board.overview().bounds
        scale = min((self.width() - 2 * _PAD) / bounds.width(), (self.height() - 2 * _PAD) / bounds.height())
        mapping = QTransform.fromTranslate(self.width() / 2, self.height() / 2).scale(scale, scale)
        return mapping.translate(-bounds.center().x(), -bounds.center().y())

    def _team(self) -> QPixmap:
        """Kept, because panning changes only the frame."""
        overview, ratio = self._view.board.overview(), self.devicePixelRatioF()
        made_from = (overview, self.size(), ratio, theme.colour("card"))
        if self._picture is None or self._picture[0] != made_from:
            picture = QPixmap(self.size() * ratio)
            picture.setDevicePixelRatio(ratio)
            picture.fill(Qt.GlobalColor.transparent)
            with QPainter(picture) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(theme.colour("outline"))
                painter.setBrush(theme.colour("card"))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 9, 9)
                painter.setTransform(self.mapping())
                overview.paint(painter)
            self._picture = (made_from, picture)
        return self._picture[1]

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._team())
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(theme.colour("accent"), 1.4))
            painter.setBrush(theme.colour("accent", 0.08))
            seen = self.mapping().mapRect(self._view.in_view())
            painter.drawRoundedRect(seen & QRectF(self.rect()).adjusted(3, 3, -3, -3), 4, 4)

    def _on_scene(self, event: QMouseEvent) -> QPointF:
        point = event.position()
        inside = QPointF(max(0, min(self.width(), point.x())), max(0, min(self.height(), point.y())))
        return self.mapping().inverted()[0].map(inside)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """The frame is dragged from wherever it is taken, and jumps to a press beside it."""
        point = self._on_scene(event)
        self._grip = self._view.centre() - point if self._view.in_view().contains(point) else QPointF()
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip is not None:
            self._view.look_at(self._on_scene(event) + self._grip, self._view.zoom)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._grip = None
        self._follow()
