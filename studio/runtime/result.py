"""The object that tells a program how a run stands, the same from the terminal and over HTTP."""

from typing import TYPE_CHECKING

from studio.errors import StudioError
from studio.runtime.trace import STANDING_STILL, Summary, bench_label
from studio.values import Json

if TYPE_CHECKING:
    from studio.runtime.run import Run

INTERRUPTED = "interrupted"
"""The code of the error of a run that can be resumed."""


def result_of(run: "Run", summary: Summary) -> dict[str, Json]:
    status, error = summary["status"], summary["error"]
    asks = summary["asks"] if status in STANDING_STILL else []
    if status == "interrupted":
        # The journal could not be written, or the process that owned the run has ended.
        cause = error["message"] if error else "The run was interrupted."
        message = f"{cause} To go on: studio resume {run.id}"
        if run.on is not None:
            message = error["message"] if error else "The run goes on at its Temporal server."
        status, error = "failed", {"code": INTERRUPTED, "node": None, "message": message}
    return {
        "run_id": run.id,
        "status": status,
        "output": summary["output"],
        "error": error,
        "waiting": [
            {"id": ask["id"], "team": ask["team"], "node": ask["node"], "title": ask["title"]}
            | {key: value for key, value in ask["question"].items() if key != "schema"}
            for ask in asks
        ],
        "note": summary["note"],
        "warnings": summary["warnings"],
        "usage": summary["usage"],
        "cost": summary["cost"],
        "rehearsal": bool(summary["about"] and summary["about"]["rehearsal"]),
        "files": list(map(str, run.files())),
        "citations": run.citations(),
    } | bench_field(summary)


def bench_field(summary: Summary) -> dict[str, Json]:
    """Only a test, a replay or a drill has it."""
    return {"test": label.lower()} if (label := bench_label(summary["about"])) else {}


def as_left(run: "Run", summary: Summary) -> Summary:
    """For whoever waits no longer for a run, though it is running."""
    if summary["status"] == "running":
        summary["status"] = "interrupted"
        if why := run.stalled:
            summary["error"] = {"code": why.code, "node": None, "message": why.message}
    return summary


def nothing_ran(error: StudioError) -> dict[str, Json]:
    """With every field all the same, so that a reader needs no second case."""
    return {
        "run_id": None,
        "status": "failed",
        "output": None,
        "error": {"code": error.code, "node": getattr(error, "node", None), "message": error.message},
        "waiting": [],
        "note": None,
        "warnings": [],
        "usage": None,
        "cost": None,
        "rehearsal": False,
        "files": [],
        "citations": [],
    }
