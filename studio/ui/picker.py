"""A pop-up list that narrows as one types. Return or a click chooses, and Escape gives up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import (
    QEvent,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QRectF,
    QSize,
    Qt,
)
from PySide6.QtGui import QFont, QFontMetrics, QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from studio.ui import theme
from studio.ui.widgets import column, label, shortened

_ROW = 32
_ROWS_SHOWN = 10
_MOST_LISTED = 200
_STEERING = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
_Index = QModelIndex | QPersistentModelIndex


@dataclass(frozen=True)
class Choice:
    text: str
    do: Callable[[], object]
    icon: str = ""
    """One that is named after a kind of node has that kind's colour."""
    detail: str = ""
    """Follows the text, in a quieter colour. It is searched too."""
    aside: str = ""
    """Stands at the right edge, as a shortcut does."""
    keywords: str = ""
    """Searched, and not shown."""


def ranked(choices: Sequence[Choice], typed: str) -> list[Choice]:
    """Those that have every word. The nearer to its text, the earlier a choice comes."""
    words = typed.casefold().split()
    phrase = " ".join(words)

    def rank(choice: Choice) -> tuple[bool, ...]:
        text = choice.text.casefold().rstrip("…")
        return text != phrase, not text.startswith(phrase), not all(word in text for word in words)

    def fits(choice: Choice) -> bool:
        everything = f"{choice.text} {choice.detail} {choice.keywords}".casefold()
        return all(word in everything for word in words)

    return sorted(filter(fits, choices), key=rank) if words else list(choices)


class Picker(QFrame):
    def __init__(
        self, parent: QWidget, prompt: str, choices: Sequence[Choice], at: QPoint | None = None
    ) -> None:
        """It opens at once: at a point on the screen, or else at the top of the window."""
        super().__init__(parent.window(), Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setProperty("role", "popup")
        self._choices = choices
        self.shown: list[Choice] = []
        self._search = QLineEdit(placeholderText=prompt)
        self._search.setAccessibleName(prompt)
        self._list = QListWidget()
        self._list.setAccessibleName("Choices")
        self._list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._list.setItemDelegate(_Row(self))
        self._list.setMinimumHeight(_ROW)
        self._list.setMouseTracking(True)
        self._nothing = label("Nothing matches. Try fewer words.", "hint")
        self._nothing.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(column(self._search, self._list, self._nothing, gap=6, margins=(8, 8, 8, 8)))
        self._search.textChanged.connect(self._narrow)
        self._search.returnPressed.connect(self._choose)
        self._search.installEventFilter(self)
        self._list.itemClicked.connect(self._choose)
        self._narrow("")
        self._open(parent.window(), at)

    def _open(self, window: QWidget, at: QPoint | None) -> None:
        self.setFixedWidth(420 if at else 560)
        size = self.size()
        at = at or window.mapToGlobal(QPoint((window.width() - size.width()) // 2, 84))
        room = QRect(window.mapToGlobal(QPoint(0, 0)), window.size()).adjusted(8, 8, -8, -8)
        self.move(
            max(room.left(), min(at.x(), room.right() - size.width())),
            max(room.top(), min(at.y(), room.bottom() - size.height())),
        )
        self.show()
        self._search.setFocus()

    def _narrow(self, typed: str) -> None:
        self.shown = ranked(self._choices, typed)[:_MOST_LISTED]
        self._list.clear()
        for choice in self.shown:
            item = QListWidgetItem(shortened(choice.text, 200))
            item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, shortened(choice.detail, 200))
            self._list.addItem(item)
        self._list.setCurrentRow(0)
        self.setFixedHeight(56 + _ROW * max(1, min(_ROWS_SHOWN, len(self.shown))))
        self._list.setVisible(bool(self.shown))
        self._nothing.setVisible(not self.shown)

    def _choose(self) -> None:
        if self.shown:
            choice = self.shown[self._list.currentRow()]
            self.close()
            choice.do()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() in _STEERING:
            QApplication.sendEvent(self._list, event)
            return True
        return False


class _Row(QStyledItemDelegate):
    def __init__(self, picker: Picker) -> None:
        super().__init__(picker)
        self._picker = picker

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return QSize(0, _ROW)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        choice, area = self._picker.shown[index.row()], QRect(option.rect)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        is_current = option.state & QStyle.StateFlag.State_Selected
        if is_current or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("accent_soft" if is_current else "hover"))
            painter.drawRoundedRect(area, 6, 6)
        if choice.icon:
            theme.draw_icon(painter, choice.icon, choice.icon, QRectF(area.x() + 9, area.y() + 8, 16, 16))
        area.adjust(34, 0, -10, 0)
        painter.setFont(theme.font(12))
        painter.setPen(theme.colour("muted"))
        painter.drawText(area, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, choice.aside)
        area.setRight(area.right() - painter.fontMetrics().horizontalAdvance(choice.aside) - 10)
        for text, font, token in (
            (choice.text, theme.font(13, QFont.Weight.Medium), "text"),
            (choice.detail, theme.font(12), "muted"),
        ):
            metrics = QFontMetrics(font)
            line = metrics.elidedText(shortened(text, 200), Qt.TextElideMode.ElideRight, area.width())
            painter.setFont(font)
            painter.setPen(theme.colour(token))
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, line)
            area.setLeft(area.left() + metrics.horizontalAdvance(line) + 10)
