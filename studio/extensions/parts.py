"""Hands a long document to a model one part at a time."""

import threading
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from studio.extensions.kind import Arguments, ToolError
from studio.project.catalogue import setting

if TYPE_CHECKING:
    from studio.documents.document import Document

PART = {"type": "integer", "minimum": 1, "description": "Which part of a long text. The first by default."}
PAGE = {"type": "integer", "minimum": 1, "description": "Only this page of a PDF, or this slide."}
_MOST_KEPT = 16
_MOST_KEPT_CHARACTERS = 20_000_000


def part_length_setting() -> Any:
    return setting(
        12_000,
        "Characters read at a time",
        "A longer text comes in parts. Lower this for a small model.",
        ge=500,
        le=90_000,
        advanced=True,
    )


class Recent:
    """The documents that were read last, so that each further part does not cost a whole reading."""

    def __init__(self) -> None:
        self._documents: dict[Hashable, Document] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> "Document | None":
        return self._documents.get(key)

    def keep(self, key: Hashable, document: "Document") -> "Document":
        with self._lock:
            kept = self._documents
            kept.pop(key, None)
            while len(kept) >= _MOST_KEPT or sum(len(d.text) for d in kept.values()) > _MOST_KEPT_CHARACTERS:
                del kept[next(iter(kept))]
            kept[key] = document
        return document


def ends_of_parts(text: str, length: int) -> list[int]:
    """A part ends with a paragraph, a line or a word, if one does in its second half."""
    ends, start = [], 0
    while len(text) - start > length:
        gaps = ((text.rfind(gap, start + length // 2, start + length), gap) for gap in ("\n\n", "\n", " "))
        start = next((at + len(gap) for at, gap in gaps if at >= 0), start + length)
        ends.append(start)
    return [*ends, len(text)]


def chosen_part(document: "Document", arguments: Arguments, length: int) -> str:
    """By the arguments `page` and `part`. It always says whether there is more."""
    text = _page(document, arguments["page"]) if "page" in arguments else document.text
    ends, number = ends_of_parts(text, length), arguments.get("part", 1)
    if number > len(ends):
        raise ToolError(f"There is no part {number}. The last is part {len(ends)}.")
    notes = list(document.warnings) if number == 1 else []
    if not text.strip():
        notes.append("There is no text in it.")
    if len(ends) > 1:
        more = f"For more, ask again with part {number + 1}." if number < len(ends) else "This is the end."
        notes.append(f"Part {number} of {len(ends)}. {more}")
    part = text[[0, *ends][number - 1] : ends[number - 1]]
    return f"{part.rstrip()}\n\n[{' '.join(notes)}]".lstrip("\n") if notes else part


def _page(document: "Document", page: int) -> str:
    last = max((block.page or 0 for block in document.blocks), default=0)
    if not last:
        raise ToolError("This document has no numbered pages. Leave out 'page'.")
    if page > last:
        raise ToolError(f"There is no text on page {page}. The last page with text is {last}.")
    return "\n\n".join(block.text for block in document.blocks if block.page == page)
