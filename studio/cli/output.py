"""Writes to the terminal, where text from projects and models must stay text."""

import json
import re
import sys

from studio.cli.arguments import Options
from studio.errors import StudioError
from studio.values import Json

EXIT_OK = 0
EXIT_FAILED = 1
EXIT_USAGE = 2
EXIT_WAITING = 3

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """Shows control characters instead of letting them move the cursor or hide what is being approved."""
    return _CONTROLS.sub(lambda found: repr(found[0])[1:-1], text.replace("\r\n", "\n"))


def say(text: str) -> None:
    print(harmless(text), file=sys.stderr, flush=True)


def print_json(value: Json) -> None:
    print(json.dumps(value))


def has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def prompt(question: str) -> str | None:
    """None at the end of input."""
    print(harmless(question), end=" ", file=sys.stderr, flush=True)
    line = sys.stdin.readline()
    return line.removesuffix("\n") if line else None


def agrees(question: str) -> bool:
    return (prompt(f"{question} [y/N]") or "").strip().lower() in ("y", "yes")


def report_error(error: StudioError, options: Options) -> None:
    say(f"error: {error.message}")
    if options.json and options.command in ("run", "resume", "approve", "reject"):
        failure = {"code": error.code, "node": getattr(error, "node", None), "message": error.message}
        print_json({"run_id": None, "status": "failed", "output": None, "error": failure, "waiting": []})
