"""Finds the blocks of text and Markdown files. The document's text stays the file's own."""

import re
from collections.abc import Iterator

from studio.documents.document import Block
from studio.documents.outline import Outline

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})(?!.*`)")
_UNDERLINE = re.compile(r" {0,3}(=+|--+)\s*")
_RULE_CELL = re.compile(r":?-+:?")


def paragraphs_in(text: str) -> Iterator[Block]:
    for line, lines in _runs(text.split("\n")):
        yield Block("text", "\n".join(lines), None, f"line {line}")


def markdown(text: str) -> Outline:
    outline, lines = Outline(), text.split("\n")
    if lines[0].rstrip() == "---" and "---" in lines[1:100]:
        end = lines.index("---", 1)
        outline.place = "line 1"
        outline.paragraph("\n".join(lines[1:end]))
        lines[: end + 1] = [""] * (end + 1)
    for line, run in _runs(lines, is_markdown=True):
        if not outline.place.startswith("section "):
            outline.place = f"line {line}"
        if heading := _HEADING.fullmatch(run[0]):
            unclosed = heading[2].rstrip().rstrip("#")
            outline.heading(len(heading[1]), unclosed if unclosed.endswith(" ") else heading[2])
        elif _FENCE.match(run[0]):
            outline.paragraph("\n".join(run))
        elif len(run) == 2 and _UNDERLINE.fullmatch(run[1]):
            outline.heading(1, run[0])
        elif rule := next((at for at, each in enumerate(run) if at and _is_rule(each)), 0):
            outline.paragraph("\n".join(run[: rule - 1]))
            outline.table([_cells(each) for each in (run[rule - 1], *run[rule + 1 :])], has_header=True)
        else:
            outline.paragraph("\n".join(run))
    return outline


def _runs(lines: list[str], *, is_markdown: bool = False) -> Iterator[tuple[int, list[str]]]:
    """What empty lines set apart, with its first line's number. Headings and code stand alone."""
    start, fence = 0, ""
    for at, line in enumerate(lines):
        begins = ends = False
        if fence:
            ends = line.strip().startswith(fence) and not line.strip().strip(fence[0])
            fence = "" if ends else fence
        elif not line.strip():
            if start < at:
                yield start + 1, lines[start:at]
            start = at + 1
        elif is_markdown and (opening := _FENCE.match(line)):
            begins, fence = True, opening[1]
        elif is_markdown:
            begins = _HEADING.fullmatch(line) is not None
            ends = begins or (at == start + 1 and _UNDERLINE.fullmatch(line) is not None)
        if begins and start < at:
            yield start + 1, lines[start:at]
            start = at
        if ends:
            yield start + 1, lines[start : at + 1]
            start = at + 1
    if start < len(lines):
        yield start + 1, lines[start:]


def _is_rule(line: str) -> bool:
    return "|" in line and all(map(_RULE_CELL.fullmatch, _cells(line)))


def _cells(line: str) -> list[str]:
    inner = line.strip().removeprefix("|").replace("\\|", "\0").removesuffix("|")
    return [cell.strip().replace("\0", "|") for cell in inner.split("|")]
