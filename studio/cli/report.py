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
    print_json,
    say,
)
from studio.cli.settings import mention_unread_env
from studio.runtime.result import result_of
from studio.runtime.run import Run
from studio.runtime.trace import STANDING_STILL, Ask, Summary, fields_of
from studio.values import as_text


def report(run: Run, summary: Summary, options: Options, *, is_said: bool = False) -> int:
    """`is_said` if the answer already stands on the screen."""
    result = result_of(run, summary)
    status = result["status"]
    asks = summary["asks"] if status in STANDING_STILL else []
    if summary["status"] == "interrupted":
        say(f"error: {result['error']['message']}")
    elif summary["error"]:
        if options.command == "resume":
            say(f"error: {summary['error']['message']}")
        if summary["error"]["code"] == "key_missing":
            mention_unread_env(options)
        if "test" not in result:
            say(f"To try again from the failure: studio retry {run.id}")
    if "test" in result:
        from studio.cli.drilling import debrief

        result |= debrief(run, summary)
    if options.command != "chat":
        tell_cost(summary, is_rehearsal=result["rehearsal"])
    for file in result["files"]:
        say(f"File: {file}")
    for ask in asks:
        if not has_terminal() or options.command == "trace":
            show(ask)
        _how_to_answer(ask, f"{run.id} --id {ask['id']}" if len(asks) > 1 else run.id)
    if status == "paused":
        say(f"To go on: studio resume {run.id}\nOne step: studio resume {run.id} --step")

    if options.json:
        print_json(result)
    elif status == "completed" and summary["note"] is None and not is_said:
        text = as_text(summary["output"], indent=2)
        if options.command != "chat" and sys.stdout.isatty() and sys.stderr.isatty():
            say("")
        emit(harmless(text) if sys.stdout.isatty() else text)
    return exit_code(status)


def exit_code(status: str) -> int:
    return EXIT_WAITING if status in STANDING_STILL else EXIT_OK if status == "completed" else EXIT_FAILED


def tell_cost(summary: Summary, *, is_rehearsal: bool) -> None:
    if is_rehearsal:
        say("This is a rehearsal: stand-in answers took the place of a model's.")
    elif summary["usage"] and summary["cost"] != 0:
        say(
            "Cost: unknown"
            if summary["cost"] is None
            else f"Cost: ${summary['cost']:.6f}".rstrip("0").rstrip(".")
        )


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
