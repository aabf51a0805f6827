"""The canvas widget: it turns the mouse and keys into gestures, and pans and zooms."""

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, Qt, QTimer
from PySide6.QtGui import (
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QGraphicsView, QMenu

from studio.project import edits
from studio.project.layout import HEADER, WIDTH
from studio.project.plan import settings_of
from studio.runtime.kinds import CATALOGUE, EXTENSIONS
from studio.ui.canvas import backdrop, gestures
from studio.ui.canvas.card import Card
from studio.ui.canvas.joining import Attach, Connect
from studio.ui.canvas.scene import Scene
from studio.ui.canvas.sharing import Share
from studio.ui.dialogs import local_paths
from studio.ui.document import Document, Selection
from studio.ui.widgets import frame, icon_button, label, row

_ZOOM = (0.05, 2.5)
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class Canvas(QGraphicsView):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.board = Scene(document)
        self.setScene(self.board)
        self.setAccessibleName("Canvas")
        self.setMouseTracking(True)
        self.setAcceptDrops(True)
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.NoAnchor)
        self.setResizeAnchor(QGraphicsView.ViewportAnchor.AnchorViewCenter)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._gesture: gestures.Gesture | None = None
        self._highlighted: Card | None = None
        self._team = document.team_name
        self.menu = QMenu(self)
        """Opens at a right click on a card or a wire."""

        zoom_out = icon_button("minus", "Zoom out", lambda: self.zoom_by(0.8))
        zoom_in = icon_button("plus", "Zoom in", lambda: self.zoom_by(1.25))
        fit = icon_button("fit", "Show the whole team", self.fit)
        self._controls = frame(row(zoom_out, zoom_in, fit, gap=0, margins=(3, 3, 3, 3)), "floating")
        self._controls.setParent(self)
        self.notice = label(role="note", wrap=True)
        self.notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.notice.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.notice.setParent(self)
        self.notice.hide()
        self._notice_timer = QTimer(self, singleShot=True, interval=5000)
        self._notice_timer.timeout.connect(self.notice.hide)
        document.changed.connect(self._follow)

    def _follow(self) -> None:
        # An undo in the middle of a drag may have taken away what was being dragged.
        self._cancel_gesture()
        if self._team != self.document.team_name:
            self._team = self.document.team_name
            self.document.check_now()
            self.fit()
        self.viewport().update()

    @property
    def zoom(self) -> float:
        return self.transform().m11()

    def centre(self) -> QPointF:
        return self.mapToScene(self.viewport().rect().center())

    def look_at(self, centre: QPointF, zoom: float) -> None:
        zoom = max(_ZOOM[0], min(_ZOOM[1], zoom))
        self.setTransform(QTransform.fromScale(zoom, zoom))
        self.pan_by(self.viewport().rect().center() - self.mapFromScene(centre))

    def fit(self) -> None:
        area = self.board.itemsBoundingRect().adjusted(-16, -24, 16, 40)
        self.look_at(area.center(), min(1, self.width() / area.width(), self.height() / area.height()))

    def zoom_by(self, factor: float, about: QPoint | None = None) -> None:
        about = self.viewport().rect().center() if about is None else about
        anchor = self.mapToScene(about)
        self.look_at(anchor, self.zoom * factor)
        self.pan_by(about - self.mapFromScene(anchor))

    def pan_by(self, pixels: QPoint) -> None:
        for bar, distance in (
            (self.horizontalScrollBar(), pixels.x()),
            (self.verticalScrollBar(), pixels.y()),
        ):
            bar.setValue(bar.value() - distance)

    def reveal_selection(self) -> None:
        selection = self.document.selection
        nodes = [selection.chip.node] if selection.chip else selection.nodes
        items = [*map(self.board.cards.get, nodes), *map(self.board.wires.get, selection.edges)]
        if item := next(filter(None, items), None):
            self.ensureVisible(item, 30, 30)

    def announce(self, text: str) -> None:
        self.notice.setText(text)
        self.notice.setVisible(bool(text))
        width = min(self.width() - 40, self.notice.fontMetrics().horizontalAdvance(text) + 44)
        self.notice.setGeometry((self.width() - width) // 2, 14, width, self.notice.heightForWidth(width))
        self._notice_timer.start()

    def highlight(self, card: Card | None) -> None:
        if self._highlighted and self._highlighted is not card:
            self._highlighted.show_as(is_target=False)
        self._highlighted = card
        if card:
            card.show_as(is_target=True)

    def agent_at(self, point: QPoint | None) -> Card | None:
        card = None if point is None else self.board.card_at(self.mapToScene(point))
        return card if card and self.document.takes_extensions(card.node) else None

    def receive_extension(self, kind: str, point: QPoint | None) -> None:
        """From the palette: for the agent at a point, or else for those that are selected."""
        selection = self.document.selection
        if point is None:
            nodes = [selection.chip.node] if selection.chip else sorted(selection.nodes)
        else:
            nodes = [card.node] if (card := self.agent_at(point)) else []
        takers = [node for node in nodes if self.document.takes_extensions(node)]
        for node in takers:
            self.document.attach(node, kind)
        self.announce("" if takers else f"Drop {EXTENSIONS[kind].title} onto an agent.")

    def receive(self, kind: str, point: QPoint | None) -> None:
        """Takes a node from the palette: at a point, or else in a free place."""
        if refusal := self.document.refusal_to_add(kind):
            self.announce(refusal)
        elif point is not None:
            self.document.add_node(
                kind, gestures.snapped(self.mapToScene(point) - QPointF(WIDTH / 2, HEADER / 2))
            )
        else:
            wanted = QRectF(
                self.mapToScene(QPoint(40, self.height() // 2 - 50)), QRectF(0, 0, WIDTH, 120).size()
            )
            taken = [card.body().translated(card.pos()) for card in self.board.cards.values()]
            self.document.add_node(kind, gestures.snapped(gestures.free_spot(wanted, taken)))
            self.reveal_selection()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self.dragMoveEvent(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        """Files are welcome anywhere, so that a drop beside an agent can be told where to go."""
        event.setDropAction(Qt.DropAction.CopyAction)
        event.setAccepted(bool(local_paths(event.mimeData())))
        self.highlight(self.agent_at(event.position().toPoint()) if event.isAccepted() else None)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.highlight(None)

    def dropEvent(self, event: QDropEvent) -> None:
        self.highlight(None)
        # A file manager deletes what it is told was moved.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        card = self.agent_at(event.position().toPoint())
        if card and (paths := local_paths(event.mimeData())):
            self.document.add_knowledge(card.node, paths)
        self.announce("" if card else "Drop files or a folder onto an agent, to add them to its Knowledge.")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setFocus()
        self._cancel_gesture()
        point = event.position().toPoint()
        if event.button() == Qt.MouseButton.LeftButton:
            adding = event.modifiers() & (
                Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier
            )
            self._gesture = self._begin(point, bool(adding))
        elif event.button() == Qt.MouseButton.RightButton:
            self._gesture = gestures.Pan(self, point, lambda: self._offer_menu(point))
        else:
            self._gesture = gestures.Pan(self, point)

    def _begin(self, point: QPoint, adding: bool) -> gestures.Gesture | None:
        at, document = self.mapToScene(point), self.document
        card = self.board.card_at(at)
        if card and not adding and ((port := card.port_at(at)) or card.inlet_at(at)):
            return Connect(self, point, card, port)
        if card and not adding and (hook := card.hook_at(at)):
            return Attach(self, point, card, "undo" if hook == "undo" else "members")
        pressed = self.board.selection_at(at)
        if pressed.chip and not adding:
            document.select(pressed)
            return Share(self, point, pressed.chip)
        if pressed.chip:
            pressed = Selection.node(pressed.chip.node)
        if not pressed and adding:
            return gestures.BoxSelect(self, point)
        if not pressed:
            return gestures.Pan(self, point, lambda: document.select(Selection()))
        if adding:
            document.select(document.selection ^ pressed)
        elif not pressed.nodes & document.selection.nodes:
            document.select(pressed)
        return gestures.Move(self, point, card) if card and pressed.nodes and not adding else None

    def _offer_menu(self, point: QPoint) -> None:
        if pressed := self.board.selection_at(self.mapToScene(point)):
            self.document.select(pressed)
            self.menu.popup(self.viewport().mapToGlobal(point))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if self._gesture:
            self._gesture.pointer_at(point)
            return
        card = self.board.card_at(at := self.mapToScene(point))
        on_port = card and (card.port_at(at) or card.hook_at(at) or card.inlet_at(at))
        usual = Qt.CursorShape.PointingHandCursor if card and card.chip_at(at) else Qt.CursorShape.ArrowCursor
        self.viewport().setCursor(Qt.CursorShape.CrossCursor if on_port else usual)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        gesture, self._gesture = self._gesture, None
        if gesture:
            gesture.pointer_at(event.position().toPoint())
            gesture.end()
        self.viewport().unsetCursor()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Steps into a team."""
        if card := self.board.card_at(self.mapToScene(event.position().toPoint())):
            for _, team in settings_of(self.document.team.nodes[card.node], CATALOGUE).holding("team"):
                if team in self.document.project.teams:
                    self.document.select(Selection(), team)
                    return
        self.mousePressEvent(event)

    def _cancel_gesture(self) -> None:
        gesture, self._gesture = self._gesture, None
        if gesture:
            gesture.cancel()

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

    def keyPressEvent(self, event: QKeyEvent) -> None:
        document, key = self.document, event.key()
        if key == Qt.Key.Key_Escape and self._gesture:
            self._cancel_gesture()
        elif key == Qt.Key.Key_Escape:
            document.select(Selection())
        elif key == Qt.Key.Key_Backspace:
            document.delete_selection()
        elif key in _ARROWS:
            step = QPointF(*_ARROWS[Qt.Key(key)]) * gestures.GRID
            moved = {
                node: gestures.snapped(self.board.cards[node].pos() + step)
                for node in document.selection.nodes
            }
            if moved:
                document.edit(
                    "move", edits.move(document.project, document.team_name, moved), typing=document.selection
                )
            else:
                self.pan_by((step * -4).toPoint())
        else:
            event.ignore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._controls.adjustSize()
        self._controls.move(12, self.height() - self._controls.height() - 12)

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        backdrop.draw_grid(painter, QRectF(rect), self.zoom)

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        if not self.board.cards:
            backdrop.draw_invitation(painter, QRectF(self.viewport().rect()))
