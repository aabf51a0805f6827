"""`studio fork` and `studio retry`: a new run that reuses all that an earlier one did and is unchanged."""

import contextlib
import json
from pathlib import Path

from studio.cli.arguments import Options
from studio.cli.consent import obtain_grants, obtain_models
from studio.cli.inputs import input_for
from studio.cli.models import as_chosen_for, overridden
from studio.cli.output import say
from studio.cli.starting import checked, node_named, run_named
from studio.errors import StudioError
from studio.project import edits
from studio.project.catalogue import hints_of
from studio.project.file import load
from studio.project.format import Project, Team
from studio.project.plan import settings_of
from studio.project.wants import Want
from studio.runtime.first_record import on_disk
from studio.runtime.job import Job, snapshot_of
from studio.runtime.kinds import CATALOGUE, NODES
from studio.runtime.run import Run
from studio.runtime.runs import Runtime, require_real
from studio.runtime.trace import ENDED, StepView, Summary
from studio.values import Json, decode


def fork(runtime: Runtime, options: Options) -> Run:
    parent = run_named(runtime, options.run)
    require_real(parent)
    summary = parent.poll()
    if options.command == "retry" and summary["status"] not in ENDED:
        message = (
            f"Run {parent.id} has not ended: it is {summary['status']}. To go on: studio resume {parent.id}"
        )
        raise StudioError("not_ended", message)
    project, file = _project_now(parent, summary, options)
    saved = _saved_as(summary) if project is parent.job.project else snapshot_of(project)[0]
    if options.chosen and not project.rehearsal:
        is_as_saved = saved == snapshot_of(project)[0]
        project = overridden(project, options)
        saved = snapshot_of(project)[0] if is_as_saved else saved
    steps = _steps_named(parent, options.step) if options.step else []
    changes = {"prompt": options.prompt, "model": options.model}
    changed = {what: value for what, value in changes.items() if value is not None}
    if not steps and (changed or options.value is not None):
        raise StudioError("usage", "--prompt, --model and --value change one step. Name it with --from STEP.")
    for what, text in changed.items():
        project = _with_setting(project, steps[0], what, text)

    job = checked(project, summary["team"])
    keys = [step["step"] for step in steps]
    values = {} if options.value is None else dict.fromkeys(keys, _value_for(job, steps[0], options.value))
    has_input = options.input is not None or options.input_file or options.fields
    value = input_for(job, options, parent.input) if has_input else None
    breakpoints = [node_named(project, name) for name in options.breakpoints]
    kept = [Want._make(want) for want in summary["about"]["grants"]]
    grants = obtain_grants(job, file, runtime.home, options, kept)
    if not (runtime.on or parent.on):
        obtain_models(job, runtime.library, options)
    run = runtime.fork(
        parent,
        job,
        again=[] if changed else keys,
        values=values,
        saved=saved,
        input=value,
        file=file,
        grants=grants,
        breakpoints=breakpoints,
    )
    say(f"Run {on_disk(run).id}, forked from {parent.id}")
    return run


def _saved_as(summary: Summary) -> str:
    return summary["about"].get("saved", summary["about"]["snapshot"])


def _project_now(parent: Run, summary: Summary, options: Options) -> tuple[Project, Path | None]:
    """The run's own copy, unless the file has been changed since: that is how people put a failure right."""
    stored = summary["about"]["file"]
    file = options.project or (Path(stored) if stored else None)
    if file is None or not (options.project or file.is_file()):
        return parent.job.project, file
    project = as_chosen_for(parent.job.project, load(file))
    project = edits.rehearsed(project) if parent.job.project.rehearsal else project
    if not options.project and snapshot_of(project)[0] == _saved_as(summary):
        return parent.job.project, file
    had_changes = _saved_as(summary) != summary["about"]["snapshot"]
    say(f"Using {file} as it is now{', without the prompts and models that forks changed' * had_changes}.")
    return project, file


def _steps_named(run: Run, name: str) -> list[StepView]:
    """One step by its key, or every step of a node."""
    steps = run.steps()
    if exact := [step for step in steps if step["step"] == name and step["node"] != name]:
        return exact
    try:
        team, node = node_named(run.job.project, name)
    except StudioError as error:
        raise StudioError(error.code, f"{error.message} 'studio trace {run.id}' lists the steps.") from None
    found = [
        step for step in steps if (step["team"], step["node"]) == (team, node) and step["state"] != "skipped"
    ]
    if not found:
        raise StudioError("unknown_step", f"'{name}' did not run. 'studio trace {run.id}' lists the steps.")
    return found


def _with_setting(project: Project, step: StepView, what: str, value: str) -> Project:
    node = project.teams[step["team"]].nodes.get(step["node"]) if step["team"] in project.teams else None
    declared = NODES[node.kind].settings.model_fields if node and node.kind in NODES else {}
    editor = "template" if what == "prompt" else "model"
    key = next((key for key, field in declared.items() if hints_of(field).get("editor") == editor), None)
    if node is None or key is None:
        raise StudioError("usage", f"{step['title']} has no {what} to change. Name another step.")
    return edits.change_node(project, step["team"], step["node"], settings=node.settings | {key: value})


def _value_for(job: Job, step: StepView, text: str) -> Json:
    """A record or a list, if it is written as one; otherwise text."""
    value: Json = text
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(written := decode(text), dict | list):
            value = written
    node = job.project.teams.get(step["team"], Team()).nodes.get(step["node"])
    if node is None:
        raise StudioError("unknown_node", f"{step['title']} is no longer in the project. Name another step.")
    fields = settings_of(node, CATALOGUE).result_fields()
    if fields and not (isinstance(value, dict) and value.keys() == set(fields)):
        example = json.dumps(dict.fromkeys(fields, "..."))
        raise StudioError("usage", f"{step['title']} answers in fields. Write its value as {example}")
    return value
