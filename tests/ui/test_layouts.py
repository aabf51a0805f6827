from pathlib import Path

from PySide6.QtWidgets import QLabel, QSpacerItem, QWidgetItem
from shiboken6 import Shiboken

from studio import ui
from studio.ui.layouts import held_by
from studio.ui.widgets import column, frame, row


def item_wrappers():
    return sum(type(one) in (QWidgetItem, QSpacerItem) for one in Shiboken.getAllValidWrappers())


def test_a_layout_is_listed_in_order_and_leaves_no_wrapper_of_an_item(qtbot):
    first, inner, last = QLabel(), QLabel(), QLabel()
    outer = column(nested := row(None, inner), None, last)
    qtbot.addWidget(_owner := frame(outer))
    outer.insertWidget(0, first)
    before = item_wrappers()
    assert (held_by(outer), held_by(nested)) == ([first, nested, last], [inner])
    assert item_wrappers() == before


def test_nothing_in_the_window_asks_a_layout_for_an_item():
    sources = Path(ui.__file__).parent.rglob("*.py")
    assert [file.name for file in sources if ".itemAt" in file.read_text(encoding="utf-8")] == []
