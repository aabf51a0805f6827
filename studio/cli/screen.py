"""The few lines of a terminal that are redrawn in place, and the styles and symbols of all output."""

import contextlib
import os
import sys
import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple, TextIO

from studio.cli.output import ERASE_BELOW, drawn, harmless, write_aside
from studio.cli.terminal import is_in_front, takes_escapes

Style = Literal["", "bold", "dim", "red", "green", "yellow", "cyan"]
Row = Sequence[tuple[Style, str]]
_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_NO_WRAP, _WRAP = "\x1b[?7l", "\x1b[?7h"
_USUAL_SIZE = os.terminal_size((80, 24))


class Symbols(NamedTuple):
    spinner: str
    done: str
    failed: str
    between: str
    more: str
    filled: str
    unfilled: str


def symbols() -> Symbols:
    """The old console of Windows has no font for the finer ones."""
    is_old_console = sys.platform == "win32" and not os.environ.get("WT_SESSION")
    if is_old_console or "utf" not in (sys.stderr.encoding or "").lower():
        return Symbols("|/-\\", "+", "x", "-", "~", "#", "-")
    return Symbols("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏", "✓", "✗", "·", "…", "━", "─")


def size_of(stream: TextIO) -> os.terminal_size:
    with contextlib.suppress(OSError, ValueError):
        if all(size := os.get_terminal_size(stream.fileno())):
            return size
    return _USUAL_SIZE


def _cells(letter: str) -> int:
    if unicodedata.category(letter) in ("Mn", "Me", "Cf"):
        # This one turns a narrow symbol into a wide picture.
        return int(letter == "\ufe0f")
    return 2 if unicodedata.east_asian_width(letter) in "WF" else 1


def width_of(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_cells, text))


def cut(text: str, room: int) -> str:
    if width_of(text) <= room:
        return text
    used = 0
    for at, letter in enumerate(text):
        if (used := used + _cells(letter)) >= room:
            return text[:at] + symbols().more * (room > 0)
    return text


def one_line(text: str) -> str:
    return harmless(" ".join(text.split()))


def painted(row: Row, stream: TextIO, room: int | None = None) -> str:
    """Each piece is made harmless here, so the only escapes are those of the styles."""
    has_colour = not os.environ.get("NO_COLOR") and takes_escapes(stream)
    pieces = []
    for style, text in row:
        shown = harmless(text)
        if room is not None:
            shown = shown.replace("\n", " ").replace("\t", " ")
            shown, room = cut(shown, room), max(0, room - width_of(shown))
        pieces.append(f"\x1b[{_CODES[style]}m{shown}\x1b[0m" if style and shown and has_colour else shown)
    return "".join(pieces)


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """For stdout. The first row is the heading. On a terminal, the last column is cut to its width."""
    cells = [[" " * (len(cell) - len(cell.lstrip(" "))) + one_line(cell) for cell in row] for row in rows]
    widths = [max(map(width_of, column)) for column in zip(*cells, strict=True)][:-1]
    room = max(size_of(sys.stdout).columns - 1, sum(widths) + 20) if sys.stdout.isatty() else None
    lines = []
    for number, row in enumerate(cells):
        padded = (cell + " " * (width - width_of(cell)) for cell, width in zip(row, widths, strict=False))
        line = "  ".join([*padded, row[-1]]).rstrip()
        lines.append(painted([("" if number else "dim", line)], sys.stdout, room))
    return lines


def draw(lasting: Sequence[str], rows: Sequence[Row]) -> None:
    """Prints the `lasting` lines, and below them `rows`, which the next output replaces.

    The cursor waits above the rows, so erasing them needs no count that a resize or a key could spoil.
    """
    size = size_of(sys.stderr)
    shown = rows[-max(1, size.lines - 2) :] if is_in_front(sys.stderr) else ()
    text = ERASE_BELOW * drawn.is_set() + "".join(f"{line}\n" for line in lasting)
    if shown:
        below = "".join(f"\n{painted(row, sys.stderr, size.columns - 1)}" for row in shown)
        text += f"{_NO_WRAP}{below}{_WRAP}\x1b[{len(shown)}A\r"
    (drawn.set if shown else drawn.clear)()
    write_aside(text)
