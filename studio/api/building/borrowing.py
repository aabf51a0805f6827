"""Takes the teams of a loaded project into one that is being built."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from studio.api.building.mistakes import mistake, role_of
from studio.api.runnable import Assembled
from studio.extensions.desk import path_in
from studio.project.catalogue import Declaration
from studio.project.check import check
from studio.project.edits import changed, fresh_id
from studio.project.format import MAIN, Defaults, Node
from studio.project.plan import teams_used
from studio.runtime.job import Job
from studio.runtime.kinds import CATALOGUE, EXTENSIONS, NODES
from studio.runtime.project_paths import ARGUMENT, Mention, names_something_near, with_paths

if TYPE_CHECKING:
    from studio.api.building.assembly import Assembly

_Policy = TypeVar("_Policy", bound=Defaults)


def borrowed(source: Assembled, assembly: "Assembly") -> str:
    """The name that its team now has."""
    title = source.project.name or (source.file.stem if source.file else "team")
    for problem in check(source.project, CATALOGUE, only=source.team):
        if problem.severity == "error":
            raise mistake(f"The project '{title}' cannot be a part. {problem.message}")
    if source.project.rehearsal:
        raise mistake(
            f"The project '{title}' is a rehearsal, which only a whole run can be. Load it without."
        )
    if source.project.limits.model_dump(exclude_none=True):
        raise mistake(
            f"The project '{title}' has limits for a whole run, which a part cannot keep. Remove them."
        )

    def moved(mention: Mention) -> str:
        text = mention.text
        is_path = mention.editor != ARGUMENT or names_something_near(source.file, text)
        stays = not is_path or text.startswith("~") or Path(text).is_absolute() or "{{" in text
        return text if stays else assembly.path(path_in(source.file, text).absolute())

    project = with_paths(source.project, moved)
    teams: dict[str, str] = {}
    for name in teams_used(project, CATALOGUE, source.team):
        teams[name] = fresh_id(title if name == MAIN else name, assembly.teams, "team")
        assembly.teams[teams[name]] = project.teams[name]

    def model(name: str) -> str:
        return assembly.model(project.models[name]) if name in project.models else name

    def settings(kind: Declaration, given: dict[str, Any]) -> dict[str, Any]:
        values = dict(given)
        for key, field in kind.settings.model_fields.items():
            role, value = role_of(kind, key), given.get(key, field.default)
            if role in ("model", "team") and value:
                values[key] = model(value) if role == "model" else teams.get(value, value)
            elif role == "code" and value and not given.get("folder"):
                values["folder"] = assembly.folder(path_in(source.file, "").absolute())
        return values

    def policy(own: _Policy) -> _Policy:
        return changed(own, fallback_model=model(own.fallback_model))

    def extension(name: str) -> str:
        own = project.extensions[name]
        return assembly.added(name, changed(own, settings=settings(EXTENSIONS[own.kind], own.settings)))

    def node(own: Node) -> Node:
        its = {"policy": policy(own.policy), "extensions": tuple(map(extension, own.extensions))}
        return changed(own, settings=settings(NODES[own.kind], own.settings), **its)

    for name, new in teams.items():
        team = project.teams[name]
        nodes = {key: node(one) for key, one in team.nodes.items()}
        assembly.teams[new] = changed(team, policy=policy(team.policy), nodes=nodes)
    assembly.objects |= source.objects
    if not source.trusted:
        assembly.untrusted.append((Job(source.project, source.team), source.file))
    return teams[source.team]
