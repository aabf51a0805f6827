"""Takes an answer elsewhere: to the clipboard, or into a Word or Excel file."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from studio.errors import StudioError
from studio.files import read_bytes, reason, write_atomically
from studio.project.edits import fresh_id
from studio.runtime.turn import TurnState
from studio.ui.dialogs import in_background, pick_file, tell, usual_folder
from studio.writing.records import as_plain

FORMATS = {"Word": ".docx", "Excel": ".xlsx"}
_FORMATTED_AT_ONCE = 50_000
_FLAWS_SHOWN = 8


def copy_answer(owner: QWidget, turn: TurnState) -> None:
    from studio.writing.answer import for_clipboard

    answer, clipboard = turn.summary["output"], QGuiApplication.clipboard()
    plain = as_plain(answer)

    def put(html: str) -> None:
        data = QMimeData()
        data.setText(plain)
        data.setHtml(html)
        clipboard.setMimeData(data)

    if len(plain) <= _FORMATTED_AT_ONCE:
        put(for_clipboard(answer))
        return
    clipboard.setText(plain)
    copied = clipboard.text()
    in_background(
        owner,
        lambda: for_clipboard(answer),
        lambda html: put(html) if clipboard.text() == copied else None,
        lambda _: None,
    )


class Saver:
    def __init__(self, parent: QWidget, runs: Path) -> None:
        self._parent, self._runs = parent, runs
        self._folder: Path | None = None

    def save(self, turn: TurnState, kind: str, view: QObject, then: Callable[[Path], object]) -> None:
        """`then` gets the file, unless the turn's view has gone by then."""
        suffix = FORMATS[kind]

        def begin(path: Path) -> None:
            self._folder = path.parent
            in_background(
                self._parent,
                lambda: self._write(turn, suffix, path),
                lambda flaws: done(path, flaws),
                lambda error: tell(self._parent, "The answer was not saved", error.message),
            )

        def done(path: Path, flaws: list[str]) -> None:
            if isValid(view):
                then(path)
            lines = [f"In the file, {flaw}" for flaw in flaws[:_FLAWS_SHOWN]]
            lines += [f"And {more:,} more."] if (more := len(flaws) - len(lines)) else []
            if lines:
                tell(self._parent, "Saved, but not all of it", "\n\n".join(lines))

        name = fresh_id(" ".join(turn.asked.text[:60].split()[:6]), (), "answer").replace("_", "-")
        start = (self._folder or usual_folder()) / f"{name}{suffix}"
        pick_file(self._parent, f"Save as {kind}", start, f"{kind} files (*{suffix})", begin, save=True)

    def _write(self, turn: TurnState, suffix: str, path: Path) -> list[str]:
        from studio.writing.answer import as_file

        charts = {one.name: one for one in turn.files if one.suffix == ".png" and self._runs in one.parents}

        def chart(name: str) -> bytes | None:
            data = (
                read_bytes(charts[name], max_megabytes=20)
                if name in charts and charts[name].is_file()
                else b""
            )
            return data if data.startswith(b"\x89PNG") else None

        # Knowledge lists them at the end of a text by itself.
        answer = turn.summary["output"]
        sources = [] if isinstance(answer, str) else [turn.source_name(one) for one in turn.citations]
        data, flaws = as_file(answer, suffix, sources, chart)
        try:
            write_atomically(path, data)
        except OSError as error:
            message = (
                f"{path} cannot be written: {reason(error)}. Close it if it is open, or choose another place."
            )
            raise StudioError("file_unwritable", message) from None
        return flaws
