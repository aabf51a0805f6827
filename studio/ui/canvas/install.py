"""Adds this part's commands and widgets to the window."""

from typing import TYPE_CHECKING

from studio.ui.commands import Key

if TYPE_CHECKING:
    from studio.ui.window import Window


def install(window: "Window") -> None:
    add, canvas = window.commands.add, window.canvas
    add("View/zoom", "Zoom in", lambda: canvas.zoom_by(1.25), Key.ZoomIn, "Ctrl+=", icon="plus")
    add("View/zoom", "Zoom out", lambda: canvas.zoom_by(0.8), Key.ZoomOut, icon="minus")
    add("View/zoom", "Show the whole team", canvas.fit, "Ctrl+0", icon="fit")
    canvas.menu.aboutToShow.connect(lambda: window.commands.fill_context(canvas.menu))
