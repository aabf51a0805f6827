"""Reads and clicks the trace, the log and This run as a person does."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QTextCursor

from studio.ui.trace.bars import fold_area
from studio.ui.trace.log import Log
from studio.ui.trace.this_run import ThisRun
from studio.ui.trace.waterfall import Waterfall


class Tracer:
    def __init__(self, me):
        self.me = me
        self.view, self.log = me.window.findChild(Waterfall), me.window.findChild(Log)
        self.panel = me.window.findChild(ThisRun)

    def rows(self):
        return ["  " * row.depth + row.title for row in self.view.outline.rows]

    def _index(self, title, nth=0):
        return self.view.outline.index(
            [at for at, row in enumerate(self.rows()) if row.strip() == title][nth]
        )

    def spoken(self, title, nth=0):
        """What a screen reader says of a row."""
        return self._index(title, nth).data(Qt.ItemDataRole.AccessibleTextRole)

    def selected(self):
        return [index.data() for index in self.view.selectedIndexes()]

    def _area(self, title, nth):
        self.me.wait_for(lambda: [row.strip() for row in self.rows()].count(title) > nth)
        self.view.scrollTo(self._index(title, nth))
        return self.view.visualRect(self._index(title, nth))

    def click(self, title, nth=0):
        self.me.click(self.view.viewport().mapToGlobal(self._area(title, nth).center()))

    def fold(self, title, nth=0):
        self._area(title, nth)
        row = self.view.outline.rows[self._index(title, nth).row()]
        self.me.wait_for(lambda: row.children)
        self.me.click(self.view.viewport().mapToGlobal(fold_area(row, self._area(title, nth)).center()))

    def click_line(self, text, modifiers=Qt.KeyboardModifier.NoModifier):
        index = self.log.model().index(self.me.log().index(text))
        self.log.scrollTo(index)
        self.me.click(self.log.viewport().mapToGlobal(self.log.visualRect(index).center()), modifiers)

    def side(self):
        side = self.me.window.side
        return side.tabText(side.currentIndex())

    def story(self, with_words=""):
        """Its lines, once it has those words, and without the links that copy."""
        text = self.me.wait_for(lambda: with_words in (text := self.panel.story.toPlainText()) and text)
        return text.replace("\tCopy", "").strip().splitlines()

    def follow(self, words, after=""):
        """Clicks the first link with these words, after some others."""
        self.story(words)
        story = self.panel.story
        start = story.document().find(after) if after else QTextCursor(story.document())
        found = story.document().find(words, start)
        found.setPosition(found.selectionStart() + 1)
        story.setTextCursor(found)
        story.ensureCursorVisible()
        self.me.click(story.viewport().mapToGlobal(story.cursorRect(found).center() + QPoint(1, 0)))

    def cards(self):
        document = self.me.window.document
        return [(document.team_name, document.team.title_of(node)) for node in document.selection.nodes]
