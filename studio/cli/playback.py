"""`studio trace`: plays a run back from its journal, and runs nothing."""

import json

from studio import _core
from studio.cli.arguments import Options
from studio.cli.following import in_words
from studio.cli.output import EXIT_OK, emit, harmless, print_json
from studio.errors import StudioError
from studio.runtime.history import find_run
from studio.runtime.home import Home
from studio.runtime.playback import catch_up
from studio.runtime.trace import Line, StepView


def print_trace(options: Options) -> int:
    home = Home.find()
    run_id = find_run(home, options.run)
    trace = _core.Trace(home.runs / run_id)
    summary = catch_up(trace, home.runs / run_id)
    if not summary["about"]:
        why = summary["error"]["message"] if summary["error"] else "It was stopped before it began."
        raise StudioError("unreadable_run", f"Run {run_id} cannot be shown. {why}")
    steps: list[StepView] = json.loads(trace.steps(0))
    lines: list[Line] = json.loads(trace.log(0, summary["log_lines"]))
    parent = summary["about"].get("parent")
    if options.json:
        print_json(
            {
                "run_id": run_id,
                "status": summary["status"],
                "parent": parent,
                "cost": summary["cost"],
                "steps": steps,
                "log": lines,
            }
        )
        return EXIT_OK
    heading = f"Run {run_id} of {summary['about']['name']}: {summary['status']}"
    log = [f"{(line['at'] - summary['started']) / 1000:8.2f} s  {in_words(line)}" for line in lines]
    listed = [f"  {step['state']:<9}  {step['step']}" for step in steps]
    emit(
        harmless(
            "\n".join([heading + (f", forked from {parent}" if parent else ""), *log, "Steps:", *listed])
        )
    )
    return EXIT_OK
