"""Writes the parts of a story as HTML, with every text escaped and every cut declared."""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby
from typing import NamedTuple, TypeVar

from studio.runtime.amounts import counted
from studio.runtime.telling.parts import Bundle, Chapter, Part, labelled
from studio.values import Json

MOST_OF_A_KIND = 40
"""Of the rows under one row, of the things that one step did, and of the parts of each."""
LEAST_TEXT = 200
_One = TypeVar("_One")


class Gap(NamedTuple):
    size: int


def left_out(count: int, thing: str) -> str:
    return f'<span class="gap">Left out here: {counted(count, thing)}.</span>'


def cut(text: str, longest: int) -> str:
    return escape(text[:longest]) + left_out(len(text) - longest, "more character") * (len(text) > longest)


def ends_of(items: Sequence[_One], most: int, urgent: Sequence[int] = ()) -> Iterator[_One | Gap]:
    """The first, the last and the `urgent`, with the gaps between them."""
    kept = {*urgent[: most // 2]}
    room = most - len(kept)
    kept.update(range(room - room // 4), range(len(items) - room // 4, len(items)))
    for is_kept, places in groupby(range(len(items)), lambda at: at in kept or len(items) <= most):
        stretch = [*places]
        yield from (items[at] for at in stretch) if is_kept else [Gap(len(stretch))]


def box_of(value: Json, longest: int, tone: str = "plain") -> str:
    lines, room, rest = [], longest, 0
    for label, text in labelled(value):
        if room <= 0:
            rest += 1
            continue
        name = f"<b>{escape(label[:LEAST_TEXT])}</b> " if label else ""
        lines.append(f"<div>{name}{cut(text, room) or '<i>(empty)</i>'}</div>")
        room -= len(label) + len(text) + 20
    return f'<div class="box {tone}">{"".join(lines)}{left_out(rest, "more value") * bool(rest)}</div>'


def _part(part: Part | Bundle, longest: int) -> str:
    if isinstance(part, Bundle):
        if part.is_repeat:
            return f'<h5 class="repeat">{escape(part.label)}</h5>'
        inner = _parts(part.parts, max(LEAST_TEXT, longest // len(part.parts)))
        return f"<details><summary>{escape(part.label)}</summary>{inner}</details>"
    box = box_of(part.value, longest, part.tone)
    if part.folded:
        return f"<details><summary>{escape(part.label)}</summary>{box}</details>"
    return f"<h5>{escape(part.label)}</h5>{box}" if part.label else box


def section_of(chapter: Chapter, longest: int) -> str:
    facts = f' <span class="facts">{escape(chapter.facts)}</span>' * bool(chapter.facts)
    title = escape(chapter.title[:LEAST_TEXT])
    return f"<section><h4>{title}{facts}</h4>{_parts(chapter.parts, longest)}</section>"


def _parts(parts: Sequence[Part | Bundle], longest: int) -> str:
    return "".join(
        f"<p>{left_out(part.size, 'part')}</p>" if isinstance(part, Gap) else _part(part, longest)
        for part in ends_of(parts, MOST_OF_A_KIND)
    )
