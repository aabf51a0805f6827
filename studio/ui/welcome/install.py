"""Adds the first page to the window."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from studio.ui.drafting.install import draft_with_words

if TYPE_CHECKING:
    from studio.ui.window import Window


def install(window: "Window") -> None:
    files = window.files

    def open_one(path: Path, *, as_copy: bool = False) -> None:
        if path == window.document.path and not as_copy:
            window.show_page("Canvas")
        else:
            files.when_saved(partial(files.open, path, as_copy=as_copy))

    def make() -> QWidget:
        from studio.ui.welcome.page import Welcome

        return Welcome(files, open_one, partial(draft_with_words, window))

    window.add_page("Home", "Ctrl+1", "template", make)
    window.add_page("Canvas", "Ctrl+2", "team")
    window.commands.add(
        "File/open", "New from a template…", partial(window.show_page, "Home"), icon="template", anywhere=True
    )
