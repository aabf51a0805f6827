"""Has pins and breakpoints follow many nodes at once. They are no part of the project, so no edit does."""

from collections.abc import Mapping

from studio.ui.document import Document


def carry_marks(document: Document, source: str, target: str, ids: Mapping[str, str | None]) -> None:
    """From one team to another. `ids` gives each node's old id; a new node has none, and so no marks."""
    stopping = document.breakpoints
    for new, old in ids.items():
        # Each change makes every view look again.
        if (pin := document.pins.get(source, old or "")) is not document.pins.get(target, new):
            document.pins.set(target, new, pin)
        document.set_breakpoint(new, (source, old) in stopping, target)
