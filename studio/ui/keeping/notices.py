"""Lines below the top bar that tell what has happened to the project, and never take the focus."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame

from studio.ui.document import Document
from studio.ui.widgets import button, column, frame, icon_button, label, picture, row

Offer = tuple[str, Callable[[], object]]
_LOOKS = {"note": ("history", "accent_text"), "warning": ("warning", "warning")}


class Notices(QFrame):
    """One for each topic. Those of the topic `PASSING` go with the next edit, so no offer is ever stale."""

    PASSING = "passing"

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._lines: dict[str, QFrame] = {}
        self._column = column(gap=0)
        self.setLayout(self._column)
        document.history.indexChanged.connect(self._edited)

    def _edited(self) -> None:
        self.dismiss(self.PASSING)

    def tell(self, topic: str, text: str, *offers: Offer, role: str = "note") -> None:
        self.dismiss(topic)
        buttons = [button(name, action, "notice") for name, action in offers]
        close = icon_button("close", "Dismiss", partial(self.dismiss, topic), small=True)
        close.setAccessibleDescription(text)
        line = row(picture(*_LOOKS[role]), label(text, wrap=True), *buttons, close, margins=(16, 6, 12, 6))
        line.setStretch(1, 1)
        self._lines[topic] = made = frame(line, f"{role}-notice")
        self._column.addWidget(made)
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))

    def dismiss(self, *topics: str) -> None:
        for topic in topics:
            if line := self._lines.pop(topic, None):
                line.hide()
                line.deleteLater()
