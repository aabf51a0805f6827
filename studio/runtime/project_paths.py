"""Goes through the paths that a project names."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from studio.extensions.desk import path_in
from studio.project import edits
from studio.project.catalogue import Declaration, Settings, hints_of, rows_of
from studio.project.format import Extension, Node, Project, Trigger
from studio.project.triggers import TRIGGERS
from studio.runtime.kinds import EXTENSIONS, NODES

PATH_EDITORS = ("file", "folder", "paths", "program")
ARGUMENT = "argument"


_Part = TypeVar("_Part", Extension, Node, Trigger)


class Owner(NamedTuple):
    place: tuple[str, ...]
    kind: str


class Mention(NamedTuple):
    owner: Owner
    editor: str
    """One of `PATH_EDITORS`, or `ARGUMENT` for what a program is given, which may or may not be a path."""
    text: str


def with_paths_in(
    values: Any,
    declared: type[Settings],
    owner: Owner,
    change: Callable[[Mention], str | None],
    for_program: bool = False,
) -> Any:
    """One part's settings. None takes a path out of its list."""

    def one(editor: str, text: Any) -> Any:
        is_path = isinstance(text, str) and text.strip() and "\0" not in text
        is_command = is_path and editor == "program" and not {"/", "\\"} & set(text)
        return change(Mention(owner, editor, text)) if is_path and not is_command else text

    if not isinstance(values, dict):
        return values
    values = dict(values)
    editors = {key: hints_of(field).get("editor", "") for key, field in declared.model_fields.items()}
    has_program = "program" in editors.values()
    for key in (key for key in declared.model_fields if key in values):
        value, editor = values[key], editors[key]
        is_list = isinstance(value, list | tuple)
        if (has_program and key == "args") or (for_program and key == "value"):
            editor = ARGUMENT
        if editor in (*PATH_EDITORS, ARGUMENT) and is_list:
            changed = (one(editor, item) for item in value)
            values[key] = [item for item in changed if item is not None]
        elif editor in (*PATH_EDITORS, ARGUMENT):
            values[key] = one(editor, value) or value
        elif is_list and (row := rows_of(declared.model_fields[key])):
            values[key] = [
                with_paths_in(item, row, owner, change, has_program and key == "env") for item in value
            ]
        elif has_program and key == "env" and isinstance(value, dict):
            values[key] = {variable: one(ARGUMENT, item) for variable, item in value.items()}
    return values


def with_paths(project: Project, change: Callable[[Mention], str | None]) -> Project:
    """None takes a path out of its list."""

    def in_each(
        parts: Mapping[str, _Part], kinds: Mapping[str, Declaration], *place: str
    ) -> dict[str, _Part]:
        found = dict(parts)
        for name, part in parts.items():
            if kind := kinds.get(part.kind):
                settings = with_paths_in(
                    part.settings, kind.settings, Owner((*place, name), part.kind), change
                )
                found[name] = part if settings == part.settings else edits.changed(part, settings=settings)
        return found

    anew = {
        "extensions": in_each(project.extensions, EXTENSIONS, "extensions"),
        "triggers": in_each(project.triggers, TRIGGERS, "triggers"),
        "teams": {
            name: team if nodes == team.nodes else edits.changed(team, nodes=nodes)
            for name, team in project.teams.items()
            for nodes in [in_each(team.nodes, NODES, "teams", name)]
        },
    }
    changes = {key: value for key, value in anew.items() if value != getattr(project, key)}
    return edits.changed(project, **changes) if changes else project


def mentions(project: Project) -> list[Mention]:
    found: list[Mention] = []

    def note(mention: Mention) -> str:
        found.append(mention)
        return mention.text

    with_paths(project, note)
    return found


def names_something_near(project_file: Path | None, argument: str) -> bool:
    """A program runs in the project's folder, so an argument that names something there is a path."""
    is_relative = not argument.startswith(("-", "~")) and not Path(argument).is_absolute()
    return bool(project_file and is_relative and os.path.lexists(path_in(project_file, argument)))


def with_code_folders(project: Project) -> Project:
    """Code that names no folder is looked for beside the file, which must be said before the file moves."""
    teams = {
        name: edits.changed(team, nodes=_with_folders(team.nodes, NODES))
        for name, team in project.teams.items()
    }
    return edits.changed(project, teams=teams, extensions=_with_folders(project.extensions, EXTENSIONS))


def _with_folders(parts: Mapping[str, _Part], kinds: Mapping[str, Declaration]) -> dict[str, _Part]:
    def lacks_one(part: _Part) -> bool:
        fields = kinds[part.kind].settings.model_fields if part.kind in kinds else {}
        has_code = any(
            hints_of(field).get("imports") and part.settings.get(key) for key, field in fields.items()
        )
        return has_code and not part.settings.get("folder")

    return {
        name: edits.changed(part, settings=part.settings | {"folder": "."}) if lacks_one(part) else part
        for name, part in parts.items()
    }
