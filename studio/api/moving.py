"""Rewrites a project's relative paths for a file in another folder, so that they mean the same."""

import os
from pathlib import Path

from studio.extensions.desk import path_in
from studio.project.format import Project
from studio.runtime.project_paths import (
    ARGUMENT,
    Mention,
    names_something_near,
    with_code_folders,
    with_paths,
)


def moved(project: Project, old: Path, new: Path) -> Project:
    if relative(old.parent, new.parent) == ".":
        return project
    return with_paths(with_code_folders(project), lambda mention: seen_from(new.parent, mention, old))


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
