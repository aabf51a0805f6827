"""Adds this part's commands and widgets to the window."""

from typing import TYPE_CHECKING

from studio.ui.commands import Key

if TYPE_CHECKING:
    from studio.ui.window import Window


def install(window: "Window") -> None:
    add, files = window.commands.add, window.files
    add("File/open", "New", files.new, Key.New, icon="plus", anywhere=True)
    add("File/open", "Open…", files.choose, Key.Open, icon="files", anywhere=True)
    add("File/save", "Save", files.save, Key.Save)
    add("File/save", "Save as…", files.save_as, "Ctrl+Shift+S")
