"""The dialog with lines to copy for the terminal, Python, curl, an MCP client and an A2A client."""

import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QTextOption
from PySide6.QtWidgets import QPlainTextEdit, QTabBar

from studio import programs
from studio.errors import StudioError
from studio.runtime import grants
from studio.runtime.job import Job
from studio.ui import theme
from studio.ui.dialogs import Dialog, tell
from studio.ui.share import snippets
from studio.ui.share.copying import copy_button
from studio.ui.widgets import button, frame, label, row

if TYPE_CHECKING:
    from studio.ui.share.serving import Offer, Serving
    from studio.ui.window import Window

_TITLE = "Use it from a program"
_SHELL = "PowerShell" if sys.platform == "win32" else "a terminal"
_HINTS = {
    "Terminal": f"Paste it into {_SHELL}, and put in your own input.",
    "Python": f"For a Python that has Supervisor Studio installed, such as {programs.python()}",
    "curl": f"Paste it into {_SHELL}. Copy puts the token in place of the dots.",
    "MCP": "Add it to the settings of an MCP client, which then has the team as a tool.",
    "A2A": "The address of the team's agent card. Give the client the token too, as a bearer token.",
}
_SERVED = ("curl", "A2A")
_HIDDEN = "•" * 12
"""So that the token is on no shared screen."""

_Lack = tuple[str, str, Callable[[], object]]
"""What is missing, and the name and the action of the button that mends it."""


class SnippetsDialog(Dialog):
    def __init__(self, window: "Window", serving: "Serving | None", serve: Callable[[], None]) -> None:
        super().__init__(window, _TITLE, 720)
        self._window, self._document, self._serving, self._serve = window, window.document, serving, serve
        self._tabs = QTabBar(expanding=False)
        self._tabs.setAccessibleName("Program")
        for name in _HINTS:
            self._tabs.addTab(name)
        self._hint, self._lack = label(wrap=True), label(role="small", wrap=True)
        self._mend = button("", self._mend_it)
        line = row(self._lack, self._mend, margins=(10, 6, 8, 6))
        line.setStretch(0, 1)
        self._notice = frame(line, "warning")
        self._text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self._text.setAccessibleName("Lines to copy")
        self._text.setFont(theme.fixed_font(12))
        self._text.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self._text.setMinimumHeight(170)
        self._token = copy_button("Copy token", lambda: offer.token if (offer := self._offer()) else "")
        self._copy = copy_button("Copy", partial(self._snippet, with_token=True), "primary")
        self.arrange(
            label(_TITLE, "title"),
            self._tabs,
            self._hint,
            self._notice,
            self._text,
            buttons=[self._token, None, button("Close", self.reject), self._copy],
        )
        self._copy.setDefault(True)
        self.resize(720, 480)
        self._tabs.currentChanged.connect(self._follow)
        if serving:
            serving.changed.connect(self._follow)
        self._follow()

    @property
    def _program(self) -> str:
        return self._tabs.tabText(self._tabs.currentIndex())

    def _offer(self) -> "Offer | None":
        serving = self._serving
        return serving.offer if serving and serving.addresses and serving.is_of_open_project else None

    def _snippet(self, *, with_token: bool) -> str:
        document, offer = self._document, self._offer()
        if self._program in _SERVED:
            if not (offer and self._serving):
                return ""
            address, token = self._serving.addresses[0], offer.token if with_token else _HIDDEN
            is_card = self._program == "A2A"
            return snippets.for_a2a(address) if is_card else snippets.for_curl(offer.project, address, token)
        if document.path is None:
            return ""
        if self._program == "MCP":
            return snippets.for_mcp(document.name, document.path)
        write = snippets.for_python if self._program == "Python" else snippets.for_terminal
        return write(document.project, document.path)

    def _lacking(self) -> _Lack | None:
        document, home = self._document, self._window.runtime.home
        if self._program in _SERVED:
            return (
                None if self._offer() else ("This needs the team to be served.", "Serve it…", self._go_serve)
            )
        if document.path is None:
            return "This needs the project's file, and it has none yet.", "Save it…", self._save
        if not document.history.isClean():
            return "A program reads the file, which lacks your latest changes.", "Save", self._save
        try:
            job = Job.checked(document.project)
        except StudioError as error:
            return f"It cannot run yet. {error.message}", "Back to the canvas", self.reject
        if set(job.wants) - grants.granted(home, document.path):
            text = "A program cannot ask you before the team uses its hosts, keys or files."
            return text, "Allow them…", partial(self._allow, job)
        return None

    def _follow(self) -> None:
        text, lack = self._snippet(with_token=False), self._lacking()
        self._hint.setText(_HINTS[self._program])
        self._text.setPlainText(text)
        self._copy.setEnabled(bool(text))
        self._token.setVisible(bool(text) and self._program in _SERVED)
        self._notice.setVisible(lack is not None)
        if lack:
            self._lack.setText(lack[0])
            self._mend.setText(lack[1])

    def _mend_it(self) -> None:
        if lack := self._lacking():
            lack[2]()

    def _go_serve(self) -> None:
        self.accept()
        self._serve()

    def _save(self) -> None:
        """Saving may have questions of its own."""
        again = partial(_reopen, self._window, self._serving, self._serve, self._tabs.currentIndex())
        self.accept()
        self._window.files.save(again)

    def _allow(self, job: Job) -> None:
        def remember() -> None:
            assert self._document.path
            try:
                grants.remember(self._window.runtime.home, self._document.path, job.wants)
            except StudioError as error:
                tell(self, "That could not be noted down", error.message)
            self._follow()

        self._window.control.when_ready(job, remember, over=self)

    def show_tab(self, at: int) -> None:
        self._tabs.setCurrentIndex(at)


def _reopen(window: "Window", serving: "Serving | None", serve: Callable[[], None], tab: int) -> None:
    dialog = SnippetsDialog(window, serving, serve)
    dialog.show_tab(tab)
    dialog.open()
