"""`studio test`: runs or replays a project's cases."""

import contextlib
import copy
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from studio.cli.arguments import Options
from studio.cli.consent import obtain_grants, obtain_models
from studio.cli.models import overridden
from studio.cli.output import EXIT_FAILED, EXIT_OK, print_json, say
from studio.cli.starting import checked
from studio.cli.terminal import on_signals
from studio.cli.testing_json import result_of
from studio.cli.testing_report import Report
from studio.cli.testing_sides import other_side
from studio.cli.testing_store import add_cases, require_writable, store_recordings
from studio.errors import StudioError
from studio.project.edits import rehearsed
from studio.project.file import load
from studio.project.format import MAIN, Case, Project
from studio.project.problem import suggest
from studio.project.wants import Want
from studio.runtime.bench.attempts import as_replayed
from studio.runtime.bench.findings import findings_of
from studio.runtime.bench.junit import write_junit, write_refusal
from studio.runtime.bench.results import Side
from studio.runtime.bench.sitting import MAX_REPEATS, Sitting
from studio.runtime.home import Home
from studio.runtime.job import InvalidProjectError
from studio.runtime.runs import Runtime

_SECONDS_BETWEEN_LOOKS = 0.1


def run_cases(options: Options) -> int:
    assert options.file is not None
    _check_report_path(options.file, options)
    try:
        _check_flags(options)
        with Runtime(Home.find()) as runtime:
            return _test(runtime, options.file, options)
    except StudioError as error:
        if options.junit:
            with contextlib.suppress(StudioError):
                write_refusal(options.file.stem, error, options.junit)
        raise


def _check_report_path(file: Path, options: Options) -> None:
    if options.junit is None:
        return
    if os.path.isdir(options.junit):  # noqa: PTH112
        raise StudioError("usage", f"{options.junit} is a folder. Give --junit a file, such as report.xml.")
    for read in (str(file), options.against or "", *options.additions):
        with contextlib.suppress(OSError, ValueError):
            if options.junit.samefile(read):
                raise StudioError("usage", f"--junit would overwrite {read}. Give it another name.")


def _check_flags(options: Options) -> None:
    running = {"--repeats": options.repeats != 1, "--allow-changes": options.allow_changes}
    running["--against"] = options.against is not None
    testing = {"--case": options.cases, "--junit": options.junit}
    if not 1 <= options.repeats <= MAX_REPEATS:
        raise StudioError("usage", f"--repeats takes a number from 1 to {MAX_REPEATS}.")
    for flag, is_given in running.items():
        if is_given and options.recorded:
            raise StudioError(
                "usage", f"A replay only repeats what was recorded. Leave out --recorded or {flag}."
            )
    for flag, given in (running | testing | {"--recorded": options.recorded}).items():
        if given and options.additions and not options.record:
            raise StudioError("usage", f"--add runs nothing, unless with --record. Leave out {flag}.")
    if options.sheet and not options.additions:
        raise StudioError("usage", "--sheet belongs to a workbook of cases. Name that with --add TABLE.")
    if options.team != MAIN and not options.additions:
        raise StudioError("usage", "--team belongs to --add TABLE. To run only some cases, use --case NAME.")


def _test(runtime: Runtime, file: Path, options: Options) -> int:
    project = load(file)
    if options.record or options.additions:
        require_writable(file)
    added: list[str] = []
    if options.additions:
        project, added, notes = add_cases(runtime, file, options)
        if not (options.record and (added or options.cases)):
            if options.json:
                print_json({"added": added, "notes": notes, "error": None})
            return EXIT_OK
    cases = _chosen(project, file, options.cases, added)
    sitting = _prepared(runtime, project, file, cases, options)
    report = Report(sitting, options)
    _see_through(sitting, report)
    report.end()
    stored, troubles = list[str](), list[StudioError]()
    # Neither is given up for the other: the runs may have cost money.
    try:
        stored = store_recordings(runtime, sitting, file) if options.record else []
    except StudioError as error:
        troubles.append(error)
    try:
        if options.junit:
            write_junit(sitting, options.junit)
    except StudioError as error:
        troubles.append(error)
    for trouble in troubles:
        say(f"error: {trouble.message}")
    has_passed = not troubles and all(one.state == "passed" for one in findings_of(sitting))
    if options.json:
        print_json(result_of(sitting, has_passed, troubles) | {"added": added, "stored": stored})
    return EXIT_OK if has_passed else EXIT_FAILED


def _chosen(project: Project, file: Path, wanted: Sequence[str], added: Sequence[str]) -> dict[str, Case]:
    if not project.tests:
        remedy = "Run it, and make a case of that run with --add last. --add TABLE reads a spreadsheet."
        raise StudioError("no_cases", f"{file} has no test cases. {remedy}")
    names = set(added)
    for words in wanted:
        part = words.strip().casefold()
        found = [name for name in project.tests if name == words]
        found = found or [name for name in project.tests if name.casefold() == part]
        found = found or [name for name in project.tests if part and part in name.casefold()]
        if not found:
            some = ", ".join(f"'{name}'" for name in list(project.tests)[:10])
            remedy = suggest(words, project.tests, f"It has: {some}{', …' * (len(project.tests) > 10)}.")
            raise StudioError("unknown_case", f"{file} has no case '{words}'. {remedy}")
        names.update(found)
    return {name: case for name, case in project.tests.items() if name in names or not names}


def _prepared(
    runtime: Runtime, project: Project, file: Path, cases: Mapping[str, Case], options: Options
) -> Sitting:
    """It has been started."""
    options = copy.copy(options)
    if options.recorded:
        # They may be lasting settings, and a replay asks no model.
        options.chosen, options.rehearse = {}, False
    own = _as_flagged(Side(file.name, project, file), options)
    for team in dict.fromkeys(case.team for case in cases.values() if case.team in project.teams):
        checked(as_replayed(project, cases) if options.recorded else own.project, team)
    sides, flags = [own], [options]
    if options.against is not None:
        other, its_flags = other_side(options.against, Side(file.name, project, file), runtime.home, options)
        sides, flags = [_as_flagged(other, its_flags), own], [its_flags, options]
    try:
        sitting = Sitting(
            runtime,
            cases,
            sides,
            repeats=options.repeats,
            recorded=options.recorded,
            allow_changes=options.allow_changes,
        )
    except InvalidProjectError as error:
        whose = f"{sides[0].label} cannot be compared with. " * (len(sides) > 1)
        raise StudioError(error.code, f"{whose}{error.message}") from None
    grants: list[Want] = []
    for side, job in sitting.jobs:
        grants += obtain_grants(job, side.file, runtime.home, flags[0 if side is sides[0] else -1])
    for _, job in sitting.jobs:
        obtain_models(job, runtime.library, options)
        options.model_from = None
    sitting.start(grants)
    return sitting


def _as_flagged(side: Side, options: Options) -> Side:
    project = overridden(side.project, options)
    return side._replace(project=rehearsed(project) if options.rehearse else project)


def _see_through(sitting: Sitting, report: Report) -> None:
    """A second Ctrl-C no longer waits for the runs to be cancelled."""
    signals: list[None] = []
    try:
        with on_signals(lambda: signals.append(None)):
            while not sitting.wait(_SECONDS_BETWEEN_LOOKS) and len(signals) < 2:
                if signals:
                    sitting.stop()
                report.go_on(is_stopping=bool(signals))
    finally:
        sitting.stop()
        sitting.wait(_SECONDS_BETWEEN_LOOKS if signals else None)
