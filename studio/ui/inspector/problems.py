"""The list of a project's problems. A click goes to the place, and a click on its fix applies that."""

from collections.abc import Callable

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QKeyEvent, QMouseEvent, QPainter, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from studio.project.format import MAIN
from studio.project.in_words import team_title
from studio.project.problem import Problem
from studio.ui import theme
from studio.ui.document import Document
from studio.ui.inspector.notices import apply_fix, fix_words
from studio.ui.widgets import shortened

_SHOWN = 200
_MOST_FIXES = 30
"""Looking for one may mean walking the whole team."""
_ICON, _FIX = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1
_INKS = {"error": "danger", "warning": "warning", "done": "good"}
_INDENT, _MARGIN, _BUTTON = 30, 6, 22
_Index = QModelIndex | QPersistentModelIndex


class Problems(QListWidget):
    def __init__(self, document: Document, go_to: Callable[[Problem], None]) -> None:
        super().__init__()
        self.setAccessibleName("Problems")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setItemDelegate(_Row(self))
        self._document, self._go_to = document, go_to
        self._shown: list[tuple[Problem, str]] = []
        self._visited: tuple[int, Problem] | None = None
        self._is_second_click = False
        self.itemClicked.connect(lambda item: self._visit(self.row(item)))
        self.itemActivated.connect(lambda item: self._visit(self.row(item)))
        document.checked.connect(self._fill_if_seen)

    def step(self, by: int) -> None:
        """To the next problem or the one before. After one that has been fixed comes what took its place."""
        self._document.check_now()
        self._fill()
        if not (problems := [problem for problem, _ in self._shown]):
            return
        at, last = self._visited or (0, None)
        at = problems.index(last) + by if last in problems else at + min(by, 0)
        self.setCurrentRow(at % len(problems))
        self._visit(at % len(problems))

    def _visit(self, at: int) -> None:
        if at < len(self._shown):
            self._visited = (at, self._shown[at][0])
            self._go_to(self._shown[at][0])

    def _fix(self, at: int) -> bool:
        if not 0 <= at < len(self._shown) or not self._shown[at][1]:
            return False
        apply_fix(self._document, self._shown[at][0])
        return True

    def _fill_if_seen(self) -> None:
        """Looking for fixes takes time, which a list that nobody sees need not."""
        if self.isVisible() and self._document.is_checked:
            self._fill()

    def _fill(self) -> None:
        problems = self._document.problems
        shown = [
            (problem, fix_words(self._document, problem) if at < _MOST_FIXES else "")
            for at, problem in enumerate(problems[:_SHOWN])
        ]
        if shown == self._shown and self.count() and len(problems) < _SHOWN:
            return
        self._shown, current = shown, self.currentRow()
        self.clear()
        for problem, fix in shown:
            where = "" if problem.team in (None, MAIN) else f"In “{team_title(problem.team)}”: "
            self._add(problem.severity, where + shortened(problem.words, 600), fix)
        if not problems:
            self._add("done", "No problems. The team is ready to run.")
        elif len(problems) > _SHOWN:
            self._add("more", f"And {len(problems) - _SHOWN:,} more, which show as these are dealt with.")
        if self.hasFocus():
            self.setCurrentRow(min(current, self.count() - 1))

    def _add(self, icon: str, text: str, fix: str = "") -> None:
        item = QListWidgetItem(text)
        item.setData(_ICON, icon)
        item.setData(_FIX, fix)
        item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, f"{icon}." + f" Space: {fix}" * bool(fix))
        self.addItem(item)

    def fix_area(self, at: int) -> QRect:
        return _button_in(self.visualItemRect(self.item(at)), self.item(at).data(_FIX))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._fill_if_seen()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Qt by itself would leave the rows overlapping until the resizing has paused."""
        super().resizeEvent(event)
        self.doItemsLayout()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        at, is_left = self.indexAt(point).row(), event.button() == Qt.MouseButton.LeftButton
        is_second, self._is_second_click = self._is_second_click, False
        is_on_fix = is_left and at >= 0 and self.fix_area(at).contains(point)
        if not is_second and not (is_on_fix and self._fix(at)):
            super().mouseReleaseEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Its second half must not apply the fix that has moved under the pointer."""
        self._is_second_click = True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not (event.key() == Qt.Key.Key_Space and self._fix(self.currentRow())):
            super().keyPressEvent(event)


def _button_font() -> QFont:
    return theme.font(12, QFont.Weight.Medium)


def _button_in(area: QRect, words: str) -> QRect:
    width = min(QFontMetrics(_button_font()).horizontalAdvance(words) + 20, area.width() - _INDENT - _MARGIN)
    return QRect(area.left() + _INDENT, area.bottom() - _MARGIN - _BUTTON, width * bool(words), _BUTTON)


class _Row(QStyledItemDelegate):
    def __init__(self, problems: Problems) -> None:
        super().__init__(problems)
        self._problems = problems

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        # Room is left for a scroll bar, whose coming would otherwise change the heights that brought it.
        room = QRect(0, 0, self._problems.width() - _INDENT - _MARGIN - 12, 10_000)
        text = QFontMetrics(theme.font(12)).boundingRect(room, Qt.TextFlag.TextWordWrap, index.data())
        return QSize(0, text.height() + 2 * _MARGIN + (_BUTTON + 5) * bool(index.data(_FIX)))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        area, icon = QRect(option.rect), index.data(_ICON)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        is_current = option.state & QStyle.StateFlag.State_Selected
        if is_current or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("accent_soft" if is_current else "hover"))
            painter.drawRoundedRect(area, 6, 6)
        theme.draw_icon(
            painter, icon, _INKS.get(icon, "muted"), QRectF(area.x() + 7, area.y() + _MARGIN, 16, 16)
        )
        painter.setFont(theme.font(12))
        painter.setPen(theme.colour("text"))
        painter.drawText(area.adjusted(_INDENT, _MARGIN, -_MARGIN, 0), Qt.TextFlag.TextWordWrap, index.data())
        if words := index.data(_FIX):
            shape = _button_in(area, words)
            painter.setPen(theme.colour("outline"))
            painter.setBrush(theme.colour("card"))
            painter.drawRoundedRect(QRectF(shape).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
            painter.setFont(_button_font())
            painter.setPen(theme.colour("accent_text"))
            line = painter.fontMetrics().elidedText(words, Qt.TextElideMode.ElideRight, shape.width() - 12)
            painter.drawText(shape, Qt.AlignmentFlag.AlignCenter, line)
