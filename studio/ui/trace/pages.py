"""Lays a step's story out as one selectable text. Words go in through a cursor, so none is ever markup."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from PySide6.QtGui import QFont, QTextBlockFormat, QTextCharFormat, QTextCursor, QTextDocument, QTextOption

from studio.runtime.amounts import counted
from studio.runtime.telling.parts import Bundle, Chapter, Part, labelled
from studio.ui import theme
from studio.ui.approvals.unseen import unturned
from studio.ui.widgets import shortened

PAGE = 50
"""Chapters at a time. As many parts of one chapter or bundle stand open at most."""
_PADDING = 7
_HANGING = 32
_GROUNDS = {"good": "good_soft", "warning": "warning_soft", "danger": "danger_soft"}
_BRIEF = ("end", "arrived")
"""These chapters leave room on the screen for what follows them."""


class Box(NamedTuple):
    first: int
    last: int
    """The numbers of its blocks."""
    token: str


class Icon(NamedTuple):
    block: int
    left: int
    name: str
    token: str = "muted"


@dataclass
class Doings:
    """What the links do."""

    fold: Callable[[str, bool], object]
    copy: Callable[[Part], object]
    enlarge: Callable[[str, Part], object]
    follow: Callable[[str], object]
    turn: Callable[[int], object]


@dataclass
class Page:
    """It fills the document, and keeps what the view paints around the text and what the links mean."""

    document: QTextDocument
    width: float
    folds: dict[str, bool]
    doings: Doings
    boxes: list[Box] = field(default_factory=list)
    icons: list[Icon] = field(default_factory=list)
    links: dict[str, Callable[[], object]] = field(default_factory=dict)
    headings: dict[str, int] = field(default_factory=dict)

    def write(self, story: Sequence[Chapter], start: int) -> None:
        self._cursor = QTextCursor(self.document)
        self._cursor.beginEditBlock()
        if start:
            self._block(top=8)
            self._link(f"Show the {counted(start, 'event')} before", "before", partial(self.doings.turn, -1))
        for chapter in story[start : start + PAGE]:
            self._chapter(chapter)
        if (rest := len(story) - start - PAGE) > 0:
            self._block(top=12)
            self._link(f"Show the {counted(rest, 'event')} after", "after", partial(self.doings.turn, 1))
        self._block()
        self._cursor.endEditBlock()

    def _block(self, *, top: int = 0, bottom: int = 0, left: int = 0, right: int = 0) -> int:
        shape = QTextBlockFormat()
        shape.setTopMargin(top)
        shape.setBottomMargin(bottom)
        shape.setLeftMargin(left)
        shape.setRightMargin(right)
        shape.setTabPositions(
            [QTextOption.Tab(self.width - left - 2, QTextOption.TabType.RightTab)] * (not right)
        )
        if self._cursor.position():
            self._cursor.insertBlock(shape, QTextCharFormat())
        else:
            self._cursor.setBlockFormat(shape)
        return self._cursor.blockNumber()

    def _words(self, text: str, size: int, token: str, *, bold: bool = False, link: str = "") -> None:
        look = QTextCharFormat()
        look.setFont(theme.font(size, QFont.Weight.DemiBold if bold else QFont.Weight.Normal))
        look.setForeground(theme.colour(token))
        if link:
            look.setAnchor(True)
            look.setAnchorHref(f"#{link}")
        self._cursor.insertText(unturned(text), look)

    def _link(
        self, text: str, name: str, do: Callable[[], object], size: int = 11, token: str = "accent_text"
    ) -> None:
        self._words(text, size, token, bold=token != "accent_text", link=name)
        self.links[name] = do

    def _folding(self, text: str, name: str, chapter: Chapter | None = None) -> bool:
        """A chapter's or a part's heading, which folds what is beneath it. Returns whether that is shown."""
        is_open = self.folds.get(name, chapter is not None and not chapter.folded)
        fold = partial(self.doings.fold, name, not is_open)
        block = self._block(top=20, left=_HANGING) if chapter else self._block(top=6, left=15)
        self.icons.append(Icon(block, 0, "down" if is_open else "right"))
        if chapter:
            ink = "danger" if chapter.tone == "danger" else "text"
            self.icons.append(Icon(block, 14, chapter.icon, ink))
            self._link(text, name, fold, 13, ink)
        else:
            self._link(text, name, fold, 11, "muted")
        return is_open

    def _chapter(self, chapter: Chapter) -> None:
        is_open = self._folding(shortened(chapter.title, 120), chapter.key, chapter)
        self.headings[chapter.key] = self._cursor.blockNumber()
        first = chapter.parts[0] if chapter.parts else None
        if chapter.leads_to:
            self._words("\t", 11, "muted")
            self._link("Go to it", f"{chapter.key}-go", partial(self.doings.follow, chapter.leads_to))
        elif is_open and isinstance(first, Part) and not first.label:
            self._offer_copy(first, f"{chapter.key}-0")
        if chapter.facts:
            self._block(left=_HANGING)
            self._words(chapter.facts, 11, "muted")
        if is_open:
            self._parts(chapter, chapter.parts, chapter.key)

    def _parts(self, chapter: Chapter, parts: Sequence[Part | Bundle], key: str) -> None:
        for at, part in enumerate(parts):
            name, heading = f"{key}-{at}", shortened(part.label, 120)
            if isinstance(part, Bundle):
                if self._folding(heading, name):
                    self._parts(chapter, part.parts, name)
                continue
            if part.folded or at < len(parts) - PAGE:
                if not self._folding(heading, name):
                    continue
            elif part.label:
                self._block(top=6)
                self._words(heading, 11, "muted", bold=True)
            if part.label:
                self._offer_copy(part, name)
            self._box(chapter, part, name)

    def _offer_copy(self, part: Part, name: str) -> None:
        self._words("\t", 11, "muted")
        self._link("Copy", f"{name}-copy", partial(self.doings.copy, part))

    def _box(self, chapter: Chapter, part: Part, name: str) -> None:
        is_brief = (chapter.key in _BRIEF or chapter.leads_to) and part.tone != "danger"
        characters, lines = (320, 7) if is_brief else (1200, 24)
        shown: list[tuple[str, str]] = []
        is_cut = False
        for label, text in labelled(part.value):
            is_cut = characters <= 0 or lines <= 0
            if is_cut:
                break
            kept = text[:characters].splitlines(keepends=True)[:lines]
            is_cut = len(start := "".join(kept)) < len(text)
            rows = (start.rstrip() + "…" if is_cut else start).splitlines() or [""]
            shown += zip([shortened(label, 120), *[""] * len(rows)], rows, strict=False)
            characters, lines = characters - len(label) - len(start), lines - len(rows)
            if is_cut:
                break
        first = self._cursor.blockNumber() + 1
        for at, (label, text) in enumerate(shown):
            is_last = at == len(shown) - 1 and not is_cut
            self._block(
                top=8 * (at == 0) or 2 * bool(label), bottom=10 * is_last, left=_PADDING, right=_PADDING
            )
            self._words(f"{label}: " * bool(label), 12, "muted")
            is_quiet = part.tone == "quiet" or part.value == ""
            self._words("(empty)" if part.value == "" else text, 12, "muted" if is_quiet else "text")
        if is_cut:
            self._block(top=2, bottom=10, left=_PADDING, right=_PADDING)
            size = f" {counted(len(part.value), 'character')}" if isinstance(part.value, str) else ""
            title = " › ".join(filter(None, (chapter.title, part.label)))
            self._link(f"Show all{size}", f"{name}-all", partial(self.doings.enlarge, title, part))
        self.boxes.append(Box(first, self._cursor.blockNumber(), _GROUNDS.get(part.tone, "hover")))
