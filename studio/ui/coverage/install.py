"""Adds the commands for uncovered routes. What shows them is imported when it is first wanted."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio.ui.coverage.marking import Marking
    from studio.ui.window import Window


def install(window: "Window") -> None:
    marking: Marking | None = None

    def is_on() -> bool:
        return marking is not None and marking.is_on

    def toggle() -> None:
        from studio.ui.coverage.marking import Marking

        nonlocal marking
        marking = marking or Marking(window)
        # From another page, the user wants to see them.
        marking.switch(on=not marking.is_on or window.page != "Canvas")

    hint = "Mark the edges that no test case takes, and the nodes that none reaches."
    add = window.commands.add
    add(
        "View/panels",
        "Show uncovered routes",
        toggle,
        icon="uncovered",
        hint=hint,
        checked=is_on,
        anywhere=True,
    )
    add(
        "View/panels",
        "Go to the next uncovered route",
        lambda: marking.go_to_next() if marking else None,
        "F7",
        when=is_on,
    )
