"""The box for the question, the files that are attached to it, and the conversation that it goes on with."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QFrame, QPlainTextEdit

from studio.errors import StepError, StudioError
from studio.runtime.intake import with_attachments
from studio.ui.dialogs import ask, in_background, local_paths, pick_files, tell
from studio.ui.document import Document
from studio.ui.running.control import Control
from studio.ui.running.strip import Entry, Strip
from studio.ui.widgets import Elided, button, icon_button, picture, row, shortened


class QuestionBox(QPlainTextEdit):
    submitted = Signal()
    got_files = Signal(list)

    def __init__(self) -> None:
        super().__init__(placeholderText="Ask your team…", tabChangesFocus=True)
        self.setAccessibleName("Question")
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def _fit(self) -> None:
        lines = max(1, min(4, round(self.document().size().height())))
        self.setFixedHeight(32 + (lines - 1) * self.fontMetrics().lineSpacing())
        self.setVerticalScrollBarPolicy(
            Qt.ScrollBarPolicy.ScrollBarAsNeeded if lines == 4 else Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        else:
            self.submitted.emit()

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return bool(local_paths(source)) or super().canInsertFromMimeData(source)

    def insertFromMimeData(self, source: QMimeData) -> None:
        """A file that is dropped or pasted is attached."""
        if paths := local_paths(source):
            self.got_files.emit(paths)
        else:
            super().insertFromMimeData(source)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        super().dragEnterEvent(event)
        _only_copy(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        super().dragMoveEvent(event)
        _only_copy(event)

    def dropEvent(self, event: QDropEvent) -> None:
        super().dropEvent(event)
        _only_copy(event)


def _only_copy(event: QDropEvent) -> None:
    """A file manager deletes what it is told was moved, and on X11 it is told so before the drop."""
    if local_paths(event.mimeData()):
        event.setDropAction(Qt.DropAction.CopyAction)


class Attachments(Strip):
    def __init__(self, pictures: Path) -> None:
        super().__init__("Attached")
        self._pictures = pictures
        self._paths: list[Path] = []
        self._reading: object = None
        self.picker = icon_button("attach", "Attach files or pictures", self._pick)

    def _pick(self) -> None:
        pick_files(self, "Attach files", self._paths[-1].parent if self._paths else Path.home(), self.add)

    def add(self, *paths: Path) -> None:
        self._become(list(dict.fromkeys([*self._paths, *paths])))

    def clear(self) -> None:
        self._become([])

    def _remove(self, path: Path) -> None:
        self._become([one for one in self._paths if one != path])

    def _become(self, paths: list[Path]) -> None:
        """Whatever is being read is no longer what is wanted."""
        self._paths, self._reading = paths, None
        self.set_title("Attached")
        self.show_entries(
            [Entry(one.name, "close", partial(self._remove, one), tip=f"Remove {one}") for one in paths]
        )

    def join(self, question: str, then: Callable[[str], object]) -> None:
        """Goes on with the question and the files' text, once they are read."""
        if not self._paths:
            then(question)
            return
        if self._reading:
            return
        paths, reading = self._paths, object()
        self._reading = reading
        self.set_title("Reading…")

        def is_wanted() -> bool:
            if wanted := self._reading is reading:
                self._become(paths)
            return wanted

        def done(read: tuple[str, list[str]]) -> None:
            text, warnings = read
            if not is_wanted():
                return
            if warnings:
                choices = (("Cancel", None), ("Run anyway", lambda: then(text)))
                ask(self, "Not all of it could be read", "\n\n".join(warnings), *choices)
            else:
                then(text)

        def failed(error: StudioError | StepError) -> None:
            if is_wanted():
                tell(self, "An attached file cannot be read", error.message)

        in_background(self, lambda: with_attachments(question, paths, self._pictures), done, failed)


class Conversation(QFrame):
    """Shown while the next question would follow an earlier one."""

    def __init__(self, document: Document, control: Control) -> None:
        super().__init__()
        self._control = control
        self._text = Elided("", "hint")
        new = button("New conversation", lambda: control.watch.show(None), "link")
        self.setLayout(line := row(picture("memory"), self._text, new, gap=6))
        line.setStretch(1, 1)
        for signal in (document.checked, control.watch.restarted, control.watch.updated):
            signal.connect(self._follow)
        self.hide()

    def _follow(self) -> None:
        summary = self._control.watch.summary
        self.setVisible(bool(summary and summary["status"] != "running" and self._control.last_turn()))
        if summary and not self.isHidden():
            is_that_turn = not summary["about"]["rehearsal"]
            after = f" after “{shortened(summary['question'], 80)}”" * is_that_turn
            self._text.setText(f"The conversation goes on{after}")
