"""Adds this part's commands and widgets to the window."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio.ui.window import Window


def install(window: "Window") -> None:
    add, chat = window.commands.add, window.chat
    add("Run/start", "Run", chat.run, "Ctrl+R", icon="run")
    add("Run/start", "Rehearse", lambda: chat.run(rehearse=True), "Ctrl+Shift+R")
    add("Run/start", "Stop", window.control.stop, "Ctrl+.", icon="stop")
