"""`studio trace`: plays a run back from its journal, and runs nothing."""

import json
import sys
import time
from collections.abc import Iterator

from studio import _core
from studio.cli.arguments import Options
from studio.cli.following import Follower, as_told, in_words, view_of
from studio.cli.output import EXIT_OK, emit, harmless, print_json, say
from studio.cli.report import exit_code, report
from studio.cli.screen import Row, painted
from studio.cli.starting import run_id_of, run_named, runtime_for
from studio.errors import StudioError
from studio.runtime.amounts import cost, counted, duration, tokens_in
from studio.runtime.events import EventReader
from studio.runtime.history import find_run
from studio.runtime.home import Home
from studio.runtime.playback import catch_up
from studio.runtime.result import as_left, bench_field, result_of
from studio.runtime.run import Run
from studio.runtime.sent import sent_from
from studio.runtime.trace import StepDetail, StepView, Summary, bench_label, without_retry
from studio.values import Json, as_text

_SECONDS_BETWEEN_LOOKS = 0.05


def print_trace(options: Options) -> int:
    if options.follow and options.step:
        raise StudioError("usage", "--follow is for a whole run. Leave out --follow or --step.")
    if not (options.follow or options.step or options.where):
        home = Home.find()
        run_id = find_run(home, run_id_of(home, options.run))
        if sent_from(home.runs / run_id) is None:
            trace = _core.Trace(home.runs / run_id)
            return _print_whole(run_id, trace, catch_up(trace, home.runs / run_id), options)
    with runtime_for(options) as runtime:
        run = run_named(runtime, options.run)
        if run.on is not None and not options.follow and (why := run.poll()["progress"]):
            say(f"warning: {why}")
        if options.step:
            return _print_steps(run, options.step, options)
        if not options.follow:
            return _print_whole(run.id, run.trace, run.poll(), options)
        if options.json:
            return _print_events(run)
        return report(run, Follower(run, view=view_of(run, options)).follow(), options)


def _print_whole(run_id: str, trace: _core.Trace, summary: Summary, options: Options) -> int:
    if not summary["about"]:
        why = summary["error"]["message"] if summary["error"] else "It was stopped before it began."
        raise StudioError("unreadable_run", f"Run {run_id} cannot be shown. {why}")
    steps: list[StepView] = json.loads(trace.steps(0))
    for step in (step for step in steps if step["state"] == "failed" and bench_field(summary)):
        step["text"] = without_retry(step["text"])
    lines = as_told(json.loads(trace.log(0, summary["log_lines"])), summary)
    parent = summary["about"].get("parent")
    if options.json:
        print_json(
            {
                "run_id": run_id,
                "status": summary["status"],
                "parent": parent,
                "usage": summary["usage"],
                "cost": summary["cost"],
                "steps": steps,
                "log": lines,
            }
            | bench_field(summary)
        )
        return EXIT_OK
    heading = f"Run {run_id} of {summary['about']['name']}: {summary['status']}"
    log = [f"{(line['at'] - summary['started']) / 1000:8.2f} s  {in_words(line)}" for line in lines]
    listed = [f"  {step['state']:<9}  {step['step']}" for step in steps]
    heading += f", forked from {parent}" if parent else ""
    emit(harmless("\n".join([heading, *_terms(summary), *log, "Steps:", *listed])))
    if summary["usage"]:
        say(
            ", ".join(
                [
                    counted(tokens_in(summary["usage"]), "token"),
                    *[cost(summary["cost"])] * (summary["cost"] != 0),
                ]
            )
        )
    if summary["status"] == "running":
        say(f"To watch it: studio trace {run_id} --follow")
    return EXIT_OK


def _terms(summary: Summary) -> list[str]:
    """Those of a test or a drill."""
    if (about := summary["about"].get("test")) is None:
        return []
    from studio.runtime.bench.drill import WAYS

    what = f"a {bench_label(summary['about']).lower()}" + (f" ('{about['case']}')" if "case" in about else "")
    faults = ", ".join(f"{one['node']} {WAYS.get(one['how'], one['how'])}" for one in about["faults"])
    changes = "Changes were allowed" if about["changes"] else "Changes were held back"
    return [f"This was {what}{f', in which {faults}' * bool(faults)}. {changes}."]


def _print_events(run: Run) -> int:
    """One on each line, as over HTTP, and the result last."""
    with EventReader(run, text=False) as reader:
        while True:
            summary = run.poll()
            for event in reader.read():
                print_json(event)
            if summary["status"] != "running" or run.stalled:
                print_json({"type": "result", **(result := result_of(run, as_left(run, summary)))})
                return exit_code(result["status"])
            time.sleep(_SECONDS_BETWEEN_LOOKS)


def _print_steps(run: Run, name: str, options: Options) -> int:
    steps = [
        step for step in run.steps() if name in (step["step"], step["node"], f"{step['team']}/{step['node']}")
    ]
    found = [(step, detail) for step in steps if (detail := run.detail(step["step"]))]
    if not found:
        raise StudioError("unknown_step", f"'{name}' did not run. 'studio trace {run.id}' lists the steps.")
    if options.json:
        print_json([{**step, **detail} for step, detail in found])
    else:
        emit("\n\n".join("\n".join(painted(row, sys.stdout) for row in _told(*one)) for one in found))
    return EXIT_OK


def _told(step: StepView, detail: StepDetail) -> Iterator[Row]:
    figures = [step["state"], *[duration((step["ended"] or 0) - step["started"])] * bool(step["ended"])]
    figures += [counted(tokens_in(step["usage"]), "token")] * bool(step["usage"])
    yield [("bold", step["title"]), ("", f" ({step['step']}): {', '.join(figures)}")]
    yield _part("Got", detail["input"])
    for effect in (one for one in detail["effects"] if one["effect"]["type"] == "perform"):
        request, outcome = effect["effect"]["request"], effect["outcome"] or {}
        is_chat = effect["effect"]["handler"] == "model"
        yield [("cyan", f"{step['title']} {effect['label'] or 'works'}{' (reused)' * effect['reused']}")]
        if is_chat:
            yield from (_part(one["role"].title(), _words_in(one)) for one in request["chat"]["messages"])
        else:
            yield _part("Request", request)
        if "value" in outcome:
            yield _part("Reply", _words_in(outcome["value"]["message"]) if is_chat else outcome["value"])
    if detail["gave"]:
        yield _part("Gave", detail["gave"]["value"])
    if detail["error"]:
        yield _part("Failed", detail["error"]["message"])


def _words_in(message: Json) -> str:
    return "\n".join(part["text"] if part["type"] == "text" else as_text(part) for part in message["parts"])


def _part(label: str, value: Json) -> Row:
    return [("dim", f"  {label}: "), ("", as_text(value, indent=2).replace("\n", "\n    "))]
