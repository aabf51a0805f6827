"""Makes a job of a team, and sees that it may run: its grants, its code and the built-in model."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from studio.errors import StudioError
from studio.nodes.imported.target import want_of
from studio.runtime.first_use import describe, missing_offers
from studio.runtime.grants import granted
from studio.runtime.job import InvalidProjectError, Job
from studio.runtime.runs import Runtime

if TYPE_CHECKING:
    from studio.api.runnable import Assembled


class Compiler:
    """Checks and compiles a team once, for as long as its project stays the same."""

    def __init__(self) -> None:
        self._job: Job | None = None

    def known(self, assembled: "Assembled") -> Job | None:
        job = self._job
        if job is None or job.team != assembled.team:
            return None
        return job if job.project is assembled.project or job.project == assembled.project else None

    def job(self, assembled: "Assembled") -> Job:
        try:
            job = self._job = self.known(assembled) or Job.checked(assembled.project, assembled.team)
        except InvalidProjectError as error:
            for problem in error.problems[1:]:
                error.add_note(problem.message)
            raise
        return job


def require_ready(job: Job, assembled: "Assembled", runtime: Runtime, on: str | None) -> None:
    """For a new run, here or on a server."""
    if not assembled.trusted:
        _require_grants(job, assembled.file, runtime, "This project")
    for part, file in assembled.untrusted_parts:
        _require_grants(part, file, runtime, f"The project {file}")
    if on:
        if target := _nameless(job, ()):
            raise StudioError(
                "no_module_name",
                f"A worker cannot import {target}, which exists only in this program. "
                "Define it at the top level of a module that the workers have.",
            )
    elif missing := missing_offers(job, runtime.library):
        raise StudioError(
            "model_missing",
            f"The built-in model is not on this computer yet: {describe(missing[0][1])}. "
            "Choose another model, or fetch this one under Models in the window, "
            "or with: studio run FILE --download-model",
        )


def _require_grants(job: Job, file: Path | None, runtime: Runtime, subject: str) -> None:
    allowed = granted(runtime.home, file) if job.wants and file else set()
    if wanted := [want for want in job.wants if want not in allowed]:
        listed = "".join(f"\n  - {job.in_words(want)}" for want in wanted)
        message = f"{subject} wants to:{listed}\nIf you trust it, load it with trust=True."
        raise StudioError("not_trusted", message)


def require_code(job: Job) -> None:
    """Before a stored run goes on: without its code it would fail for good, when it could have waited."""
    if target := _nameless(job, job.objects):
        raise StudioError(
            "function_not_found",
            f"The run needs {target}, which exists only in the program that built its team. "
            "Build the same team, and give it to open_run.",
        )


def _nameless(job: Job, at_hand: Collection[str]) -> str | None:
    """Code that cannot be imported, such as a lambda, has angle brackets in its name."""
    lead = want_of("", "").what
    named = (want.what.removeprefix(lead) for want in job.wants if want.what.startswith(lead))
    targets = (words.partition(" in ")[0] for words in named)
    return next((target for target in targets if "<" in target and target not in at_hand), None)
