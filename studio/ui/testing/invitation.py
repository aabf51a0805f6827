"""Stands in for the cases while there are none, and shows the three ways to one."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton

from studio.ui.widgets import button, column, frame, label, picture, row

_WHAT_FOR = (
    "A test case is an input, and what you expect of the team. "
    "Run your cases after an edit, and you see whether it made anything worse."
)


def invitation(
    add: Callable[[], object], choose_table: Callable[[], object], to_canvas: Callable[[], object]
) -> QFrame:
    title, about = label("Find out whether the team works", "title"), label(_WHAT_FOR, "hint", wrap=True)
    about.setFixedWidth(480)
    for text in (title, about):
        text.setAlignment(Qt.AlignmentFlag.AlignCenter)
    first = button("Go to the canvas", to_canvas, "primary")
    ways = row(
        None,
        _way(
            "tests", "From a run", "Run the team. If you like its answer, click “Test case” below it.", first
        ),
        _way(
            "tables",
            "From a spreadsheet",
            "One case in each row, with columns such as “input” and “contains”. You can drop it here.",
            button("Import…", choose_table),
        ),
        _way("edit", "By hand", "Write an input, and choose what to check.", button("New case", add)),
        None,
        gap=14,
        margins=(0, 14, 0, 0),
    )
    return frame(column(None, title, row(None, about, None), ways, None, gap=10, margins=(20, 0, 20, 40)))


def _way(icon: str, title: str, text: str, act: QPushButton) -> QFrame:
    heading = row(picture(icon, "accent_text"), label(title, "strong"), None)
    about = label(text, "hint", wrap=True)
    about.setAlignment(Qt.AlignmentFlag.AlignTop)
    inside = column(heading, about, act, gap=8, margins=(16, 14, 16, 16))
    inside.setStretch(1, 1)
    made = frame(inside, "row")
    made.setFixedSize(240, 160)
    return made
