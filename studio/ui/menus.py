"""Each command is declared once here, for its menu, its shortcut and its button."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from studio import bundled
from studio.project import edits
from studio.project.format import DEFAULT_MODEL
from studio.project.plan import models_used
from studio.runtime.kinds import CATALOGUE
from studio.ui import theme
from studio.ui.document import Selection
from studio.ui.models.connections import ConnectionsDialog
from studio.ui.models.editor import ModelDialog
from studio.ui.models.fetch import FetchDialog
from studio.ui.models.names import listed_name
from studio.ui.widgets import add_entry

if TYPE_CHECKING:
    from studio.ui.window import Window

_Key = QKeySequence.StandardKey


def build_menus(window: "Window") -> tuple[QAction, QAction]:
    """Returns Undo and Redo, which the top bar shows too."""
    document, files, canvas = window.document, window.files, window.canvas

    def command(menu: QMenu, text: str, action: Callable[[], object], *keys: _Key | str) -> None:
        _bind(add_entry(menu, text, action), *keys)

    menu = window.menuBar().addMenu("&File")
    command(menu, "New", files.new, _Key.New)
    command(menu, "Open…", files.choose, _Key.Open)
    fill_examples(window, menu.addMenu("Open an example"))
    menu.addSeparator()
    command(menu, "Save", files.save, _Key.Save)
    command(menu, "Save as…", files.save_as, "Ctrl+Shift+S")
    menu.addSeparator()
    command(menu, "Quit", window.close, "Ctrl+Q")

    menu = window.menuBar().addMenu("&Edit")
    undo, redo = document.history.createUndoAction(window), document.history.createRedoAction(window)
    for action, icon, keys in (
        (undo, "undo", [_Key.Undo]),
        (redo, "redo", [_Key.Redo, "Ctrl+Shift+Z", "Ctrl+Y"]),
    ):
        action.setIcon(theme.icon(icon))
        action.setIconVisibleInMenu(False)
        _bind(action, *keys)
        menu.addAction(action)
    menu.addSeparator()
    command(menu, "Delete", document.delete_selection, "Del")
    command(
        menu, "Select all", lambda: document.select(Selection(frozenset(document.team.nodes))), _Key.SelectAll
    )

    menu = window.menuBar().addMenu("&View")
    command(menu, "Zoom in", lambda: canvas.zoom_by(1.25), _Key.ZoomIn, "Ctrl+=")
    command(menu, "Zoom out", lambda: canvas.zoom_by(0.8), _Key.ZoomOut)
    command(menu, "Show the whole team", canvas.fit, "Ctrl+0")
    menu.addSeparator()
    themes = QActionGroup(window)
    for choice, text in theme.CHOICES.items():
        entry = themes.addAction(add_entry(menu, text, partial(window.set_theme, choice)))
        entry.setCheckable(True)
        entry.setChecked(choice == window.theme_choice)

    menu = window.menuBar().addMenu("&Run")
    command(menu, "Run", window.run_panel.run, "Ctrl+R")
    command(menu, "Rehearse", lambda: window.run_panel.run(rehearse=True), "Ctrl+Shift+R")
    command(menu, "Stop", window.control.stop, "Ctrl+.")
    steering = window.commands
    on_node = [steering.breakpoint, steering.run_again]
    for group in ([steering.pause, steering.step, steering.proceed, steering.retry], on_node):
        menu.addSeparator()
        menu.addActions(group)

    canvas.menu.addActions(on_node)
    canvas.menu.addSeparator()
    add_entry(canvas.menu, "Delete", document.delete_selection)
    return undo, redo


def _bind(action: QAction, *keys: _Key | str) -> None:
    """A shortcut given twice would count as ambiguous, and do nothing."""
    sequences = [
        one
        for key in keys
        for one in ([QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key))
    ]
    action.setShortcuts(list({sequence.toString(): sequence for sequence in sequences}.values()))


def fill_examples(window: "Window", menu: QMenu) -> None:
    for path in sorted(
        bundled.EXAMPLES.glob("*.json"), key=lambda path: (path.stem != "first-team", path.stem)
    ):
        add_entry(
            menu,
            path.stem.replace("-", " ").capitalize().replace("A2a", "A2A"),
            partial(window.files.when_saved, partial(window.files.open, path, as_copy=True)),
        )


def fill_teams(window: "Window", menu: QMenu) -> None:
    for name in window.document.project.teams:
        add_entry(menu, name, partial(window.document.select, Selection(), name), "team")


def fill_models(window: "Window", menu: QMenu) -> None:
    document = window.document
    models = document.project.models

    def edit(name: str | None) -> None:
        ModelDialog(window, document, window.runtime, name).open()

    for name, model in models.items():
        add_entry(menu, listed_name(model, name), partial(edit, name), "model")
    menu.addSeparator()
    add_entry(menu, "Add a model…", lambda: edit(None if DEFAULT_MODEL in models else DEFAULT_MODEL), "plus")
    add_entry(
        menu, "Connections…", lambda: ConnectionsDialog(window, document, window.runtime).open(), "http"
    )
    used = {DEFAULT_MODEL, *models_used(document.project, CATALOGUE, document.project.teams)}
    for team in document.project.teams.values():
        used |= {team.policy.fallback_model, *map(team.fallback_of, team.nodes.values())}
    if models.keys() - used:
        kept = edits.changed(
            document.project, models={name: model for name, model in models.items() if name in used}
        )
        add_entry(menu, "Remove unused models", lambda: document.edit("remove models", kept), "delete")
    add_entry(
        menu, "Choose the built-in model…", lambda: FetchDialog(window, window.runtime.library).open(), "edit"
    )
