"""Asks for one name."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QWidget

from studio.ui.dialogs import Dialog
from studio.ui.widgets import button, label, labelled, restyle, say


class NameDialog(Dialog):
    """`objection` says what is wrong with a name, if anything is."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        name: str,
        then: Callable[[str], object],
        *,
        hint: str,
        verb: str = "Rename",
        objection: Callable[[str], str] = lambda name: "",
    ) -> None:
        super().__init__(parent, title, 420)
        self._then, self._objection = then, objection
        self._name = QLineEdit(name, maxLength=200)
        self._notice = label(wrap=True)
        self._notice.hide()
        confirm = button(verb, self._finish, "primary")
        self.arrange(
            label(title, "title", wrap=True),
            labelled("Name", self._name, hint),
            self._notice,
            buttons=[None, button("Cancel", self.reject), confirm],
        )
        confirm.setDefault(True)
        self._name.textEdited.connect(lambda: self._say(""))
        self._name.selectAll()
        self._name.setFocus()
        self.open()

    def _finish(self) -> None:
        name = self._name.text().strip()
        if wrong := self._objection(name) if name else "Enter a name.":
            self._say(wrong)
        else:
            self.accept()
            self._then(name)

    def _say(self, text: str) -> None:
        say(self._notice, text)
        restyle(self._name, "wrong", bool(text))
        self.fit()
