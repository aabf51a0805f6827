"""Where a link in an answer leads: to a cited passage, or, after a look at its address, to the web."""

import textwrap
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from studio.runtime.trace import Citation
from studio.ui.dialogs import Dialog, ask, tell
from studio.ui.running.made import open_file, show_in_folder
from studio.ui.widgets import Elided, button, column, label, shortened


def where_to(url: QUrl) -> str:
    """In ASCII, so that no letter can pass for another or turn the address around."""
    return url.toEncoded().toStdString()


def offer_link(parent: QWidget, url: QUrl) -> None:
    address, host = where_to(url), url.host(QUrl.ComponentFormattingOption.FullyEncoded)
    if not url.isValid() or not (url.scheme() == "mailto" or (url.scheme() in ("http", "https") and host)):
        tell(parent, "The link cannot be opened", "Its address is not a whole web or mail address.")
        return

    def go() -> None:
        if not QDesktopServices.openUrl(url):
            tell(parent, "The link cannot be opened", "No app on this computer takes it. Copy its address.")

    lines = "\n".join(textwrap.wrap(address, 44, break_on_hyphens=False))
    ask(
        parent,
        "Write this mail?"
        if url.scheme() == "mailto"
        else f"Open {host if len(host) < 36 else '…' + host[-34:]}?",
        f"The link leads to\n{lines}\n\nIt is part of an answer, so open it only if you trust the address.",
        ("Cancel", None),
        ("Copy the address", lambda: QGuiApplication.clipboard().setText(address)),
        ("Open", go),
    )


def show_passage(parent: QWidget, citation: Citation) -> None:
    dialog, path = Dialog(parent, "Source", 600), Path(citation["path"])
    title = ", ".join(filter(None, (citation["name"], citation["place"])))
    passage = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
    passage.setPlainText(citation["text"])
    passage.setAccessibleName("Passage")
    passage.setMinimumHeight(260)
    close = button("Close", dialog.reject, "primary")
    heading, actions = column(label(shortened(title, 200), "title", wrap=True), gap=3), []
    # A retriever written in Python cites no file.
    if citation["path"]:
        heading.addWidget(Elided(str(path), "hint", from_left=True))
        actions = [
            button("Open the file", partial(open_file, dialog, path), icon="file"),
            button("Show in folder", partial(show_in_folder, dialog, path), "quiet"),
        ]
    dialog.arrange(heading, passage, buttons=[*actions, None, close])
    close.setDefault(True)
    dialog.setFocus()
    dialog.open()
