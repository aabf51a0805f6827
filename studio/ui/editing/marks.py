"""Has pins, breakpoints and faults follow many nodes at once. No edit does, since no project has them."""

from collections.abc import Mapping

from studio.ui.document import Document


def carry_marks(document: Document, source: str, target: str, ids: Mapping[str, str | None]) -> None:
    """From one team to another. `ids` gives each node's old id; a new node has none, and so no marks."""
    stopping = document.breakpoints
    document.faults.set({(target, new): document.faults.get(source, old or "") for new, old in ids.items()})
    for new, old in ids.items():
        # Each change makes every view look again.
        if (pin := document.pins.get(source, old or "")) is not document.pins.get(target, new):
            document.pins.set(target, new, pin)
        document.set_breakpoint(new, (source, old) in stopping, target)
