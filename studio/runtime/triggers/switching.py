"""Switches a trigger on, after all that could stop it later has been looked at while somebody is there."""

import contextlib
import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from studio.errors import StudioError
from studio.extensions.desk import path_in
from studio.file_names import is_on_another_host
from studio.project.check import trigger_problems
from studio.project.estimate import worst_case
from studio.project.format import Project
from studio.project.presets import PRESETS
from studio.project.problem import suggest
from studio.project.wants import Want
from studio.runtime.amounts import counted
from studio.runtime.first_use import missing_offers
from studio.runtime.grants import is_shipped
from studio.runtime.job import InvalidProjectError, Job
from studio.runtime.kinds import CATALOGUE
from studio.runtime.readiness import missing_here, require_keys
from studio.runtime.runs import Runtime
from studio.runtime.secrets import usual_variable
from studio.runtime.triggers.budget import dollars
from studio.runtime.triggers.kinds import source_for
from studio.runtime.triggers.ledger import make_sound, opened
from studio.runtime.triggers.register import Register, Version, is_on, put_on
from studio.runtime.triggers.times import Clock
from studio.runtime.triggers.waits import approvals_in


class Review(NamedTuple):
    remarks: list[str]
    approvals: list[str]


class Proposal:
    """Making one checks the project and touches nothing. `job.wants` is then what the user must allow."""

    def __init__(
        self, runtime: Runtime, project: Project, file: Path, name: str, clock: Clock | None = None
    ) -> None:
        if is_shipped(file):
            raise StudioError("not_saved", "This is a template. Save a copy of your own, and switch that on.")
        if name not in project.triggers:
            remedy = suggest(name, project.triggers, "Add it on the Triggers page.")
            raise StudioError("unknown_trigger", f"The project has no trigger '{name}'. {remedy}")
        self.job = Job.checked(project)
        if errors := [problem for problem in trigger_problems(project, name) if problem.severity == "error"]:
            raise InvalidProjectError(errors)
        self._runtime, self._clock = runtime, clock or Clock()
        version = Version(file.resolve(), name, project, frozenset())
        source = source_for(runtime, version, self._clock)
        source.require_ready()
        own = source.wants()
        self.job.wants = list(dict.fromkeys([*self.job.wants, *own, *_behind_links(version.file, own)]))
        self.version = replace(version, grants=frozenset(self.job.wants))
        self._source = source_for(runtime, self.version, self._clock)
        self._worst = worst_case(project, CATALOGUE)
        if version.settings.max_cost is not None and self._worst.unpriced:
            message = (
                f"The model '{self._worst.unpriced[0]}' has no price, so the trigger's highest cost cannot "
                "be kept to. Enter its prices under Models, or limit the number of runs instead."
            )
            raise StudioError("price_unknown", message)

    def review(self, grants: Collection[Want]) -> Review:
        """It blocks. Raises a `StudioError` if a key, a model or the folder is missing."""
        self.job.require(grants)
        require_ready(self._runtime, self.job)
        version, approvals = self.version, approvals_in(self.version.project)
        remarks = [*self._source.remarks(), f"{self._worst} {self._budget()}"]
        for problem in missing_here(version.project, self._runtime.home, version.file):
            is_key = problem.code == "key_missing"
            remarks.append(
                "A key is kept only until the app ends, since there is no keyring."
                if is_key
                else problem.words
            )
        if approvals and not self._source.overlaps:
            remarks.append("While a run waits for you, the next one does not start.")
        elif (
            approvals
            and version.settings.max_cost
            and self._worst.cost
            and version.project.limits.max_cost is None
        ):
            remarks.append(
                "A waiting run holds the rest of the budget, unless the project has a highest cost."
            )
        return Review(list(dict.fromkeys(remarks)), approvals)

    def _budget(self) -> str:
        settings = self.version.settings
        limits = [dollars(settings.max_cost)] if settings.max_cost is not None else []
        limits += [counted(settings.max_runs, "run")] if settings.max_runs else []
        return f"Its budget is {' and '.join(limits)} a {settings.per}." if limits else "It has no budget."

    def switch_on(self, grants: Collection[Want]) -> None:
        """Or updates it. It blocks, and signs in to the mailbox of a mail trigger."""
        self.job.require(grants)
        require_ready(self._runtime, self.job)
        home, trigger, before = self._runtime.home, self.version.id, None
        if is_on(home, trigger):
            with contextlib.suppress(StudioError):
                before = source_for(self._runtime, Register(home).version(trigger), self._clock)
        make_sound(home, trigger)
        with opened(home, trigger) as ledger:
            if type(before) is not type(self._source):
                before = None
                # A time that was owed when it was switched off has passed.
                ledger.do("DELETE FROM items WHERE state = 'queued' AND payload = 'null'")
            self._source.begin(ledger, before)
            ledger.clear("login", "source", "unready", "budget", "missed")
        put_on(home, self.version)


def require_ready(runtime: Runtime, job: Job) -> None:
    if runtime.on:
        # The workers have the keys and the models.
        return
    require_keys(job, runtime.secrets)
    for model in (model for model in job.models if model.provider in PRESETS):
        if usual_variable(model) and not (
            PRESETS[model.provider].self_hosted or runtime.secrets.key_for(model)
        ):
            raise StudioError("key_missing", f"The model '{model.model}' has no key. Enter it under Models.")
    if missing_offers(job, runtime.library):
        raise StudioError(
            "model_missing",
            "The built-in model is not on this computer. Download it under Models, or run the team once.",
        )


def _behind_links(file: Path, wants: list[Want]) -> list[Want]:
    """A project from elsewhere can bring a link along, whose harmless name alone would be asked about."""
    places = (path_in(file, want.what) for want in wants if want.kind == "read")
    near = (one for one in places if one.is_relative_to(file.parent) and not is_on_another_host(one, file))
    return [Want("read", real) for one in near if (real := os.path.realpath(one)) != os.path.normpath(one)]
