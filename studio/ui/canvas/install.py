"""Adds this part's commands and widgets to the window."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QWidget

from studio.project.sticky_notes import COLOURS
from studio.ui.batch.install import set_up_batch
from studio.ui.canvas.dropping import take_documents
from studio.ui.canvas.gestures import GRID
from studio.ui.canvas.moving import shifted
from studio.ui.canvas.stepping import Stepping
from studio.ui.commands import Key

if TYPE_CHECKING:
    from studio.ui.window import Window

_DIRECTIONS = {
    "Left": ("to the left", (-1, 0)),
    "Right": ("to the right", (1, 0)),
    "Up": ("above", (0, -1)),
    "Down": ("below", (0, 1)),
}


def install(window: "Window") -> None:
    canvas, document = window.canvas, window.document
    add_node, add_note = _adding(window)
    zoom_out, zoom_in, whole, minimap = _viewing(window)
    box = _selecting(window)
    canvas.overlays.add_tools((add_node, add_note, box), (zoom_out, zoom_in, whole, minimap))

    def fill_menu() -> None:
        window.commands.fill_context(canvas.menu)
        if not document.selection:
            canvas.menu.addSeparator()
            canvas.menu.addActions([box, whole])
        elif not canvas.adder.node:
            canvas.menu.removeAction(add_note)
            if len(document.selection) > 1 or not document.selection.edges:
                canvas.menu.removeAction(add_node)

    def go_to_settings() -> None:
        window.side.setCurrentWidget(window.inspector)
        _focus_first_field(window.inspector)

    canvas.menu.aboutToShow.connect(fill_menu)
    canvas.settings_wanted.connect(go_to_settings)
    batch = partial(set_up_batch, window)
    taking = partial(take_documents, canvas, document, lambda *paths: window.chat.attach(*paths), batch)
    canvas.got_documents.connect(taking)


def _adding(window: "Window") -> tuple[QAction, QAction]:
    canvas, adder = window.canvas, window.canvas.adder
    add = partial(window.commands.add, "Team/add", within=canvas, context=True)

    def has(part: str) -> Callable[[], bool]:
        """Whether the card that is selected by itself has a hook, or any port."""

        def look() -> bool:
            face = canvas.board.cards[adder.node].face if adder.node else None
            return face is not None and bool(face.ports if part == "ports" else part in face.hooks)

        return look

    hint = "Add a node after the selected one, or into the selected edge"
    add_node = add("Add a node…", adder.offer_next, "N", icon="add_node", hint=hint)
    add("Connect to…", adder.offer_targets, "C", icon="edge", when=has("ports"))
    add(
        "Add a member…",
        partial(adder.offer_attachments, "members"),
        "M",
        icon="supervisor",
        when=has("members"),
    )
    add("Add an extension…", adder.offer_extensions, "X", icon="extension", when=adder.takers)
    hint = "The step that takes this one's work back if the team fails later"
    add(
        "Add an undo step…",
        partial(adder.offer_attachments, "undo"),
        "U",
        icon="undo",
        hint=hint,
        when=has("undo"),
    )
    add_note = add("Add a sticky note", adder.add_note, "S", icon="sticky_note")
    for colour in COLOURS:
        window.commands.add(
            "Team/add/Colour of the note",
            colour.capitalize(),
            partial(canvas.colour_notes, colour),
            when=lambda: window.document.selection.notes,
            context=True,
        )
    return add_node, add_note


def _viewing(window: "Window") -> tuple[QAction, QAction, QAction, QAction]:
    add, canvas = partial(window.commands.add, "View/zoom"), window.canvas
    zoom_in = add("Zoom in", lambda: canvas.zoom_by(1.25), Key.ZoomIn, "Ctrl+=", icon="plus")
    zoom_out = add("Zoom out", lambda: canvas.zoom_by(0.8), Key.ZoomOut, icon="minus")
    whole = add(
        "Show the whole team", canvas.show_all, "Ctrl+0", icon="fit", hint="Zoom to fit the whole team"
    )
    minimap = add(
        "Minimap",
        canvas.minimap.toggle,
        # On a Mac, Command-M puts a window into the Dock.
        "Ctrl+Shift+M" if sys.platform == "darwin" else "Ctrl+M",
        icon="minimap",
        checked=lambda: not canvas.minimap.isHidden(),
    )
    canvas.minimap.toggled.connect(minimap.setChecked)
    return zoom_out, zoom_in, whole, minimap


def _selecting(window: "Window") -> QAction:
    canvas, document, stepping = window.canvas, window.document, Stepping(window.canvas)
    add = partial(window.commands.add, within=canvas)

    def nudge(x: int, y: int) -> None:
        document.edit("move", shifted(document, QPointF(x, y) * GRID), typing=document.selection)
        canvas.reveal_selection()

    def switch_drags() -> None:
        canvas.drags_select = not canvas.drags_select

    for key, (where, way) in _DIRECTIONS.items():
        add(
            "Edit/select/Move the selection",
            f"Select the card {where}",
            partial(stepping.step, *way),
            key,
            when=lambda: canvas.board.cards or canvas.board.notes,
        )
        add(
            "Team/arrange/Nudge",
            f"Move {key.lower()}",
            partial(nudge, *way),
            f"Shift+{key}",
            when=lambda: document.selection.nodes or document.selection.notes,
        )
    for text, by, key in (("next", 1, "E"), ("previous", -1, "Shift+E")):
        add(
            "Edit/select/Move the selection",
            f"Select the {text} wire",
            partial(stepping.go_round, by),
            key,
            hint="Go through the edges, members and extensions of the selected card",
            when=stepping.can_go_round,
        )
    add(
        "Edit/select",
        "Go to its settings",
        canvas.open_selection,
        "Return",
        "Enter",
        when=lambda: len(document.selection) == 1,
    )
    add("Edit/select", "Back to the canvas", canvas.setFocus, "Esc", within=window.side)
    return add(
        "Edit/select",
        "Select with a box",
        switch_drags,
        "B",
        icon="select_box",
        hint="Drag on empty space to select instead of to pan. Holding Shift does the same.",
        checked=lambda: canvas.drags_select,
    )


def _focus_first_field(panel: QWidget) -> None:
    """For a node that is its name, which typing then replaces. A page without a field has buttons."""
    stops = [
        one
        for one in _parts_of(panel)
        if one.isVisible() and one.isEnabled() and one.focusPolicy() & Qt.FocusPolicy.TabFocus
    ]
    fields = [one for one in stops if isinstance(one, QLineEdit | QPlainTextEdit | QComboBox)]
    if first := min(fields or stops, key=lambda one: one.mapTo(panel, QPoint()).y(), default=None):
        first.setFocus(Qt.FocusReason.TabFocusReason)


def _parts_of(widget: QWidget) -> Iterator[QWidget]:
    """Level by level, since PySide ties each wrapper to the widget that was searched, which may last."""
    for child in widget.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly):
        yield child
        yield from _parts_of(child)
