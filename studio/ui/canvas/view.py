"""The canvas widget: it turns the mouse into gestures, and holds what floats above the team."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
)
from PySide6.QtWidgets import QMenu, QToolTip

from studio.project.plan import settings_of
from studio.project.sticky_notes import coloured
from studio.runtime.kinds import CATALOGUE
from studio.ui.canvas import telling
from studio.ui.canvas.adder import Adder
from studio.ui.canvas.card import Card
from studio.ui.canvas.gestures import BoxSelect, Gesture, Pan
from studio.ui.canvas.joining import Join
from studio.ui.canvas.minimap import Minimap
from studio.ui.canvas.moving import Move, Resize
from studio.ui.canvas.note_editor import NoteEditor
from studio.ui.canvas.overlays import Overlays
from studio.ui.canvas.scene import Scene
from studio.ui.canvas.sharing import Share
from studio.ui.canvas.tether import Tether
from studio.ui.canvas.viewpoint import Viewpoint
from studio.ui.canvas.wire import Wire
from studio.ui.dialogs import local_paths
from studio.ui.document import Document, Selection
from studio.ui.widgets import tip

_ADDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier
_Cursor = Qt.CursorShape


class Canvas(Viewpoint):
    settings_wanted = Signal()
    """The user wants to type in the settings of what is selected."""
    draft_wanted = Signal()
    """The user would rather describe the team than draw it."""
    got_documents = Signal(str, list)
    """A node, and the paths that were dropped on it."""

    def __init__(self, document: Document) -> None:
        super().__init__(Scene(document))
        self.document = document
        self.setAccessibleName("Canvas")
        self.setMouseTracking(True)
        self.setAcceptDrops(True)
        self.gesture: Gesture | None = None
        self.drags_select = False
        """A drag on empty space draws a box instead of panning."""
        self._loose: Wire | Tether | None = None
        self._team = document.team_name
        self.menu = QMenu(self)
        """Opens at a right click."""
        self.adder = Adder(self)
        self.minimap = Minimap(self)
        self.overlays = Overlays(self)
        self.notice = self.overlays.notice
        self._scrolling = QTimer(self, singleShot=True, interval=25)
        self._scrolling.timeout.connect(self._scroll)
        document.changed.connect(self._follow)

    def _follow(self) -> None:
        # An undo in the middle of a drag may have taken away what was being dragged.
        self._cancel_gesture()
        self.drop_loose()
        self.adder.spot = None
        if self._team != self.document.team_name:
            self._team = self.document.team_name
            self.document.check_now()
            self.fit()

    def reveal_selection(self) -> None:
        board, selection = self.board, self.document.selection
        areas = [item.area() for item in board.blocks(selection)]
        areas += [board.cards[selection.chip.node].area()] if selection.chip else []
        areas += [board.wires[at].rect() for at in selection.edges if at in board.wires]
        areas += [board.tethers[one].rect() for one in selection.attachments]
        whole = QRectF()
        for area in areas:
            whole |= area
        if areas:
            is_small = whole.width() < self.in_view().width() and whole.height() < self.in_view().height()
            self.reveal(whole if is_small else areas[0])

    @contextmanager
    def keeping_in_view(self) -> Iterator[None]:
        """Around an edit that places things by itself."""
        was_whole = self.shows_all()
        yield
        if was_whole:
            self.regain_whole()
        self.reveal_selection()

    def announce(self, text: str, beside: QRectF | None = None) -> None:
        """At the top, or beside an area of the scene. Empty text takes the notice away."""
        self.overlays.announce(text, None if beside is None else self.mapFromScene(beside).boundingRect())

    def show_loose(self, wire: Wire | Tether | None) -> None:
        """The one being drawn, which stays while a node is chosen for it."""
        if self._loose:
            self.board.removeItem(self._loose)
        self._loose = wire
        if wire:
            self.board.addItem(wire)

    def drop_loose(self) -> None:
        if not self.gesture:
            self.show_loose(None)

    def open_selection(self) -> None:
        """A note is written in place, and all else in the settings."""
        if notes := self.document.selection.notes:
            self.document.select(Selection.note(min(notes)))
            NoteEditor(self, min(notes))
        else:
            self.settings_wanted.emit()

    def colour_notes(self, colour: str) -> None:
        document = self.document
        project = coloured(document.project, document.team_name, document.selection.notes, colour)
        document.edit("colour note", project)

    def agent_at(self, point: QPoint | None) -> Card | None:
        card = None if point is None else self.board.card_at(self.mapToScene(point))
        return card if card and self.document.takes_extensions(card.node) else None

    def _takes_documents(self, node: str) -> bool:
        return self.document.takes_extensions(node) or self.document.team.nodes[node].kind == "input"

    def _reader_at(self, event: QDropEvent) -> Card | None:
        card = self.board.card_at(self.mapToScene(event.position().toPoint()))
        return card if card and local_paths(event.mimeData()) and self._takes_documents(card.node) else None

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self.board.invite(self._takes_documents if local_paths(event.mimeData()) else None)
        self.dragMoveEvent(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        """Files are welcome anywhere, so that a drop beside an agent can be told where to go."""
        event.setDropAction(Qt.DropAction.CopyAction)
        event.setAccepted(bool(local_paths(event.mimeData())))
        self.board.aim_at(self._reader_at(event))

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.board.invite(None)

    def dropEvent(self, event: QDropEvent) -> None:
        self.board.invite(None)
        # A file manager deletes what it is told was moved.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        card = self._reader_at(event)
        self.announce("" if card else "Drop documents onto an agent, for it to read or to search.")
        if card:
            self.got_documents.emit(card.node, local_paths(event.mimeData()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setFocus()
        self._cancel_gesture()
        point = event.position().toPoint()
        if event.button() == Qt.MouseButton.LeftButton:
            self.gesture = self._begin(point, bool(event.modifiers() & _ADDING))
        elif event.button() == Qt.MouseButton.RightButton:
            self.gesture = Pan(self, point, lambda: self._offer_menu(point))
        else:
            self.gesture = Pan(self, point)

    def _begin(self, point: QPoint, adding: bool) -> Gesture | None:
        at, board, document = self.mapToScene(point), self.board, self.document
        card = board.card_at(at)
        if card and not adding and not self.is_distant and (end := card.end_at(at)):
            return Join(self, point, end)
        pressed = board.selection_at(at)
        if pressed.chip and not (adding or self.is_far):
            document.select(pressed)
            return Share(self, point, pressed.chip)
        if pressed.chip:
            pressed = Selection.node(pressed.chip.node)
        if not pressed and (adding or self.drags_select):
            return BoxSelect(self, point, document.selection if adding else Selection())
        if not pressed:
            return Pan(self, point, lambda: self._select_at(point))
        if adding:
            document.select(document.selection ^ pressed)
            return None
        note = board.notes[min(pressed.notes)] if pressed.notes else None
        if note and (colour := note.swatch_at(at)):
            self.colour_notes(colour)
            return None
        self._select_at(point, keeping=bool(pressed.nodes or note))
        if note and note.grip_at(at):
            return Resize(self, point, note)
        return next((Move(self, point, item) for item in board.blocks(pressed)), None)

    def _select_at(self, point: QPoint, *, keeping: bool = False) -> None:
        """With `keeping`, a selection stays if what is at the point belongs to it."""
        at, selection = self.mapToScene(point), self.document.selection
        pressed = self.board.selection_at(at)
        if pressed.chip and (self.is_far or (pressed.chip.node in selection.nodes and len(selection) > 1)):
            pressed = Selection.node(pressed.chip.node)
        if not (keeping and pressed and not pressed.chip and selection | pressed == selection):
            self.document.select(pressed)
        self.adder.spot = None if pressed else at

    def _offer_menu(self, point: QPoint) -> None:
        self._select_at(point, keeping=True)
        self.menu.popup(self.viewport().mapToGlobal(point))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """The mouse opens the menu when it is let go, since a right drag pans."""
        if event.reason() == QContextMenuEvent.Reason.Keyboard:
            self.reveal_selection()
            blocks = self.board.blocks(self.document.selection)
            at = blocks[0].area().center() if blocks else self.centre()
            self.menu.popup(self.viewport().mapToGlobal(self.mapFromScene(at)))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if self.gesture:
            self.gesture.pointer_at(point, event.modifiers())
            self.viewport().update()
            if not self._scrolling.isActive():
                self._scrolling.start()
        else:
            self.viewport().setCursor(self._cursor_at(point))

    def _cursor_at(self, point: QPoint) -> Qt.CursorShape:
        at = self.mapToScene(point)
        if card := self.board.card_at(at):
            if card.end_at(at):
                return _Cursor.CrossCursor
            return _Cursor.PointingHandCursor if card.chip_at(at) else _Cursor.ArrowCursor
        if any(note.area().contains(at) and note.grip_at(at) for note in self.board.notes.values()):
            return _Cursor.SizeFDiagCursor
        return _Cursor.CrossCursor if self.drags_select else _Cursor.ArrowCursor

    def _scroll(self) -> None:
        gesture = self.gesture
        if gesture and gesture.scrolls and not self.viewport().rect().contains(point := gesture.pointer):
            inside = QPoint(max(0, min(self.width(), point.x())), max(0, min(self.height(), point.y())))
            self.pan_by(QPoint(*(max(-14, min(14, far // 3)) for far in (inside - point).toTuple())))
            gesture.pointer_at(point, gesture.modifiers)
            self._scrolling.start()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        gesture, self.gesture = self.gesture, None
        if gesture:
            gesture.pointer_at(event.position().toPoint(), event.modifiers())
            gesture.end()
        self.viewport().unsetCursor()
        self.viewport().update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Steps into a team, offers nodes on empty space, and opens anything else."""
        point, document = event.position().toPoint(), self.document
        if event.button() != Qt.MouseButton.LeftButton or event.modifiers() & _ADDING:
            self.mousePressEvent(event)
            return
        self._select_at(point)
        for node in document.selection.nodes:
            for _, team in settings_of(document.team.nodes[node], CATALOGUE).holding("team"):
                if team in document.project.teams:
                    document.select(Selection(), team)
                    return
        # Only when the button is let go, or that would land in the list.
        self.gesture = Pan(self, point, self.open_selection if document.selection else self.adder.offer_next)

    def _cancel_gesture(self) -> None:
        gesture, self.gesture = self.gesture, None
        if gesture:
            gesture.cancel()
            self.viewport().update()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            text = telling.tip_at(self.document, self.board, self.mapToScene(event.pos()))
            around = QRect(event.pos() - QPoint(8, 8), event.pos() + QPoint(8, 8))
            QToolTip.showText(event.globalPos(), tip(text), self.viewport(), around)
            return True
        return super().viewportEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """All other keys are those of commands."""
        if event.key() == Qt.Key.Key_Escape and self.gesture:
            self._cancel_gesture()
        elif event.key() == Qt.Key.Key_Escape:
            self.document.select(Selection())
        elif event.key() == Qt.Key.Key_Backspace:
            self.document.delete_selection()
        else:
            event.ignore()

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        if self.gesture and self.gesture.dragged:
            self.gesture.paint(painter)
