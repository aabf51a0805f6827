"""Rewrites a project's relative paths for a file in another folder, so that they mean the same."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from studio.extensions.desk import path_in
from studio.project.catalogue import Declaration, hints_of
from studio.project.edits import changed
from studio.project.format import Extension, Node, Project
from studio.runtime.kinds import EXTENSIONS, NODES
from studio.runtime.project_paths import ARGUMENT, Mention, names_something_near, with_paths

_Part = TypeVar("_Part", Extension, Node)


def moved(project: Project, old: Path, new: Path) -> Project:
    if relative(old.parent, new.parent) == ".":
        return project
    teams = {
        name: changed(team, nodes=_with_folders(team.nodes, NODES)) for name, team in project.teams.items()
    }
    whole = changed(project, teams=teams, extensions=_with_folders(project.extensions, EXTENSIONS))
    return with_paths(whole, lambda mention: seen_from(new.parent, mention, old))


def _with_folders(parts: Mapping[str, _Part], kinds: Mapping[str, Declaration]) -> dict[str, _Part]:
    """Code that names no folder is looked for beside the file."""

    def lacks_one(part: _Part) -> bool:
        fields = kinds[part.kind].settings.model_fields if part.kind in kinds else {}
        has_code = any(
            hints_of(field).get("imports") and part.settings.get(key) for key, field in fields.items()
        )
        return has_code and not part.settings.get("folder")

    return {
        name: changed(part, settings=part.settings | {"folder": "."}) if lacks_one(part) else part
        for name, part in parts.items()
    }


def seen_from(folder: Path, mention: Mention, file: Path) -> str:
    """`mention` is written as for `file`."""
    text = mention.text
    if text.startswith("~") or Path(text).is_absolute() or "{{" in text:
        return text
    if mention.editor == ARGUMENT and not names_something_near(file, text):
        return text
    path = relative(path_in(file, text), folder)
    return f"./{path}" if mention.editor == "program" and "/" not in path else path


def relative(path: Path, start: Path) -> str:
    try:
        return Path(os.path.relpath(os.path.realpath(path), os.path.realpath(start))).as_posix()
    except ValueError:
        # On another drive.
        return str(path)
