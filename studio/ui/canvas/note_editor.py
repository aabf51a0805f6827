"""The text box that lies over a sticky note while it is being written."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QTextCursor

from studio.project.layout import on_grid
from studio.project.sticky_notes import change_notes, colour_of, size_of
from studio.ui.canvas.note import PAD, height_for
from studio.ui.document import Selection
from studio.ui.text_boxes import TextEditor, exact_text, set_any_text

if TYPE_CHECKING:
    from studio.ui.canvas.view import Canvas


class NoteEditor(TextEditor):
    def __init__(self, canvas: "Canvas", name: str) -> None:
        super().__init__()
        self.setParent(canvas)
        self.setPlaceholderText("Write a note…")
        self._canvas, self._name = canvas, name
        self._team = canvas.document.team_name
        self.setAccessibleName("Text of the note")
        self.setProperty("role", "sticky")
        self.setProperty("colour", colour_of(canvas.board.notes[name].note))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._shown: str | None = None
        self.show()
        self._follow()
        self.textChanged.connect(self._typed)
        canvas.document.changed.connect(self._follow)
        canvas.moved.connect(self._follow)
        self.setFocus()

    def _follow(self) -> None:
        canvas, document = self._canvas, self._canvas.document
        if self.isHidden():
            return
        if (document.team_name, document.selection) != (self._team, Selection.note(self._name)):
            self._finish()
            return
        item = canvas.board.notes[self._name]
        if item.note.text != self._shown:
            self._shown = item.note.text
            with QSignalBlocker(self):
                set_any_text(self, item.note.text)
            self.moveCursor(QTextCursor.MoveOperation.End)
        # From afar it is larger than its note, so that what is typed can be read.
        scale, area = max(canvas.zoom, 0.9), canvas.mapFromScene(item.area()).boundingRect()
        area.setSize(area.size().expandedTo(QSize(180, 100)))
        self.setGeometry(area)
        if self.font().pixelSize() != (pixels := round(13 * scale)):
            self.setStyleSheet(f"font-size: {pixels}px")
        self.document().setDocumentMargin((PAD - 2) * scale)

    def _typed(self) -> None:
        """The note grows with its text."""
        document, text = self._canvas.document, exact_text(self)
        if text == self._shown or self.isHidden():
            return
        self._shown = text
        width, height = size_of(self._canvas.board.notes[self._name].note)
        size = (width, max(height, on_grid(height_for(text, width))))
        written = change_notes(document.project, self._team, [self._name], text=text, size=size)
        document.edit("write note", written, typing=self)

    def _finish(self) -> None:
        if self.hasFocus():
            self._canvas.setFocus()
        self.close()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._finish()
        else:
            super().keyPressEvent(event)
            event.accept()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() not in (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason):
            self.close()
