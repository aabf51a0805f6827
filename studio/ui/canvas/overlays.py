"""What floats above the team: the buttons, the notice, and the invitation of an empty canvas."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QRect, Qt, QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QAction
from PySide6.QtWidgets import QFrame

from studio.project.format import MAIN
from studio.ui.canvas.invitation import Invitation
from studio.ui.canvas.telling import selection_in_words
from studio.ui.widgets import action_button, frame, label, row

if TYPE_CHECKING:
    from studio.ui.canvas.view import Canvas


class Overlays(QObject):
    def __init__(self, canvas: "Canvas") -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self._invitation: Invitation | None = None
        self._tools = row(gap=0, margins=(3, 3, 3, 3))
        self._bar = frame(self._tools, "floating")
        self._bar.setParent(canvas)
        self.notice = label(role="notice", wrap=True)
        self.notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.notice.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.notice.setParent(canvas)
        self.notice.hide()
        self._notice_timer = QTimer(self, singleShot=True, interval=6000)
        self._notice_timer.timeout.connect(self.notice.hide)
        canvas.moved.connect(self._arrange)
        canvas.document.changed.connect(self._follow)
        canvas.document.opened.connect(self.notice.hide)

    def add_tools(self, *groups: tuple[QAction, ...]) -> None:
        for group in groups:
            if self._tools.count():
                rule = QFrame()
                rule.setProperty("role", "rule")
                self._tools.addWidget(rule)
            for action in group:
                made = action_button(action)
                made.setProperty("role", "canvas")
                made.setAccessibleName(action.text())
                # The keys of the canvas must go on working after a click here.
                made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
                self._tools.addWidget(made)

    @property
    def tools_area(self) -> QRect:
        return self._bar.geometry()

    def _follow(self) -> None:
        canvas, before = self._canvas, self._canvas.accessibleDescription()
        self._arrange()
        canvas.setAccessibleDescription(words := selection_in_words(canvas.document, canvas.board))
        if canvas.hasFocus() and words != before:
            self._speak(words)

    def _arrange(self) -> None:
        canvas = self._canvas
        self._bar.adjustSize()
        self._bar.move(12, canvas.height() - self._bar.height() - 12)
        is_empty = not canvas.board.cards
        if is_empty and self._invitation is None and canvas.isVisible():
            # A child of the viewport leaves the clicks that miss its buttons to the canvas.
            self._invitation = Invitation(canvas.viewport(), canvas.adder.start, canvas.draft_wanted.emit)
        if self._invitation:
            self._invitation.setVisible(is_empty and not canvas.board.notes)
            self._invitation.drafting.setVisible(canvas.document.team_name == MAIN)
            self._invitation.adjustSize()
            self._invitation.move(
                canvas.rect().adjusted(0, 0, 0, -30).center() - self._invitation.rect().center()
            )

    def announce(self, text: str, beside: QRect | None) -> None:
        notice, room = self.notice, self._canvas.rect().adjusted(10, 10, -10, -10)
        if text and (notice.isHidden() or text != notice.text()):
            self._speak(text)
        notice.setText(text)
        notice.setVisible(bool(text))
        if not text:
            return
        widest = room.width() if beside is None else min(room.width(), 320)
        width = min(widest, notice.fontMetrics().horizontalAdvance(text) + 44)
        area = QRect(room.center().x() - width // 2, room.top(), width, notice.heightForWidth(width))
        if beside is not None:
            above = beside.top() - 8 - area.height()
            x = max(room.left(), min(room.right() - width, beside.center().x() - width // 2))
            area.moveTo(x, above if above >= 0 else min(beside.bottom() + 8, room.bottom() - area.height()))
        notice.setGeometry(area)
        notice.raise_()
        self._notice_timer.start()

    def _speak(self, text: str) -> None:
        if QAccessible.isActive():
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self._canvas, text))
