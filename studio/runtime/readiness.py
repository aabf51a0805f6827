"""Finds what a sound project lacks on this computer: keys, files, programs and the built-in model."""

import os
from collections.abc import Iterator
from pathlib import Path

from studio.errors import StepError, StudioError
from studio.extensions.desk import path_in
from studio.extensions.mcp.launchers import how_to_install, locate
from studio.file_names import is_on_another_host
from studio.programs import which
from studio.project.check_models import host_of
from studio.project.format import Project
from studio.project.presets import PRESETS, address_of
from studio.project.problem import Problem
from studio.providers.builtin.library import Library
from studio.runtime.first_use import describe, missing_offers
from studio.runtime.home import Home
from studio.runtime.job import Job
from studio.runtime.secrets import Secrets, usual_variable


def missing_here(project: Project, home: Home, file: Path | None = None) -> Iterator[Problem]:
    """Warnings, since the project may be meant for another computer."""
    job, secrets = Job(project), Secrets()
    for model in (model for model in job.models if model.provider in PRESETS):
        try:
            variable = usual_variable(model)
            if not secrets.key_for(model) and variable and not PRESETS[model.provider].self_hosted:
                host = host_of(address_of(model))
                message = (
                    f"The model '{model.model}' has no key for {host} on this computer. "
                    f"Enter it under Models in the window, or set the environment variable {variable}."
                )
                yield Problem("warning", "key_missing", message)
        except StepError as error:
            yield Problem("warning", error.code, f"The model '{model.model}' {error.message}")
    for message in dict.fromkeys(_missing_step_keys(job, secrets)):
        yield Problem("warning", "key_missing", message)
    yield from _missing_files(job, file)
    try:
        for _, offer in missing_offers(job, Library(home.models)):
            message = (
                f"The built-in model is not on this computer yet. The first run offers {describe(offer)}."
            )
            yield Problem("warning", "model_missing", message)
    except StudioError as error:
        yield Problem("warning", error.code, error.message)


def _missing_files(job: Job, file: Path | None) -> Iterator[Problem]:
    for want, (title, settings) in job.step_wants.items():
        if want.kind in ("read", "write") and _is_missing(path := path_in(file, want.what), file):
            remedy = (
                "Name the folder, without *." if "*" in want.what else "Check its name, or choose another."
            )
            yield Problem("warning", "file_missing", f"{title} names {path}, which does not exist. {remedy}")
        for _, program in settings.holding("program") if want.kind == "command" else ():
            path = path_in(file, program)
            if not (is_on_another_host(path, file) or which(str(path)) or locate(program.strip())):
                remedy = (
                    "Put each further word in 'args'."
                    if " " in program.strip()
                    else f"{how_to_install(program)}, or give its path."
                )
                yield Problem(
                    "warning", "program_missing", f"{title} cannot find the program '{program}'. {remedy}"
                )


def _is_missing(path: Path, file: Path | None) -> bool:
    return not is_on_another_host(path, file) and not os.path.exists(path)  # noqa: PTH110


def require_keys(job: Job, secrets: Secrets) -> None:
    """Before a stored run goes on: without its keys it would fail for good, when it could have waited."""
    for model in job.models:
        try:
            secrets.key_for(model)
        except StepError as error:
            raise StudioError(error.code, f"The run {error.message}") from None
    for message in _missing_step_keys(job, secrets):
        raise StudioError("key_missing", message)


def _missing_step_keys(job: Job, secrets: Secrets) -> Iterator[str]:
    """A step that names both a stored key and a variable needs only one of them."""
    needed = ((title, keys) for title, settings in job.step_wants.values() for keys in settings.needed_keys())
    for title, keys in needed:
        if not any((secrets.stored if one.kind == "key" else os.environ.get)(one.what) for one in keys):
            remedies = (
                "enter it in the window" if one.kind == "key" else f"set the environment variable {one.what}"
                for one in keys
            )
            yield f"{title} has no key for {keys[0].host} on this computer: {', or '.join(remedies)}."
