"""The note in the folder of a run that a Temporal server has. The journal beside it is only a copy."""

import json
from pathlib import Path
from typing import NamedTuple

from studio.errors import StudioError
from studio.files import patiently, reason, remedy
from studio.runtime.home import Home
from studio.runtime.trace import ENDED, Summary
from studio.values import Json, encode

NOTE = "sent.json"
LOST, TERMINATED = "run_lost", "terminated"
_FORMAT = 1
_MOST_BYTES = 16 << 20
_ABOUT = {"name": str, "file": str | None, "snapshot": str, "rehearsal": bool, "grants": list}


class Sent(NamedTuple):
    address: str
    """Empty if the note cannot be read."""
    opening: Json = None
    """Its `team`, `about`, `started`, `question` and `input`, until a worker has begun its journal."""
    fate: Json = None
    """The error of a run that the server has lost or terminated, of which its journal says nothing."""


def sent_from(folder: Path) -> Sent | None:
    """None for a run of this computer."""
    try:
        with patiently((folder / NOTE).open, "rb") as file:
            found = json.loads(file.read(_MOST_BYTES))
    except (FileNotFoundError, NotADirectoryError):
        return Sent("") if (folder / "lock").is_dir() else None
    except (OSError, ValueError, RecursionError):
        return Sent("")
    if not _has(found, {"format": int, "address": str}) or found["format"] != _FORMAT:
        return Sent("")
    opening, fate = found.get("opening"), found.get("fate")
    is_whole = _has(opening, {"team": str, "about": dict, "started": int, "question": str})
    return Sent(
        found["address"],
        opening if is_whole and _has(opening["about"], _ABOUT) else None,
        fate if _has(fate, {"code": str, "message": str}) else None,
    )


def _has(record: Json, fields: Json) -> bool:
    return isinstance(record, dict) and all(
        name in record and isinstance(record[name], kind) for name, kind in fields.items()
    )


def keep_note(home: Home, run_id: str, sent: Sent) -> None:
    folder = home.runs / run_id
    # With a folder in its lock's place no process can own the run, not even one of an older release.
    home.make(folder / "lock")
    home.write(folder / NOTE, encode({"format": _FORMAT, **sent._asdict()}))
    try:
        (folder / "journal").open("ab").close()
    except OSError as error:
        raise unwritable(folder, error) from None


def unwritable(folder: Path, error: OSError) -> StudioError:
    return StudioError(
        "home_unwritable", f"Nothing can be stored in {folder}: {reason(error)}. {remedy(error)}."
    )


def as_sent(summary: Summary, sent: Sent) -> Summary:
    """What the copy says, with what only the note knows."""
    if not summary["about"] and (opening := sent.opening):
        summary["about"], summary["team"] = opening["about"], opening["team"]
        summary["started"] = summary["updated"] = opening["started"]
        summary["question"] = opening["question"]
    if (fate := sent.fate) and summary["status"] not in ENDED:
        # A lost run may well have completed, so nothing invites a retry of it.
        summary["status"] = "failed" if fate["code"] == TERMINATED else "interrupted"
        summary["error"], summary["asks"] = (
            {"code": fate["code"], "node": None, "message": fate["message"]},
            [],
        )
    return summary
