"""Reads a stored run without owning it, and runs nothing."""

from pathlib import Path

from studio import _core
from studio.runtime.sent import as_sent, sent_from
from studio.runtime.trace import ENDED, Summary, summary_of


def catch_up(trace: _core.Trace, folder: Path) -> Summary:
    """Reads what the journal has gained. If it cannot be read on, the run counts as interrupted."""
    # Asked first, since an owner writes its last record before it lets go; and again below, since one
    # may have come in between.
    owned = _core.is_owned(folder)
    try:
        trace.refresh()
        trouble = None
    except _core.JournalError as error:
        trouble = str(error)
    summary = summary_of(trace)
    if summary["status"] in ENDED:
        return summary
    if not owned and (sent := sent_from(folder)):
        # A damaged copy harms no run, and is mended at the next contact with the server.
        summary["warnings"] += ["The copy of its journal here is damaged, so only a part is shown."] * bool(
            trouble
        )
        return as_sent(summary, sent)
    if trouble:
        return stranded(summary, trouble)
    if summary["status"] == "running" and not owned and not _core.is_owned(folder):
        summary["status"] = "interrupted"
    return summary


def stranded(summary: Summary, trouble: str) -> Summary:
    summary["status"] = "interrupted"
    summary["error"] = {"code": "journal", "node": None, "message": f"The run cannot go on. {trouble}"}
    return summary
