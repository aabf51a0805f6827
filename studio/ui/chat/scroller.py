"""A scroll area that keeps the reader's place while what it holds grows and shrinks."""

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLayout, QScrollArea, QWidget

from studio.ui.widgets import frame


class Scroller(QScrollArea):
    """At the end, it stays at the end. Anywhere else, it stays with the part that is in view."""

    def __init__(self, content: QLayout) -> None:
        super().__init__(widgetResizable=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.body = frame(content)
        self.setWidget(self.body)
        self._place: tuple[QWidget, int] | None = None
        self._is_returning = False
        self.verticalScrollBar().rangeChanged.connect(self._return)
        self.verticalScrollBar().valueChanged.connect(self._note_scrolling)

    @property
    def is_following(self) -> bool:
        return self._place is None

    def follow(self) -> None:
        self._stay(None)

    def show_top_of(self, child: QWidget) -> None:
        self._stay((child, 0))

    def hold(self, part: QWidget | None = None) -> None:
        """Stays where it is, even at the end: with this part, or with the one at the top."""
        top = self.verticalScrollBar().value()
        if part is None and (child := self._first_below(self.body, top)):
            part = self._first_below(child, top) or child
        if part:
            self._stay((part, top - self._top_of(part)))

    def _first_below(self, parent: QWidget, top: int) -> QWidget | None:
        children = parent.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
        below = [one for one in children if not one.isHidden() and self._top_of(one) + one.height() > top]
        return min(below, key=QWidget.y, default=None)

    def _top_of(self, part: QWidget) -> int:
        return part.mapTo(self.body, QPoint()).y()

    def forget(self, child: QWidget) -> None:
        if self._place and child.isAncestorOf(self._place[0]):
            self.follow()

    def settle(self, child: QWidget) -> None:
        """After a change of its height. Qt would take one turn for each level, and paint in between."""
        for widget in (child, self.body, self.viewport(), self):
            QCoreApplication.sendPostedEvents(widget, QEvent.Type.LayoutRequest)

    def reach(self, point: QPoint) -> None:
        """A point of the screen, to which a selection is drawn."""
        self.ensureVisible(0, self.body.mapFromGlobal(point).y(), 0, 0)

    def _stay(self, place: tuple[QWidget, int] | None) -> None:
        self._place = place
        part = place[0] if place else None
        while part and part is not self.body:
            part.installEventFilter(self)
            part = part.parentWidget()
        self._return()

    def _note_scrolling(self, value: int) -> None:
        if not self._is_returning:
            self.follow() if value >= self.verticalScrollBar().maximum() else self.hold()

    def _return(self) -> None:
        bar, self._is_returning = self.verticalScrollBar(), True
        bar.setValue(self._top_of(self._place[0]) + self._place[1] if self._place else bar.maximum())
        self._is_returning = False

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # The body moves with every scroll, and Qt has this filter on it too.
        if event.type() == QEvent.Type.Move and watched is not self.widget():
            self._return()
        return super().eventFilter(watched, event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_End:
            self.follow()
        elif event.key() == Qt.Key.Key_Home:
            self.verticalScrollBar().setValue(0)
        else:
            super().keyPressEvent(event)
