"""Which column goes into which field of the team's input, and the input that a row then makes."""

import contextlib
import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from studio.documents.dates import date_in, order_among
from studio.documents.grid import is_missing
from studio.documents.numbers import mark_among, number_in
from studio.errors import StepError, StudioError
from studio.extensions.desk import path_in
from studio.file_names import is_on_another_host
from studio.project.fields import Field
from studio.project.forms import read
from studio.project.problem import suggest
from studio.runtime.batch.ledger import About
from studio.runtime.batch.source import Record, Source, alike
from studio.runtime.home import Home
from studio.runtime.intake import Onlooker, read_for_input, take_in
from studio.values import Json, encode

TEXT = ""
"""Stands for the field of an input that has none, and takes a text."""
_PATHS = ("file", "folder")
_USUAL = ("input", "question", "prompt", "text", "message", "request")


@dataclass(frozen=True)
class Choices:
    columns: Mapping[str, str]
    """For each field, the column that fills it."""
    same: Mapping[str, str] = field(default_factory=dict)
    """For each field that has one, its value in every row."""


class Entry(NamedTuple):
    line: int
    key: str
    """Stays the same while the row would give the team the same, wherever in the table it moves."""
    typed: dict[str, Json]
    is_empty: bool


def guessed(fields: Sequence[Field], source: Source) -> dict[str, str]:
    columns = source.layout.columns
    if source.layout.kind == "folder":
        takes = [one for kind in (*_PATHS, "text") for one in fields if one.type == kind]
        return {takes[0].name if takes else TEXT: columns[0]} if takes or not fields else {}
    by_name = {_bare(name): name for name in reversed(columns)}
    if fields:
        return {one.name: by_name[_bare(one.name)] for one in fields if _bare(one.name) in by_name}
    usual = [by_name[name] for name in _USUAL if name in by_name] or (columns if len(columns) == 1 else [])
    return {TEXT: usual[0]} if usual else {}


def wordiest(source: Source) -> str:
    """The column that most likely holds the questions."""
    columns, sample = source.layout.columns, source.records[:200]
    return columns[max(range(len(columns)), key=lambda at: sum(len(one.cells[at]) for one in sample))]


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def column_named(name: str, source: Source) -> str:
    columns = source.layout.columns
    found = [one for one in columns if one == name] or [one for one in columns if alike(one) == alike(name)]
    if len(found) > 1:
        both = " and ".join(f"'{one}'" for one in found)
        raise StudioError("unknown_column", f"{source.path.name} has the columns {both}. Spell one exactly.")
    if not found:
        listed = f"Its columns are: {', '.join(one[:40] for one in columns[:30])}."
        remedy = f"{suggest(name, columns, '')} {listed}".lstrip()
        raise StudioError("unknown_column", f"{source.path.name} has no column '{name}'. {remedy}")
    return found[0]


def require_complete(choices: Choices, fields: Sequence[Field]) -> None:
    if not choices.columns:
        raise StudioError("no_column", "No column goes into the team. Choose one.")
    for one in fields:
        if one.name in choices.same:
            value = read(one, choices.same[one.name])
            if value and one.type in _PATHS and not os.path.exists(value):  # noqa: PTH110
                raise StudioError("file_missing", f"There is no {one.type} {value}. Check its name.")
        elif one.required and one.name not in choices.columns:
            raise StudioError(
                "no_column", f"The field '{one.name}' is required. Give it a column or a value."
            )


def entries(source: Source, choices: Choices, fields: Sequence[Field]) -> Iterator[Entry]:
    types = {one.name: one.type for one in fields}
    is_folder = source.layout.kind == "folder"
    readers = {
        name: cell_reader(source, source.layout.columns.index(column), types.get(name, "text"))
        for name, column in choices.columns.items()
    }
    files = [name for name in readers if is_folder or types.get(name) in _PATHS]
    shared = [stamp_of(Path(path)) for name, path in choices.same.items() if types[name] in _PATHS and path]
    seen = Counter[bytes]()
    for record in source.records:
        typed = {name: cell(record) for name, cell in readers.items()}
        paths = (_path(source.path, typed[name], is_folder) for name in files if typed[name])
        stamps = ["" if is_on_another_host(path, source.path) else stamp_of(path) for path in paths]
        digest = hashlib.sha256(encode([typed, stamps, shared])).digest()[:12]
        seen[digest] += 1
        yield Entry(record.line, f"{digest.hex()}-{seen[digest]}", typed, not any(typed.values()))


def cell_reader(source: Source, at: int, kind: str) -> Callable[[Record], str]:
    """One cell can leave open whether 01/02 or 1.234 is meant this way or that. Its column often says."""
    texts = (one.cells[at] for one in source.records if not one.values or isinstance(one.values[at], str))
    mark = mark_among(filter(None, map(number_in, texts))) if kind == "number" else "auto"
    order = order_among(filter(None, map(date_in, texts))) if kind == "date" else "auto"

    def cell(record: Record) -> str:
        text, value = record.cells[at], record.values[at] if record.values else None
        if kind in ("number", "date") and is_missing(text) and not text.startswith("#"):
            return ""
        try:
            if kind == "number" and type(value) in (int, float):
                return repr(value)
            if kind == "number" and (number := number_in(text)):
                return format(number.under(mark) / (100 if number.unit == "%" else 1), "f")
            if kind == "date" and (day := date_in(text)):
                return day.under(order).date().isoformat()
        except StepError:
            # The field itself then says what the two readings are.
            pass
        return text

    return cell


def stamp_of(path: Path, without: Collection[Path] = ()) -> str:
    """Changes when the file does, or any visible file in the folder but those in `without`."""
    digest, left = hashlib.sha256(), [path]
    while left:
        if (one := left.pop()) in without:
            continue
        with contextlib.suppress(OSError, ValueError):
            if not one.is_dir():
                about = one.stat()
                digest.update(os.fsencode(one.name) + b"%d,%d" % (about.st_size, about.st_mtime_ns))
            elif one is path or not one.is_symlink():
                left += sorted(inner for inner in one.iterdir() if not inner.name.startswith((".", "~$")))
    return digest.hexdigest()[:16]


def _path(source: Path, written: str, is_folder: bool) -> Path:
    # Windows' "Copy as path" adds the quotation marks.
    return source / written if is_folder else path_in(source, written.strip('"').replace("\0", ""))


class Inputs:
    """Makes each row's input when its turn comes, reading the files that it names."""

    def __init__(
        self, about: About, fields: Sequence[Field], home: Home, progress: Callable[[str], None]
    ) -> None:
        self._about, self._home = about, home
        self._onlooker = Onlooker(progress, about.rehearsal)
        self._source, self._is_folder = Path(about.source), about.layout.kind == "folder"
        # Each file of a folder fills a folder field as a list of one.
        self._single = {
            one.name
            for one in fields
            if self._is_folder and one.type == "folder" and one.name in about.columns
        }
        self._fields = [
            one.model_copy(update={"type": "file"}) if one.name in self._single else one for one in fields
        ]
        self._paths = {one.name for one in fields if one.type in _PATHS}
        self.reads_files = self._is_folder or bool(self._paths & about.columns.keys())

    def of(self, typed: Mapping[str, Json]) -> tuple[Json, list[str]]:
        """With the warnings about its files. Raises `StudioError`."""
        given, warnings = dict(typed), list[str]()
        for name, cell in typed.items():
            if not (cell and (self._is_folder or name in self._paths)):
                continue
            if is_on_another_host(path := _path(self._source, cell, self._is_folder), self._source):
                message = f"{path} is on another computer than the table. Put the two together."
                raise StudioError("file_unreadable", message)
            if name in self._paths:
                given[name] = str(path)
            else:
                given[name], more = read_for_input(path, self._home.pictures, self._onlooker)
                warnings += more
        if not self._fields:
            return given[TEXT], warnings
        (same, first), (own, more) = self._same, self._taken_in(given)
        own |= {name: [own[name]] for name in self._single}
        return {one.name: (same | own).get(one.name) for one in self._fields}, [*first, *warnings, *more]

    @cached_property
    def _same(self) -> tuple[Json, list[str]]:
        return self._taken_in(self._about.same)

    def _taken_in(self, given: Mapping[str, Json]) -> tuple[Json, list[str]]:
        return take_in([one for one in self._fields if one.name in given], given, self._onlooker)
