"""Shows how two states of a project differ: on a canvas, and in a list of changes."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFont, QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStackedWidget, QTextEdit, QWidget

from studio.errors import StepError, StudioError
from studio.project.comparing import Change, Comparison, Subject, compare
from studio.project.comparing_words import Pieces, differing
from studio.project.format import MAIN, Project
from studio.runtime.amounts import counted
from studio.runtime.kinds import CATALOGUE
from studio.ui import theme
from studio.ui.dialogs import Dialog, in_background
from studio.ui.keeping.marked_canvas import LOOKS, MarkedCanvas
from studio.ui.keeping.notices import Offer
from studio.ui.widgets import button, column, combo_box, frame, icon_button, label, row, shortened

_ICONS = {"added": "plus", "removed": "minus", "changed": "edit"}


def wrapping_list(name: str) -> QListWidget:
    made = QListWidget()
    made.setAccessibleName(name)
    made.setWordWrap(True)
    made.setIconSize(QSize(15, 15))
    made.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    made.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
    made.setResizeMode(QListWidget.ResizeMode.Adjust)
    return made


class ComparisonView(QStackedWidget):
    def __init__(self) -> None:
        super().__init__()
        self._changes: list[Change] = []
        self._asked = 0
        self.canvas = MarkedCanvas()
        self._teams = combo_box()
        self._teams.setAccessibleName("Team on show")
        self._teams.setMinimumWidth(200)
        self._summary = label(role="strong", wrap=True)
        self._list = wrapping_list("Changes")
        self._detail = QTextEdit(readOnly=True, tabChangesFocus=True)
        self._detail.setAccessibleName("Before and after")
        self._detail.setProperty("role", "before-after")
        self._message = label(role="hint", wrap=True)
        self._message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        legend = [label(f"{sign} {word}", f"mark-{mark}") for mark, (sign, word, _) in LOOKS.items()]
        zooming = (
            icon_button("minus", "Zoom out", partial(self.canvas.zoom_by, 0.8)),
            icon_button("plus", "Zoom in", partial(self.canvas.zoom_by, 1.25)),
            icon_button("fit", "Show the whole team", self.canvas.fit),
        )
        picture = column(
            frame(column(self.canvas, margins=(1, 1, 1, 1)), "compared"),
            row(self._teams, *legend, None, row(*zooming, gap=0)),
        )
        words = frame(column(self._summary, self._list, self._detail))
        words.setFixedWidth(310)
        self.addWidget(frame(column(self._message), "compared"))
        self.addWidget(frame(row(picture, words, gap=14)))
        self._list.currentRowChanged.connect(self._show_change)
        self._teams.activated.connect(lambda: self.canvas.show_team(self._teams.currentData()))
        self.canvas.picked.connect(self._pick)

    def say(self, text: str) -> None:
        self._asked += 1
        self._message.setText(text)
        self.setCurrentIndex(0)

    def compare(self, sides: Callable[[], tuple[Project, Project]]) -> None:
        """`sides` may block. Only the comparison that was asked for last is shown."""
        if self.currentIndex() == 0:
            self.say("Comparing…")
        self._asked += 1
        asked = self._asked

        def failed(error: StudioError | StepError) -> None:
            if asked == self._asked:
                self.say(error.message)

        def done(comparison: Comparison) -> None:
            if asked == self._asked:
                self._show(comparison)

        in_background(self, lambda: compare(*sides(), CATALOGUE), done, failed)

    def _show(self, comparison: Comparison) -> None:
        self._list.clear()
        self._changes, teams = comparison.changes, comparison.overlay.teams
        self.setCurrentIndex(1)
        self.canvas.show_comparison(comparison)
        counts = Counter(change.team for change in self._changes)
        self._teams.clear()
        for team in teams:
            amount = counted(counts[team], "change") if counts[team] else "no changes"
            self._teams.addItem(f"{shortened(team, 30)}: {amount}", team)
        self._teams.setCurrentIndex(max(0, self._teams.findData(MAIN)))
        self._teams.setVisible(len(teams) > 1)
        self._summary.setText(counted(len(self._changes), "change") if self._changes else "No differences")
        self._detail.clear()
        self._detail.setVisible(bool(self._changes))
        for change in self._changes:
            _, word, token = LOOKS[change.mark]
            where = f", in {shortened(change.team, 30)}" if change.team and change.team != MAIN else ""
            text = f"{word} · {shortened(change.text, 120)}{where * (not change.text.startswith('Team “'))}"
            self._list.addItem(QListWidgetItem(theme.icon(_ICONS[change.mark], token), text))
        self._list.setCurrentRow(0)

    def _pick(self, subject: Subject) -> None:
        for at, change in enumerate(self._changes):
            if change.team == self.canvas.team and subject in change.subjects:
                self._list.setCurrentRow(at)
                return

    def _show_change(self, at: int) -> None:
        if at < 0:
            return
        change = self._changes[at]
        if change.team:
            self._teams.setCurrentIndex(self._teams.findData(change.team))
            self.canvas.show_team(change.team)
        self.canvas.point_at(change.subjects)
        self._detail.clear()
        cursor = QTextCursor(self._detail.document())
        if change.mark == "changed" and (change.before or change.after):
            before, after = differing(change.before, change.after)
            _write(cursor, "Before", before, "danger")
            _write(cursor, "After", after, "good")
        else:
            rest = f"\n{change.before or change.after}".rstrip()
            _write(cursor, LOOKS[change.mark][1], [(change.text + rest, False)], "")


def _write(cursor: QTextCursor, heading: str, pieces: Pieces, token: str) -> None:
    """What goes is struck out, and what comes is underlined, so that colour is not the only sign."""
    title, plain, marked, spaced = QTextCharFormat(), QTextCharFormat(), QTextCharFormat(), QTextBlockFormat()
    title.setFontWeight(QFont.Weight.DemiBold)
    marked.setBackground(theme.colour(token, 0.22))
    marked.setFontStrikeOut(heading == "Before")
    marked.setFontUnderline(heading == "After")
    spaced.setTopMargin(10)
    if not cursor.atStart():
        cursor.insertBlock(spaced, title)
    cursor.insertText(heading, title)
    cursor.insertBlock(QTextBlockFormat(), plain)
    for text, differs in pieces or [("(nothing)", False)]:
        cursor.insertText(text, marked if differs else plain)


class WideDialog(Dialog):
    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent, title, 900)
        self.setSizeGripEnabled(True)

    def fit(self) -> None:
        room = (self.parentWidget() or self).size()
        self.resize(min(1320, room.width() - 60), min(690, room.height() - 40))


class ComparisonDialog(WideDialog):
    def __init__(
        self, parent: QWidget, title: str, before: Project, after: Project, offers: Sequence[Offer] = ()
    ) -> None:
        super().__init__(parent, title)
        view = ComparisonView()
        buttons = [button(name, partial(self._choose, action)) for name, action in offers]
        self.arrange(label(title, "title"), view, buttons=[None, button("Close", self.reject), *buttons])
        view.compare(lambda: (before, after))

    def _choose(self, action: Callable[[], object]) -> None:
        self.accept()
        action()
