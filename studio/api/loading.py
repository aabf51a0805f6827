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
from studio.project.catalogue import Declaration
from studio.project.edits import rehearsed
from studio.project.format import MAIN, Project
from studio.project.overrides import EVERY, with_models
from studio.project.problem import suggest
from studio.runtime.bench.carrying import carry_inputs
from studio.runtime.home import Home
from studio.runtime.kinds import EXTENSIONS, NODES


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
    functions: Mapping[str, object] | None = None,
) -> Runnable:
    """Reads a project file, and runs nothing of it.

    `trust` grants what it wants, such as running its code. Without that it runs only with what was granted
    in the window or the terminal. `models` is a `PROVIDER:MODEL` for all its models, or one for each name.
    `rehearse` puts a stand-in in place of every model, and passes over the steps that would change something.
    `functions` has code of this program for any `module:name` in the project, which is then not imported.
    None of these three is saved.
    """
    place = Path(path).absolute()
    written = file.load(place)
    if team not in written.teams:
        remedy = suggest(team, written.teams, f"It has: {', '.join(list(written.teams)[:20]) or 'none'}.")
        raise StudioError("unknown_team", f"{path} has no team '{team}'. {remedy}")
    project = with_models(
        written, models if isinstance(models, Mapping) else {EVERY: models} if models else {}
    )
    objects = _named_in(project, path, functions or {})
    return _Loaded(
        written, Assembled(rehearsed(project) if rehearse else project, team, place, trust is True, objects)
    )


def _named_in(project: Project, path: object, functions: Mapping[str, object]) -> dict[str, object]:
    if not isinstance(functions, Mapping):
        raise StudioError("usage", "functions takes a dictionary, as in functions={'shop:tidy': tidy}.")
    if not functions:
        return {}
    users: list[tuple[Declaration | None, Mapping[str, Any]]] = [
        *(
            (NODES.get(one.kind), one.settings)
            for team in project.teams.values()
            for one in team.nodes.values()
        ),
        *((EXTENSIONS.get(one.kind), one.settings) for one in project.extensions.values()),
    ]
    named = {
        str(value).strip()
        for kind, settings in users
        for key, value in settings.items()
        if kind and _names_code(kind, key)
    }
    for name in functions.keys() - named:
        remedy = suggest(str(name), named, f"It names: {', '.join(sorted(named)[:20]) or 'none'}.")
        raise StudioError("function_not_found", f"{path} names no code '{name}'. {remedy}")
    return dict(functions)


def _names_code(kind: Declaration, key: str) -> bool:
    from studio.api.building.mistakes import role_of

    return key in kind.settings.model_fields and role_of(kind, key) == "code"


def open_run(
    run_id: str, team: Runnable | None = None, *, decide: Decider | None = None, on: str | None = None
) -> Result:
    """How a stored run stands, whichever process or face started it. It runs nothing, and does not wait.

    `team` brings its hooks and its in-process functions for whatever is done with the result, and a retry
    then uses it in place of the run's stored project.
    """
    return Escort(Home.find(), on, team, decide).look(run_id)
