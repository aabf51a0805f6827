"""Puts the lines of a PDF's page in reading order, and groups them into paragraphs."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median
from typing import Any, NamedTuple

from pypdfium2 import raw

BROKEN_WORD = "\ufffe"
"""PDFium puts this for a hyphen at the end of a line, and joins the next line on."""

_LEAST_COLUMN_LINES = 4


class Line(NamedTuple):
    text: str
    size: float
    top: float
    """Of its first letter. It counts upwards."""
    last_top: float
    """Of its last letter, which is lower if a broken word has joined two lines."""


class _Span(NamedTuple):
    text: str
    start: int
    """In the page's text, counted in UTF-16 as PDFium does."""

    @property
    def end(self) -> int:
        return self.start + len(self.text.encode("utf-16-le")) // 2


def lines_of(page: Any) -> list[Line]:
    """Files nearly always hold their text in reading order. The exception is columns written line by line."""
    spans, start = [], 0
    for text in page.get_text_range(errors="replace").split("\r\n"):
        if text.strip():
            spans.append(_Span(text.strip(), start + len(text) - len(text.lstrip())))
        start = _Span(text, start).end + 2
    ordered: list[_Span] = []
    for divided, group in groupby(
        ((span, _halves(page, span)) for span in spans), lambda pair: bool(pair[1])
    ):
        whole, halves = zip(*group, strict=True)
        if divided and _are_columns(halves):
            ordered += [half[side] for side in (0, 1) for half in halves]
        else:
            ordered += whole
    return [_line(page, span) for span in ordered]


def paragraphs_of(lines: list[Line]) -> Iterator[list[Line]]:
    steps = [one.last_top - other.top for one, other in pairwise(lines)]
    # Widely spaced text has no paragraph at each line, but neither is a page of single lines one paragraph.
    spacings = [
        step / line.size for step, line in zip(steps, lines, strict=False) if 0.5 < step / line.size < 2.2
    ]
    usual = sorted(spacings)[len(spacings) // 4] if spacings else 1.2
    start = 0
    for at, step in enumerate(steps, 1):
        before, line = lines[at - 1], lines[at]
        runs_on = step < 0 and line.text[0].islower()
        is_apart = not -line.size < step < line.size * usual * 1.25 and not runs_on
        if is_apart or abs(line.size - before.size) > 0.12 * line.size:
            yield lines[start:at]
            start = at
    if lines:
        yield lines[start:]


def _box(page: Any, at: int) -> Any:
    box = raw.FS_RECTF()
    raw.FPDFText_GetLooseCharBox(page, raw.FPDFText_GetCharIndexFromTextIndex(page, at), box)
    return box


def _line(page: Any, span: _Span) -> Line:
    first, middle, last = (_box(page, at) for at in (span.start, (span.start + span.end) // 2, span.end - 1))
    size = median(box.top - box.bottom for box in (first, middle, last))
    return Line(span.text, max(round(size, 1), 1), first.top, last.top)


def _halves(page: Any, span: _Span) -> tuple[_Span, ...]:
    """The line's two parts, if it has one wide gap, near its middle."""
    first = raw.FPDFText_GetCharIndexFromTextIndex(page, span.start)
    if not 40 < len(span.text) < 400 or not 1 < (count := page.count_rects(first, len(span.text))) < 12:
        return ()
    boxes = [page.get_rect(at) for at in range(count)]
    gaps = [
        after[0] for before, after in pairwise(boxes) if after[0] - before[2] > 1.2 * (before[3] - before[1])
    ]
    width = boxes[-1][2] - boxes[0][0]
    if len(gaps) != 1 or not 0.4 * width < gaps[0] - boxes[0][0] < 0.75 * width:
        return ()
    for at, letter in enumerate(span.text, 1):
        if letter == " " and _box(page, span.start + at).right > gaps[0]:
            return _Span(span.text[:at].rstrip(), span.start), _Span(span.text[at:], span.start + at)
    return ()


def _are_columns(halves: tuple[tuple[_Span, ...], ...]) -> bool:
    """Prose runs on from line to line on both sides, which the cells of a table do not."""
    return len(halves) >= _LEAST_COLUMN_LINES and all(
        sum(half[side].text[:1].islower() and half[side].text.count(" ") > 2 for half in halves) * 2
        >= len(halves)
        for side in (0, 1)
    )
