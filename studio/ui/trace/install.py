"""Adds this part's commands and widgets to the window."""

from typing import TYPE_CHECKING

from studio.ui.trace.log import Log

if TYPE_CHECKING:
    from studio.ui.window import Window


def install(window: "Window") -> None:
    log = Log(window.control.watch)
    window.tabs.insertTab(0, log, "Log")
    window.tabs.setCurrentIndex(0)
    window.control.watch.restarted.connect(lambda: window.tabs.setCurrentIndex(0))
