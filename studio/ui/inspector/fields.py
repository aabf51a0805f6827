"""Editors for single values: a line, a switch, a choice, a model or a team."""

import textwrap
from collections.abc import Callable
from typing import Any, get_args

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QWidget

from studio.project import edits
from studio.project.in_words import team_title
from studio.ui import theme
from studio.ui.document import Selection
from studio.ui.inspector.binding import Binding, Field
from studio.ui.inspector.choosing import pick_name
from studio.ui.models.names import listed_name
from studio.ui.value_box import ValueBox
from studio.ui.widgets import button, column, combo_box, label, literal
from studio.values import as_text


def line(binding: Binding) -> Field:
    document = binding.document

    def take(value: Any) -> str | None:
        # On its way to a new name, a route is often empty or called like another for a moment.
        after = binding.put(document.project, value).teams.get(document.team_name, document.team)
        if len(after.edges) < len(document.team.edges):
            return f"An edge starts here, so it needs a name of its own. For now it stays '{binding.read()}'."
        binding.write(value, typing=binding)
        return None

    editor = ValueBox(binding.info, take)
    beside = []
    if "suggest" in binding.hints:
        beside.append(button("Choose…", lambda: pick_name(editor, binding), "link"))
        beside[0].setAccessibleName(f"Choose {binding.named(binding.title)}")
    layout = binding.labelled(editor, *beside)
    layout.insertWidget(2, editor.complaint)
    return Field(layout, lambda: editor.show_value(binding.read()))


def switch(binding: Binding) -> Field:
    # A check box does not wrap its text by itself.
    box = QCheckBox(literal(textwrap.fill(binding.title, 34)))
    box.setAccessibleName(binding.named(binding.title))
    box.setMinimumWidth(1)
    box.clicked.connect(lambda checked: binding.write(checked))
    layout = column(box, gap=3)
    if binding.info.description:
        hint = label(binding.info.description, "hint", wrap=True)
        hint.setContentsMargins(26, 0, 0, 0)
        layout.addWidget(hint)
    return Field(layout, lambda: box.setChecked(bool(binding.read())))


def one_of(binding: Binding) -> Field:
    labels = binding.hints.get("labels", {})
    options = {value: labels.get(value, str(value)) for value in get_args(binding.info.annotation)}
    return choice(binding, lambda: options)


def choice(
    binding: Binding,
    options: Callable[[], dict[str, str]],
    more: tuple[str, Callable[[], object]] | None = None,
    beside: QWidget | None = None,
) -> Field:
    """`more` is a last entry that makes a new option. `beside` acts on the chosen one."""
    box = combo_box()
    box.setPlaceholderText("Choose…")
    box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    listed: dict[str, str] | None = None

    def refresh() -> None:
        nonlocal listed
        if listed != options():
            listed = options()
            box.clear()
            for value, text in listed.items():
                box.addItem(text, value)
            if more:
                box.addItem(theme.icon("plus"), more[0])
        box.setCurrentIndex(box.findData(binding.read()))
        if beside:
            beside.setEnabled(bool(binding.read()))

    def chosen(index: int) -> None:
        if (value := box.itemData(index)) is not None:
            binding.write(value)
        elif more:
            refresh()
            more[1]()

    box.activated.connect(chosen)
    return Field(binding.labelled(box, *filter(None, [beside])), refresh)


def model(binding: Binding) -> Field:
    document = binding.document
    none = {} if binding.info.default else {"": binding.hints.get("placeholder", "None")}

    def options() -> dict[str, str]:
        return none | {name: listed_name(one, name) for name, one in document.project.models.items()}

    def edit(name: str | None) -> None:
        from studio.ui.models.editor import ModelDialog

        ModelDialog(change, document, binding.runtime, name, binding.put).open()

    change = button("Change…", lambda: edit(as_text(binding.read())), "link")
    change.setAccessibleName(f"Change {binding.named(binding.title)}")
    return choice(binding, options, ("Add a model…", lambda: edit(None)), change)


def team(binding: Binding) -> Field:
    document = binding.document

    def options() -> dict[str, str]:
        return {name: team_title(name) for name in document.project.teams if name != document.team_name}

    def add() -> None:
        name = edits.fresh_id("team", document.project.teams)
        document.edit("add team", binding.put(edits.add_team(document.project, name), name))

    def step_in() -> None:
        if (name := as_text(binding.read())) in document.project.teams:
            document.select(Selection(), name)

    return choice(binding, options, ("A new team", add), button("Open", step_in, "link"))
