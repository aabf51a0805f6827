"""What a form starts with: a project's sample, or the input of an earlier run, as one would type it."""

import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from studio.file_names import is_on_another_host
from studio.project.fields import Field
from studio.values import Json, as_text


def sample_entries(fields: Sequence[Field], sample: Json, project_file: Path | None) -> dict[str, str]:
    """Only the person at this computer may name a path, so a sample's must lie beneath its project."""
    entries = entries_of(fields, sample)
    for field in fields:
        if field.type in ("file", "folder") and (text := entries.pop(field.name, "")) and project_file:
            folder = project_file.resolve().parent
            if is_on_another_host(named := folder / text.strip().replace("\0", ""), folder):
                continue
            path = Path(os.path.realpath(named))
            if folder in path.parents and not any(part[0] == "." for part in path.relative_to(folder).parts):
                entries[field.name] = str(path)
    return entries


def entries_of(fields: Sequence[Field], record: Json) -> dict[str, str]:
    given = record if isinstance(record, dict) else {}
    return {field.name: _typed(field, given[field.name]) for field in fields if field.name in given}


def _typed(field: Field, value: Json) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "Yes" if value else "No"
        case str() if field.type == "yes_no":
            return value.capitalize()
        case {"path": str(path), "text": _}:
            return path
        case [{"path": ""}, *_] if field.type == "folder":
            # It was sent to a server, and lies nowhere on this computer.
            return ""
        case [{"path": str(path), "name": str(name)}, *_] if field.type == "folder":
            return str(Path(*Path(path).parts[: -len(PurePosixPath(name).parts)]))
        case list():
            return "\n".join(map(as_text, value))
    return as_text(value)
