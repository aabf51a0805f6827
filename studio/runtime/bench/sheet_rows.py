"""Makes one test case of one row of a table."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from studio.errors import StudioError
from studio.extensions.desk import path_in
from studio.file_names import is_on_another_host
from studio.nodes.ask import AskSettings
from studio.project.cases import name_of, place_of, title_at
from studio.project.entries import sample_entries
from studio.project.fields import Field
from studio.project.format import DEFAULT_MODEL, Answer, Case, Check
from studio.project.forms import filled_in, read
from studio.project.plan import models_used, settings_of, teams_used
from studio.project.problem import suggest
from studio.runtime.batch.source import Record
from studio.runtime.bench.check_kinds import flaw_of, quoted
from studio.runtime.bench.making import SAME_IN_SUBSTANCE, SHORT
from studio.runtime.bench.sheet_cells import Column, refusal
from studio.runtime.bench.sheet_headings import Headings
from studio.runtime.kinds import CATALOGUE
from studio.values import Json

_OPPOSITES = {"through": "not_through", "not_through": "through", "tool": "no_tool", "no_tool": "tool"}
_BETWEEN = re.compile(r"[,;|\n→]|-?>")


class Rows:
    def __init__(self, headings: Headings, columns: Sequence[Column], file: Path | None) -> None:
        self._headings, self._columns, self._file = headings, columns, file
        self._project = headings.project
        self._fields = {field.name: field for field in headings.fields}
        self._nodes: dict[str, str] = {}

    @cached_property
    def judge(self) -> str:
        """Empty if the team asks no model, so that its answers are the same every time."""
        used = models_used(
            self._project, CATALOGUE, teams_used(self._project, CATALOGUE, self._headings.team)
        )
        return DEFAULT_MODEL if used and DEFAULT_MODEL in self._project.models else next(iter(used), "")

    def case(self, record: Record) -> Case:
        given: dict[str, Json] = {}
        checks: list[Check] = []
        answers: list[Answer] = []
        replies: dict[str, list[Column]] = {}
        for column in self._columns:
            with _naming(column, record):
                if column.heading.kind == "input":
                    given[column.heading.field] = self._input(column, record)
                elif column.heading.kind == "approve" and column.text(record):
                    answers += self._answers(column, record)
                elif column.heading.kind == "reply" and column.text(record):
                    replies.setdefault(column.heading.node, []).append(column)
                elif column.heading.kind != "name" and column.text(record):
                    checks += map(self._sound, self._checks(column, record))
        for node, columns in replies.items():
            with _naming(columns[0], record):
                answers += self._replies(node, columns, record)
        value = given.get("", {name: given[name] for name in self._fields if given.get(name) is not None})
        return Case(team=self._headings.team, input=value, checks=tuple(checks), answers=tuple(answers))

    def _input(self, column: Column, record: Record) -> Json:
        if (field := self._fields.get(column.heading.field)) is None:
            return column.text(record)
        value = read(field, column.typed(record))
        return (
            self._path(field, value, column.source.path)
            if value and field.type in ("file", "folder")
            else value
        )

    def _path(self, field: Field, written: str, table: Path) -> str:
        if self._file is None:
            raise refusal("A case reads files from the project's folder. Save the project first.")
        # Windows' "Copy as path" adds the quotation marks.
        written, folder = written.strip('"').replace("\0", ""), self._file.resolve().parent
        tried = (path_in(beside, written) for beside in (table, folder / self._file.name))
        found = [path for path in tried if not is_on_another_host(path, folder) and os.path.exists(path)]  # noqa: PTH110
        if not found:
            raise refusal(
                f"There is no {field.type} {written} beside the table or the project. Check its name."
            )
        if not (inside := sample_entries([field], {field.name: str(found[0])}, self._file)):
            raise refusal(
                f"A case reads only what lies in the project's folder. Move {found[0]} into {folder}."
            )
        if (path := Path(inside[field.name])).is_dir() != (field.type == "folder"):
            raise refusal(f"{written} is no {field.type}. Name one.")
        return path.relative_to(folder).as_posix()

    def _answers(self, column: Column, record: Record) -> Iterator[Answer]:
        approved = column.yes_or_no(record)
        asking = (name_of(one) for one in self._headings.places if self._headings.kind_at(one) == "approval")
        for node in [column.heading.node] if column.heading.node else asking:
            yield Answer(node=node, approved=approved)

    def _replies(self, node: str, columns: Sequence[Column], record: Record) -> Iterator[Answer]:
        """A field that comes again begins the answer for the next time that the node asks."""
        team, name = place_of(node)
        settings = settings_of(self._project.teams[team].nodes[name], CATALOGUE)
        if not (isinstance(settings, AskSettings) and settings.asked):
            raise refusal("Its node is unfinished. Say there what it asks.")
        rounds: list[dict[str, str]] = [{}]
        for column in columns:
            if (field := column.heading.field or settings.asked[0].name) in rounds[-1]:
                rounds.append({})
            rounds[-1][field] = column.typed(record)
        for typed in rounds:
            form = filled_in(settings.asked, typed)
            yield Answer(node=node, value=form if settings.answer == "form" else form["answer"])

    def _checks(self, column: Column, record: Record) -> Iterator[Check]:
        heading, text = column.heading, column.text(record)
        kind, of = heading.kind, {"node": heading.node, "field": heading.field}
        is_loose = kind in ("expected", "equals")
        if kind == "number" or (is_loose and (heading.type == "number" or column.has_tolerance(record))):
            number, tolerance = column.number(record)
            yield _check("number", **of, value=number, tolerance=tolerance)
        elif kind == "like" and column.beside and column.beside.text(record):
            return
        elif kind == "like" or (kind == "expected" and self.is_for_a_judge(column, text)):
            yield _check("judged", **of, value=SAME_IN_SUBSTANCE, like=text, model=self.judge)
        elif is_loose:
            yield _check("field" if heading.field else "equals", **of, value=_wanted(column, record))
        elif kind in ("contains", "lacks"):
            yield from (_check(kind, **of, value=line) for line in _lines(text))
        elif kind == "pattern":
            yield _check(kind, **of, value=text)
        elif kind == "judged":
            like = column.beside.text(record) if column.beside else ""
            yield _check(kind, **of, value=text, like=like, model=self.judge)
        elif kind in ("cost", "time"):
            yield _check(kind, value=column.limit(record))
        elif kind == "fails" and (said := column.says_yes(record)) is not False:
            yield _check(kind, value=None if said else text)
        elif kind in _OPPOSITES:
            yield from self._of_the_way(column, record)

    def is_for_a_judge(self, column: Column, text: str) -> bool:
        """A model never words a long text the same way twice."""
        is_text = column.heading.type in ("", "text", "any") and not text.startswith(("{", "["))
        return bool(self.judge) and is_text and len(text) > SHORT

    def _of_the_way(self, column: Column, record: Record) -> Iterator[Check]:
        heading, text = column.heading, column.text(record)
        is_a_tool = heading.kind in ("tool", "no_tool")
        if heading.about if is_a_tool else heading.node:
            kind = heading.kind if column.yes_or_no(record) else _OPPOSITES[heading.kind]
            yield _check(kind, node=heading.node, value=heading.about or None)
            return
        parts = list(filter(None, map(str.strip, _BETWEEN.split(text))))
        if not is_a_tool:
            for part in [text] if self._known(text) else parts:
                yield _check(heading.kind, node=self._known(part) or self._refuse_node(part))
        elif column.says_yes(record) is not None:
            raise refusal(f"{quoted(text)} is no tool. Write the tool's name, or leave the cell empty.")
        else:
            yield from (_check(heading.kind, node=heading.node, value=part) for part in parts)

    def _known(self, words: str) -> str:
        if words not in self._nodes:
            self._nodes[words] = self._headings.node(words)
        return self._nodes[words]

    def _refuse_node(self, words: str) -> str:
        titles = list(dict.fromkeys(title_at(self._project, place) for place in self._headings.places))
        remedy = suggest(words, titles, f"Its nodes are: {', '.join(titles[:20])}.")
        raise refusal(f"The team has no node {quoted(words)}. {remedy}")

    def _sound(self, check: Check) -> Check:
        if flaw := flaw_of(check, self._project):
            raise refusal(flaw)
        return check


def _check(kind: str, **parts: Json) -> Check:
    return Check(kind=kind, **{name: one for name, one in parts.items() if one != "" or name == "value"})


def _wanted(column: Column, record: Record) -> Json:
    """What a field can never hold is refused now, rather than failing every run."""
    heading, text = column.heading, column.typed(record)
    if heading.type == "yes_no":
        return column.yes_or_no(record)
    if heading.type == "date" or (heading.type == "choice" and heading.choices):
        return read(Field(name=heading.field, type=heading.type, choices=heading.choices), text)
    return _lines(text) if heading.type == "list" and not text.startswith("[") else text


def _lines(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text.splitlines())))


def row_of(column: Column, record: Record) -> str:
    return f"{'Line' if column.source.layout.kind == 'text' else 'Row'} {record.line}"


@contextlib.contextmanager
def _naming(column: Column, record: Record) -> Iterator[None]:
    try:
        yield
    except StudioError as error:
        where = f"{row_of(column, record)} of {column.source.path.name}, column '{column.name[:40]}'"
        raise refusal(f"{where}: {error.message}") from None
