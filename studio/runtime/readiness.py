"""Finds what a sound project lacks on this computer: keys, and the built-in model."""

import os
from collections.abc import Iterator

from studio.errors import StepError, StudioError
from studio.project.check_models import OPENAI_COMPATIBLE, host_of
from studio.project.format import Project
from studio.project.problem import Problem
from studio.providers.builtin.library import Library
from studio.runtime.first_use import describe, missing_offers
from studio.runtime.home import Home
from studio.runtime.job import Job
from studio.runtime.secrets import Secrets, usual_variable


def missing_here(project: Project, home: Home) -> Iterator[Problem]:
    """Warnings, since the project may be meant for another computer."""
    job, secrets = Job(project), Secrets()
    for model in (model for model in job.models if model.provider == OPENAI_COMPATIBLE):
        try:
            variable = usual_variable(model)
            if not secrets.key_for(model) and variable:
                message = (
                    f"The model '{model.model}' has no key for {host_of(model.base_url)} on this computer. "
                    f"Enter it under Models in the window, or set the environment variable {variable}."
                )
                yield Problem("warning", "key_missing", message)
        except StepError as error:
            yield Problem("warning", error.code, f"The model '{model.model}' {error.message}")
    for want in job.step_wants:
        if want.kind == "key" and not secrets.stored(want.what):
            message = (
                f"The key '{want.what}' for {want.host} is not on this computer. Enter it in the window."
            )
            yield Problem("warning", "key_missing", message)
        elif want.kind == "variable" and not os.environ.get(want.what):
            message = f"The environment variable {want.what}, the key for {want.host}, is not set. Set it."
            yield Problem("warning", "key_missing", message)
    try:
        for _, offer in missing_offers(job, Library(home.models)):
            message = (
                f"The built-in model is not on this computer yet. The first run offers {describe(offer)}."
            )
            yield Problem("warning", "model_missing", message)
    except StudioError as error:
        yield Problem("warning", error.code, error.message)
