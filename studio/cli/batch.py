"""`studio batch`: one run for each row. The same command again goes on where it left off."""

import contextlib
import math
import os
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from itertools import islice

from studio.cli.arguments import Options
from studio.cli.asking import ask_inline
from studio.cli.consent import obtain_grants, obtain_models
from studio.cli.following import Follower
from studio.cli.inputs import pairs
from studio.cli.output import EXIT_FAILED, EXIT_OK, EXIT_WAITING, has_terminal, print_json, prompt, say
from studio.cli.starting import job_from, runtime_for
from studio.errors import StudioError
from studio.nodes.input import input_fields
from studio.project.estimate import worst_case
from studio.project.fields import Field
from studio.project.problem import suggest
from studio.runtime.amounts import counted
from studio.runtime.batch.driver import Driver
from studio.runtime.batch.export import export, require_fitting, require_writable
from studio.runtime.batch.ledger import OPEN, TO_RETRY, Ledger
from studio.runtime.batch.mapping import TEXT, Choices, column_named, guessed
from studio.runtime.batch.plan import MOST_AT_ONCE, Plan, usual_at_once, worst_in_words
from studio.runtime.batch.shelf import catch_up, locked, unreadable_batches
from studio.runtime.batch.source import Source, alike, read_source
from studio.runtime.batch.words import progress_of
from studio.runtime.home import Home
from studio.runtime.job import Job
from studio.runtime.kinds import CATALOGUE
from studio.runtime.readiness import require_keys
from studio.runtime.runs import Runtime

_SECONDS_BETWEEN_PROGRESS = 2
_ROWS_NAMED = 10


def run_batch(options: Options) -> int:
    assert options.file is not None
    job = job_from(options.file, options.team, options)
    with runtime_for(options) as runtime:
        batch_id = _stored(runtime, job, options)
        with Ledger(runtime.home, batch_id) as ledger:
            require_fitting(ledger, options.out)
            catch_up(ledger)
            _announce(ledger, runtime, job)
            driver = Driver(runtime, batch_id, job)
            _follow(driver, ledger)
            with contextlib.suppress(KeyboardInterrupt):
                while has_terminal() and not driver.is_stopping and _ask(runtime, ledger):
                    continue
            return _report(ledger, driver, options)


def _stored(runtime: Runtime, job: Job, options: Options) -> str:
    """The table is in memory only for as long as this takes."""
    home = runtime.home
    plan = _plan(home, job, options)
    require_writable(options.out, options.table)
    obtain_grants(job, options.file, home, options)
    obtain_models(job, runtime.library, options)
    # Or two commands that start together would each make a batch of their own.
    with locked(home, "new", 120):
        earlier, note = plan.earlier()
        if not earlier and (damaged := unreadable_batches(home)):
            say(f"warning: The record of batch {damaged[0]} cannot be read, so its results are not reused.")
        if options.again and not (earlier and earlier.is_driven):
            earlier, note = None, ""
        batch_id = plan.store(earlier)
    if note:
        say(f"warning: {note}{' --again runs them anew.' * bool(earlier)}")
    if waiting := plan.waiting_elsewhere(batch_id):
        rows = counted(waiting, "row of an earlier batch waits", "rows of earlier batches wait")
        say(f"warning: {rows} for a decision too. 'studio runs' lists them.")
    return batch_id


def _plan(home: Home, job: Job, options: Options) -> Plan:
    if options.at_once is not None and not 1 <= options.at_once <= MOST_AT_ONCE:
        raise StudioError("usage", f"--at-once takes a number from 1 to {MOST_AT_ONCE}.")
    if options.budget is not None and not 0 < options.budget < math.inf:
        raise StudioError("usage", "--budget takes an amount above 0, in US dollars.")
    fields = input_fields(job.project.teams[job.team])
    named = [_field_and_column(text, fields) for text in options.columns]
    source = read_source(options.table, options.sheet, [column for _, column in named], options.out)
    choices = _choices(named, pairs(options.fields, "--field"), fields, source)
    at_once = options.at_once or usual_at_once(job)
    plan = Plan(home, job, options.file, source, choices, at_once, options.budget, options.out)
    try:
        plan.check()
    except StudioError as error:
        if error.code != "no_column":
            raise
        how = "--column FIELD=NAME or --field FIELD=VALUE" if fields else "--column NAME"
        listed = ", ".join(name[:40] for name in source.layout.columns[:30])
        raise StudioError("usage", f"{error.message} Use {how}. The columns are: {listed}.") from None
    if len(source.sheets) > 1 and not options.sheet:
        say(f"The sheet is {source.layout.sheet}. --sheet chooses another.")
    for warning in source.warnings:
        say(f"warning: {warning}")
    return plan


def _field_and_column(text: str, fields: Sequence[Field]) -> tuple[str | None, str]:
    """A column's own name may hold an equals sign."""
    name, is_pair, column = text.partition("=")
    field = next((one.name for one in fields if alike(one.name) == alike(name)), None) if is_pair else None
    return (field, column) if field else (None, text)


def _choices(
    named: Sequence[tuple[str | None, str]], given: dict[str, str], fields: Sequence[Field], source: Source
) -> Choices:
    by_name, same = {alike(one.name): one for one in fields}, {}
    for name, value in given.items():
        if (field := by_name.get(alike(name))) is None:
            names = [one.name for one in fields]
            remedy = suggest(name, names, f"The fields are: {', '.join(names) or 'none'}.")
            raise StudioError("bad_field", f"There is no field '{name}'. {remedy}")
        is_path = value.strip() and field.type in ("file", "folder")
        same[field.name] = os.path.abspath(os.path.expanduser(value.strip())) if is_path else value  # noqa: PTH100, PTH111
    free = [one for one in fields if one.name not in same]
    columns = {field: column_named(column, source) for field, column in named if field}
    unfilled = [one for one in free if one.name not in columns]
    is_settled = (fields and not unfilled) or (columns and source.layout.kind == "folder")
    by_guess = {} if is_settled else guessed(unfilled, source)
    for column in (column_named(column, source) for field, column in named if not field):
        # Its namesake, or else the first field that is left: one that has no column of its own, if any.
        left = [one.name for one in free if one.name not in columns] if fields else [TEXT] * (not columns)
        if not left:
            raise StudioError("usage", f"The team's input has no field left for the column '{column}'.")
        columns[min(left, key=lambda name: (by_guess.get(name) != column, name in by_guess))] = column
    return Choices({name: column for name, column in (by_guess | columns).items() if name not in same}, same)


def _announce(ledger: Ledger, runtime: Runtime, job: Job) -> None:
    tally = ledger.tally()
    left, done = tally.of(*OPEN, *TO_RETRY), tally.of("completed")
    if tally.of("running", "waiting"):
        require_keys(job, runtime.secrets)
    if not left and done:
        say(f"Batch {ledger.id} has every row's result already, so nothing is run. --again runs them anew.")
    elif not tally.total:
        say("warning: There is no row to run.")
    else:
        before = f" {counted(done, 'row has its', 'rows have their')} result already. Left:" * bool(done)
        say(
            f"Batch {ledger.id}.{before} {worst_in_words(worst_case(job.project, CATALOGUE, job.team), left)}"
        )


def _follow(driver: Driver, ledger: Ledger) -> None:
    """Ctrl-C stops the rows at work, and a second one does not wait for that."""
    outcome: Future[None] = Future()
    has_ended = threading.Event()

    def drive() -> None:
        try:
            driver.drive()
            outcome.set_result(None)
        except BaseException as error:
            outcome.set_exception(error)
        has_ended.set()

    threading.Thread(target=drive, name="studio-batch", daemon=True).start()
    shown, due = None, time.monotonic() + _SECONDS_BETWEEN_PROGRESS
    while not has_ended.is_set():
        try:
            # Windows notices Ctrl-C only between waits.
            if has_ended.wait(0.1) or time.monotonic() < due:
                continue
            due = time.monotonic() + _SECONDS_BETWEEN_PROGRESS * (1 if sys.stderr.isatty() else 5)
            if (tally := ledger.tally()) != shown:
                say(f"  {progress_of(shown := tally, driver.seconds_for(tally.of('pending', 'running')))}")
        except KeyboardInterrupt:
            driver.leave() if driver.is_stopping else driver.stop()
    outcome.result()


def _ask(runtime: Runtime, ledger: Ledger) -> bool:
    """Puts one waiting request to the person at the terminal. False if there is none, or they leave it."""
    catch_up(ledger)
    for row in ledger.rows("waiting"):
        run = runtime.open(row.run_id or "")
        summary = run.poll()
        for ask in summary["asks"][:1]:
            say(f"Row {row.line}:")
            if (answer := ask_inline(ask, prompt)) is None:
                return False
            Follower(run, summary["log_lines"]).decide(ask, answer)
            return True
    return False


def _report(ledger: Ledger, driver: Driver, options: Options) -> int:
    catch_up(ledger)
    tally = ledger.tally()
    for row in islice(ledger.rows("failed"), 0 if driver.halted else _ROWS_NAMED):
        say(f"Row {row.line} failed: {row.error}")
    for row in islice(ledger.rows("waiting"), _ROWS_NAMED):
        say(f"Row {row.line}: {row.error} To decide: studio approve {row.run_id} (or reject, or answer)")
    say(progress_of(tally))
    if ledger.about.rehearsal:
        say("This is a rehearsal: stand-in answers took the place of a model's.")
    error = driver.halted if tally.of("pending", *TO_RETRY) else None
    try:
        for note in export(ledger, options.out):
            say(f"warning: {note}")
        say(f"Wrote {options.out}")
    except StudioError as failure:
        advice = "The results are kept, and the same command writes them without running anything twice."
        error = StudioError(failure.code, f"{failure.message} {advice}")
    if error:
        say(f"error: {error.message}")
    has_failed = bool(error or tally.of("pending", "running", *TO_RETRY))
    if tally.of(*OPEN, *TO_RETRY):
        say("Run the same command again to go on. It keeps the results, and retries the rows that failed.")
    status = "failed" if has_failed else "waiting" if tally.of("waiting") else "completed"
    if options.json:
        print_json(
            {
                "batch": ledger.id,
                "status": "cancelled" if has_failed and driver.is_stopping else status,
                "out": str(options.out),
                "rows": tally.total,
                "counts": tally.counts,
                "cost": round(tally.cost, 9) if tally.is_cost_known else None,
                "error": error and {"code": error.code, "node": None, "message": error.message},
                "waiting": [{"line": row.line, "run_id": row.run_id} for row in ledger.rows("waiting")],
            }
        )
    return {"failed": EXIT_FAILED, "waiting": EXIT_WAITING, "completed": EXIT_OK}[status]
