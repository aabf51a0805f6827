"""Goes through the paths that a project names."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from studio.extensions.desk import path_in
from studio.project import edits
from studio.project.catalogue import Settings, hints_of, rows_of
from studio.project.format import Project
from studio.runtime.kinds import EXTENSIONS

PATH_EDITORS = ("folder", "paths", "program")
ARGUMENT = "argument"


class Mention(NamedTuple):
    extension: str
    editor: str
    """One of `PATH_EDITORS`, or `ARGUMENT` for what a program is given, which may or may not be a path."""
    text: str


def with_paths(project: Project, change: Callable[[Mention], str | None]) -> Project:
    """None takes a path out of its list."""

    def one(name: str, editor: str, text: Any) -> Any:
        is_path = isinstance(text, str) and text.strip() and "\0" not in text
        is_command = is_path and editor == "program" and not {"/", "\\"} & set(text)
        return change(Mention(name, editor, text)) if is_path and not is_command else text

    def in_settings(name: str, values: Any, declared: type[Settings], for_program: bool = False) -> Any:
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
                changed = (one(name, editor, item) for item in value)
                values[key] = [item for item in changed if item is not None]
            elif editor in (*PATH_EDITORS, ARGUMENT):
                values[key] = one(name, editor, value) or value
            elif is_list and (row := rows_of(declared.model_fields[key])):
                values[key] = [in_settings(name, item, row, has_program and key == "env") for item in value]
            elif has_program and key == "env" and isinstance(value, dict):
                values[key] = {variable: one(name, ARGUMENT, item) for variable, item in value.items()}
        return values

    extensions = {
        name: edits.changed(extension, settings=in_settings(name, extension.settings, kind.settings))
        if (kind := EXTENSIONS.get(extension.kind))
        else extension
        for name, extension in project.extensions.items()
    }
    return project if extensions == project.extensions else edits.changed(project, extensions=extensions)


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
