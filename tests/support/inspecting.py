"""Gestures in the inspector: inserting results, building conditions and reading previews."""

from PySide6.QtWidgets import QApplication, QLabel

from studio.ui.picker import Picker


def offered(me):
    """The words and the value of each line in the open list."""
    picker = me.wait_for(QApplication.activePopupWidget)
    assert isinstance(picker, Picker)
    return {choice.text: choice.detail for choice in picker.shown}


def take(me, words):
    assert words in offered(me)
    me.type(words)
    me.press("Return")


def insert(me, setting, words):
    me.click(f"Insert into {setting}")
    take(me, words)


def add_check(me, setting, field, comparison=None, value=None, number=1):
    """`number` is the row's place. A value is typed, or for a choice field chosen."""
    me.click(f"Add a check to {setting}")
    take(me, field)
    name = f"{setting}, check {number}"
    if comparison:
        me.choose(f"{name}, comparison", comparison)
    if value is not None:
        control = me.find(f"{name}, value")
        (me.choose if hasattr(control, "addItem") else me.fill)(control, value)


def write_expression(me, setting, expression):
    me.click(f"Edit {setting} as expression")
    me.fill(setting, expression)


def says(me, *texts):
    """Waits until the inspector has these lines, which are worked out in the background."""
    labels = me.window.inspector.findChildren
    me.wait_for(lambda: set(texts) <= {one.text() for one in labels(QLabel) if one.isVisible()}, 20)


def previews(me, setting, text):
    me.wait_for(lambda: me.find(f"Preview of {setting}").toPlainText() == text, 20)
