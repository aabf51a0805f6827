"""Shows a step's story, and keeps the reader's folds and place while the step goes on."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QMimeData, QRectF, Qt, QUrl, Signal
from PySide6.QtGui import QContextMenuEvent, QCursor, QPainter, QPaintEvent, QResizeEvent, QTextCursor
from PySide6.QtWidgets import QMenu, QTextBrowser, QToolTip

from studio.runtime.telling.parts import Chapter, Part
from studio.ui import theme
from studio.ui.trace import viewer
from studio.ui.trace.pages import PAGE, Doings, Page
from studio.ui.widgets import add_entry, tip


class StoryView(QTextBrowser):
    followed = Signal(str)
    """Carries what the keys of the called steps begin with."""

    def __init__(self) -> None:
        self._page: Page | None = None
        super().__init__(openLinks=False)
        self.setUndoRedoEnabled(False)
        self.setAccessibleName("What the step did")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # A bar that came and went would change the width, for which the text is laid out.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        bar = self.verticalScrollBar()
        bar.setProperty("role", "shy")
        bar.setEnabled(False)
        bar.rangeChanged.connect(lambda _, most: bar.setEnabled(most > 0))
        self.document().setDocumentMargin(0)
        self._story: Sequence[Chapter] = ()
        self._folds: dict[str, bool] = {}
        self._start = 0
        self._doings = Doings(self._fold, self._copy, self._enlarge, self.followed.emit, self._turn)
        self.anchorClicked.connect(self._obey)

    def show_story(self, story: Sequence[Chapter], *, anew: bool) -> None:
        if anew:
            self._folds.clear()
            self._start = 0
            self.verticalScrollBar().setValue(0)
        self._story = story
        self._write()

    def go_to(self, key: str) -> None:
        """Unfolds a chapter, and scrolls to it."""
        if (at := next((at for at, one in enumerate(self._story) if one.key == key), None)) is None:
            return
        self._start, self._folds[key] = at - at % PAGE, True
        self._write()
        assert self._page
        self.verticalScrollBar().setValue(round(self._area(self._page.headings[key]).top()) - 4)

    def _write(self) -> None:
        bar, cursor = self.verticalScrollBar(), self.textCursor()
        place, anchor, position = bar.value(), cursor.anchor(), cursor.position()
        selected = cursor.selectedText()
        self.document().clear()
        self._page = Page(self.document(), self.viewport().width(), self._folds, self._doings)
        self._page.write(self._story, self._start)
        # Also the link that the keyboard is on, since that is a selection.
        cursor, last = QTextCursor(self.document()), self.document().characterCount() - 1
        cursor.setPosition(min(anchor, last))
        cursor.setPosition(min(position, last), QTextCursor.MoveMode.KeepAnchor)
        self.setTextCursor(cursor if cursor.selectedText() == selected else QTextCursor(self.document()))
        # Asking for the size lays all of it out, which gives the scroll bar its range.
        self.document().documentLayout().documentSize()
        bar.setValue(place)

    def _obey(self, link: QUrl) -> None:
        if self._page and (do := self._page.links.get(link.fragment())):
            do()

    def _fold(self, name: str, wanted: bool) -> None:
        self._folds[name] = wanted
        self._write()

    def _turn(self, pages: int) -> None:
        self._start += pages * PAGE
        self._write()
        self.verticalScrollBar().setValue(0 if pages > 0 else self.verticalScrollBar().maximum())

    def _copy(self, part: Part) -> None:
        viewer.copy(part.value)
        QToolTip.showText(QCursor.pos(), tip("Copied"), self, msecShowTime=900)

    def _enlarge(self, title: str, part: Part) -> None:
        viewer.Viewer(self, title, part.value)

    def _area(self, block: int) -> QRectF:
        return self.document().documentLayout().blockBoundingRect(self.document().findBlockByNumber(block))

    def paintEvent(self, event: QPaintEvent) -> None:
        """Qt's text has no padded, rounded boxes, and no icons that follow the theme."""
        if page := self._page:
            with QPainter(self.viewport()) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.translate(0, -self.verticalScrollBar().value())
                painter.setPen(Qt.PenStyle.NoPen)
                for box in page.boxes:
                    top, bottom = self._area(box.first).top() - 5, self._area(box.last).bottom() + 5
                    painter.setBrush(theme.colour(box.token))
                    painter.drawRoundedRect(QRectF(0, top, page.width, bottom - top), 6, 6)
                for block, left, name, token in page.icons:
                    top = self._area(block).top()
                    top += (self.document().findBlockByNumber(block).layout().lineAt(0).height() - 13) / 2
                    theme.draw_icon(painter, name, token, QRectF(left, top, 13, 13))
        super().paintEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._page and self._page.width != self.viewport().width():
            self._write()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if self._page and event.type() == QEvent.Type.StyleChange:
            self._write()

    def createMimeDataFromSelection(self) -> QMimeData:
        """Plain, and with its no-break spaces."""
        data = QMimeData()
        data.setText(self.textCursor().selectedText().replace("\u2029", "\n"))
        return data

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        add_entry(menu, "Copy", self.copy).setEnabled(self.textCursor().hasSelection())
        add_entry(menu, "Select all", self.selectAll)
        menu.popup(event.globalPos())
