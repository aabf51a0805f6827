"""Cuts a document's blocks into passages that make sense alone and fit an embedding model."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from studio.documents.document import Block
from studio.extensions.knowledge.words import UNSPACED
from studio.values import well_formed

VERSION = 1
"""Grows when passages would be cut, or their words folded, differently."""
ROOM = 900
"""In Latin letters: about 200 tokens of English, of the 256 that the local model reads at once."""
LONGEST_RECORD = 10_000
_LONGEST_TRAIL = 200
_CUTS = [
    re.compile(pattern)
    for pattern in (r"(?<=\n\n)", r"(?<=[.!?]\s)|(?<=[。！？])", r"(?<=\n)", r"(?<=[\s，、])")
]
"""Best first. A line's end comes late, because in a PDF it falls in the middle of a sentence."""


class Passage(NamedTuple):
    text: str
    """Its first line names the headings that it stands under, if there are any."""
    page: int | None
    place: str


def size(text: str) -> int:
    """A Chinese or Japanese character is a token, like four Latin letters."""
    return len(text) if text.isascii() else len(text) + 3 * len(UNSPACED.findall(text))


def passages_of(blocks: Iterable[Block]) -> Iterator[Passage]:
    for trail, run in _runs(blocks):
        room = ROOM - min(size(trail), ROOM // 2)
        parts = [
            piece + ("\n" if block.kind == "row" else "\n\n")
            for block in run
            for piece in pieces(block.text, LONGEST_RECORD if block.kind == "row" else room)
        ]
        for body in _packed(parts, room):
            text = well_formed(f"{trail}\n{body}" if trail and run[0].kind != "heading" else body)
            yield Passage(text.rstrip(), run[0].page, well_formed(run[0].place))


def _runs(blocks: Iterable[Block]) -> Iterator[tuple[str, list[Block]]]:
    """Neighbours in one place under one heading. A heading that nothing follows is a run by itself."""
    headings: dict[int, str] = {}
    run: list[Block] = []
    trail, bare = "", None
    for block in blocks:
        if not block.text.strip():
            continue
        is_heading = block.kind == "heading" and len(block.text) <= _LONGEST_TRAIL
        if run and (is_heading or (block.page, block.place) != (run[0].page, run[0].place)):
            yield trail, run
            run = []
        marks, title = _parted(block.text) if is_heading else (0, "")
        if bare and (block.page != bare.page or (is_heading and marks <= max(headings))):
            yield "", [bare]
        bare = None
        if is_heading:
            headings = {level: text for level, text in headings.items() if level < marks} | {marks: title}
            trail = _trail(list(headings.values()))
            bare = block._replace(text=trail)
        else:
            run.append(block._replace(kind="text") if block.kind == "heading" else block)
    if run or bare:
        yield (trail, run) if bare is None else ("", [bare])


def _parted(heading: str) -> tuple[int, str]:
    marks = re.match(r"#+(?=\s)", heading)
    level = marks.end() if marks else 0
    return level or 1, " ".join(heading[level:].split())


def _trail(titles: list[str]) -> str:
    while len(titles) > 1 and len(" › ".join(titles)) > 2 * _LONGEST_TRAIL:
        titles = titles[1:]
    return " › ".join(titles)


def pieces(text: str, room: int = ROOM) -> list[str]:
    """All of the text, cut at the best places that there are."""
    return [piece.rstrip() for piece in _packed(_parts(text, room, 0), room) if piece.strip()]


def _parts(text: str, room: int, level: int) -> Iterator[str]:
    if size(text) <= room:
        yield text
    elif level == len(_CUTS):
        step = room if text.isascii() else room // 4
        yield from (text[at : at + step] for at in range(0, len(text), step))
    else:
        for part in _CUTS[level].split(text):
            yield from _parts(part, room, level + 1)


def _packed(parts: Iterable[str], room: int) -> Iterator[str]:
    held: list[str] = []
    used = 0
    for part in parts:
        needed = size(part)
        if held and used + needed > room:
            yield "".join(held)
            held, used = [], 0
        held.append(part)
        used += needed
    if held:
        yield "".join(held)
