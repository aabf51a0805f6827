"""The list of what can be put on the canvas."""

from itertools import pairwise
from typing import get_args

from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QFont, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QScrollArea, QTabWidget, QWidget

from studio.project.catalogue import Declaration, ExtensionDeclaration, Shelf
from studio.runtime.kinds import EXTENSIONS, NODES
from studio.ui import theme
from studio.ui.canvas.view import Canvas
from studio.ui.extensions.names import icon_of
from studio.ui.widgets import column, frame, label, tip


class Entry(QWidget):
    """Follows the pointer itself: Qt's own drag would block in a nested event loop."""

    def __init__(self, kind: Declaration, canvas: Canvas) -> None:
        super().__init__()
        self._kind, self._canvas = kind, canvas
        self._is_extension = isinstance(kind, ExtensionDeclaration)
        self._receive = canvas.adder.receive_extension if self._is_extension else canvas.adder.receive
        self._pressed: QPoint | None = None
        self._ghost: QLabel | None = None
        self.setAccessibleName(kind.title)
        self.setAccessibleDescription(kind.summary)
        self.setToolTip(tip(kind.summary))
        self.setFixedHeight(26 if self._is_extension else 22)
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
            tile = QRectF(5, self.height() / 2 - 10, 20, 20)
            if self._is_extension:
                theme.draw_tile(painter, icon_of(self._kind.name), tile, "accent_text")
            else:
                theme.draw_tile(painter, self._kind.name, tile)
            painter.setPen(theme.colour("text"))
            painter.setFont(theme.font(12, QFont.Weight.Medium))
            area = self.rect().adjusted(34, 0, 0, 0)
            title = painter.fontMetrics().elidedText(
                self._kind.title, Qt.TextElideMode.ElideRight, area.width()
            )
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, title)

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
            self._canvas.board.invite(self._canvas.document.takes_extensions if self._is_extension else None)
        # Beside the pointer, so that it does not hide the edge that it is held over.
        self._ghost.move(self.mapTo(self.window(), point) + QPoint(12, 14))
        if self._is_extension:
            self._canvas.board.aim_at(self._canvas.agent_at(self._on_canvas(point)))
        else:
            self._canvas.adder.hold(self._kind.name, self._on_canvas(point))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, ghost, self._pressed, self._ghost = self._pressed, self._ghost, None, None
        self._canvas.board.invite(None)
        if ghost:
            ghost.hide()
            ghost.deleteLater()
        point = self._on_canvas(event.position().toPoint())
        if pressed is not None and (point is not None or not ghost):
            self._canvas.setFocus()
            self._receive(self._kind.name, point)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._receive(self._kind.name, None)
        else:
            super().keyPressEvent(event)

    def _on_canvas(self, point: QPoint) -> QPoint | None:
        there = self._canvas.viewport().mapFromGlobal(self.mapToGlobal(point))
        return there if self._canvas.viewport().rect().contains(there) else None


class Palette(QTabWidget):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__(usesScrollButtons=False)
        self.setProperty("role", "palette")
        self.setMinimumWidth(160)
        self.entries = {kind.name: Entry(kind, canvas) for kind in NODES.values()}
        self.extensions = {kind.name: Entry(kind, canvas) for kind in EXTENSIONS.values()}
        items: list[QWidget] = []
        for shelf in get_args(Shelf):
            heading = label(shelf, "section")
            heading.setContentsMargins(3, 6, 0, 2)
            items += [heading, *(self.entries[kind.name] for kind in NODES.values() if kind.shelf == shelf)]
        self.addTab(_page(items), "Nodes")
        how = label("Drag one onto an agent.", "hint", wrap=True)
        how.setContentsMargins(3, 6, 0, 6)
        self.addTab(_page([how, *self.extensions.values()]), "Extensions")


def _page(items: list[QWidget]) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(frame(column(*items, None, gap=0, margins=(8, 0, 6, 4))))
    # Tab follows the order of creation, which is not that of the shelves.
    for before, after in pairwise(item for item in items if isinstance(item, Entry)):
        area.setTabOrder(before, after)
    return area
