"""Writes the paths in a project: relative to its file where they lie beneath it, and else in full."""

import os
from pathlib import Path

from studio.errors import StudioError
from studio.extensions.desk import path_in
from studio.files import reason
from studio.nodes.input import input_fields
from studio.project.format import MAIN, Project
from studio.runtime.grants import is_shipped
from studio.runtime.project_paths import (
    ARGUMENT,
    Mention,
    mentions,
    names_something_near,
    with_code_folders,
    with_paths,
)
from studio.runtime.project_paths import PATH_EDITORS as PATH_EDITORS
from studio.samples import copy_missing, in_use
from studio.values import as_text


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
    """The project as it must be written in its `new` file, to mean the same files as in the `old`.

    An example's samples are meant wherever `copy_samples` has put them beside it.
    """
    if old and new and old.parent == new.parent:
        return project

    def rewritten(mention: Mention) -> str:
        _, editor, text = mention
        if text.strip().startswith("~") or (editor == ARGUMENT and not names_something_near(old, text)):
            return text
        if new and (sample := _sample(text, old)) and (new.parent / sample).exists():
            return text
        return written(path_in(old, text), new, editor)

    return with_paths(with_code_folders(project) if old else project, rewritten)


def _sample(text: str, example: Path | None) -> Path | None:
    """What it names beside a shipped example, relative to that."""
    if example and is_shipped(example) and names_something_near(example, text):
        path = path_in(example, text).resolve()
        if example.parent in path.parents:
            return path.relative_to(example.parent)
    return None


def copy_samples(project: Project, example: Path | None, new: Path, copies: Path) -> list[Path]:
    """Returns what was copied, relative to the project. A file that is already there stays as it is.

    They go as the example's runs have left them in `copies`, since what Only new remembers goes along too.
    """
    if example is None or example.parent == new.parent:
        return []
    named = [one.text for one in mentions(project)]
    if isinstance(project.sample_input, dict) and MAIN in project.teams:
        fields = (one for one in input_fields(project.teams[MAIN]) if one.type in ("file", "folder"))
        named += filter(None, (as_text(project.sample_input.get(one.name, "")) for one in fields))
    samples = list(dict.fromkeys(filter(None, (_sample(text, example) for text in named))))
    try:
        for sample in samples:
            copy_missing(in_use(example.parent / sample, copies), new.parent / sample)
    except OSError as error:
        message = f"Its samples could not be copied to {new.parent}: {reason(error)}. Save it somewhere else."
        raise StudioError("save_failed", message) from None
    return samples
