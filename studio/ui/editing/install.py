"""Adds this part's commands and widgets to the window."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu

from studio.project.format import MAIN
from studio.ui.commands import Key
from studio.ui.document import Document, Selection
from studio.ui.widgets import add_entry, button, literal, menu_button, shortened

if TYPE_CHECKING:
    from studio.ui.window import Window


def install(window: "Window") -> None:
    add, document = window.commands.add, window.document
    add(
        "Edit/clipboard",
        "Delete",
        document.delete_selection,
        "Del",
        icon="delete",
        context=True,
        when=lambda: bool(document.selection),
    )
    add(
        "Edit/select",
        "Select all",
        lambda: document.select(Selection(frozenset(document.team.nodes))),
        Key.SelectAll,
    )
    teams = menu_button("", partial(_fill_teams, document), icon="team")
    back = button("Back to main", lambda: document.select(Selection(), MAIN), "link")

    def follow() -> None:
        teams.setText(literal(shortened(document.team_name, 30)))
        teams.setVisible(bool(document.project.teams.keys() - {MAIN}))
        back.setVisible(document.team_name != MAIN)

    window.bar.add_to_project(teams, back)
    document.changed.connect(follow)
    follow()


def _fill_teams(document: Document, menu: QMenu) -> None:
    for name in document.project.teams:
        add_entry(menu, name, partial(document.select, Selection(), name), "team")
