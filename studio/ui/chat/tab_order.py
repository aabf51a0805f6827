"""Qt puts a widget that is made later at the end of the window's tab order. This puts it in its place."""

from collections.abc import Iterator
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QScrollArea, QWidget


def order_as_laid_out(panel: QWidget) -> None:
    stops = [one for one in _within(panel) if one.focusPolicy().value & Qt.FocusPolicy.TabFocus.value]
    for first, second in pairwise(stops):
        QWidget.setTabOrder(first, second)


def _within(widget: QWidget) -> Iterator[QWidget]:
    yield widget
    content = widget.widget() if isinstance(widget, QScrollArea) else widget
    yield from _in_layout(content.layout() if content else None)


def _in_layout(layout: QLayout | None) -> Iterator[QWidget]:
    for item in filter(None, map(layout.itemAt, range(layout.count())) if layout else ()):
        widget = item.widget()
        yield from _within(widget) if widget else _in_layout(item.layout())
