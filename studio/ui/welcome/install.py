"""Adds the first page to the window."""

from typing import TYPE_CHECKING

from studio.ui.widgets import label

if TYPE_CHECKING:
    from studio.ui.window import Window


def install(window: "Window") -> None:
    window.add_page("Home", "Ctrl+1", "template", lambda: label("Templates"))
    window.add_page("Canvas", "Ctrl+2", "team")
