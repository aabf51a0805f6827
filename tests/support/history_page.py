"""What a person sees and does on the History page."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTextEdit

from tests.support.person import PLAIN


def cells(me, *titles, table="Past runs"):
    """The texts under these headings, row by row. None while the table is not on show."""
    try:
        model = me.find(table, me.window).model()
    except ValueError:
        return None
    columns = [_column(model, title) for title in titles]
    rows = [tuple(model.index(row, at).data() for at in columns) for row in range(model.rowCount())]
    return [row[0] for row in rows] if len(titles) == 1 else rows


def _column(model, title):
    return [
        model.headerData(at, Qt.Orientation.Horizontal).rstrip(" ↑↓") for at in range(model.columnCount())
    ].index(title)


def expect(me, seen, wanted):
    """Waits for it, and fails with what was there instead."""

    def check():
        assert seen() == wanted

    me.qtbot.waitUntil(check, timeout=30_000)


def expect_questions(me, *questions):
    expect(me, lambda: cells(me, "Question"), list(questions))


def expect_words(me, words):
    def check():
        assert words in me.sees()

    me.qtbot.waitUntil(check, timeout=30_000)


def row_of(me, question):
    me.wait_for(lambda: question in (cells(me, "Question") or ()))
    table = me.find("Past runs")
    index = table.model().index(cells(me, "Question").index(question), 2)
    return table.viewport().mapToGlobal(table.visualRect(index).center())


def select(me, question, modifiers=PLAIN):
    me.click(row_of(me, question), modifiers)


def sort_by(me, title, table="Past runs"):
    header = me.find(table).horizontalHeader()
    point = header.rect().center()
    point.setX(header.sectionViewportPosition(_column(header.model(), title)) + 30)
    me.click(header.mapToGlobal(point))


def preview(me):
    boxes = me.find("Preview of the run").findChildren(QTextEdit)
    return [box.toPlainText() for box in boxes if box.isVisible()]
