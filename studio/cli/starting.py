"""`studio run`: checks a project, takes its input and starts it."""

from pathlib import Path

from studio.cli.arguments import Options
from studio.cli.check import describe
from studio.cli.consent import obtain_grants, obtain_models
from studio.cli.inputs import input_for
from studio.cli.models import overridden
from studio.cli.output import say
from studio.errors import StudioError
from studio.project.edits import rehearsed
from studio.project.file import load
from studio.project.format import Project
from studio.project.problem import suggest
from studio.runtime.first_record import on_disk
from studio.runtime.history import list_runs
from studio.runtime.home import Home
from studio.runtime.job import InvalidProjectError, Job
from studio.runtime.kinds import NODES
from studio.runtime.observing import observe
from studio.runtime.run import Run
from studio.runtime.runs import Runtime
from studio.runtime.trace import ENDED, OF_A_CASE
from studio.values import Json


def start(runtime: Runtime, options: Options) -> Run:
    assert options.file is not None
    job = job_from(options.file, options.team, options)
    if options.faults:
        return _start_drill(runtime, job, options)
    if options.allow_changes:
        raise StudioError(
            "usage", "Only a drill holds changes back. Leave out --allow-changes, or add --fail."
        )
    value = _given(job, options)
    breakpoints = [node_named(job.project, name) for name in options.breakpoints]
    after = _turn_before(runtime, job, options.after) if options.after else None
    grants = obtain_grants(job, options.file, runtime.home, options)
    if not runtime.on:
        obtain_models(job, runtime.library, options)
    run = runtime.start(
        job,
        value,
        file=options.file,
        grants=grants,
        breakpoints=breakpoints,
        after=after,
    )
    say(f"Run {on_disk(run).id}")
    return run


def _given(job: Job, options: Options) -> Json:
    if (value := input_for(job, options)) is None:
        say("warning: No --input was given, so the team gets empty text. To read stdin, add --input-file -")
    return "" if value is None else value


def _start_drill(runtime: Runtime, job: Job, options: Options) -> Run:
    from studio.cli.drilling import announce, faults_in
    from studio.runtime.bench import drill

    faults = faults_in(job.project, options)
    job = Job(drill.prepared(job.project, faults), job.team)
    value = _given(job, options)
    breakpoints = [node_named(job.project, name) for name in options.breakpoints]
    grants = obtain_grants(job, options.file, runtime.home, options)
    obtain_models(job, runtime.library, options)
    announce(job.project, faults, allows_changes=options.allow_changes)
    run = drill.start_drill(
        runtime,
        job,
        value,
        faults,
        file=options.file,
        grants=grants,
        allow_changes=options.allow_changes,
        breakpoints=breakpoints,
    )
    say(f"Run {on_disk(run).id}")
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
    if not (runs := [run for run in list_runs(home, with_batches=False) if run.bench not in OF_A_CASE]):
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
        say(
            "warning: No agent has the Memory extension, so none will know the earlier turns. "
            "Give it to those that should, in the window."
        )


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
