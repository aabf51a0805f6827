"""The commands of the window as a whole."""

from functools import partial
from typing import TYPE_CHECKING

from studio.ui import theme
from studio.ui.commands import Key
from studio.ui.picker import Choice, Picker
from studio.ui.widgets import action_button

if TYPE_CHECKING:
    from studio.ui.window import Window


def install(window: "Window") -> None:
    add, history = window.commands.add, window.document.history
    add("File/quit", "Quit", window.close, "Ctrl+Q", anywhere=True)
    undo = add("Edit/undo", "Undo", history.undo, Key.Undo, icon="undo", when=history.canUndo)
    redo = add(
        "Edit/undo",
        "Redo",
        history.redo,
        Key.Redo,
        "Ctrl+Shift+Z",
        "Ctrl+Y",
        icon="redo",
        when=history.canRedo,
    )
    history.undoTextChanged.connect(lambda text: undo.setText(f"Undo {text}".strip()))
    history.redoTextChanged.connect(lambda text: redo.setText(f"Redo {text}".strip()))
    window.bar.add_tools(action_button(undo), action_button(redo))
    for choice, text in theme.CHOICES.items():
        is_chosen = partial(lambda choice: window.theme_choice == choice, choice)
        add("View/theme/Theme", text, partial(window.set_theme, choice), checked=is_chosen, anywhere=True)
    find = add(
        "Help/help",
        "Find a command…",
        partial(_offer_commands, window),
        "Ctrl+K",
        "Ctrl+Shift+P",
        icon="search",
        anywhere=True,
    )
    window.bar.add_tools(action_button(find), anywhere=True)


def _offer_commands(window: "Window") -> None:
    window.commands.refresh()
    choices = [
        Choice(
            f"{one.submenu}: {one.text}" if one.submenu else one.text,
            one.action.trigger,
            one.icon,
            one.hint or one.menu,
            one.keys,
        )
        for one in window.commands.in_order()
        if one.action.isEnabled()
    ]
    Picker(window, "Find a command", choices)
