"""Tells the desktop of requests that the user would otherwise miss."""

import sys
from collections.abc import Callable, Sequence

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

from studio.runtime.waiting import Key, Request
from studio.ui.approvals import attention
from studio.ui.approvals.bus import Bus

_MILLIS_BETWEEN = 5000


class Desktop(QObject):
    """Shows one notification at a time, by the best means that there is."""

    clicked = Signal()

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._tray: QSystemTrayIcon | None = None
        self._bus = Bus(self, "Open the inbox")
        self._bus.clicked.connect(self.clicked)
        self._bus.failed.connect(self._alert)

    def show(self, title: str, body: str) -> None:
        if not attention.has_person():
            return
        if sys.platform == "linux":
            self._bus.show(title, body)
        else:
            self._show_in_tray(title, body)

    def _show_in_tray(self, title: str, body: str) -> None:
        if not (QSystemTrayIcon.isSystemTrayAvailable() and QSystemTrayIcon.supportsMessages()):
            self._alert()
            return
        if self._tray is None:
            self._tray = QSystemTrayIcon(self._window.windowIcon(), self)
            self._tray.setToolTip("Supervisor Studio")
            self._tray.messageClicked.connect(self.clicked)
            self._tray.activated.connect(self.clicked)
        self._tray.show()
        self._tray.showMessage(title, body, self._window.windowIcon())

    def _alert(self) -> None:
        QApplication.alert(self._window)

    def withdraw(self) -> None:
        self._bus.withdraw()
        if self._tray:
            self._tray.hide()

    def close(self) -> None:
        self.withdraw()
        self._bus.close()


class Notices(QObject):
    """Each request is told of once. Those that come soon after a notification are gathered into the next."""

    def __init__(self, desktop: Desktop, is_in_sight: Callable[[str], bool]) -> None:
        """`is_in_sight` is asked about a run's id."""
        super().__init__(desktop)
        self._desktop, self._is_in_sight = desktop, is_in_sight
        self._known: set[Key] = set()
        self._untold: list[Request] = []
        self._told: set[Key] = set()
        self._rest = QTimer(self, singleShot=True, interval=_MILLIS_BETWEEN)
        self._rest.timeout.connect(self._tell)

    def follow(self, requests: Sequence[Request]) -> None:
        waiting = {one.key for one in requests}
        fresh = [one for one in requests if one.key not in self._known]
        self._untold = [one for one in (*self._untold, *fresh) if one.key in waiting]
        self._known = waiting
        if self._told and not self._told & waiting:
            self._told.clear()
            self._desktop.withdraw()
        self._tell()

    def _tell(self) -> None:
        runs = {one.origin.run_id for one in self._untold}
        unseen = {run_id for run_id in runs if not self._is_in_sight(run_id)}
        self._untold = [one for one in self._untold if one.origin.run_id in unseen]
        if self._untold and not self._rest.isActive():
            from studio.ui.approvals.words import announcement

            self._desktop.show(*announcement(self._untold))
            self._told, self._untold = {one.key for one in self._untold}, []
            self._rest.start()

    def stop(self) -> None:
        self._rest.stop()
        self._desktop.close()
