"""The dialog that starts and stops serving, and the badge in the top bar that leads back to it."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QLineEdit, QProgressBar, QPushButton, QRadioButton, QVBoxLayout

from studio.ui.dialogs import Dialog
from studio.ui.share.copying import copy_button
from studio.ui.share.serving import Serving
from studio.ui.widgets import button, column, combo_box, frame, label, labelled, row, say, shortened, tip

if TYPE_CHECKING:
    from studio.ui.window import Window

_TITLE = "Serve this team"
_ABOUT = "The team gets a web page, and other programs can call it, for as long as this window is open."
_POWERS = (
    "The link holds the token, and works until you stop serving. Whoever has it can run the team with your "
    "keys and folders, see all its runs, yours too, and decide what waits."
)
_OPEN_NETWORK = (
    "Nothing is encrypted: others on the network can read the link, the questions and the answers. "
    "Choose this only on a network that you trust. Your firewall may ask you to allow it."
)


def badge_for(serving: Serving, show: Callable[[], None]) -> QPushButton:
    badge = button("Serving", show, "chip", "http")

    def follow() -> None:
        badge.setVisible(serving.offer is not None)
        if offer := serving.offer:
            words = "Serving to the network" if offer.is_public else "Serving"
            if not serving.is_of_open_project:
                words += " · another project"
            elif serving.is_behind:
                words += " · older version"
            badge.setText(words if serving.addresses else "Starting to serve…")
            badge.setToolTip(tip("\n".join([shortened(offer.name, 80), *serving.addresses])))

    serving.changed.connect(follow)
    follow()
    return badge


class ServeDialog(Dialog):
    def __init__(self, window: "Window", serving: Serving, show_snippets: Callable[[], None]) -> None:
        super().__init__(window, _TITLE, 580)
        self._window, self._serving, self._show_snippets = window, serving, show_snippets
        self._title = label(role="title", wrap=True)
        self._trouble = label(wrap=True)
        self._progress = QProgressBar(maximum=0, textVisible=False)
        self._choices, self._details = frame(self._arrange_choices()), frame(self._arrange_details())
        self._stop = button("Stop serving", serving.stop, "danger")
        self._close = button("Close", self.reject)
        self._start = button("", self._start_as_chosen, "primary")
        self.arrange(
            self._title,
            self._choices,
            self._progress,
            self._details,
            self._trouble,
            buttons=[self._stop, None, self._close, self._start],
        )
        self._start.setDefault(True)
        serving.changed.connect(self._follow)
        self._public.toggled.connect(self._follow)
        self._follow()

    def _arrange_choices(self) -> QVBoxLayout:
        self._private = QRadioButton("This computer only")
        self._private.setChecked(True)
        self._public = QRadioButton("Other computers on my network too")
        self._warning = label(_OPEN_NETWORK, "warning", wrap=True)
        self._rehearse = QCheckBox("Rehearse: stand-in answers, and nothing is changed or sent")
        self._port = QLineEdit(str(self._serving.last_port), maxLength=5)
        self._port.setMaximumWidth(90)
        who = column(label("Who can connect", "strong"), self._private, self._public, self._warning)
        port = labelled(
            "Port", self._port, "The number at the end of the address. If it is busy, another is taken."
        )
        return column(label(_ABOUT, wrap=True), who, port, self._rehearse, gap=14)

    def _arrange_details(self) -> QVBoxLayout:
        self._address, self._addresses = QLineEdit(readOnly=True), combo_box()
        self._address.setAccessibleName("Address")
        self._addresses.setAccessibleName("Address, of the several that this computer has")
        self._reach, self._remark = label(wrap=True), label(wrap=True)
        self._news, self._renew = label(role="small", wrap=True), button("", self._start_again)
        line = row(self._news, self._renew, margins=(10, 6, 8, 6))
        line.setStretch(0, 1)
        self._outdated = frame(line, "warning")
        self._open = button("Open in the browser", self._browse, "primary")
        copies = (copy_button("Copy link", self._link), copy_button("Copy token", self._token))
        return column(
            self._outdated,
            self._reach,
            column(label("Address", "strong"), self._address, self._addresses, gap=5),
            self._remark,
            row(self._open, *copies, None),
            label(_POWERS, "hint", wrap=True),
            row(button("Use it from a program…", self._go_to_snippets, "link"), None),
            gap=12,
        )

    def _follow(self) -> None:
        serving, offer = self._serving, self._serving.offer
        is_listening, was_listening = bool(serving.addresses), not self._details.isHidden()
        for widget in (self._choices, self._start):
            widget.setVisible(offer is None)
        self._start.setEnabled(offer is None)
        self._stop.setVisible(offer is not None)
        self._progress.setVisible(offer is not None and not is_listening)
        self._details.setVisible(is_listening)
        self._warning.setVisible(self._public.isChecked())
        self._start.setText("Serve to the network" if self._public.isChecked() else "Start serving")
        say(self._trouble, serving.trouble)
        say(self._remark, serving.remark, "note")
        if offer is None:
            self._title.setText(_TITLE)
        else:
            self._title.setText(f"{'Serving' if is_listening else 'Starting'} “{shortened(offer.name, 60)}”")
            who = (
                "Other computers can connect, unencrypted."
                if offer.is_public
                else "Only this computer can connect."
            )
            self._reach.setText(who + " It is a rehearsal, with stand-in answers." * offer.job.rehearsal)
            self._show_addresses(serving.addresses)
            self._show_age()
        if is_listening and not was_listening:
            self._open.setFocus(Qt.FocusReason.OtherFocusReason)
        elif offer and not is_listening:
            # Not Stop, which would get the key that was meant for Start.
            self.setFocus()
        # The inner layouts learn only in the next turn what has been hidden.
        QTimer.singleShot(0, self, self.fit)

    def _show_addresses(self, addresses: list[str]) -> None:
        self._address.setVisible(len(addresses) < 2)
        self._addresses.setVisible(len(addresses) > 1)
        if addresses != [self._addresses.itemText(at) for at in range(self._addresses.count())]:
            self._addresses.clear()
            self._addresses.addItems(addresses)
            self._address.setText(self._addresses.currentText())

    def _show_age(self) -> None:
        is_own = self._serving.is_of_open_project
        self._outdated.setVisible(self._serving.is_behind or not is_own)
        if is_own:
            self._news.setText("The project has changed since. Callers still get it as it was.")
            self._renew.setText("Serve the changes")
        else:
            self._news.setText("That is not the project that is open now.")
            self._renew.setText("Serve the open one…")

    def _token(self) -> str:
        return self._serving.offer.token if self._serving.offer else ""

    def _link(self) -> str:
        return f"{self._addresses.currentText()}/#token={self._token()}"

    def _browse(self) -> None:
        link = QUrl(self._link())
        # The token need not cross the network to get back here.
        link.setHost("127.0.0.1")
        if not QDesktopServices.openUrl(link):
            say(self._trouble, "No browser could be opened. Copy the link, and paste it into one.")
            self.fit()

    def _go_to_snippets(self) -> None:
        self.accept()
        self._show_snippets()

    def _start_as_chosen(self) -> None:
        typed = self._port.text().strip()
        if typed.isdecimal() and 0 < int(typed) < 65536:
            self._begin(
                is_public=self._public.isChecked(), rehearses=self._rehearse.isChecked(), port=int(typed)
            )
        else:
            say(self._trouble, "A port is a number from 1 to 65535, such as 8000.")
            self._port.setFocus()
            self.fit()

    def _start_again(self) -> None:
        if (offer := self._serving.offer) and self._serving.is_of_open_project:
            self._begin(is_public=offer.is_public, rehearses=offer.rehearses, port=offer.port)
        else:
            # Who may connect is chosen anew for each project.
            self._private.setChecked(True)
            self._serving.stop()

    def _begin(self, *, is_public: bool, rehearses: bool, port: int) -> None:
        control = self._window.control
        if (job := control.checked_job(rehearses)) is None:
            # The canvas behind it shows what is wrong.
            self.reject()
            self._window.show_page("Canvas")
            return
        start = partial(self._serving.start, job, is_public=is_public, rehearses=rehearses, port=port)
        control.when_ready(job, start, over=self)
