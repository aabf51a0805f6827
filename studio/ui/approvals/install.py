"""Adds the inbox to the window: its button, its commands and its notifications."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QApplication

from studio.runtime.trace import Summary, bench_label
from studio.runtime.waiting import Origin
from studio.ui import theme
from studio.ui.approvals import attention
from studio.ui.approvals.inbox import Inbox
from studio.ui.approvals.lookout import Lookout
from studio.ui.approvals.notices import Desktop, Notices
from studio.ui.widgets import button, restyle

if TYPE_CHECKING:
    from studio.ui.approvals.overview import Overview
    from studio.ui.history.opening import Opener
    from studio.ui.window import Window


def install(window: "Window") -> None:
    _Entrance(window)


class _Entrance(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window, add = window, window.commands.add
        self._overview: Overview | None = None
        self._opener: Opener | None = None
        self._asks: list[str] = []
        self._lookout = Lookout(self, window.runtime, window.inbox.answers)
        self._desktop = Desktop(window)
        self._notices = Notices(self._desktop, self._is_in_sight)
        hint = "All that waits for your approval or answer"
        command = add("View/pages", "Inbox", self._open, "Ctrl+I", icon="inbox", hint=hint, anywhere=True)
        hint = "What was approved, edited, rejected or answered"
        add("View/pages", "Record of decisions", self._open_record, icon="approval", hint=hint, anywhere=True)
        self._button = button("Inbox", command.trigger, "quiet", "inbox")
        self._button.setToolTip(command.toolTip())
        window.bar.add_tools(self._button, anywhere=True)
        self._lookout.changed.connect(self._follow)
        self._desktop.clicked.connect(self._come_forward)
        window.control.watch.updated.connect(self._follow_watch)
        window.inbox.answers.ended.connect(self._tell_failure)
        for part in (self._lookout, self._notices, window.inbox):
            window.closing.connect(part.stop)

    def _follow(self) -> None:
        count = len(self._lookout.requests)
        self._button.setText(f"Inbox · {count:,}" if count else "Inbox")
        self._button.setIcon(theme.icon("inbox", "warning" if count else "muted"))
        self._button.setAccessibleDescription(f"{count:,} waiting")
        restyle(self._button, "waiting", bool(count))
        self._notices.follow(self._lookout.requests)

    def _follow_watch(self) -> None:
        """So that the count does not lag behind the banner."""
        summary = self._window.control.watch.summary
        if (asks := [ask["id"] for ask in summary["asks"]] if summary else []) != self._asks:
            self._asks = asks
            self._lookout.look()

    def _is_in_sight(self, run_id: str) -> bool:
        """A trial's dialog has an inbox of its own."""
        inboxes = self._window.findChildren(Inbox)
        is_shown = self._overview is not None or any(inbox.shows(run_id) for inbox in inboxes)
        return is_shown and not attention.is_away()

    def _tell_failure(self, run_id: str, summary: Summary) -> None:
        if summary["error"] and not bench_label(summary["about"]) and not self._is_in_sight(run_id):
            from studio.ui.approvals.words import ending

            self._desktop.show("A run needs a look", f"{ending(summary)} History has the cause.")

    def _open(self) -> "Overview":
        from studio.ui.approvals.overview import Overview

        window = self._window
        if self._overview is None:
            self._overview = Overview(window, window.runtime, self._lookout, window.inbox, self._show_run)
            self._overview.finished.connect(self._closed)
            self._overview.open()
        return self._overview

    def _closed(self) -> None:
        self._overview = None

    def _open_record(self) -> None:
        self._open().turn_to_record()

    def _come_forward(self) -> None:
        window = self._window
        window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
        window.raise_()
        front = QApplication.activeModalWidget() or self._open()
        front.raise_()
        front.activateWindow()

    def _show_run(self, origin: Origin) -> None:
        from studio.ui.history.opening import Opener

        window = self._window
        to_canvas = partial(window.show_page, "Canvas")
        self._opener = self._opener or Opener(
            window, window.runtime.home, window.document, window.files, window.control, to_canvas
        )
        self._opener.open(origin.run_id)
