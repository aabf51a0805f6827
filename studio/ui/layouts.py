"""Lists what a layout holds, without `itemAt`.

PySide keeps the wrapper of an item that `itemAt` gave after Qt has deleted the item. When another object
then gets that address and is destroyed, PySide takes the old wrapper for its own and writes to freed memory.
"""

from PySide6.QtWidgets import QLayout, QWidget


def held_by(layout: QLayout) -> list[QWidget | QLayout]:
    """In their order. It must already lie in a widget."""
    owner = layout.parentWidget()
    near = [*layout.children(), *(owner.children() if owner else ())]
    places = {layout.indexOf(one): one for one in near if isinstance(one, QWidget | QLayout)}
    return [places[at] for at in sorted(places) if at >= 0]
