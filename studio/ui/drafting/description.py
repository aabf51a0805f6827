"""What a draft is made from: the words, and the model that reads them."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QPlainTextEdit

from studio.project.format import DEFAULT_MODEL, Model
from studio.project.presets import BUILT_IN, REHEARSAL
from studio.runtime.runs import Runtime
from studio.ui.document import Document
from studio.ui.models.connections import ConnectionsDialog
from studio.ui.models.names import listed_name, short_name
from studio.ui.running.form import is_return
from studio.ui.text_boxes import wrap_to_suit
from studio.ui.widgets import button, column, combo_box, frame, label, row, shortened

EXAMPLES = (
    "Sort support emails by urgency, answer from our handbook, and ask me before sending",
    "Write a product description, and have it reviewed until it is clear and under 100 words",
    "Take the supplier, the date and the total from an invoice, and add them to a spreadsheet",
)
_TALL, _LOW = 104, 68


class _Words(QPlainTextEdit):
    """As in the chat, Return sends and Shift+Return breaks a line."""

    sent = Signal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not is_return(event):
            super().keyPressEvent(event)
        elif not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.sent.emit()
        elif not self.isReadOnly():
            self.insertPlainText("\n")


class Description(QFrame):
    def __init__(self, document: Document, runtime: Runtime) -> None:
        super().__init__()
        self._document = document
        self._offered: list[tuple[str, Model]] = []
        self.words = _Words(
            tabChangesFocus=True,
            placeholderText="What comes in, what is done with it, and where the result goes",
        )
        self.words.setAccessibleName("What the team should do")
        self.words.setAccessibleDescription("Return drafts it, and Shift+Return begins a new line.")
        self.words.textChanged.connect(lambda: wrap_to_suit(self.words, self.words.toPlainText()))
        examples = [button(text, partial(self._take, text), "example") for text in EXAMPLES]
        self._examples = frame(column(label("Or begin with an example", "hint"), *examples, gap=2))
        self._models = combo_box()
        self._models.setAccessibleName("Model that drafts")
        self._models.setFixedWidth(230)
        connect = button("Connections…", lambda: ConnectionsDialog(self, document, runtime).open(), "link")
        self._choice = frame(row(label("Drafted by", "strong"), self._models, connect, None))
        self.again = button("Draft again", self.words.sent.emit, "", "draft")
        self._parts = column(self.words, self._examples, gap=12)
        self._parts.addLayout(column(self._choice, self.again, gap=4))
        self.setLayout(self._parts)
        document.changed.connect(self._offer_models)
        self._offer_models()

    @property
    def text(self) -> str:
        return self.words.toPlainText().strip()

    @property
    def model(self) -> Model:
        return self._offered[self._models.currentIndex()][1]

    def set_low(self, is_low: bool) -> None:
        """It is low above a preview."""
        ways = QBoxLayout.Direction
        self._parts.setDirection(ways.LeftToRight if is_low else ways.TopToBottom)
        self._parts.setStretch(0, is_low)
        self.words.setFixedHeight(_LOW if is_low else _TALL)
        self._examples.setVisible(not is_low)
        self.again.setVisible(is_low)

    def set_busy(self, is_busy: bool) -> None:
        self.words.setReadOnly(is_busy)
        for part in (self._examples, self._choice):
            part.setEnabled(not is_busy)
        self.again.setEnabled(not is_busy and bool(self.text))

    def _take(self, example: str) -> None:
        # As an edit, so that Ctrl+Z brings back what was typed.
        self.words.selectAll()
        self.words.insertPlainText(example)
        self.words.setFocus()

    def _offer_models(self) -> None:
        """The project's, its default first, then the built-in one and the stand-in."""
        models = sorted(self._document.project.models.items(), key=lambda one: one[0] != DEFAULT_MODEL)
        offered = [
            (short_name(model, name) if name == DEFAULT_MODEL else listed_name(model, name), model)
            for name, model in models
            if model.provider != REHEARSAL
        ]
        if all(model.provider != BUILT_IN for _, model in offered):
            offered.append((short_name(built_in := Model(provider=BUILT_IN), ""), built_in))
        offered.append(("Rehearsal: keywords only", Model(provider=REHEARSAL)))
        if offered == self._offered:
            return
        # A model that has just been added is the one that is meant.
        wanted = [one for one in offered if one not in self._offered and one[1].provider != BUILT_IN]
        wanted = [*wanted, self._offered[self._models.currentIndex()]] if self._offered else []
        self._offered = offered
        self._models.clear()
        self._models.addItems([shortened(name, 60) for name, _ in offered])
        self._models.setCurrentIndex(next((offered.index(one) for one in wanted if one in offered), 0))
