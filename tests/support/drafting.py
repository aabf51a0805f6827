"""A person who drafts with words, and the model's side of it."""

from PySide6.QtWidgets import QApplication, QListWidget

from studio.ui.drafting.dialog import DraftDialog
from tests.support.person import Person

SUPPORT_PLAN = {
    "reads": "mail",
    "runs": "by_hand",
    "steps": [
        {"words": "Sort support emails by urgency", "do": "sort", "names": ["Urgent", "Normal"]},
        {"words": "answer from our handbook", "do": "answer", "names": []},
        {"words": "ask me before sending", "do": "reply", "names": []},
    ],
    "name": "Support mail",
}
"""What the model makes of the first example."""


class Drafter(Person):
    """The dialog is not modal. While it is up, the person attends to it, unless `looks_away`."""

    looks_away = False

    def __init__(self, me):
        super().__init__(me.qtbot, me.window)

    def front(self):
        front, dialog = super().front(), self.window.findChild(DraftDialog)
        return (
            dialog
            if front is self.window and dialog and dialog.isVisible() and not self.looks_away
            else front
        )

    def _keyboard(self):
        if not isinstance(front := self.front(), DraftDialog):
            return super()._keyboard()
        front.activateWindow()
        self.wait_for(front.isActiveWindow)
        return front.windowHandle()

    def offers(self, text):
        return any(one.text() == text and one.isEnabled() for one in self.buttons())

    def previewed(self):
        """Each list of the preview by its title, once there is one to accept."""
        self.wait_for(lambda: self.offers("Accept"))
        return {one.accessibleName(): lines(one) for one in self.lists()}

    def lists(self):
        return [one for one in self.front().findChildren(QListWidget) if one.isVisible()]

    def focus(self):
        widget = QApplication.focusWidget()
        return widget.accessibleName() or widget.text()


def lines(listed):
    return [listed.item(at).text() for at in range(listed.count())]
