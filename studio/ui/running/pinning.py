"""The dialog that shows the result which a node is to give in place of running, and lets it be changed."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from studio.runtime.trace import Gave
from studio.ui.approvals.arguments import ArgumentsForm
from studio.ui.dialogs import Dialog
from studio.ui.widgets import button, column, label, shortened

_RESULT = "Result"
_HOW = (
    "While it is pinned, the node does not run: it gives this at once, and at no cost. "
    "That holds for runs in this window, and is not saved."
)


class PinDialog(Dialog):
    def __init__(self, parent: QWidget, title: str, gave: Gave, pin: Callable[[Gave], object]) -> None:
        super().__init__(parent, "Pin a result", 560)
        self._gave, self._pin = gave, pin
        self._form = ArgumentsForm({}, {_RESULT: gave["value"]})
        self._form.resized.connect(self.fit)
        heading = label(f"Pin the result of {shortened(title, 50)}", "title", wrap=True)
        self.arrange(
            column(heading, label(_HOW, "hint", wrap=True), gap=4),
            self._form,
            buttons=[None, button("Cancel", self.reject), button("Pin", self._agree, "primary", "pin")],
        )
        self._form.enter()

    def _agree(self) -> None:
        if (typed := self._form.arguments()) is not None:
            self.accept()
            self._pin(self._gave | {"value": typed.get(_RESULT, "")})
