"""The common shape of dialogs. They are opened with `open()`, so runs go on behind them."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QMimeData, QObject, QStandardPaths, Qt, QTimer
from PySide6.QtWidgets import QDialog, QFileDialog, QPlainTextEdit, QWidget

from studio.errors import StepError, StudioError
from studio.ui.widgets import Item, button, column, label, row

_Result = TypeVar("_Result")
_MILLISECONDS_BETWEEN_LOOKS = 15
_MOST_LINES = 16


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str, width: int = 460) -> None:
        super().__init__(parent.window())
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(width)

    def arrange(self, *body: Item, buttons: Sequence[Item]) -> None:
        self.setLayout(column(*body, row(*buttons, margins=(0, 6, 0, 0)), gap=14, margins=(24, 22, 24, 20)))
        self.fit()

    def fit(self) -> None:
        """Takes the height that the wrapped text needs. Qt by itself would clip it."""
        if layout := self.layout():
            layout.activate()
            width = self.width() if self.isVisible() else self.minimumWidth()
            wraps = layout.hasHeightForWidth()
            self.resize(
                width, layout.totalHeightForWidth(width) if wraps else layout.totalSizeHint().height()
            )
            # Growing downwards must not take the buttons off the screen.
            screen = self.screen().availableGeometry()
            if self.isVisible() and (beyond := self.geometry().bottom() + 12 - screen.bottom()) > 0:
                self.move(self.x(), max(screen.top(), self.y() - beyond))


def ask(parent: QWidget, title: str, text: str, *choices: tuple[str, Callable[[], object] | None]) -> Dialog:
    """The last choice is the default. Escape chooses none."""
    dialog = Dialog(parent, title)

    def choose(action: Callable[[], object] | None) -> None:
        dialog.accept()
        if action:
            action()

    buttons = [button(name, partial(choose, action)) for name, action in choices]
    buttons[-1].setProperty("role", "primary")
    dialog.arrange(label(title, "title", wrap=True), _body(text), buttons=[None, *buttons])
    buttons[-1].setDefault(True)
    dialog.setFocus()
    dialog.open()
    return dialog


def _body(text: str) -> QWidget:
    """A long text scrolls, or it would push the buttons off the screen."""
    if text.count("\n") > _MOST_LINES:
        box = QPlainTextEdit(text, readOnly=True)
        box.setMinimumHeight(340)
        return box
    short = label(text, wrap=True)
    short.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return short


def tell(parent: QWidget, title: str, text: str) -> Dialog:
    return ask(parent, title, text, ("OK", None))


def pick_file(
    parent: QWidget,
    title: str,
    start: Path,
    pattern: str,
    then: Callable[[Path], object],
    *,
    save: bool = False,
) -> None:
    """Without a pattern, a folder is picked."""
    dialog = _file_dialog(parent, title, start, pattern)
    if save:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(start.suffix)
    else:
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile if pattern else QFileDialog.FileMode.Directory)
    # `accepted` comes after the dialog has hidden itself, so what follows may open another.
    dialog.accepted.connect(lambda: then(Path(dialog.selectedFiles()[0])))
    dialog.open()


def pick_files(
    parent: QWidget, title: str, start: Path, then: Callable[..., object], pattern: str = "All files (*)"
) -> None:
    dialog = _file_dialog(parent, title, start, pattern)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    dialog.accepted.connect(lambda: then(*map(Path, dialog.selectedFiles())))
    dialog.open()


def _file_dialog(parent: QWidget, title: str, start: Path, pattern: str) -> QFileDialog:
    dialog = QFileDialog(parent, title, str(start), pattern)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.resize(760, 480)
    return dialog


def usual_folder(project: Path | None = None) -> Path:
    """Where a file dialog starts: beside the project, or else in the user's documents."""
    if project:
        return project.parent
    documents = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))
    return documents if documents.is_dir() else Path.home()


def local_paths(data: QMimeData) -> list[Path]:
    """Of what is dropped or pasted."""
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def in_background(
    owner: QObject,
    work: Callable[[], _Result],
    done: Callable[[_Result], object],
    failed: Callable[[StudioError | StepError], object],
) -> None:
    """Does blocking work on a thread. If the owner has gone by the end, nobody is told."""
    future: Future[_Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    def tell_outcome() -> None:
        if isinstance(error := future.exception(), StudioError | StepError):
            failed(error)
        else:
            done(future.result())

    _when_done(owner, future, tell_outcome)
    threading.Thread(target=run, daemon=True).start()


def _when_done(owner: QObject, future: Future[_Result], then: Callable[[], None]) -> None:
    # Not with a child timer: `then` may hold the last reference to the owner, which would delete it twice.
    QTimer.singleShot(
        _MILLISECONDS_BETWEEN_LOOKS,
        owner,
        lambda: then() if future.done() else _when_done(owner, future, then),
    )
