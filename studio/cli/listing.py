"""`studio runs`."""

import contextlib
from collections import Counter, defaultdict
from datetime import UTC, datetime

from studio.cli.arguments import Options
from studio.cli.output import EXIT_OK, emit, harmless, print_json, say
from studio.runtime.amounts import counted
from studio.runtime.history import Listed, batch_of, list_runs
from studio.runtime.home import Home
from studio.runtime.sent import sent_from
from studio.runtime.trace import ENDED, OF_A_CASE, STANDING_STILL


def _fresh_runs(home: Home, on: str | None) -> list[Listed]:
    """Those that Temporal servers have are brought up to date first, and `on` is asked for its own."""
    runs = list_runs(home)
    there = [run.run_id for run in runs if run.status not in ENDED and sent_from(home.runs / run.run_id)]
    if not (there or on):
        return runs
    from studio.runtime.temporal.courier import Courier

    with contextlib.closing(Courier(home)) as courier:
        for warning in courier.survey(there, on):
            say(f"warning: {warning}")
    return list_runs(home)


def print_runs(options: Options) -> int:
    runs = [
        (run, datetime.fromtimestamp(run.started / 1000, UTC))
        for run in _fresh_runs(Home.find(), options.where)
    ]
    if options.json:
        fields = ("run_id", "status", "name", "file", "rehearsal")
        print_json(
            [
                {name: getattr(run, name) for name in fields}
                | {"started": started.isoformat(timespec="milliseconds")}
                | ({"batch": batch} if (batch := batch_of(run.run_id)) else {})
                | ({"test": run.bench.lower()} if run.bench else {})
                for run, started in runs
            ]
        )
        return EXIT_OK
    batches: dict[str, Counter[str]] = defaultdict(Counter)
    for run, _ in runs:
        batches[batch_of(run.run_id)][run.status] += 1
    for run, started in runs:
        batch, when = batch_of(run.run_id), f"{started.astimezone():%Y-%m-%d %H:%M}"
        marks = [run.bench.lower()] * bool(run.bench) + ["rehearsal"] * run.rehearsal
        name = run.name + f" ({', '.join(marks)})" * bool(marks)
        # A batch is one line, but for the rows that need somebody.
        if batch and (states := batches.pop(batch, None)):
            what = ", ".join(f"{count:,} {status}" for status, count in states.most_common())
            size = counted(states.total(), "run")
            emit(
                f"{f'batch {batch}':<24}  {size:<11}  {when}  {harmless(' '.join(name.split())[:30])}: {what}"
            )
        if (not batch or run.status in STANDING_STILL) and run.bench not in OF_A_CASE:
            about = " ".join(f"{name}: {run.question}".split())
            emit(f"{run.run_id}  {run.status:<11}  {when}  {harmless(about[:60])}")
    if tests := sum(run.bench in OF_A_CASE for run, _ in runs):
        say(f"Left out: {counted(tests, 'run of a test case', 'runs of test cases')}. --json lists them too.")
    if not runs:
        say("No runs yet. Start one with: studio run FILE --input TEXT")
    return EXIT_OK
