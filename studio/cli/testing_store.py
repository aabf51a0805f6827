"""`studio test --add` and `--record`: the two that write to the project."""

import contextlib
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from studio.cli.arguments import Options
from studio.cli.output import emit, harmless, say
from studio.cli.screen import one_line
from studio.cli.starting import run_named
from studio.errors import StudioError
from studio.files import reason, remedy
from studio.project.cases import fresh_name, with_cases
from studio.project.edits import changed
from studio.project.file import load, save
from studio.project.format import Case, Project
from studio.runtime.amounts import counted
from studio.runtime.bench.check_kinds import in_words
from studio.runtime.bench.findings import Finding, findings_of
from studio.runtime.bench.making import case_from, recorded
from studio.runtime.bench.sitting import Sitting
from studio.runtime.home import Home
from studio.runtime.runs import Runtime
from studio.runtime.versions import Versions

_ATTEMPTS = 5
_SECONDS_FOR_ANOTHER = 30


def require_writable(file: Path) -> None:
    """Before any model is paid. Replacing a file would get past its being read-only."""
    real = file.resolve()
    if not (real.is_file() and os.access(real, os.W_OK) and os.access(real.parent, os.W_OK)):
        raise StudioError(
            "save_failed", f"{file} or its folder is read-only. Test a copy that you may change."
        )


def _edit(file: Path, home: Home, change: Callable[[Project], Project]) -> Project:
    """Changes the file as it is now, which may no longer be as it was tested."""
    with _alone(home):
        for _ in range(_ATTEMPTS):
            if (after := change(before := load(file))) == before:
                return before
            with contextlib.suppress(StudioError):
                Versions(home, file.resolve()).record([before])
            try:
                save(after, file, is_unchanged=partial(_holds, file, before))
                return after
            except StudioError as error:
                if error.code != "changed_elsewhere":
                    raise
    raise StudioError("save_failed", f"{file} keeps changing, so nothing was stored. Try again later.")


def _holds(file: Path, project: Project) -> bool:
    return load(file) == project


@contextlib.contextmanager
def _alone(home: Home) -> Iterator[None]:
    import filelock

    home.make(home.folder)
    try:
        held = filelock.FileLock(home.folder / "cases.lock", timeout=_SECONDS_FOR_ANOTHER).acquire()
    except filelock.Timeout:
        raise StudioError("save_failed", "Another 'studio test' is still saving. Wait for it.") from None
    except OSError as error:
        message = f"{home.folder} cannot be written: {reason(error)}. {remedy(error)}."
        raise StudioError("home_unwritable", message) from None
    with held:
        yield


def add_cases(runtime: Runtime, file: Path, options: Options) -> tuple[Project, list[str], list[str]]:
    """The project, the names of the new cases, and the notes. If one source is refused, nothing is added."""
    added: list[str] = []
    notes: list[str] = []
    lines: list[str] = []

    def add(project: Project) -> Project:
        del added[:], notes[:], lines[:]
        for source in options.additions:
            cases, its_notes, heading = _cases_of(source, runtime, project, file, options)
            project = with_cases(project, cases)
            added.extend(cases)
            notes.extend(its_notes)
            lines.extend([*heading, *(f"  {one_line(note)}" for note in its_notes)])
        return project

    project = _edit(file, runtime.home, add)
    if not options.json:
        emit(harmless("\n".join(lines)))
    if not options.record and any(project.tests[name].recording is None for name in added):
        say(f"To run and record the cases, so that they can be replayed: studio test {file} --record")
    return project, added, notes


def _cases_of(
    source: str, runtime: Runtime, project: Project, file: Path, options: Options
) -> tuple[dict[str, Case], list[str], list[str]]:
    """With the notes, and the lines that stand above them."""
    is_a_run = source == "last" or not source.strip("0123456789abcdef-")
    if os.path.isfile(source) or not is_a_run:  # noqa: PTH113
        from studio.runtime.bench.sheet import cases_in

        cases, notes = cases_in(Path(source), project, file, team=options.team, sheet=options.sheet)
        return cases, notes, [f"Added {counted(len(cases), 'case')} from {source}."]
    run = run_named(runtime, source)
    name, case, notes = case_from(run, runtime.home, project, file)
    name = fresh_name(name, project.tests)
    checks = [
        f"  {in_words(one, project)}{' (model-judged)' * (one.kind == 'judged')}." for one in case.checks
    ]
    return {name: case}, notes, [f"Added the case '{name}' from run {run.id}.", *checks]


def store_recordings(runtime: Runtime, sitting: Sitting, file: Path) -> list[str]:
    """Gives the names of the cases that have got one."""
    made: dict[str, Case] = {}
    for finding in findings_of(sitting):
        try:
            made |= {finding.case: case} if (case := _recorded(finding, sitting, runtime)) else {}
        except StudioError as error:
            say(f"warning: '{one_line(finding.case)}' was not recorded. {error.message}")
    fitting: dict[str, Case] = {}

    def store(project: Project) -> Project:
        fitting.clear()
        for name, case in made.items():
            # Other checks can be held against the same recording, but another input cannot.
            if (now := project.tests.get(name)) and changed(
                now, checks=case.checks, recording=None
            ) == changed(case, recording=None):
                fitting[name] = changed(now, recording=case.recording)
        return with_cases(project, fitting)

    project = _edit(file, runtime.home, store) if made else None
    for name in (name for name in made if name not in fitting):
        say(
            f"warning: '{one_line(name)}' was not recorded, because it was edited meanwhile. Record it again."
        )
    if project and fitting and project.teams != sitting.sides[-1].project.teams:
        say(f"warning: {file} was edited meanwhile. The edit is kept, but the recordings are from before it.")
    say(f"Stored {counted(len(fitting), 'recording')} in {file}.")
    return list(fitting)


def _recorded(finding: Finding, sitting: Sitting, runtime: Runtime) -> Case | None:
    """A recording also holds what the case read, such as its mails, so only a good one replaces it."""
    case = sitting.cases[finding.case]
    judged = [one for one in finding.own if one.state != "unjudged"]
    if (outcome := min(judged, key=lambda one: one.state != "passed", default=None)) is None:
        return None
    is_real = case.recording is not None and not case.recording.get("rehearsal")
    if is_real and sitting.sides[-1].project.rehearsal:
        raise StudioError("not_recordable", "A rehearsal does not replace the recording of a real run.")
    if is_real and outcome.state != "passed":
        raise StudioError("not_recordable", "It has failed, so it keeps the recording that it had.")
    assert outcome.run_id is not None
    return recorded(case, runtime.open(outcome.run_id), runtime.home, outcome.rulings)
