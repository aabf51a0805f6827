"""Lists the files and texts that tables come from, each with what tells its versions apart."""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from studio.documents.document import Table
from studio.documents.reader import read_tables
from studio.errors import StudioError
from studio.extensions.folder import inside, is_hidden
from studio.extensions.kind import ToolError
from studio.extensions.tables.arrived import MARKDOWN_RULE, SUFFIXES
from studio.files import reason
from studio.values import Json, well_formed

MOST_FILES = 100
MOST_MEGABYTES = 200
"""Of all files together."""
_MOST_ENTRIES = 50_000
_SHEET = re.compile(r"(?:\A|\n\n)## Sheet (.+)\n\n")


class Source(NamedTuple):
    name: str
    """The file's."""
    version: Hashable
    read: Callable[[], list[Table]]
    """Raises a `StudioError` that names it."""
    is_guess: bool = False
    """It is text that may well be no table."""


def files_among(paths: Iterable[Path], problems: list[str]) -> list[Source]:
    found: dict[Path, Source] = {}
    size = 0
    for chosen in paths:
        for path in _walk(chosen, problems) if os.path.isdir(chosen) else [chosen]:  # noqa: PTH112
            try:
                status = path.stat()
            except OSError as error:
                problems.append(f"{path} cannot be read: {reason(error)}. Check its name and folder.")
                continue
            if (real := path.resolve()) not in found:
                version = (real, status.st_mtime_ns, status.st_ctime_ns, status.st_size)
                found[real] = Source(well_formed(path.name), version, partial(read_tables, path))
                size += status.st_size
            if len(found) > MOST_FILES or size > MOST_MEGABYTES << 20:
                raise ToolError(
                    f"It has more than {MOST_FILES} files or {MOST_MEGABYTES} MB of tables. Choose fewer."
                )
    return list(found.values())


def _walk(folder: Path, problems: list[str]) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        problems.append(f"{error.filename} cannot be read: {reason(error)}.")

    entries, is_empty = 0, True
    for within, folders, names in os.walk(folder, onerror=unreadable):
        if (entries := entries + len(folders) + len(names)) > _MOST_ENTRIES:
            raise ToolError(f"{folder} holds more than {_MOST_ENTRIES:,} files. Choose a smaller folder.")
        folders[:] = sorted(name for name in folders if not is_hidden(Path(within, name)))
        for path in (Path(within, name) for name in sorted(names) if name.lower().endswith(SUFFIXES)):
            if path.name.startswith("~$") or is_hidden(path):
                continue
            try:
                inside(folder, path.relative_to(folder).as_posix())
            except ToolError as error:
                problems.append(f"In {folder}, {error}")
            else:
                is_empty = False
                yield path
    if is_empty:
        problems.append(f"{folder} holds no CSV or Excel file. Choose another folder.")


def source_of(arrived: Json) -> Source:
    name, text = arrived.get("name", "input"), well_formed(arrived["text"])
    version = (name, hashlib.sha256(text.encode()).digest())
    is_guess = not name.lower().endswith(SUFFIXES)
    return Source(PurePosixPath(name).name, version, partial(_tables_in, name, text), is_guess)


def _tables_in(name: str, text: str) -> list[Table]:
    """The text of a workbook is CSV, under each sheet's name if there are several."""
    parts = _SHEET.split(text)[1:] if _SHEET.match(text) else [PurePosixPath(name).stem, text]
    ending = ".md" if name == "input" and MARKDOWN_RULE.search(text) else ".csv"
    tables, failures = [], []
    with tempfile.TemporaryDirectory(prefix="studio-table-") as folder:
        path = Path(folder, f"table{ending}")
        for title, part in zip(parts[::2], parts[1::2], strict=True):
            path.write_bytes(part.encode())
            try:
                tables += [replace(table, name=title) for table in read_tables(path)]
            except StudioError as error:
                failures.append(error.message.replace(str(path), f"Sheet {title}" if parts[2:] else name))
    if name == "input":
        # Prose may have commas in step, but not a column of figures.
        tables = [table for table in tables if any(map(_has_figures, table.rows[:50]))]
    if not tables:
        raise StudioError("no_table", " ".join(failures) or "What arrived has no column of numbers or dates.")
    return [replace(tables[0], warnings=(*tables[0].warnings, *failures)), *tables[1:]]


def _has_figures(row: tuple[object, ...]) -> bool:
    return any(cell is not None and not isinstance(cell, str) for cell in row)
