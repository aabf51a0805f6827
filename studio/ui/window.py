"""The main window, which only arranges the panels and joins them up."""

import contextlib
from functools import partial

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QCloseEvent, QGuiApplication, QIcon
from PySide6.QtWidgets import QFrame, QMainWindow, QSplitter, QWidget

from studio import bundled
from studio.errors import StudioError
from studio.project.chips import Chip
from studio.project.format import MAIN
from studio.project.problem import Problem
from studio.runtime.runs import Runtime
from studio.ui import menus, theme
from studio.ui.canvas.view import Canvas
from studio.ui.document import Document, Selection
from studio.ui.files import Files
from studio.ui.inspector.panel import Inspector
from studio.ui.palette import Palette
from studio.ui.running.commands import Commands
from studio.ui.running.control import Control
from studio.ui.running.panel import RunPanel
from studio.ui.widgets import (
    action_button,
    button,
    column,
    frame,
    label,
    literal,
    menu_button,
    row,
    shortened,
)


class Window(QMainWindow):
    def __init__(self, runtime: Runtime) -> None:
        remembered = runtime.home.read_table("window")
        self.theme_choice = str(remembered.get("theme", "system"))
        theme.apply(self.theme_choice)
        super().__init__()
        self.setWindowIcon(QIcon(str(bundled.RESOURCES / "icons" / "app.svg")))
        self.runtime = runtime
        self.document = Document(self)
        self.control = Control(self, self.document, runtime)
        self.commands = Commands(self.document, self.control)
        self.canvas = Canvas(self.document)
        self.kinds = Palette(self.canvas)
        self.inspector = Inspector(
            self.document, runtime, self.control, (self.commands.breakpoint, self.commands.run_again)
        )
        self.run_panel = RunPanel(self.document, self.control, self.commands, runtime.home, self.go_to)
        self.files = Files(self)
        self._may_close = False

        middle = _split(Qt.Orientation.Vertical, self.canvas, self.run_panel, sizes=[2000, 250], stretching=0)
        left = _split(Qt.Orientation.Horizontal, self.kinds, middle, sizes=[168, 2000], stretching=1)
        whole = _split(Qt.Orientation.Horizontal, left, self.inspector, sizes=[2000, 300], stretching=0)
        self._splitters = (left, middle, whole, self.run_panel)
        body = column(self._top_bar(), whole, gap=0)
        body.setStretch(1, 1)
        self.setCentralWidget(frame(body, "panel"))
        self.resize((self.screen().availableSize() - QSize(16, 48)).boundedTo(QSize(1440, 900)))
        with contextlib.suppress(KeyError, TypeError, ValueError, AttributeError):
            self.restoreGeometry(QByteArray.fromBase64(remembered["geometry"].encode()))
            for splitter, state in zip(self._splitters, remembered["panels"], strict=True):
                splitter.restoreState(QByteArray.fromBase64(state.encode()))

        self.document.changed.connect(self._show_title)
        self.document.history.cleanChanged.connect(self._show_title)
        self.control.watch.restarted.connect(self.canvas.board.forget_run)
        self.control.watch.updated.connect(self._show_steps)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self._show_title()
        self.canvas.setFocus()

    def _top_bar(self) -> QFrame:
        undo, redo = menus.build_menus(self)
        self._name = label(role="strong")
        self._unsaved = label("Not saved", "hint")
        self._back = button("Back to main", lambda: self.document.select(Selection(), MAIN), "link")
        self._teams = menu_button("", partial(menus.fill_teams, self), icon="team")
        self.models_button = menu_button("Models", partial(menus.fill_models, self), icon="model")
        examples = menu_button("Examples", partial(menus.fill_examples, self), icon="template")
        buttons = (action_button(undo), action_button(redo), examples, self.models_button)
        return frame(
            row(self._name, self._teams, self._back, self._unsaved, None, *buttons, margins=(14, 5, 12, 6)),
            "bar",
        )

    def _show_title(self) -> None:
        document = self.document
        name = shortened(document.name, 50)
        self._name.setText(name)
        self._unsaved.setVisible(not document.history.isClean())
        self._teams.setText(literal(shortened(document.team_name, 30)))
        self._teams.setVisible(bool(document.project.teams.keys() - {MAIN}))
        self._back.setVisible(document.team_name != MAIN)
        self.setWindowTitle(f"{name.replace('[*]', '')}[*]")
        self.setWindowModified(not document.history.isClean())

    def _show_steps(self) -> None:
        watch = self.control.watch
        # A run whose snapshot is gone still shows its log and answer.
        with contextlib.suppress(StudioError):
            if watch.run and watch.is_ours and watch.changed_steps:
                self.canvas.board.show_steps(watch.changed_steps, watch.run.job.project)

    def go_to(self, problem: Problem) -> None:
        self.document.check_now()
        if problem in self.document.problems:
            place = Selection.node(problem.node) if problem.node else Selection()
            if problem.node and problem.extension:
                place = Selection(chip=Chip(problem.node, problem.extension))
            self.document.select(Selection.edge(problem.edges[-1]) if problem.edges else place, problem.team)
            self.canvas.reveal_selection()
        self.canvas.announce(problem.message if problem.severity == "error" else "")

    def set_theme(self, choice: str) -> None:
        self.theme_choice = choice
        self._apply_theme()

    def _apply_theme(self) -> None:
        theme.apply(self.theme_choice)
        for item in self.canvas.board.items():
            item.update()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_close and not self.document.history.isClean():
            event.ignore()
            self.files.when_saved(self._close_anyway)
            return
        self.control.watch.stop()
        self.files.remember_place()
        # The undo history announces itself clean as it is destroyed, when the widgets are already gone.
        self.document.history.blockSignals(True)
        panels = [splitter.saveState().toBase64().toStdString() for splitter in self._splitters]
        arrangement = {
            "theme": self.theme_choice,
            "geometry": self.saveGeometry().toBase64().toStdString(),
            "panels": panels,
        }
        with contextlib.suppress(StudioError):
            self.runtime.home.update_table("window", arrangement)

    def _close_anyway(self) -> None:
        self._may_close = True
        self.close()


def _split(orientation: Qt.Orientation, *panels: QWidget, sizes: list[int], stretching: int) -> QSplitter:
    splitter = QSplitter(orientation, childrenCollapsible=False, handleWidth=1)
    for panel in panels:
        splitter.addWidget(panel)
    splitter.setStretchFactor(stretching, 1)
    splitter.setSizes(sizes)
    return splitter
