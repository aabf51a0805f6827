"""Makes a team's input from what its user typed, reading the files and folders among it.

Only the person at this computer may name a path, so no step and no nested team goes through here.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from studio.errors import StudioError
from studio.files import read_text, reason
from studio.nodes.input import InputSettings
from studio.project.fields import Field
from studio.project.format import Team
from studio.project.forms import filled_in
from studio.project.plan import settings_of
from studio.runtime.kinds import CATALOGUE
from studio.values import Json

MAX_MEGABYTES = 16
MAX_FILES = 10_000


def input_fields(team: Team) -> Sequence[Field]:
    """Empty if the team takes plain text."""
    found = (settings_of(node, CATALOGUE) for node in team.nodes.values() if node.kind == "input")
    return next((settings.fields for settings in found if isinstance(settings, InputSettings)), ())


def take_in(fields: Sequence[Field], typed: Mapping[str, Json]) -> tuple[Json, list[str]]:
    """The record, and a warning for each file in a folder that had to be left out."""
    record = filled_in(fields, typed)
    warnings: list[str] = []
    for field in fields:
        if field.type in ("file", "folder") and record[field.name] is not None:
            path = Path(os.path.expanduser(record[field.name].strip())).absolute()  # noqa: PTH111
            record[field.name] = _file(path, path.name) if field.type == "file" else _folder(path, warnings)
    return record, warnings


def _file(path: Path, name: str) -> Json:
    return {"name": name, "path": str(path), "text": read_text(path, max_megabytes=MAX_MEGABYTES)}


def _folder(folder: Path, warnings: list[str]) -> list[Json]:
    """Its files at any depth, by name, without the hidden ones."""
    if not os.path.isdir(folder):  # noqa: PTH112
        raise StudioError("file_missing", f"There is no folder {folder}. Check its name.")

    def unreadable(error: OSError) -> None:
        warnings.append(f"Left out: {error.filename} cannot be read: {reason(error)}.")

    files, size, seen = [], 0, 0
    for within, folders, names in os.walk(folder, onerror=unreadable):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(within, name) for name in sorted(names) if not name.startswith(".")):
            try:
                if path.is_file():
                    files.append(_file(path, path.relative_to(folder).as_posix()))
                    size += len(files[-1]["text"])
            except StudioError as error:
                warnings.append(f"Left out: {error.message}")
            if (seen := seen + 1) > MAX_FILES or size > MAX_MEGABYTES << 20:
                message = f"{folder} holds more than {MAX_FILES:,} files or {MAX_MEGABYTES} MB. Split it up."
                raise StudioError("file_too_large", message)
    return files
