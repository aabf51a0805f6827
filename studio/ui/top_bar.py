"""The strip at the top of the window: the pages, the open project, and what is always at hand."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QWidget

from studio.ui.document import Document
from studio.ui.widgets import button, frame, label, row, shortened, tip


class TopBar(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self._document = document
        self._name, self._unsaved = label(role="strong"), label("Not saved", "hint")
        self._pages, self._tools, self._always = row(gap=2), row(gap=4), row(gap=4)
        self._project = row(self._name, self._unsaved, margins=(14, 0, 0, 0))
        self._editing = frame(row(self._project, None, self._tools))
        line = row(self._pages, self._editing, None, self._always, gap=4, margins=(8, 5, 12, 6))
        line.setStretch(1, 1000)
        self.setLayout(line)
        document.changed.connect(self._follow)
        document.history.cleanChanged.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        self._name.setText(shortened(self._document.name, 36))
        self._name.setToolTip(tip(str(self._document.path or "It has no file yet.")))
        self._unsaved.setVisible(not self._document.history.isClean())

    def set_editing(self, is_editing: bool) -> None:
        self._editing.setVisible(is_editing)

    def add_page(self, command: QAction) -> None:
        made = button(command.text(), command.trigger, "page")
        made.setCheckable(True)
        made.setToolTip(command.toolTip())
        for signal in (command.changed, made.clicked):
            signal.connect(lambda: made.setChecked(command.isChecked()))
        self._pages.addWidget(made)

    def add_to_project(self, *widgets: QWidget) -> None:
        """Beside the project's name."""
        for widget in widgets:
            self._project.addWidget(widget)

    def add_tools(self, *widgets: QWidget, anywhere: bool = False) -> None:
        """At the right end. Unless they serve `anywhere`, they show only with the canvas."""
        for widget in widgets:
            (self._always if anywhere else self._tools).addWidget(widget)
