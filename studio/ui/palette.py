"""The list of what can be put on the canvas."""

from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QFont, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QScrollArea, QWidget

from studio.project.catalogue import Declaration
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
        self.setFixedHeight(40)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.underMouse() or self.hasFocus():
                painter.setPen(theme.colour("accent" if self.hasFocus() else "hover"))
                painter.setBrush(theme.colour("hover"))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 9, 9)
            theme.draw_tile(painter, self._kind.name, QRectF(6, 5, 30, 30))
            painter.setPen(theme.colour("text"))
            painter.setFont(theme.font(13, QFont.Weight.Medium))
            painter.drawText(
                self.rect().adjusted(46, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, self._kind.title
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
        self.setMinimumWidth(150)
        self.entries = {kind.name: Entry(kind, canvas) for kind in (*NODES.values(), *EXTENSIONS.values())}
        items: list[QWidget] = []
        for title, kinds in (("NODES", NODES), ("EXTENSIONS", EXTENSIONS)):
            heading = label(title, "section")
            heading.setContentsMargins(6, 12, 0, 6)
            items += [heading, *(self.entries[name] for name in kinds)]
        self.setWidget(frame(column(*items, None, gap=0, margins=(8, 2, 8, 8))))
