"""Qt puts a widget that is made later at the end of the window's tab order. This puts it in its place."""

from collections.abc import Iterator
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QScrollArea, QWidget

from studio.ui.layouts import held_by


def order_as_laid_out(panel: QWidget) -> None:
    stops = [one for one in _within(panel) if one.focusPolicy().value & Qt.FocusPolicy.TabFocus.value]
    for first, second in pairwise(stops):
        QWidget.setTabOrder(first, second)


def _within(widget: QWidget) -> Iterator[QWidget]:
    yield widget
    content = widget.widget() if isinstance(widget, QScrollArea) else widget
    yield from _in_layout(content.layout() if content else None)


def _in_layout(layout: QLayout | None) -> Iterator[QWidget]:
    for one in held_by(layout) if layout else ():
        yield from _within(one) if isinstance(one, QWidget) else _in_layout(one)
