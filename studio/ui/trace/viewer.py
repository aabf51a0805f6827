"""Shows one text or record whole."""

from PySide6.QtWidgets import QApplication, QCheckBox, QLineEdit, QPlainTextEdit, QWidget

from studio.runtime.amounts import counted
from studio.runtime.telling.parts import written_out
from studio.ui import theme
from studio.ui.approvals.unseen import revealed, unturned
from studio.ui.dialogs import Dialog
from studio.ui.text_boxes import set_any_text
from studio.ui.widgets import Elided, button, label, restyle, row, shortened
from studio.values import Json, as_text


def copy(value: Json) -> None:
    QApplication.clipboard().setText(as_text(value, indent=2))


class Viewer(Dialog):
    def __init__(self, parent: QWidget, title: str, value: Json) -> None:
        super().__init__(parent, shortened(title, 80), width=min(900, parent.window().width() - 80))
        self._value = value
        self._box = QPlainTextEdit(readOnly=True)
        self._box.setAccessibleName("Whole text")
        self._search = QLineEdit(placeholderText="Find")
        self._search.setMaximumWidth(220)
        self._search.setAccessibleName("Find")
        self._search.textChanged.connect(lambda: self._find(again=False))
        self._search.returnPressed.connect(lambda: self._find(again=True))
        is_text = isinstance(value, str)
        self._exact = QCheckBox("Show invisible characters" if is_text else "As JSON")
        self._exact.toggled.connect(self._show)
        size = label(counted(len(value), "character") if is_text else "", "hint")
        heading = row(Elided(title, "title"), self._search)
        heading.setStretch(0, 1)
        buttons = [self._exact, size, None, button("Copy", lambda: copy(value), icon="copy")]
        self.arrange(heading, self._box, buttons=[*buttons, button("Close", self.accept, "primary")])
        self.resize(self.width(), max(320, min(820, parent.window().height() - 90)))
        self._show()
        self._box.setFocus()
        self.open()

    def _show(self) -> None:
        is_exact = self._exact.isChecked()
        self._box.setFont(theme.fixed_font(12) if is_exact else theme.font(13))
        text = revealed(as_text(self._value, indent=2)) if is_exact else unturned(written_out(self._value))
        set_any_text(self._box, text)

    def _find(self, *, again: bool) -> None:
        cursor, words, document = self._box.textCursor(), self._search.text(), self._box.document()
        found = document.find(words, cursor.selectionEnd() if again else cursor.selectionStart())
        found = document.find(words) if found.isNull() else found
        restyle(self._search, "wrong", bool(words) and found.isNull())
        if not found.isNull():
            self._box.setTextCursor(found)
