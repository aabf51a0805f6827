"""What can be done to the selected runs."""

from typing import NamedTuple

from PySide6.QtGui import QAction


class RunCommands(NamedTuple):
    open: QAction
    as_it_was: QAction
    resume: QAction
    export: QAction
    make_case: QAction
    delete: QAction
