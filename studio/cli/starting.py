"""`studio run`: checks a project, takes its input and starts it."""

import contextlib
from collections.abc import Callable, Iterable
from pathlib import Path

from studio.cli.arguments import Options
from studio.cli.check import describe
from studio.cli.consent import obtain_grants, obtain_models
from studio.cli.models import overridden
from studio.cli.output import say
from studio.errors import StudioError
from studio.nodes.input import input_fields
from studio.project.edits import rehearsed
from studio.project.file import load
from studio.project.format import Project
from studio.project.problem import suggest
from studio.runtime.history import list_runs
from studio.runtime.home import Home
from studio.runtime.intake import Onlooker, read_for_input, take_in, with_attachments
from studio.runtime.job import InvalidProjectError, Job
from studio.runtime.kinds import NODES
from studio.runtime.observing import observe
from studio.runtime.run import Run
from studio.runtime.runs import Runtime
from studio.runtime.trace import ENDED
from studio.values import Json, decode


def start(runtime: Runtime, options: Options) -> Run:
    assert options.file is not None
    job = job_from(options.file, options.team, options)
    value = input_for(job, options)
    if value is None:
        say("warning: No --input was given, so the team gets empty text.")
    breakpoints = [node_named(job.project, name) for name in options.breakpoints]
    after = _turn_before(runtime, job, options.after) if options.after else None
    grants = obtain_grants(job, options.file, runtime.home, options)
    if not runtime.on:
        obtain_models(job, runtime.library, options)
    run = runtime.start(
        job, value or "", file=options.file, grants=grants, breakpoints=breakpoints, after=after
    )
    say(f"Run {run.id}")
    return run


def job_from(file: Path, team: str, options: Options) -> Job:
    """The project as the flags would have it run."""
    project = overridden(load(file), options)
    return checked(rehearsed(project) if options.rehearse else project, team)


def runtime_for(options: Options) -> Runtime:
    runtime = Runtime(Home.find(), options.where)
    return observe(
        runtime, options.json_log, options.otel, options.otel_content, lambda why: say(f"warning: {why}")
    )


def run_id_of(home: Home, given: str) -> str:
    if given != "last":
        return given
    if not (runs := list_runs(home, with_batches=False)):
        raise StudioError(
            "unknown_run", "There are no runs yet. Start one with: studio run FILE --input TEXT"
        )
    return runs[0].run_id


def run_named(runtime: Runtime, given: str) -> Run:
    return runtime.open(run_id_of(runtime.home, given))


def _turn_before(runtime: Runtime, job: Job, run_id: str) -> Run:
    run = run_named(runtime, run_id)
    if (status := run.poll()["status"]) not in ENDED:
        raise StudioError("not_ended", f"Run {run.id} is {status}. Finish it first: studio resume {run.id}")
    warn_without_memory(job)
    return run


def warn_without_memory(job: Job) -> None:
    used = {
        name
        for team in job.project.teams.values()
        for node in team.nodes.values()
        for name in node.extensions
    }
    if not any(name in used and one.kind == "memory" for name, one in job.project.extensions.items()):
        say("warning: No agent has the Memory extension, so none will know the earlier turns.")


def checked(project: Project, team: str) -> Job:
    try:
        job = Job.checked(project, team)
    except InvalidProjectError as error:
        for problem in error.problems[1:]:
            say(describe(problem))
        raise
    for problem in job.warnings:
        if problem.code != "unwired_port":
            say(describe(problem))
    return job


def pairs(items: Iterable[str], flag: str) -> dict[str, str]:
    if wrong := next((item for item in items if "=" not in item), None):
        raise StudioError("usage", f"{flag} takes NAME=VALUE, but '{wrong[:60]}' has no '='. Add the value.")
    return dict(item.split("=", 1) for item in items)


def input_for(job: Job, options: Options, before: Json = None) -> Json:
    """None if the team takes text and none was given. `before` has the fields that a fork leaves alone."""
    fields = input_fields(job.project.teams[job.team])
    typed: dict[str, Json] = pairs(options.fields, "--field")
    if typed and not fields:
        raise StudioError("bad_field", "The team's Input has no fields. Give it its text with --input.")
    text, onlooker = options.input, Onlooker(_progress(), job.project.rehearsal)
    takes_path = next((field.name for field in fields if field.type in ("file", "folder")), None)
    if options.input_file and takes_path:
        typed = {takes_path: str(options.input_file)} | typed
    elif options.input_file:
        text = _told(read_for_input(options.input_file, Home.find().pictures, onlooker))
    if options.attachments:
        text = _told(with_attachments(text or "", options.attachments, Home.find().pictures, onlooker))
    if not fields:
        return text
    if text is not None:
        typed = (_record_in(text, [field.name for field in fields]) or {fields[0].name: text}) | typed
    given = {name.strip().casefold() for name in typed}
    kept = before if isinstance(before, dict) else {}
    wanted = [field for field in fields if field.name.casefold() in given or field.name not in kept]
    record = _told(take_in(wanted, typed, onlooker))
    return {field.name: (kept | record)[field.name] for field in fields}


def _progress() -> Callable[[str], None]:
    """A line for each page that is recognised, and one for a download, whose figures follow a colon."""
    last = ""

    def tell(words: str) -> None:
        nonlocal last
        if (stage := words.partition(": ")[0]) not in ("", last):
            say(f"{(last := stage)}…")

    return tell


def _told(read: tuple[Json, list[str]]) -> Json:
    for warning in read[1]:
        say(f"warning: {warning}")
    return read[0]


def _record_in(text: str, names: list[str]) -> dict[str, Json] | None:
    """JSON that names none of the fields is somebody's text, such as a line of a log."""
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(record := decode(text), dict) and record.keys() & names:
            return record
    return None


def node_named(project: Project, name: str) -> tuple[str, str]:
    """Takes NODE, or TEAM/NODE where two teams have one of that id."""
    places = [(team, node) for team in project.teams for node in project.teams[team].nodes]
    found = [(team, node) for team, node in places if name in (node, f"{team}/{node}")]
    if len(found) > 1:
        both = " or ".join(f"{team}/{node}" for team, node in found[:4])
        raise StudioError("unknown_node", f"Several teams have a node '{name}'. Write {both}.")
    if not found:
        remedy = suggest(name, [node for _, node in places[:500]], "Use its id in the project file.")
        raise StudioError("unknown_node", f"There is no node '{name}'. {remedy}")
    team, node = found[0]
    if (kind := NODES.get(project.teams[team].nodes[node].kind)) and kind.role != "task":
        raise StudioError("usage", f"'{name}' only passes a value on. Name a node that does some work.")
    return team, node
