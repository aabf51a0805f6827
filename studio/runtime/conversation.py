"""A conversation is a chain of runs, each of which names the one before it. Their journals are its record."""

import json

from studio import _core
from studio.extensions.desk import Turn
from studio.runtime.home import Home
from studio.runtime.playback import catch_up


def turns_up_to(home: Home, run_id: str | None, most: int) -> list[Turn]:
    """Oldest first. Rehearsals and runs without an answer are passed over. A deleted run ends the chain."""
    turns: list[Turn] = []
    while run_id and len(turns) < most:
        trace = _core.Trace(home.runs / run_id, skim=True)
        summary = catch_up(trace, home.runs / run_id)
        if summary["status"] == "completed" and summary["note"] is None and not summary["about"]["rehearsal"]:
            turns.append(Turn(json.loads(trace.input()), summary["output"]))
        run_id = summary["about"].get("follows") if summary["about"] else None
    return turns[::-1]
