"""The Help menu's dialogs, and the list of what the mouse and the keys do."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from studio.ui import theme
from studio.ui.commands import Command
from studio.ui.dialogs import Dialog
from studio.ui.widgets import button, label

if TYPE_CHECKING:
    from studio.ui.window import Window

_MOUSE = (
    ("Have a team drafted for you", "Click Draft with words, on Home or the empty canvas"),
    ("Add a node", "Drag it from the left, or double-click the canvas"),
    ("Join two nodes", "Drag from the plus on a card onto the other"),
    ("Add the next node", "Drag from the plus onto empty space"),
    ("Put a node in between", "Drop it on an edge"),
    ("Give a Supervisor a member", "Drag from the diamond below it"),
    ("Give an agent a document", "Drop the file on its card"),
    ("Keep a run as a test case", "Click Test case below its answer"),
    ("See whether an edit made it worse", "Open Tests, at the top, and then Compare"),
    ("See what happens if a node fails", "Right-click it, choose Fault drill, and run"),
    ("Select several", "Shift-click, or Shift-drag a box"),
    ("Move without snapping", "Hold Alt while you drag"),
    ("Move around", "Drag empty space; turn the wheel to zoom"),
)


def report_a_problem(window: "Window") -> None:
    from studio.ui.problem_report import ProblemReport

    ProblemReport(window, window.runtime.secrets.redactor).open()


def about(window: "Window") -> None:
    from studio.ui.about import show_about

    show_about(window)


def show_help(parent: QWidget, commands: Sequence[Command]) -> None:
    sections: dict[str, list[tuple[str, str]]] = {"Mouse": list(_MOUSE)}
    for one in commands:
        if one.keys:
            sections.setdefault(one.menu, []).append((one.text.rstrip("…"), one.keys))
    table = QTreeWidget(columnCount=2)
    table.setHeaderHidden(True)
    table.setRootIsDecorated(False)
    table.setItemsExpandable(False)
    table.setIndentation(10)
    table.setAccessibleName("Mouse and keys")
    table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    table.setMinimumHeight(440)
    table.setColumnWidth(0, 260)
    for title, lines in sections.items():
        section = QTreeWidgetItem(table, [title])
        section.setFont(0, theme.font(13, QFont.Weight.DemiBold))
        section.setSizeHint(0, QSize(0, 32))
        for line in lines:
            item = QTreeWidgetItem(section, list(line))
            item.setForeground(1, theme.colour("muted"))
            item.setSizeHint(0, QSize(0, 22))
    table.expandAll()
    dialog = Dialog(parent, "Mouse and keys", 660)
    dialog.arrange(
        label("Mouse and keys", "title"), table, buttons=[None, button("Close", dialog.reject, "primary")]
    )
    dialog.open()
