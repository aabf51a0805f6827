"""A node's extensions, on its page in the inspector."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QSizePolicy

from studio.project.chips import Chip, users_of
from studio.runtime.kinds import EXTENSIONS
from studio.ui.document import Document, Selection
from studio.ui.extensions.names import icon_of, looks_of
from studio.ui.inspector.binding import Field
from studio.ui.widgets import (
    add_entry,
    button,
    column,
    empty,
    frame,
    icon_button,
    label,
    labelled,
    menu_button,
    row,
    shortened,
)


def chip_list(document: Document, node_id: Callable[[], str]) -> Field:
    """`node_id` is asked each time, since an id follows its node's title."""
    listed = column(gap=4)
    shown: object = None

    def own() -> tuple[str, ...]:
        return document.team.nodes[node_id()].extensions

    def offer_new(menu: QMenu) -> None:
        for kind in EXTENSIONS.values():
            add_entry(menu, kind.title, partial(document.attach, node_id(), kind.name), icon_of(kind.name))

    def offer_existing(menu: QMenu) -> None:
        project = document.project
        for name in (name for name in project.extensions if name not in own()):
            icon, words = looks_of(project, name)
            users = ", ".join(project.teams[team].title_of(node) for team, node in users_of(project, name))
            text = (
                f"{shortened(words, 40)} ({f'of {shortened(users, 30)}' if users else shortened(name, 30)})"
            )
            add_entry(menu, text, partial(document.share, Chip(node_id(), name)), icon)

    def refresh() -> None:
        nonlocal shown
        existing.setVisible(bool(document.project.extensions.keys() - set(own())))
        chips = {Chip(node_id(), name): looks_of(document.project, name) for name in own()}
        if shown == chips:
            return
        shown = chips
        empty(listed)
        for chip, (icon, words) in chips.items():
            opener = button(
                shortened(words, 30), partial(document.select, Selection(chip=chip)), "entry", icon
            )
            opener.setAccessibleName(f"Open {words}")
            opener.setCursor(Qt.CursorShape.PointingHandCursor)
            opener.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            remove = icon_button("close", f"Remove {words}", partial(document.detach, chip), small=True)
            listed.addWidget(frame(row(opener, remove, gap=0, margins=(4, 2, 4, 2)), "note"))
        if not chips:
            how = "None yet. Drag one onto this node's card, or drop files on it to give it Knowledge."
            listed.addWidget(label(how, "hint", wrap=True))

    existing = menu_button("Share", offer_existing, "link", "copy")
    existing.setAccessibleName("Share an extension")
    new = menu_button("Add", offer_new, "link", "plus")
    new.setAccessibleName("Add an extension")
    return Field(labelled("Extensions", frame(listed), "", existing, new), refresh)
