"""The source beside an approval: its real page or its text, at the quotation of the chosen value."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QTimer
from PySide6.QtGui import QImage, QKeySequence, QShortcut, QTextCursor
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QStackedWidget, QTextEdit

from studio.errors import StepError, StudioError
from studio.nodes.passages import Passage
from studio.ui import theme
from studio.ui.approvals.keys import give_keys
from studio.ui.approvals.page_view import PageView
from studio.ui.approvals.papers import Paper, Sought, locate, stretches_of
from studio.ui.approvals.words import name_of
from studio.ui.dialogs import in_background
from studio.ui.text_boxes import set_any_text
from studio.ui.widgets import Elided, button, column, combo_box, frame, icon_button, label, row, say, tip

_MOST_SHOWN = 200_000
"""Characters, around the quotation. Qt lays a text out on the window's thread."""
_READERS = {"ocr": "Recognised text", "model": "Read by a model"}
_MAY_BE_WRONG = "This text was recognised from a picture, and may hold mistakes. The page is what counts."


class _Wish(NamedTuple):
    paper: Paper
    page: int = 1
    sought: Sought | None = None
    seeks: bool = False
    """The quotation decides the paper and the page."""


class _View(NamedTuple):
    wish: _Wish
    pages: int
    passage: Passage | None
    pixels: int
    picture: QImage | None = None
    marks: Sequence[Sequence[float]] = ()
    trouble: str = ""


def _worked_out(papers: Sequence[Paper], wish: _Wish, pixels: int, last: _View | None) -> _View:
    paper, page, sought, _ = wish
    passage = None
    if sought and wish.seeks and (found := locate(papers, sought)):
        paper, passage = found
        page = passage.page or 1
    elif sought:
        passage = paper.passage(sought)
    page = max(1, min(page, paper.pages))
    view = _View(_Wish(paper, page, sought), paper.pages, passage, pixels)
    if not paper.pages:
        return view
    from studio.documents.pages import picture_of
    from studio.documents.spots import areas_of

    is_drawn = last and last.wish[:2] == (paper, page) and last.pixels == pixels
    is_here = passage and page - (passage.page or 1) in range(1 + passage.place.startswith("pages"))
    try:
        picture = last.picture if last and is_drawn else None
        picture = picture or QImage.fromData(picture_of(paper.data, page, pixels))
        marks = areas_of(paper.data, page, partial(stretches_of, sought)) if sought and is_here else ()
    except StudioError as error:
        return view._replace(trouble=error.message)
    unmarked = "The words cannot be marked on this page. They are marked under Text."
    return view._replace(picture=picture, marks=marks, trouble=unmarked * bool(is_here and not marks))


class SourcePane(QFrame):
    """One thread at a time searches and draws, for the latest wish."""

    def __init__(self, papers: Sequence[Paper]) -> None:
        super().__init__()
        self._papers, self._wish = papers, _Wish(papers[0])
        self._view: _View | None = None
        self._is_working = self._is_behind = self._prefers_text = False
        self._shown_text: tuple[Paper, int] | None = None
        self._files = combo_box()
        # Left out of the layout and without a parent, it would outlive the pane and keep its documents.
        self._files.setParent(self)
        self._files.setVisible(len(papers) > 1)
        self._files.setAccessibleName("File")
        self._files.addItems([name_of(paper.name, 100) for paper in papers])
        self._files.activated.connect(lambda at: self._ask_for(_Wish(papers[at])))
        self._badge, self._notice = label(role="badge"), label(wrap=True)
        self._badge.setToolTip(tip(_MAY_BE_WRONG))
        self._ways = [
            button(name, partial(self._prefer, name == "Text"), "page") for name in ("Picture", "Text")
        ]
        self.page = PageView()
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.text.setAccessibleName("Text of the source")
        self._stack = QStackedWidget()
        self._stack.addWidget(self.page)
        self._stack.addWidget(self.text)
        self._count = label(role="small")
        steering = []
        for icon, name, keys, action in (
            ("left", "Previous page", "Alt+PgUp", partial(self._turn, -1)),
            ("right", "Next page", "Alt+PgDown", partial(self._turn, 1)),
            ("minus", "Zoom out", "Ctrl+-", partial(self.page.zoom_by, -1)),
            ("plus", "Zoom in", "Ctrl++", partial(self.page.zoom_by, 1)),
        ):
            steering.append(one := icon_button(icon, name, action))
            give_keys(one, keys, name)
        QShortcut(QKeySequence("Ctrl+="), self, steering[-1].click)
        self._back, self._on, *zooms = steering
        self._steering = frame(row(self._back, self._count, self._on, None, *zooms, gap=4))
        heading = self._files if len(papers) > 1 else Elided(self._files.currentText(), "strong")
        top = row(heading, self._badge, *self._ways, gap=4)
        top.setStretch(0, 1)
        self.setLayout(column(top, self._stack, self._notice, self._steering, gap=6))
        for later in (self._badge, self._notice, self._steering, *self._ways):
            later.hide()
        self._soon = QTimer(self, singleShot=True, interval=60)
        self._soon.timeout.connect(self._work)
        self.page.resized.connect(self._soon.start)
        self._soon.start()

    def show_quotation(self, sought: Sought | None) -> None:
        sought = sought if sought and sought.evidence.quotation else None
        self._ask_for(self._wish._replace(sought=sought, seeks=sought is not None))

    def _turn(self, by: int) -> None:
        self._ask_for(self._wish._replace(page=self._wish.page + by, seeks=False))

    def _prefer(self, text: bool) -> None:
        self._prefers_text = text
        if self._view:
            self._show(self._view)

    def _ask_for(self, wish: _Wish) -> None:
        self._wish = wish
        self._work()

    def _work(self) -> None:
        self._is_behind = self._is_working
        if not self._is_working:
            self._is_working = True
            work = partial(_worked_out, self._papers, self._wish, self.page.wanted_pixels, self._view)
            in_background(self, work, self._take, self._failed)

    def _failed(self, error: StudioError | StepError) -> None:
        self._is_working = False
        say(self._notice, error.message)

    def _take(self, view: _View) -> None:
        self._is_working = False
        if self._is_behind:
            self._work()
        else:
            self._wish = view.wish
            self._show(view)

    def _show(self, view: _View) -> None:
        last, self._view, (paper, page, sought, _) = self._view, view, view.wish
        as_text = self._prefers_text or not view.pages
        self._files.setCurrentIndex(self._papers.index(paper))
        say(self._badge, _READERS.get(str(paper.read_by), ""), "badge")
        say(self._notice, "" if as_text else view.trouble, "hint")
        for one, is_on in zip(self._ways, (not as_text, as_text), strict=True):
            one.setVisible(bool(view.pages))
            one.setCheckable(True)
            one.setChecked(is_on)
        self._steering.setVisible(not as_text)
        self._count.setText(f"Page {page:,} of {view.pages:,}")
        self._back.setEnabled(page > 1)
        self._on.setEnabled(page < view.pages)
        self._stack.setCurrentIndex(as_text)
        is_new = not last or last.wish[:2] != (paper, page) or bool(view.marks and last.wish.sought != sought)
        self.page.show_page(view.picture or QImage(), view.marks, is_new=is_new)
        if as_text:
            self._show_text(paper, view.passage)

    def _show_text(self, paper: Paper, passage: Passage | None) -> None:
        half, kept = _MOST_SHOWN // 2, self._shown_text
        first = kept[1] if kept and kept[0] is paper else 0
        if passage and not first <= passage.start <= passage.end <= first + _MOST_SHOWN:
            first = max(0, passage.start - half)
        part = paper.text[first : first + _MOST_SHOWN]
        if kept != (paper, first):
            self._shown_text = paper, first
            set_any_text(self.text, part)
        if len(paper.text) > len(part):
            words = f"These are characters {first + 1:,} to {first + len(part):,} of {len(paper.text):,}."
            say(self._notice, words, "hint")
        marks = []
        if passage:
            # Qt counts in UTF-16 units, and takes a Windows line end for one.
            start, end = (
                len(part[: at - first].replace("\r\n", "\n").encode("utf-16-le", "replace")) // 2
                for at in (passage.start, passage.end)
            )
            cursor = self.text.textCursor()
            cursor.setPosition(start)
            self.text.setTextCursor(cursor)
            self.text.centerCursor()
            cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
            marks.append(mark := QTextEdit.ExtraSelection())
            mark.cursor = cursor
            mark.format.setBackground(theme.colour("accent", 0.3))
        self.text.setExtraSelections(marks)
