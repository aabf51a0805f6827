"""What a worker allows the runs that reach it. Anyone who can reach its queue can send it any project."""

import contextlib
import os
from collections.abc import Collection, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from studio.bundled import EXAMPLES
from studio.errors import StudioError
from studio.nodes import only_new
from studio.project.check_models import origin_of
from studio.project.file import load
from studio.project.format import Project
from studio.project.plan import teams_used
from studio.project.presets import address_of
from studio.project.wants import Want
from studio.providers.builtin.library import Library
from studio.runtime.job import Job
from studio.runtime.kinds import CATALOGUE
from studio.runtime.secrets import usual_variable

_KEYS = ("key", "variable", "post")
"""With these, the sender would choose which of the worker's secrets is used, and where it goes."""
_PATHS = ("read", "write", "change")


class Known(NamedTuple):
    """A project file on this worker, and what it is allowed."""

    file: Path
    project: Project
    grants: Collection[Want]


class Admission(NamedTuple):
    known: Sequence[Known] = ()
    trusts_all: bool = False

    def file_for(self, job: Job, sent_from: str | None, library: Library) -> Path | None:
        """The file here that the project's paths are relative to. Raises `StudioError` to refuse the run."""
        _require_portable(job, library)
        # It takes both kinds of slash.
        name = PureWindowsPath(sent_from or "").name
        wants = [want for want in job.wants if want not in _own_providers(job)]
        refused = wants
        for known in [*self._like(job.project, name), *_shipped_as(job, name)]:
            if not (refused := [want for want in wants if not self._allows(want, known.grants)]):
                return known.file
        if refused := [want for want in refused if not self._allows(want, ())]:
            raise StudioError(
                "not_trusted",
                f"The project wants to {refused[0]}, which the worker does not allow. "
                "Give each worker the project as it is now: studio worker FILE --trust",
            )
        if self.trusts_all and sent_from and Path(sent_from).is_file():
            return Path(sent_from)
        if paths := [want for want in wants if want.kind in _PATHS]:
            raise StudioError(
                "not_on_worker",
                f"The project wants to {paths[0]}, but its folder is not on the worker. "
                "Put it on storage that the workers share, and name it: studio worker FILE --trust",
            )
        return None

    def _allows(self, want: Want, grants: Collection[Want]) -> bool:
        return want in grants or (self.trusts_all and want.kind not in _KEYS)

    def _like(self, project: Project, name: str) -> list[Known]:
        """The same teams under any name, or else a file of the same name, which may have been edited."""
        same = [known for known in self.known if _has_same_teams(known.project, project)]
        same.sort(key=lambda known: known.file.name != name)
        return same or [known for known in self.known if known.file.name == name]


def _has_same_teams(one: Project, other: Project) -> bool:
    return (one.teams, one.extensions) == (other.teams, other.extensions)


def _shipped_as(job: Job, name: str) -> list[Known]:
    """An example is trusted while it is unchanged. The models that it was given are not."""
    with contextlib.suppress(StudioError, OSError, ValueError):
        if name and _has_same_teams(example := load(EXAMPLES / name), job.project):
            return [Known(EXAMPLES / name, example, job.step_wants)]
    return []


def _own_providers(job: Job) -> set[Want]:
    """Whoever gives a worker a provider's key means that provider to be used."""
    keyed = (model for model in job.models if os.environ.get(usual_variable(model) or ""))
    return {Want("host", origin_of(address_of(model)) or "") for model in keyed}


def _require_portable(job: Job, library: Library) -> None:
    for team in (job.project.teams[name] for name in teams_used(job.project, CATALOGUE, job.team)):
        for name, node in team.nodes.items():
            if node.kind == only_new.KIND.name:
                raise StudioError(
                    "not_on_temporal",
                    f"{team.title_of(name)} is an Only new step, which must see all other runs of its "
                    "project on one computer. Run this project without --on.",
                )
    if any(library.locate(name or None) is None for name in job.built_in_models):
        raise StudioError(
            "model_missing",
            "The project uses the built-in model, which the worker does not have. "
            "Start each worker with: studio worker FILE --download-model",
        )
