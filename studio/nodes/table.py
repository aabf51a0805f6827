"""Table: looks up, adds or updates rows in an Excel or CSV file that a person keeps."""

import json
import re
from collections.abc import Iterator
from typing import Literal

from studio.extensions.desk import Workplace
from studio.nodes.effects import made, note
from studio.nodes.items import DateOrder, DecimalMark, date_order_setting, decimal_mark_setting
from studio.nodes.kind import NodeKind, Result, Step
from studio.project.catalogue import Known, Settings, later_setting, setting
from studio.project.format import Node
from studio.project.wants import Want
from studio.values import Json

_WRITING = {"action": ["add", "update"]}
_COUNTS = ("added", "updated", "unchanged", "count")


class _Named(Settings):
    # A file may well say "value": 100.
    model_config = Settings.model_config | {"coerce_numbers_to_str": True}

    name: str = setting("", "Column", suggest="file_columns")


class Filling(_Named):
    value: str = setting("", "Value", editor="template", short=True, per_item="first_record")
    when: Literal["filled", "always", "new"] = setting(
        "filled",
        "In a row that exists",
        labels={
            "filled": "Replace, unless empty",
            "always": "Replace, even if empty",
            "new": "Leave as it is",
        },
        only_if={"action": ["update"]},
    )


class Match(_Named):
    comparison: Literal["is", "is_not"] = setting("is", "Comparison", labels={"is": "is", "is_not": "is not"})
    value: str = setting("", "Value", editor="template", short=True, placeholder="An empty cell")


class TableSettings(Settings):
    file: str = setting("", "File", "An Excel or CSV file with a row that names its columns.", editor="file")
    sheet: str = setting("", "Sheet", placeholder="The first", suggest="file_sheets")
    action: Literal["look_up", "add", "update"] = setting(
        "look_up",
        "What to do",
        labels={"look_up": "Look rows up", "add": "Add rows", "update": "Add or update rows"},
    )
    where: tuple[Match, ...] = setting(
        (),
        "Rows to find",
        "With no condition, it gives every row.",
        row="condition",
        only_if={"action": ["look_up"]},
    )
    key: tuple[str, ...] = setting(
        (),
        "Key",
        "The columns that tell one row from another. No key is added twice.",
        row="key column",
        suggest="file_columns",
        only_if=_WRITING,
    )
    rows: str = setting(
        "{{ input }}", "Rows", "A record, or a list of them.", editor="template", short=True, only_if=_WRITING
    )
    expand: str = setting(
        "",
        "One row for each item of",
        "A list inside each record, such as an invoice's lines. Each row also has the record's other fields.",
        placeholder="No list",
        suggest="inner_lists",
        only_if=_WRITING,
    )
    columns: tuple[Filling, ...] = setting(
        (),
        "Columns",
        "With none, fields go into the columns of the same name. In a value, 'input' is one row's record.",
        row="column",
        only_if=_WRITING,
    )
    number_column: str = setting(
        "",
        "Number the items in",
        "This column gets 1, 2, 3… Add it to the key to tell an invoice's lines apart.",
        placeholder="No column",
        suggest="file_columns",
        only_if=_WRITING,
    )
    decimal_mark: DecimalMark = decimal_mark_setting("The file writes numbers", "As its cells show")
    date_order: DateOrder = date_order_setting("The file writes dates", "As its cells show")
    later: bool = later_setting(only_if=_WRITING)

    @property
    def first_record(self) -> str:
        """A template for what `input` is in a column's value, of which the inspector offers the fields."""
        whole = re.fullmatch(r"\s*\{\{([^{}]*)\}\}\s*", self.rows)
        if not (whole and self.expand.strip()):
            return self.rows
        outer = f"(({whole[1]}) if ({whole[1]}) is mapping else ({whole[1]})[0])"
        return f"{{{{ dict({outer}, outer={outer}, **{outer}[{json.dumps(self.expand.strip())}][0]) }}}}"

    def caption(self) -> str:
        does = {"look_up": "Looks up", "add": "Adds", "update": "Updates"}[self.action]
        return f"{does} rows" + f" in {self.sheet.strip()}" * bool(self.sheet.strip())

    def wants(self) -> Iterator[Want]:
        if self.file.strip():
            yield Want("read" if self.action == "look_up" else "change", self.file.strip())

    def gap(self) -> str:
        is_open = self.later and self.action != "look_up" and not self.file.strip()
        return "Choose the Excel or CSV file that gets the rows." * is_open

    def flaws(self, node: Node) -> Iterator[str]:
        if not (self.file.strip() or self.gap()):
            yield "has no file. Choose an Excel or CSV file."
        if self.action == "look_up":
            if not all(row.name.strip() for row in self.where):
                yield "has a condition that names no column. Choose one, or remove the condition."
            return
        if self.file.strip().lower().endswith((".xls", ".xlsb", ".ods", ".numbers")):
            yield "cannot write that format without loss. Save the file as .xlsx, and choose that."
        if not self.rows.strip():
            yield "has no rows to write. Enter {{ input }} for whatever arrives."
        if self.action == "update" and not self.key:
            yield "has no key to find a row by. Add a key column, or choose 'Add rows'."
        filled = [row.name for row in self.columns] + [self.number_column] * bool(self.number_column.strip())
        if not all(name.strip() for name in (*self.key, *filled)):
            yield "has a key or a column without a name. Choose one, or remove it."
        elif len({name.strip() for name in filled}) < len(filled):
            yield "fills one column twice. Remove one of the two."
        elif self.columns:
            given = set(map(_letters, filled))
            for name in (name for name in self.key if _letters(name) not in given):
                yield f"has no value for its key '{name}'. Add that column under 'Columns'."

    def detail_types(self, node: Node) -> list[Known]:
        if self.action == "look_up":
            return [Known("count", "number"), *(Known(name, "unused") for name in (*_COUNTS[:3], "backup"))]
        return [Known(name, "number") for name in _COUNTS]


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


async def run(step: Step, settings: TableSettings) -> Result:
    from studio.nodes.sheets.rows import rows_for

    name = settings.file.strip().replace("\\", "/").rpartition("/")[2]
    request = settings.model_dump(include={"file", "decimal_mark", "date_order"}) | {
        "sheet": settings.sheet.strip()
    }
    details = dict.fromkeys(_COUNTS, 0) | {"backup": ""}
    if settings.action == "look_up":
        where = [
            {"name": row.name.strip(), "comparison": row.comparison, "value": step.render(row.value)}
            for row in settings.where
        ]
        found = await step.act("look_up", request | {"where": where}, label=f"looks up in {name}")
        return Result(found, details=details | {"count": len(found)})
    if step.rehearsal:
        # Unlike the usual stand-in, what arrived still has the fields that later steps read.
        await step.do(
            note(
                "rehearsed",
                f"{step.title} was passed over, because a rehearsal changes nothing.",
                warning=True,
            )
        )
    elif rows := rows_for(step, settings):
        request |= {
            "rows": rows,
            "key": [column.strip() for column in settings.key],
            "when": {column.name.strip(): column.when for column in settings.columns},
            "needed": [settings.number_column.strip()] * bool(settings.number_column.strip()),
            "update": settings.action == "update",
        }
        done = await step.act(
            "write", request, label=f"writes to {name}", changes="repeatably" if settings.key else "once"
        )
        path = done.pop("path")
        details |= done | {"count": len(rows)}
        told = "{added:,} added, {updated:,} updated and {unchanged:,} unchanged".format(**done)
        backup = f" The file as it was before: {done['backup']}" * bool(done["backup"])
        # A test has written nothing.
        if path:
            await step.do(note("table_written", f"Rows of {name}: {told}.{backup}"), made(path, "wrote to"))
    return Result(step.input, details=details)


def _look_up(place: Workplace, request: Json) -> Json:
    from studio.nodes.sheets.looking import look_up

    return look_up(place, request)


def _write(place: Workplace, request: Json) -> Json:
    """Imports on the thread that it is given. What it returns is then awaited."""
    from studio.nodes.sheets.writing import write

    return write(place, request)


KIND = NodeKind(
    name="table",
    title="Table",
    summary="Looks up, adds or updates rows in an Excel or CSV file.",
    tagline="Excel or CSV rows",
    shelf="Mail and files",
    rank=63,
    settings=TableSettings,
    details=(*_COUNTS, "backup"),
    takes_its_time=True,
    run=run,
    actions={"look_up": _look_up, "write": _write},
)
