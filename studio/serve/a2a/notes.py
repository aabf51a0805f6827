"""What A2A knows of a run beyond its journal: ids only, a line at a time. It blocks."""

import contextlib
import hashlib
import json
from pathlib import Path
from typing import NamedTuple

from studio.errors import StudioError
from studio.files import reason, remedy
from studio.runtime.home import Home
from studio.values import Json

FORMAT = 1
_FILE = "a2a"


class TaskNotes(NamedTuple):
    context: str
    message: str
    """The id of the one that started it."""
    shown: set[str]
    """The requests that have been put to a client."""
    replies: dict[str, str]
    """The request that each later message was for."""


class Turn(NamedTuple):
    key: str
    after: str
    run_id: str
    """Empty until the run has begun."""


class Notes:
    """A task's are in its run's folder, and go with it. `owner` tells one served team from another."""

    def __init__(self, home: Home, owner: Json) -> None:
        self._home, self._owner = home, owner

    def of_task(self, run_id: str) -> TaskNotes:
        """A run that was not started in a context is its own."""
        notes = TaskNotes(run_id, f"{run_id}-input", set(), {})
        for line in _read(self._home.runs / run_id / _FILE):
            match line:
                case {"context": str(context), "message": str(message)}:
                    notes = notes._replace(context=context, message=message)
                case {"shown": str(ask_id)}:
                    notes.shown.add(ask_id)
                case {"reply": str(message), "to": str(ask_id)}:
                    notes.replies[message] = ask_id
        return notes

    def add(self, run_id: str, **line: str) -> None:
        self._append(self._home.runs / run_id / _FILE, line)

    def of_context(self, context: str) -> list[Turn]:
        """Oldest first."""
        turns: dict[str, Turn] = {}
        for line in _read(self._list_of(context)):
            match line:
                case {"key": str(key), "after": str(after), "run_id": str(run_id)}:
                    turns[key] = Turn(key, after, run_id)
        return list(turns.values())

    def add_turn(self, context: str, turn: Turn) -> None:
        self._home.make((path := self._list_of(context)).parent)
        self._append(path, turn._asdict())

    def _list_of(self, context: str) -> Path:
        return self._home.folder / "contexts" / digest_of(self._owner, context)

    def _append(self, path: Path, line: dict[str, str]) -> None:
        try:
            with path.open("a", encoding="ascii") as file:
                # Each begins its own line, so that a torn one spoils no other.
                file.write("\n" + json.dumps({"format": FORMAT} | line))
        except OSError as error:
            message = f"The task's ids cannot be stored: {reason(error)}. {remedy(error)}."
            raise StudioError("home_unwritable", message) from None


def digest_of(*values: Json) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:32]


def _read(path: Path) -> list[Json]:
    lines = []
    with contextlib.suppress(OSError):
        for written in path.read_bytes().splitlines():
            with contextlib.suppress(ValueError, RecursionError):
                lines.append(json.loads(written))
    return [line for line in lines if isinstance(line, dict) and line.get("format") == FORMAT]
