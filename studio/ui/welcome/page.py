"""The first page: the user's own projects on the left, and the templates beside them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from studio.ui.keeping.files import Files
from studio.ui.welcome.gallery import Gallery
from studio.ui.welcome.templates import templates
from studio.ui.widgets import Elided, button, column, empty, frame, label, row, shortened, tip

_RECENT = 8
_SHELVES = (
    (True, "Start from a job", "Choose one and press Run. Each has sample files, and needs no account."),
    (False, "Or from an example", "Each shows one way of building a team. You can change all of it."),
)


class Welcome(QFrame):
    def __init__(self, files: Files, open_one: Callable[..., object], draft: Callable[[], object]) -> None:
        super().__init__()
        self._files, self._open = files, open_one
        self._recent = column(gap=6)
        own = frame(
            column(
                label("Your projects", "title"),
                column(
                    button("New team", files.new, "primary", "plus"),
                    button("Draft with words…", draft, "", "draft"),
                    button("Open a project…", files.choose, "", "files"),
                    margins=(0, 4, 0, 14),
                ),
                label("Recent", "section"),
                self._recent,
                None,
                margins=(20, 24, 18, 12),
            ),
            "aside",
        )
        own.setFixedWidth(250)
        offered, shelves = templates(), column(gap=14, margins=(26, 24, 18, 24))
        for are_jobs, title, how in _SHELVES:
            shelves.addLayout(column(label(title, "title"), label(how, "hint", wrap=True), gap=4))
            shelf = [template for template in offered if template.is_job == are_jobs]
            shelves.addWidget(Gallery(shelf, lambda template: open_one(template.path, as_copy=True)))
            shelves.addSpacing(12)
        shelves.addStretch()
        area = QScrollArea(widgetResizable=True)
        area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        area.setWidget(frame(shelves))
        self.setLayout(row(own, area, gap=0))

    def showEvent(self, event: QShowEvent) -> None:
        empty(self._recent)
        recent = self._files.recent()[:_RECENT]
        for path in recent:
            self._recent.addWidget(self._entry(path))
        if not recent:
            self._recent.addWidget(label("Projects that you save are listed here.", "hint", wrap=True))

    def _entry(self, path: Path) -> QWidget:
        name = button(shortened(path.stem, 24), partial(self._open, path), "entry")
        name.setToolTip(tip(str(path)))
        folder = Elided(str(path.parent), "hint", from_left=True)
        return frame(column(name, row(folder, margins=(5, 0, 0, 0)), gap=0))
