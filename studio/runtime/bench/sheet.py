"""Makes test cases of a spreadsheet: one row is one case."""

import contextlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from studio.documents.grid import is_missing
from studio.errors import StudioError
from studio.project.cases import MAX_CASES, fresh_name, place_of, title_at, with_cases
from studio.project.format import MAIN, Case, Check, Project
from studio.project.problem import suggest
from studio.runtime.amounts import counted
from studio.runtime.batch.source import Source, read_source
from studio.runtime.bench.check_kinds import in_words
from studio.runtime.bench.inputs import question_of
from studio.runtime.bench.making import SHORT
from studio.runtime.bench.sheet_cells import Column, refusal
from studio.runtime.bench.sheet_headings import INPUTS, NAMES, Heading, Headings, listed
from studio.runtime.bench.sheet_rows import Rows, row_of

_CELL = "¤"
"""Stands for the cell in a check's sentence."""


class Imported(NamedTuple):
    cases: dict[str, Case]
    """Those that the project does not have yet, by names that are free in it."""
    notes: list[str]
    """Whole sentences on how each column was read, and on what was left out."""


def cases_in(
    path: Path, project: Project, file: Path | None, *, team: str = MAIN, sheet: str = ""
) -> Imported:
    """`file` is the project's. Raises a `StudioError` that names the row and the column."""
    if team not in project.teams:
        remedy = suggest(team, project.teams, f"Its teams are: {', '.join(project.teams)}.")
        raise StudioError("no_team", f"The project has no team '{team}'. {remedy}")
    if path.is_dir():
        raise refusal(f"{path} is a folder. Choose a CSV file or a workbook.")
    headings = Headings(project, team)
    source = _table(path, sheet, headings)
    room = max(0, MAX_CASES - len(project.tests))
    columns = _columns(source, headings)
    used = [one for one in columns if one.heading.kind not in ("", "tolerance")]
    rows = Rows(headings, used, file)
    inputs = [one for one in used if one.heading.kind == "input"]
    cases: dict[str, Case] = {}
    taken, empty = set(project.tests), []
    # The same table is often added again, after it has grown.
    known, again = {_essence(one) for one in project.tests.values()}, 0
    for record in source.records:
        if not any(record.cells[one.at] for one in inputs):
            empty.append(row_of(inputs[0], record))
            continue
        if _essence(case := rows.case(record)) in known:
            again += 1
            continue
        if len(cases) == room:
            message = f"{path.name} has more new rows than the {room:,} cases that the project has room for."
            raise StudioError("too_many_cases", f"{message} Use fewer rows.")
        wish = next((record.cells[one.at] for one in used if one.heading.kind == "name"), "")
        cases[name := fresh_name(wish or question_of(case.input), taken)] = case
        taken.add(name)
    if not (cases or again):
        raise refusal(f"{path.name} has no row with an input. Write one case in each row below the headings.")
    with_cases(project, cases)
    notes = [f"The sheet '{source.layout.sheet}' was read."] * (len(source.sheets) > 1)
    notes += [
        *_readings(columns, rows, project),
        *_passed_over(used),
        *_warnings(source),
    ]
    if empty:
        more = f" and {len(empty) - 1:,} more" * (len(empty) > 1)
        notes.append(f"Left out, for lack of an input: {empty[0].lower()}{more}.")
    if bare := sum(not one.checks for one in cases.values()):
        which = (
            "1 case has no check, so it passes"
            if bare == 1
            else f"{bare:,} cases have no check, so they pass"
        )
        notes.append(f"{which} whenever the run completes.")
    if again:
        notes.append(f"Left out, as the project has the same case: {counted(again, 'row')}.")
    return Imported(cases, notes)


def _essence(case: Case) -> str:
    return case.model_dump_json(exclude={"recording"})


def _warnings(source: Source) -> Iterator[str]:
    """The reader words them for a batch. Here a repeated heading is in order."""
    own = (one for one in source.warnings if " columns are called " not in one)
    return (one.replace(" run.", " read.") for one in own)


def _table(path: Path, sheet: str, headings: Headings) -> Source:
    """The input's column settles which sheet and which row of headings is meant."""

    def inputs(source: Source) -> list[str]:
        return list(filter(headings.as_input, source.layout.columns))

    def by_usual_name() -> Source | None:
        for name in [field.name for field in headings.fields][:3] or INPUTS[:3]:
            with contextlib.suppress(StudioError):
                if inputs(source := read_source(path, sheet, [name])):
                    return source
        return None

    try:
        first = read_source(path, sheet)
    except StudioError:
        if source := by_usual_name():
            return source
        raise
    if not (found := inputs(first)):
        return by_usual_name() or first
    # Below a lone heading, commas belong to the cells.
    return read_source(path, sheet, found) if first.layout.kind == "text" and len(found) == 1 else first


def _columns(source: Source, headings: Headings) -> list[Column]:
    table = source.path.name
    if not source.layout.header:
        raise refusal(f"{table} has no headings. Add a first row such as: input, expected.")
    columns = []
    for at, name in enumerate(source.layout.columns):
        try:
            columns.append(Column(source, at, headings.of(name)))
        except StudioError as error:
            raise refusal(f"{table}, column '{name[:40]}': {error.message}") from None
    for column in columns:
        column.heading = _settled(column, headings)
    names = [one for one in columns if one.heading.kind == "name"]
    for column in sorted(names, key=lambda one: NAMES.index(one.heading.about))[1:]:
        column.heading = Heading("")
    _settle_inputs(columns, headings, table)
    _pair(columns, table)
    return columns


def _settled(column: Column, headings: Headings) -> Heading:
    """Below a node's name alone, yes and no are about the node, and anything else is its result."""
    heading = column.heading
    if heading.kind == "approve" and not heading.node:
        return heading if any(headings.kind_at(one) == "approval" for one in headings.places) else Heading("")
    if (
        heading.kind in ("result", "expected")
        and heading.node
        and headings.kind_at(place_of(heading.node)) == "ask"
    ):
        return heading._replace(kind="reply")
    if heading.kind != "result":
        return heading
    if not column.is_yes_or_no:
        return heading._replace(kind="expected")
    return heading._replace(
        kind="approve" if headings.kind_at(place_of(heading.node)) == "approval" else "through"
    )


def _settle_inputs(columns: Sequence[Column], headings: Headings, table: str) -> None:
    found = f"Its columns are {listed(one.name for one in columns[:20])}."
    inputs: dict[str, list[Column]] = {}
    for column in (one for one in columns if one.heading.kind == "input"):
        inputs.setdefault(column.heading.field, []).append(column)
    for field, rivals in inputs.items():
        named = [one for one in rivals if one.name.casefold() == (field or "input").casefold()]
        is_repeated = any(one.name.casefold().startswith(f"{rivals[0].name.casefold()}_") for one in rivals)
        if len(rivals) > 1 and (len(named) != 1 or is_repeated):
            what = f"the field '{field}'" if field else "the input"
            message = f"In {table}, {listed(one.name for one in rivals)} could each be {what}."
            raise refusal(f"{message} Call one '{field or 'input'}', and the others something else.")
        for column in (one for one in rivals if len(rivals) > 1 and one is not named[0]):
            column.heading = Heading("")
    unknown = [one for one in columns if not one.heading.kind]
    if not inputs and len(headings.fields) < 2 and len(unknown) == 1 < len(columns):
        unknown[0].heading = headings.of("input")
    elif missing := [one.name for one in headings.fields if one.required and one.name not in inputs]:
        raise refusal(f"{table} has no column for {listed(missing)}, which the team needs. Add it. {found}")
    elif not inputs:
        wanted = headings.fields[0].name if headings.fields else "input"
        raise refusal(f"{table} has no column for the team's input. Call that column '{wanted}'. {found}")


def _pair(columns: Sequence[Column], table: str) -> None:
    """A tolerance or a good answer belongs to the nearest fitting column, and rather to one on its left."""
    for column in columns:
        kind, subject = column.heading.kind, (column.heading.node, column.heading.field)
        if kind == "tolerance":
            is_named = any(subject)
            fitting = [one for one in columns if one.heading.kind == "number" or one.heading.type == "number"]
            fitting += [one for one in columns if not one.heading.type and one.has_numbers]
            fitting = [one for one in fitting if one.heading.kind in ("number", "expected", "equals")]
        elif kind == "like":
            is_named, fitting = True, [one for one in columns if one.heading.kind == "judged"]
        else:
            continue
        free = [one for one in fitting if not one.beside and (not is_named or one.heading[1:3] == subject)]
        if free:
            column.beside = min(free, key=partial(_distance, column))
            column.beside.beside = column
        elif kind == "tolerance" and any(record.cells[column.at] for record in column.source.records):
            message = f"In {table}, the column '{column.name}' is the tolerance of no number."
            raise refusal(f"{message} Put a column 'number' before it.")


def _distance(column: Column, other: Column) -> tuple[bool, bool, bool, int]:
    is_numeric = "number" in (other.heading.kind, other.heading.type)
    return other.at != column.at - 1, not is_numeric, other.at > column.at, abs(other.at - column.at)


def _passed_over(columns: Sequence[Column]) -> Iterator[str]:
    """A check that is dropped in silence would make a case pass."""
    for column in (one for one in columns if one.heading.kind not in ("", "input", "name")):
        worded = (one for one in column.source.records if any(map(str.isalpha, one.cells[column.at])))
        if blank := [one for one in worded if is_missing(one.cells[column.at]) and not column.text(one)]:
            more = f" and {len(blank) - 1:,} more" * (len(blank) > 1)
            where = f"{row_of(column, blank[0]).lower()}{more} of '{column.name[:60]}'"
            yield f"Taken for empty: '{blank[0].cells[column.at]}' in {where}."


def _readings(columns: Sequence[Column], rows: Rows, project: Project) -> Iterator[str]:
    for column in columns:
        if column.heading.kind:
            yield f"'{column.name[:60]}': {_reading(column, rows, project)}."
    if unknown := [one.name for one in columns if not one.heading.kind]:
        more = f", and {len(unknown) - 20:,} more" * (len(unknown) > 20)
        yield f"Left out, as neither an input nor a check: {listed(unknown[:20])}{more}."


def _reading(column: Column, rows: Rows, project: Project) -> str:
    kind, node, field, type_, about, *_ = column.heading
    title = title_at(project, place_of(node)) if node else ""

    def sentence(kind: str, cell: str = "this") -> str:
        words = in_words(Check(kind=kind, node=node, field=field, value=about or _CELL), project)
        words = words.replace(f"“{_CELL}”", cell).replace(f"${_CELL}", cell).replace(f"{_CELL} s", cell)
        return (words[0].lower() if words.startswith(("The ", "It ")) else words[0]) + words[1:].replace(
            _CELL, cell
        )

    match kind:
        case "name":
            return "the case's name"
        case "input":
            return f"the input's field '{field}'" if field else "the input"
        case "approve":
            return f"whether the person approves{f' at {title}' * bool(title)}"
        case "reply":
            return f"what the person answers at {title}" + f", in the field '{field}'" * bool(field)
        case "tolerance":
            return f"the tolerance of '{column.beside.name}'" if column.beside else "a tolerance"
        case "like":
            return f"{sentence('equals', 'like this good one')} (model-judged)"
        case "judged":
            return f"{sentence(kind, 'given here')} (model-judged)"
        case "through" | "not_through" if not node:
            return f"it {'goes' if kind == 'through' else 'does not go'} through these nodes"
        case "through" | "not_through" | "tool" | "no_tool":
            return (
                f"whether {sentence(kind)}" if about or "through" in kind else sentence(kind, "these tools")
            )
        case "cost" | "time":
            return sentence(kind, "this, in US dollars" if kind == "cost" else "this long")
        case "fails":
            return "the run fails"
        case "expected" | "equals" if type_ != "number" and not column.beside:
            cells = (record.cells[column.at] for record in column.source.records)
            judged = kind == "expected" and any(rows.is_for_a_judge(column, cell) for cell in cells)
            longer = f", or past {SHORT} characters says the same in substance (model-judged)"
            return sentence("equals", "exactly this") + longer * judged
        case "expected" | "equals" | "number":
            return sentence("number", "this number")
    return sentence(kind, "given here" if kind == "pattern" else "this")
