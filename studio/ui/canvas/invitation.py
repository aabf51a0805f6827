"""What an empty canvas offers."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QWidget

from studio.ui.widgets import button, column, frame, label, row, tip

_STARTS = (
    ("agent", "One agent", "Input, an agent and Output, joined up."),
    ("supervisor", "A supervisor", "Input, a supervisor and Output. You then give it members."),
    ("", "Only Input and Output", "Joined by an edge, onto which you can drop nodes."),
)


class Invitation(QFrame):
    def __init__(self, parent: QWidget, start: Callable[[str], object], draft: Callable[[], object]) -> None:
        super().__init__(parent)
        buttons = []
        for kind, text, hint in _STARTS:
            role = "primary" if kind == "agent" else ""
            buttons.append(made := button(text, partial(start, kind), role, kind or "edge"))
            made.setToolTip(tip(hint))
        title, start_with = label("Build your team", "title"), label("Start with", "hint")
        how = label(
            "You can also drag nodes here from the left. A double-click, or the key N, lists them.\n"
            "To join two cards, drag from the plus on one to the other.",
            "hint",
        )
        for text_line in (title, start_with, how):
            text_line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        describe = (
            label("Or say what it should do:", "hint"),
            button("Draft with words…", draft, "", "draft"),
        )
        self.drafting = frame(row(None, *describe, None, margins=(0, 0, 0, 8)))
        starts = row(None, *buttons, None, margins=(0, 0, 0, 8))
        self.setLayout(column(title, start_with, starts, self.drafting, how))
