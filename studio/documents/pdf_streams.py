"""Measures what a PDF unpacks to, since PDFium ends the whole process when the memory runs out.

It sees the streams that are deflated or plain, which is how nearly all programs write them.
"""

import re
import zlib
from collections.abc import Iterator

from studio.documents.refusal import MAX_UNPACKED_MEGABYTES, Refusal, too_large

MAX_DRAWING_MEGABYTES = 20
"""Of one page's instructions, which take thirty times their size in memory."""
MAX_PAGE_LETTERS = 2_000_000

_START = re.compile(rb">>\s*stream\r?\n")
_NOT_READ = re.compile(rb"/Subtype\s*/Image|/Type\s*/EmbeddedFile")
_NO_DRAWING = re.compile(rb"/Length1|/Subtype\s*/(?!Form)|/Type\s*/(?!XObject)")
_SHOWN = re.compile(rb"(?:\([^()]*+\)|<[^<>]*+>|\[[^\[\]]*+\])\s*T[jJ]")
_PIECE = 1 << 14
"""It unpacks to at most a thousand times that."""


def check_streams(data: bytes) -> None:
    total = 0
    for about, packed in _streams(data):
        if _NOT_READ.search(about):
            continue
        is_drawing, drawing = not _NO_DRAWING.search(about), bytearray()
        for piece in _unpacked(packed):
            if (total := total + len(piece)) > MAX_UNPACKED_MEGABYTES << 20:
                raise too_large(f"it unpacks to more than {MAX_UNPACKED_MEGABYTES} MB")
            drawing += piece if is_drawing else b""
            if len(drawing) > MAX_DRAWING_MEGABYTES << 20:
                raise _too_full(f"unpacks to more than {MAX_DRAWING_MEGABYTES} MB")
        if len(drawing) > MAX_PAGE_LETTERS and sum(map(len, _SHOWN.findall(drawing))) > MAX_PAGE_LETTERS:
            raise _too_full(f"holds more than {MAX_PAGE_LETTERS:,} letters")


def _too_full(why: str) -> Refusal:
    return Refusal(
        f"one of its pages {why}", "Leave that page out, or save it as a picture.", "file_too_large"
    )


def _streams(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Each one's dictionary and content."""
    at = 0
    while found := _START.search(data, at):
        about = data[max(at, data.rfind(b" obj", at, found.start())) : found.start()]
        at = end if (end := data.find(b"endstream", found.end())) >= 0 else len(data)
        # A form's own resources may name fonts and pictures.
        yield b"" if re.search(rb"/Subtype\s*/Form", about) else about, memoryview(data)[found.end() : at]


def _unpacked(packed: memoryview) -> Iterator[bytes | memoryview]:
    inflater = zlib.decompressobj()
    for at in range(0, len(packed), _PIECE):
        try:
            yield inflater.decompress(packed[at : at + _PIECE])
        except zlib.error:
            yield packed[at:]
            return
        if inflater.eof:
            return
