"""Opens project files and stored runs."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from studio.api.escort import Escort
from studio.api.moving import moved
from studio.api.requests import Decider
from studio.api.result import Result
from studio.api.runnable import Assembled, Runnable
from studio.errors import StudioError
from studio.project import file
from studio.project.edits import rehearsed
from studio.project.format import MAIN, Project
from studio.project.overrides import EVERY, with_models
from studio.project.problem import suggest
from studio.runtime.bench.carrying import carry_inputs
from studio.runtime.home import Home


class _Loaded(Runnable):
    def __init__(self, written: Project, assembled: Assembled) -> None:
        self._written, self._to_run = written, assembled

    def __repr__(self) -> str:
        return f"<team {self._to_run.team!r} of {self._to_run.file}>"

    def _assembled(self) -> Assembled:
        return self._to_run

    def _for_saving(self, path: Path) -> Project:
        assert self._to_run.file is not None
        carry_inputs(self._written, self._to_run.file, path)
        return moved(self._written, self._to_run.file, path.absolute())


def load(
    path: str | os.PathLike[str],
    *,
    team: str = MAIN,
    trust: bool = False,
    models: str | Mapping[str, str | Mapping[str, Any]] | None = None,
    rehearse: bool = False,
) -> Runnable:
    """Reads a project file, and runs nothing of it.

    `trust` grants what it wants, such as running its code. Without that it runs only with what was granted
    in the window or the terminal. `models` is a `PROVIDER:MODEL` for all its models, or one for each name.
    `rehearse` puts a stand-in in place of every model, and passes over the steps that would change something.
    Neither of these two is saved.
    """
    place = Path(path).absolute()
    written = file.load(place)
    if team not in written.teams:
        remedy = suggest(team, written.teams, f"It has: {', '.join(list(written.teams)[:20]) or 'none'}.")
        raise StudioError("unknown_team", f"{path} has no team '{team}'. {remedy}")
    project = with_models(
        written, models if isinstance(models, Mapping) else {EVERY: models} if models else {}
    )
    return _Loaded(
        written, Assembled(rehearsed(project) if rehearse else project, team, place, trust is True)
    )


def open_run(
    run_id: str, team: Runnable | None = None, *, decide: Decider | None = None, on: str | None = None
) -> Result:
    """How a stored run stands, whichever process or face started it. It runs nothing, and does not wait.

    `team` brings its hooks and its in-process functions for whatever is done with the result, and a retry
    then uses it in place of the run's stored project.
    """
    return Escort(Home.find(), on, team, decide).look(run_id)
