"""The list of what can be put on the canvas."""

from itertools import pairwise
from typing import get_args

from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QFont, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QScrollArea, QWidget

from studio.project.catalogue import Declaration, Shelf
from studio.runtime.kinds import EXTENSIONS, NODES
from studio.ui import theme
from studio.ui.canvas.view import Canvas
from studio.ui.widgets import column, frame, label, tip


class Entry(QWidget):
    """Follows the pointer itself: Qt's own drag would block in a nested event loop."""

    def __init__(self, kind: Declaration, canvas: Canvas) -> None:
        super().__init__()
        self._kind, self._canvas = kind, canvas
        self._pressed: QPoint | None = None
        self._ghost: QLabel | None = None
        self.setAccessibleName(kind.title)
        self.setAccessibleDescription(kind.summary)
        self.setToolTip(tip(kind.summary))
        self.setFixedHeight(22)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.underMouse() or self.hasFocus():
                painter.setPen(theme.colour("accent" if self.hasFocus() else "hover"))
                painter.setBrush(theme.colour("hover"))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 7, 7)
            theme.draw_tile(painter, self._kind.name, QRectF(5, 1, 20, 20))
            painter.setPen(theme.colour("text"))
            painter.setFont(theme.font(12, QFont.Weight.Medium))
            painter.drawText(
                self.rect().adjusted(34, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, self._kind.title
            )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed = event.position().toPoint()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Its first click has already added one."""

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if self._pressed is None or (not self._ghost and (point - self._pressed).manhattanLength() < 6):
            return
        if not self._ghost:
            self._ghost = QLabel(self.window(), pixmap=self.grab())
            self._ghost.setProperty("role", "floating")
            self._ghost.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            self._ghost.show()
        self._ghost.move(self.mapTo(self.window(), point) - self._ghost.rect().center())
        self._canvas.hover_with(self._kind.name, self._on_canvas(point))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, ghost, self._pressed, self._ghost = self._pressed, self._ghost, None, None
        self._canvas.hover_with(self._kind.name, None)
        if ghost:
            ghost.hide()
            ghost.deleteLater()
        point = self._on_canvas(event.position().toPoint())
        if pressed is not None and (point is not None or not ghost):
            self._canvas.receive(self._kind.name, point)
            self._canvas.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._canvas.receive(self._kind.name, None)
        else:
            super().keyPressEvent(event)

    def _on_canvas(self, point: QPoint) -> QPoint | None:
        there = self._canvas.viewport().mapFromGlobal(self.mapToGlobal(point))
        return there if self._canvas.viewport().rect().contains(there) else None


class Palette(QScrollArea):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumWidth(160)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.entries = {kind.name: Entry(kind, canvas) for kind in (*NODES.values(), *EXTENSIONS.values())}
        items: list[QWidget] = []
        shelves = {
            shelf: [kind.name for kind in NODES.values() if kind.shelf == shelf] for shelf in get_args(Shelf)
        }
        for title, names in (shelves | {"Extensions": list(EXTENSIONS)}).items():
            heading = label(title, "section")
            heading.setContentsMargins(3, 6, 0, 2)
            items += [heading, *(self.entries[name] for name in names)]
        self.setWidget(frame(column(*items, None, gap=0, margins=(8, 0, 6, 4))))
        # Tab follows the order of creation, which is not that of the shelves.
        for before, after in pairwise(item for item in items if isinstance(item, Entry)):
            self.setTabOrder(before, after)
