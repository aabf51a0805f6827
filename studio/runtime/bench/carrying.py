"""Takes the files that cases read along to another folder, since a case reads only beneath its project."""

import os
import shutil
from pathlib import Path

from studio.errors import StudioError
from studio.files import reason
from studio.nodes.input import input_fields
from studio.project.entries import sample_entries
from studio.project.format import Project


def carry_inputs(project: Project, old: Path | None, new: Path) -> list[Path]:
    """Returns those of which something was copied, relative to the project. Nothing is overwritten."""
    if old is None or (source := old.resolve().parent) == (target := new.resolve().parent):
        return []
    carried = []
    try:
        for named, path in _inputs(project, old).items():
            for file in _files_in(path):
                if not os.path.lexists(copy := target / named / file.relative_to(path)):
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(file, copy)
                    carried.append(named)
    except OSError as error:
        message = (
            f"The files of its test cases could not be copied from {source} to {target}: {reason(error)}. "
            "Save it somewhere else."
        )
        raise StudioError("save_failed", message) from None
    return list(dict.fromkeys(carried))


def _inputs(project: Project, file: Path) -> dict[Path, Path]:
    """Each as the cases name it, and where it lies."""
    found = {}
    for case in (one for one in project.tests.values() if one.team in project.teams):
        fields = input_fields(project.teams[case.team])
        typed = case.input if isinstance(case.input, dict) else {one.name: case.input for one in fields[:1]}
        texts = {name: text for name, text in typed.items() if isinstance(text, str)}
        with_paths = [one for one in fields if one.type in ("file", "folder")]
        for name, path in sample_entries(with_paths, texts, file).items():
            named = Path(os.path.normpath(texts[name].strip().replace("\0", "")))
            if not named.anchor and ".." not in named.parts:
                found[named] = Path(path)
    return found


def _files_in(path: Path) -> list[Path]:
    """Without hidden files, which a run does not read, and links, which may lead anywhere."""
    inside = (
        one for one in path.rglob("*") if not any(part[0] == "." for part in one.relative_to(path).parts)
    )
    return [one for one in (path, *inside) if one.is_file() and not one.is_symlink()]
