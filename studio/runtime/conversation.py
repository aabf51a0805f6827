"""A conversation is a chain of runs, each of which names the one before it. Their journals are its record.

A journal cannot name what came later, so the window also lists each conversation's runs in a file, one id
on each line. A run's folder holds the name of its list.
"""

import contextlib
import json
from collections.abc import Sequence
from pathlib import Path

from studio import _core
from studio.extensions.desk import Turn
from studio.runtime.home import Home
from studio.runtime.playback import catch_up

_NAME_FILE = "conversation"
_MOST_UNLISTED = 50


def turns_up_to(home: Home, run_id: str | None, most: int) -> list[Turn]:
    """Oldest first. Only real runs with an answer count. A deleted run ends the chain."""
    turns: list[Turn] = []
    while run_id and len(turns) < most:
        trace = _core.Trace(home.runs / run_id, skim=True)
        summary = catch_up(trace, home.runs / run_id)
        has_answer = summary["status"] == "completed" and summary["note"] is None
        if has_answer and not (summary["about"]["rehearsal"] or "test" in summary["about"]):
            turns.append(Turn(json.loads(trace.input()), summary["output"]))
        run_id = summary["about"].get("follows") if summary["about"] else None
    return turns[::-1]


def conversation_of(home: Home, run_id: str) -> list[str]:
    """Its runs, oldest first, with their forks. One that no list has comes after those it stems from."""
    unlisted: list[str] = []
    at: str | None = run_id
    while at and len(unlisted) < _MOST_UNLISTED and (home.runs / at).is_dir():
        if at in (listed := _listed(home, at)):
            return [*listed, *reversed(unlisted)]
        unlisted.append(at)
        about = catch_up(_core.Trace(home.runs / at, skim=True), home.runs / at)["about"]
        at = about.get("parent") or about.get("follows") if about else None
    return unlisted[::-1]


def keep_together(home: Home, run_ids: Sequence[str]) -> None:
    """Lists these runs as one conversation. If that fails, their journals still hold the chain."""
    if len(run_ids) < 2:
        return
    path, listed = _list_of(home, run_ids[0]), set(_listed(home, run_ids[0]))
    fresh = [run_id for run_id in run_ids if run_id not in listed]
    with contextlib.suppress(OSError):
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with path.open("a", encoding="ascii") as file:
            # Each begins its own line, so that a torn one spoils no other.
            file.writelines(f"\n{run_id}" for run_id in fresh)
        for run_id in fresh:
            (home.runs / run_id / _NAME_FILE).write_text(path.name, encoding="ascii")


def _list_of(home: Home, run_id: str) -> Path:
    names = _ids_in(home.runs / run_id / _NAME_FILE)
    return home.folder / "conversations" / (names[0] if names else run_id)


def _listed(home: Home, run_id: str) -> list[str]:
    return [one for one in dict.fromkeys(_ids_in(_list_of(home, run_id))) if (home.runs / one).is_dir()]


def _ids_in(path: Path) -> list[str]:
    try:
        words = path.read_text(encoding="ascii", errors="replace").split()
    except OSError:
        return []
    return [word for word in words if len(word) < 100 and word.replace("-", "").isalnum()]
