"""Says how a run stands, and what to type next."""

import sys

from studio.cli.arguments import Options
from studio.cli.asking import label_of, show
from studio.cli.output import (
    EXIT_FAILED,
    EXIT_OK,
    EXIT_WAITING,
    emit,
    harmless,
    has_terminal,
    print_result,
    say,
)
from studio.runtime.run import Run
from studio.runtime.trace import STANDING_STILL, Ask, Summary, fields_of
from studio.values import as_text


def report(run: Run, summary: Summary, options: Options) -> int:
    status = summary["status"]
    asks = summary["asks"] if status in STANDING_STILL else []
    rehearsal = bool(summary["about"] and summary["about"]["rehearsal"])
    if status == "interrupted":
        # The journal could not be written, or the process that owned the run has died.
        cause = summary["error"]["message"] if summary["error"] else "The run was interrupted."
        message = f"{cause} To go on: studio resume {run.id}"
        status, summary["error"] = "failed", {"code": "interrupted", "node": None, "message": message}
        say(f"error: {message}")
    elif summary["error"]:
        if options.command == "resume":
            say(f"error: {summary['error']['message']}")
        say(f"To try again from the failure: studio retry {run.id}")
    if rehearsal:
        say("This is a rehearsal: stand-in answers took the place of a model's.")
    elif summary["usage"] and summary["cost"] != 0:
        say(
            "Cost: unknown"
            if summary["cost"] is None
            else f"Cost: ${summary['cost']:.6f}".rstrip("0").rstrip(".")
        )
    files = list(map(str, run.files()))
    for file in files:
        say(f"File: {file}")
    for ask in asks:
        if not has_terminal():
            show(ask)
        _how_to_answer(ask, f"{run.id} --id {ask['id']}" if len(asks) > 1 else run.id)
    if status == "paused":
        say(f"To go on: studio resume {run.id}\nOne step: studio resume {run.id} --step")

    if options.json:
        waiting = [
            {"id": ask["id"], "team": ask["team"], "node": ask["node"], "title": ask["title"]}
            | {key: value for key, value in ask["question"].items() if key != "schema"}
            for ask in asks
        ]
        shared = ("output", "error", "note", "warnings", "usage", "cost")
        details = {key: value for key, value in summary.items() if key in shared}
        print_result(
            run_id=run.id,
            status=status,
            waiting=waiting,
            rehearsal=rehearsal,
            files=files,
            citations=run.citations(),
            **details,
        )
    elif status == "completed" and summary["note"] is None:
        text = as_text(summary["output"], indent=2)
        emit(harmless(text) if sys.stdout.isatty() else text)
    return EXIT_WAITING if status in STANDING_STILL else EXIT_OK if status == "completed" else EXIT_FAILED


def _how_to_answer(ask: Ask, which: str) -> None:
    fields = fields_of(ask)
    for field in fields:
        say(f"  {label_of(field)}")
    if not fields:
        how = f"approve {which}"
    elif ask["question"]["kind"] == "form":
        how = f"answer {which} --field {fields[0].name}=VALUE ..."
    else:
        how = f"answer {which} TEXT"
    say(f"To decide: studio {how}\n       or: studio reject {which}")
