"""Why a file cannot be read, and the limits past which none is."""

from collections.abc import Iterator
from contextlib import contextmanager

from studio.errors import StudioError

MAX_UNPACKED_MEGABYTES = 500
MAX_ELEMENTS = 2_000_000
"""Of XML or HTML that is held at once, with its attributes. Each takes up to 250 bytes."""
MAX_LINES = 2_000_000
MAX_COLUMNS = 2000
MAX_CELLS = 10_000_000
MAX_CHARACTERS = 200_000_000
"""A small file can repeat one long text many times."""


class Refusal(Exception):
    """Raised by a format's reader, which does not know the file's name. `why` follows "because"."""

    def __init__(self, why: str, remedy: str, code: str = "file_unreadable") -> None:
        super().__init__(why)
        self.why = why
        self.remedy = remedy
        self.code = code

    def about(self, name: str, done: str) -> StudioError:
        """`done` is what the file cannot be, such as read."""
        return StudioError(self.code, f"{name} cannot be {done}, because {self.why}. {self.remedy}")


@contextmanager
def naming(name: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise refusal.about(name, "read") from None
    except RecursionError:
        message = f"{name} cannot be read, because its parts are nested too deeply. Simplify it."
        raise StudioError("file_unreadable", message) from None
    except MemoryError:
        raise too_large("it needs more memory than is free").about(name, "read") from None


def damaged() -> Refusal:
    remedy = "Get a new copy, or open it in the program that made it and save it again."
    return Refusal("it is damaged or incomplete", remedy, "file_damaged")


def locked() -> Refusal:
    return Refusal("it is protected by a password", "Save a copy without the password.", "file_encrypted")


def too_large(why: str) -> Refusal:
    return Refusal(why, "Split it up.", "file_too_large")


def check_size(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        why = f"it has more than {MAX_COLUMNS:,} columns"
        raise Refusal(why, "Remove those that are not needed.", "file_too_large")
    if rows * columns > MAX_CELLS:
        raise too_large(f"it has more than {MAX_CELLS:,} cells")


def check_elements(count: int) -> None:
    if count > MAX_ELEMENTS:
        raise too_large(f"it has more than {MAX_ELEMENTS:,} elements")


def check_lines(text: str) -> None:
    if text.count("\n") > MAX_LINES:
        raise too_large(f"it has more than {MAX_LINES:,} lines")


def check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise too_large(f"it holds more than {MAX_CHARACTERS:,} characters")
