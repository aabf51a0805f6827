"""`studio draft`: a project from a description."""

import os
from pathlib import Path

from studio.cli.arguments import Options
from studio.cli.consent import obtain_models
from studio.cli.models import overridden
from studio.cli.output import EXIT_OK, emit, harmless, print_json, say
from studio.errors import StudioError
from studio.files import reason, remedy
from studio.project.edits import changed
from studio.project.file import dumps
from studio.project.format import DEFAULT_MODEL, FORMAT, MAIN, Edge, Model, Node, Project, Team
from studio.project.presets import BUILT_IN, REHEARSAL
from studio.runtime.drafting.asking import draft
from studio.runtime.drafting.draft import Draft
from studio.runtime.home import Home
from studio.runtime.job import Job
from studio.runtime.runs import Runtime


def draft_project(options: Options) -> int:
    # Before the model is asked, which may take a download and a minute.
    if os.path.lexists(options.out):
        raise _exists(options.out)
    # The model needs no grant: it comes from the user's own flags and settings, not from a project.
    asking = overridden(_one_agent(), options)
    model = asking.models[DEFAULT_MODEL]
    with Runtime(Home.find()) as runtime:
        if not options.rehearse:
            obtain_models(Job.checked(asking), runtime.library, options)
        drafter = Model(provider=REHEARSAL) if options.rehearse else model
        made = draft(runtime, options.words, drafter, say).result()
    _write(changed(made.project, models={DEFAULT_MODEL: model}), options.out)
    if options.json:
        gaps = [gap._asdict() for gap in made.gaps]
        about = {"file": str(options.out), "name": made.project.name}
        print_json(about | {"steps": made.steps, "gaps": gaps, "notes": made.notes})
    else:
        emit(harmless(_in_words(made, options.out)))
    return EXIT_OK


def _one_agent() -> Project:
    """Choosing and fetching a model are done for a project, and there is none yet."""
    nodes = {kind: Node(kind=kind) for kind in ("input", "agent", "output")}
    edges = ({"from": "input", "to": "agent"}, {"from": "agent", "to": "output"})
    team = Team(nodes=nodes, edges=tuple(map(Edge.model_validate, edges)))
    return Project(format=FORMAT, models={DEFAULT_MODEL: Model(provider=BUILT_IN)}, teams={MAIN: team})


def _exists(file: Path) -> StudioError:
    return StudioError("file_exists", f"{file} exists, and stays as it is. Give --out another name.")


def _write(project: Project, file: Path) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as written:
            written.write(dumps(project).encode())
    except OSError as error:
        if isinstance(error, FileExistsError) and os.path.lexists(file):
            raise _exists(file) from None
        message = f"{file} could not be written: {reason(error)}. {remedy(error)}."
        raise StudioError("save_failed", message) from None


def _in_words(made: Draft, file: Path) -> str:
    lines = [f"Wrote {file}.", *(f"  {number}. {step}" for number, step in enumerate(made.steps, 1))]
    for heading, texts in (("Still to connect:", [gap.text for gap in made.gaps]), ("Notes:", made.notes)):
        lines += [heading, *(f"  - {text}" for text in texts)] if texts else []
    return "\n".join(lines)
