"""Writes to the terminal, where text from projects and models must stay text."""

import json
import os
import re
import sys
import threading
from typing import TextIO

from studio.cli.arguments import Options
from studio.cli.terminal import await_input, is_closed_pipe, is_terminal
from studio.errors import StudioError
from studio.values import Json

EXIT_OK = 0
EXIT_FAILED = 1
EXIT_USAGE = 2
EXIT_WAITING = 3

ERASE_BELOW = "\r\x1b[K\n\x1b[J\x1b[A"
"""Never from the top left corner, where a terminal takes it for a new page and keeps the old one."""
drawn = threading.Event()
"""Set while live progress stands below the cursor."""

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """Shows control characters instead of letting them move the cursor or hide what is being approved."""
    return _CONTROLS.sub(lambda found: repr(found[0])[1:-1], text.replace("\r\n", "\n"))


def say(text: str) -> None:
    erasing = ERASE_BELOW * drawn.is_set()
    drawn.clear()
    write_aside(f"{erasing}{harmless(text)}\n")


def write_aside(text: str) -> None:
    """A run goes on even if nobody reads its progress any more."""
    try:
        print(text, end="", file=sys.stderr, flush=True)
    except OSError:
        silence(sys.stderr)


def silence(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def emit(text: str, end: str = "\n") -> None:
    """Writes a line of the result."""
    try:
        print(text, end=end, flush=True)
    except OSError as error:
        silence(sys.stdout)
        # A closed pipe means that the reader has all it wants, as in `studio runs | head`.
        if not is_closed_pipe(error):
            say(f"error: The result could not be written: {error.strerror}. Send it somewhere else.")
            raise SystemExit(EXIT_FAILED) from None


def print_json(value: Json) -> None:
    emit(json.dumps(value))


def has_terminal() -> bool:
    return is_terminal(sys.stdin)


def prompt(question: str, until: float | None = None) -> str | None:
    """None at the end of input. Raises TimeoutError at the time `until`."""
    print(harmless(question), end=" ", file=sys.stderr, flush=True)
    if until is not None:
        await_input(until)
    line = sys.stdin.readline()
    return line.removesuffix("\n") if line else None


def agrees(question: str) -> bool:
    return (prompt(f"{question} [y/N]") or "").strip().lower() in ("y", "yes")


def report_error(error: StudioError, options: Options) -> None:
    say(f"error: {error.message}")
    if options.json and options.command in ("plan", "agents", "new", "secrets", "settings", "test"):
        print_json(
            {"error": {"code": error.code, "node": getattr(error, "node", None), "message": error.message}}
        )
    elif options.json and options.command not in ("check", "runs", "trace", "notes"):
        from studio.runtime.result import nothing_ran

        print_json(nothing_ran(error))
