"""A text box in which the characters that are spelt out stand out."""

from PySide6.QtGui import QSyntaxHighlighter, QTextCharFormat
from PySide6.QtWidgets import QPlainTextEdit

from studio.ui import theme
from studio.ui.approvals.unseen import MARK
from studio.ui.text_boxes import set_any_text


class Marks(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        if "«" not in text:
            return
        style = QTextCharFormat()
        style.setForeground(theme.colour("danger"))
        style.setBackground(theme.colour("danger_soft"))
        # Qt counts in UTF-16 units.
        at, units = 0, 0
        for found in MARK.finditer(text):
            units += len(text[at : found.start()].encode("utf-16-le", "replace")) // 2
            at = found.start()
            self.setFormat(units, len(found[0]), style)


def marked_box(text: str, placeholder: str = "") -> QPlainTextEdit:
    box = QPlainTextEdit(placeholderText=placeholder, tabChangesFocus=True)
    set_any_text(box, text)
    if MARK.search(text):
        Marks(box.document())
    return box
