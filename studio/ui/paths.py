"""Writes the paths in a project: relative to its file where they lie beneath it, and else in full."""

import os
from pathlib import Path
from typing import Any

from studio.extensions.desk import path_in
from studio.project import edits
from studio.project.catalogue import Settings, hints_of, rows_of
from studio.project.format import Project
from studio.runtime.kinds import EXTENSIONS

PATH_EDITORS = ("folder", "paths", "program")


def written(path: Path, project_file: Path | None, editor: str = "paths") -> str:
    path = Path(os.path.abspath(path))  # noqa: PTH100
    # The project's own path has no links left in it, and the user's may have.
    for candidate in (path, Path(os.path.realpath(path.parent), path.name)) if project_file else ():
        if project_file and candidate.is_relative_to(project_file.parent):
            relative = candidate.relative_to(project_file.parent).as_posix()
            # A bare name would be looked for among the system's programs, and a ~ in the home folder.
            return f"./{relative}" if editor == "program" or relative.startswith("~") else relative
    return str(path)


def moved(project: Project, old: Path | None, new: Path | None) -> Project:
    """The project as it must be written in its `new` file, to mean the same files as in the `old`."""
    if old and new and old.parent == new.parent:
        return project

    def in_text(text: Any, editor: str) -> Any:
        if not isinstance(text, str) or not text.strip() or text.strip().startswith("~"):
            return text
        if editor == "program" and not {"/", "\\"} & set(text):
            return text
        return written(path_in(old, text), new, editor)

    def in_argument(text: Any) -> Any:
        """A program runs in the project's folder, so an argument that names something there is a path."""
        is_relative = isinstance(text, str) and text.strip() and not text.startswith(("-", "~"))
        if is_relative and old and not Path(text).is_absolute() and os.path.lexists(path_in(old, text)):
            return written(path_in(old, text), new)
        return text

    def in_settings(values: Any, declared: type[Settings]) -> Any:
        if not isinstance(values, dict):
            return values
        values = dict(values)
        editors = {key: hints_of(field).get("editor", "") for key, field in declared.model_fields.items()}
        for key in declared.model_fields.keys() & values.keys():
            field, value = declared.model_fields[key], values[key]
            is_list = isinstance(value, list | tuple)
            if (editor := editors[key]) in PATH_EDITORS:
                values[key] = [in_text(one, editor) for one in value] if is_list else in_text(value, editor)
            elif is_list and key == "args" and "program" in editors.values():
                values[key] = list(map(in_argument, value))
            elif is_list and (row := rows_of(field)):
                values[key] = [in_settings(one, row) for one in value]
        return values

    extensions = {
        name: edits.changed(one, settings=in_settings(one.settings, kind.settings))
        if (kind := EXTENSIONS.get(one.kind))
        else one
        for name, one in project.extensions.items()
    }
    return project if extensions == project.extensions else edits.changed(project, extensions=extensions)
