"""Adds this part's commands and widgets to the window."""

import sys
from functools import partial
from typing import TYPE_CHECKING

from studio.project.format import MAIN
from studio.project.sticky_notes import notes_of
from studio.ui.commands import Key
from studio.ui.document import Selection
from studio.ui.editing import arranging
from studio.ui.editing.copying import Copying
from studio.ui.editing.crumbs import Crumbs
from studio.ui.editing.exporting import copy_mermaid, save_mermaid
from studio.ui.editing.finding import offer_search
from studio.ui.editing.nesting import Nesting
from studio.ui.editing.renaming import Renaming
from studio.ui.editing.trail import Trail

if TYPE_CHECKING:
    from studio.ui.window import Window


def install(window: "Window") -> None:
    _add_clipboard(window)
    _add_selecting(window)
    _add_renaming(window)
    arranging.add_commands(window.commands, window.document, window.canvas)
    _add_nesting(window)
    document, canvas = window.document, window.canvas
    for text, do, icon in (
        ("Export Mermaid…", save_mermaid, "download"),
        ("Copy as Mermaid", copy_mermaid, "copy"),
    ):
        hint = "The team as the text of a diagram, for wikis and documents"
        window.commands.add(
            "File/share",
            text,
            partial(do, document, canvas),
            icon=icon,
            hint=hint,
            when=lambda: document.team.nodes,
        )


def _add_clipboard(window: "Window") -> None:
    document, copying = window.document, Copying(window.document, window.canvas)
    add = partial(window.commands.add, "Edit/clipboard", context=True)
    add("Cut", copying.cut, Key.Cut, icon="cut", when=copying.is_possible, within=window.canvas)
    add("Copy", copying.copy, Key.Copy, icon="copy", when=copying.is_possible, within=window.canvas)
    add("Paste", copying.paste, Key.Paste, icon="paste", within=window.canvas)
    add("Duplicate", copying.duplicate, "Ctrl+D", icon="duplicate", when=copying.is_possible)
    add(
        "Delete",
        document.delete_selection,
        "Del",
        # A Mac's key of that name is Qt's Backspace.
        *["Backspace"] * (sys.platform == "darwin"),
        icon="delete",
        when=lambda: document.selection,
        within=window.canvas,
    )


def _add_selecting(window: "Window") -> None:
    document, add = window.document, partial(window.commands.add, "Edit/select")

    def select_all() -> None:
        notes = notes_of(document.project, document.team_name)
        document.select(Selection(frozenset(document.team.nodes), notes=frozenset(notes)))

    add("Select all", select_all, Key.SelectAll)
    add(
        "Find a node…",
        partial(offer_search, document, window.canvas),
        Key.Find,
        icon="search",
        hint="Search the nodes and sticky notes of all teams",
        when=lambda: (
            document.project.sticky_notes or any(one.nodes for one in document.project.teams.values())
        ),
    )


def _add_renaming(window: "Window") -> None:
    document, renaming = window.document, Renaming(window.document, window.canvas)
    add = partial(window.commands.add, icon="edit")
    add("Edit/name", "Rename…", renaming.selected, "F2", when=renaming.is_possible, context=True)
    add("Edit/name", "Rename this team…", renaming.team, when=lambda: document.team_name != MAIN)
    add("Team/models", "Rename a model…", renaming.some_model, when=renaming.named_models)


def _add_nesting(window: "Window") -> None:
    document, add = window.document, partial(window.commands.add, "Team/nest")
    nesting, trail = Nesting(document, window.canvas), Trail(document)

    def is_nested() -> bool:
        return document.team_name != MAIN

    add(
        "Collapse into a team…",
        nesting.collapse,
        "Ctrl+G",
        icon="team",
        hint="Group the selected nodes behind one card",
        when=lambda: document.selection.nodes,
        context=True,
    )
    add(
        "Unpack the team",
        nesting.unpack,
        "Ctrl+Shift+G",
        icon="unpack",
        hint="Ungroup: put the team's nodes in the place of its card",
        when=nesting.selected_team,
        context=True,
    )
    add("Step into the team", trail.step_in, "Alt+Down", icon="lower", when=trail.team_within, context=True)
    add("Step out of the team", lambda: trail.go_to(trail.teams[-2]), "Alt+Up", icon="up", when=is_nested)
    add("Delete this team", nesting.delete_team, icon="delete", when=is_nested)
    # What was said of one team would mislead in the next.
    trail.changed.connect(lambda: window.canvas.announce(""))
    window.bar.add_to_project(Crumbs(document, trail))
