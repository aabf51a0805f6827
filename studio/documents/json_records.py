"""Finds the records of JSON and JSON Lines."""

import json
from collections.abc import Iterator

from studio.documents.document import Block, Table
from studio.documents.fences import unfenced
from studio.documents.grid import Grid, Row, columns_of, used_in
from studio.documents.refusal import MAX_ELEMENTS, Refusal, check_size, too_large
from studio.documents.typed import table_of
from studio.values import Json, as_text, well_formed

_LONGEST_RECORD = 2000
"""A record that is longer, and holds lists or other records, is divided into those."""


class _Lines(dict[int, Json]):
    """The values of JSON Lines, by line."""


def parsed(text: str) -> Json:
    text = unfenced(text)
    if text.count("{") + text.count("[") > MAX_ELEMENTS:
        raise too_large(f"it has more than {MAX_ELEMENTS:,} records and lists")
    try:
        return _value(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise _invalid(error.lineno, error.colno) from None
        first = error
    lines = _Lines()
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                lines[number] = _value(line)
        except json.JSONDecodeError as error:
            raise (_invalid(number, error.colno) if lines else _invalid(first.lineno, first.colno)) from None
    return lines


def blocks_in(value: Json, path: str = "") -> Iterator[Block]:
    if isinstance(value, _Lines):
        for line, record in value.items():
            yield Block("row", _described(record), None, f"line {line}")
    elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        for count, item in enumerate(value, 1):
            yield from blocks_in(item, f"{path}, item {count}".removeprefix(", "))
    elif isinstance(value, dict) and (_holds_records(value) or len(_described(value)) > _LONGEST_RECORD):
        nested = {name: part for name, part in value.items() if isinstance(part, dict | list) and part}
        if flat := {name: part for name, part in value.items() if name not in nested}:
            yield Block("row", _described(flat), None, well_formed(path))
        for name, part in nested.items():
            for block in blocks_in(part, f"{path}, {name[:80]}".removeprefix(", ")):
                yield block._replace(text=well_formed(f"{name[:80]}: {block.text}"))
    elif text := _described(value):
        yield Block("row" if isinstance(value, dict) else "text", text, None, well_formed(path))


def tables_in(value: Json, name: str) -> Iterator[Table]:
    if isinstance(value, _Lines):
        value = list(value.values())
    if isinstance(value, dict) and _holds_records(value):
        for key, part in value.items():
            if isinstance(part, list) or (isinstance(part, dict) and _holds_records(part)):
                yield from tables_in(part, well_formed(key))
    elif isinstance(value, dict) and value:
        yield from tables_in([value], name)
    elif isinstance(value, list) and any(isinstance(item, dict) and item for item in value):
        records = [dict(_fields(item if isinstance(item, dict) else {"value": item})) for item in value]
        keys = list(dict.fromkeys(key for record in records for key in record))
        check_size(len(records), len(keys))
        rows = []
        for count, record in enumerate(records, 1):
            values = [_cell(record.get(key)) for key in keys]
            cells = ["" if each is None else str(each) for each in values]
            if used := used_in(cells):
                rows.append(Row(count, cells, used, False, values))
        header = [Row(0, [well_formed(key) for key in keys], len(keys), False)]
        if keys:
            yield table_of(name, Grid([], header, rows, [], [], columns_of(header, rows)), unit="item")


def _value(text: str) -> Json:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError:
        raise
    except (RecursionError, ValueError):
        raise Refusal("its JSON is nested too deeply, or has a number too long", "Simplify it.") from None


def _holds_records(record: dict[str, Json]) -> bool:
    return any(
        _holds_records(part)
        if isinstance(part, dict)
        else isinstance(part, list) and part and isinstance(part[0], dict)
        for part in record.values()
    )


def _fields(record: dict[str, Json], path: str = "") -> Iterator[tuple[str, Json]]:
    for name, value in record.items():
        if isinstance(value, dict) and value:
            yield from _fields(value, f"{path}{name}."[-200:])
        else:
            yield path + name, value


def _described(value: Json) -> str:
    if isinstance(value, dict):
        return well_formed("; ".join(f"{name}: {as_text(part)}" for name, part in _fields(value)))
    return well_formed(as_text(value))


def _cell(value: Json) -> str | int | float | None:
    if value is None or value != value:
        return None
    if isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**63):
        return value
    return well_formed(as_text(value)).strip() or None


def _invalid(line: int, column: int) -> Refusal:
    return Refusal(
        f"it is not valid JSON at line {line}, column {column}", "Correct it there.", "file_damaged"
    )
