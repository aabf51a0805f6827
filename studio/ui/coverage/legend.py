"""The note on the canvas that says how much the cases cover, and what the marks mean."""

from collections.abc import Callable, Sequence

from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QShowEvent
from PySide6.QtWidgets import QFrame

from studio.ui.canvas.view import Canvas
from studio.ui.widgets import button, column, icon_button, label, row, say

_WIDTH, _LEAST_WIDTH, _FOR_THE_MINIMAP = 430, 340, 204
_KEY = "Question marks show where no case goes."
_Do = Callable[[], object]


class Legend(QFrame):
    def __init__(self, canvas: Canvas, *, close: _Do, go_on: _Do, replay: _Do, show_tests: _Do) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self.setProperty("role", "floating")
        self.setAccessibleName("Uncovered routes")
        self._heading, self._notes = label(role="strong", wrap=True), label(wrap=True)
        self._next, self._replay = button("Next", go_on, "link"), button("Replay", replay, "link")
        self._next.setAccessibleName("Go to the next uncovered route")
        self._replay.setAccessibleName("Replay the cases")
        self._tests = button("Go to Tests", show_tests, "link")
        hide = icon_button("close", "Hide uncovered routes", close, small=True)
        top = row(self._heading, self._next, self._replay, self._tests, hide, gap=0)
        top.setStretch(0, 1)
        self.setLayout(column(top, self._notes, gap=0, margins=(10, 3, 5, 6)))
        canvas.moved.connect(self._place)

    def tell(
        self, heading: str, notes: Sequence[str], *, has_marks: bool = False, can_replay: bool = False
    ) -> None:
        self._heading.setText(heading)
        say(self._notes, " ".join([*[_KEY] * has_marks, *notes]), "hint")
        self._next.setVisible(has_marks)
        self._replay.setVisible(can_replay)
        self._tests.setVisible(bool(notes) and not (has_marks or can_replay))
        if (words := " ".join([heading, *notes])) != self.accessibleDescription():
            self.setAccessibleDescription(words)
            if QAccessible.isActive():
                QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, words))
        self._place()

    def showEvent(self, event: QShowEvent) -> None:
        self._place()

    def _place(self) -> None:
        """Beside the canvas's buttons, where a team that is shown whole leaves room, or else above them."""
        canvas, tools = self._canvas, self._canvas.overlays.tools_area
        left, bottom = tools.right() + 10, tools.bottom() + 1
        if (width := min(_WIDTH, canvas.width() - left - _FOR_THE_MINIMAP)) < _LEAST_WIDTH:
            left, bottom, width = tools.left(), tools.top() - 8, min(_WIDTH, canvas.width() - 24)
        # Before it has been shown, Qt may know no height for a width.
        height = max(self.heightForWidth(width), self.minimumSizeHint().height())
        self.setGeometry(left, bottom - height, width, height)
