"""Makes the small widgets. Qt guesses whether a text is markup; nothing made here lets it guess."""

import html
import re
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QCoreApplication, QEvent, QRectF, QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QListView,
    QMenu,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from studio.ui import theme

Item = QWidget | QLayout | None
"""None is stretchable space."""
_Box = TypeVar("_Box", bound=QBoxLayout)
_INKS = {"primary": "on_accent", "danger": "danger"} | dict.fromkeys(("link", "chip", "entry"), "accent_text")


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    if wrap:
        # Otherwise one long word, such as an address, would widen its whole panel.
        made.setMinimumWidth(1)
    return made


class Elided(QLabel):
    """One line that gives way where there is no room. Its tip has all of it."""

    def __init__(self, text: str, role: str = "small", *, from_left: bool = False) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self._mode = Qt.TextElideMode.ElideLeft if from_left else Qt.TextElideMode.ElideRight
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(shortened(text, 1000))
        self.setToolTip(tip(self.text()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, self.fitted())

    def fitted(self) -> str:
        return self.fontMetrics().elidedText(self.text(), self._mode, self.width())


class _Picture(QWidget):
    def __init__(self, icon: str, token: str) -> None:
        super().__init__()
        self._icon, self._token = icon, token
        self.setFixedSize(15, 15)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            theme.draw_icon(painter, self._icon, self._token, QRectF(self.rect()))


def picture(icon: str, token: str = "muted") -> QWidget:
    return _Picture(icon, token)


def show_progress(bar: QProgressBar, text: str) -> None:
    """Work tells how it stands in words. Unless they hold a count, such as "3 of 20", the bar just moves."""
    found = re.search(r"(?<![\d.,])(\d[\d,]{0,14}) of (\d[\d,]{0,14})(?![\d.,]*\d)", text)
    done, total = (int(number.replace(",", "")) for number in found.groups()) if found else (0, 0)
    bar.setMaximum(1000 if total else 0)
    bar.setValue(min(1000, 1000 * done // total) if total else 0)


def say(notice: QLabel, text: str, role: str = "error") -> None:
    """Shows a text in a label that is hidden while there is none."""
    notice.setText(text)
    notice.setVisible(bool(text))
    restyle(notice, "role", role)


def restyle(widget: QWidget, name: str, value: object) -> None:
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        # Only this makes a label take up its new padding.
        QCoreApplication.sendEvent(widget, QEvent(QEvent.Type.StyleChange))


def button(
    text: str, action: Callable[[], object] | None = None, role: str = "", icon: str = ""
) -> QPushButton:
    made = QPushButton(literal(text), autoDefault=False)
    made.setProperty("role", role)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if icon:
        made.setIcon(theme.icon(icon, _INKS.get(role, "muted")))
    if action:
        made.clicked.connect(lambda: action())
    return made


def icon_button(icon: str, name: str, action: Callable[[], object], *, small: bool = False) -> QToolButton:
    made = QToolButton()
    made.setIcon(theme.icon(icon))
    made.setIconSize(QSize(14, 14) if small else QSize(17, 17))
    made.setProperty("role", "small" if small else "")
    made.setToolTip(tip(name))
    made.setAccessibleName(name)
    made.clicked.connect(lambda: action())
    return made


def action_button(action: QAction) -> QToolButton:
    made = QToolButton()
    made.setIconSize(QSize(18, 18))
    made.setDefaultAction(action)
    return made


def menu_button(text: str, fill: Callable[[QMenu], None], role: str = "quiet", icon: str = "") -> QPushButton:
    """`fill` is called each time the menu opens."""
    made = button(text, None, role, icon)
    menu = QMenu(made)

    def show() -> None:
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()
        menu.clear()
        fill(menu)
        menu.popup(made.mapToGlobal(made.rect().bottomLeft()))

    made.clicked.connect(show)
    return made


def add_entry(menu: QMenu, text: str, action: Callable[[], object], icon: str = "") -> QAction:
    entry = menu.addAction(literal(text))
    if icon:
        entry.setIcon(theme.icon(icon))
    entry.triggered.connect(lambda: action())
    return entry


class _ComboBox(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling a form must not change what passes under the pointer."""
        event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Qt would cut a long entry in mid-letter."""
        if self.isEditable() or self.currentIndex() < 0:
            super().paintEvent(event)
            return
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        whole, field = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(whole, option, field, self).width()
        room -= 0 if option.currentIcon.isNull() else option.iconSize.width() + 4
        option.currentText = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideRight, room
        )
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(whole, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)


def combo_box(*, editable: bool = False) -> QComboBox:
    made = _ComboBox(editable=editable, minimumContentsLength=8, insertPolicy=QComboBox.InsertPolicy.NoInsert)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setView(QListView())
    return made


def literal(text: str) -> str:
    """For buttons and menus, where & would mark a shortcut."""
    return text.replace("&", "&&")


def tip(text: str) -> str:
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""


def shortened(text: str, length: int) -> str:
    line = " ".join(text[: 4 * length].split())
    return line if len(line) <= length else f"{line[: length - 1].rstrip()}…"


def row(*items: Item, gap: int = 8, margins: tuple[int, int, int, int] = (0, 0, 0, 0)) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, gap, margins)


def column(*items: Item, gap: int = 8, margins: tuple[int, int, int, int] = (0, 0, 0, 0)) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, gap, margins)


def _filled(box: _Box, items: tuple[Item, ...], gap: int, margins: tuple[int, int, int, int]) -> _Box:
    box.setSpacing(gap)
    box.setContentsMargins(*margins)
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item)
    return box


def frame(layout: QLayout, role: str = "") -> QFrame:
    made = QFrame()
    made.setProperty("role", role)
    made.setLayout(layout)
    return made


def labelled(title: str, field: QWidget, hint: str = "", *beside: QWidget) -> QVBoxLayout:
    """A field under its title. `beside` stands at the end of the title's line."""
    field.setAccessibleName(title)
    heading = row(label(title, "strong", wrap=True), *beside)
    heading.setStretch(0, 1)
    box = column(heading, field, gap=5)
    if hint:
        box.addWidget(label(hint, "hint", wrap=True))
    return box


class Fold(QFrame):
    """Content that is folded away behind its title. `beside` stands at the end of the title's line."""

    def __init__(self, title: str, content: QLayout, *beside: Item) -> None:
        super().__init__()
        self.switch = button(title, lambda: self.set_open(not self.is_open), "quiet")
        self._content = frame(content)
        self.setLayout(column(row(self.switch, None, *beside, gap=0), self._content))
        self.set_open(False)

    @property
    def is_open(self) -> bool:
        return not self._content.isHidden()

    def set_open(self, wanted: bool) -> None:
        self._content.setVisible(wanted)
        self.switch.setIcon(theme.icon("down" if wanted else "right"))
        self.switch.setAccessibleDescription("Open" if wanted else "Folded")

    def set_title(self, title: str) -> None:
        self.switch.setText(literal(title))


def scroll_to(widget: QWidget) -> None:
    """For a widget that may have no place yet. Each level of layouts above it takes one pass."""
    area: QWidget | None = widget
    while area and not isinstance(area, QScrollArea):
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        area = area.parentWidget()
    if isinstance(area, QScrollArea):
        area.ensureWidgetVisible(widget, 0, 40)


def empty(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
