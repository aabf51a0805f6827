"""Adds this part's commands and widgets to the window."""

from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio.ui.window import Window


def install(window: "Window") -> None:
    command = window.commands.add(
        "Team/add",
        "Draft with words…",
        partial(draft_with_words, window),
        "Ctrl+Shift+D",
        icon="draft",
        hint="Describe what a team should do, and have a model build it",
        anywhere=True,
    )
    window.canvas.draft_wanted.connect(command.trigger)


def draft_with_words(window: "Window") -> None:
    from studio.ui.drafting.dialog import DraftDialog

    (window.findChild(DraftDialog) or DraftDialog(window)).present()
