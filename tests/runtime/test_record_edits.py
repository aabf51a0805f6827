"""What a person types into a field of an approval keeps that field's type."""

import pytest

from studio.project.fields import Field
from studio.runtime import record_edits as edits

INVOICE = {
    "paid": False,
    "due": "2024-01-31",
    "tags": ["new"],
    "notes": ["one\ntwo"],
    "size": "large",
    "count": None,
    "buyer": {"name": "Ann"},
    "lines": [{"price": 1.5, "code": 7}, {"price": None, "code": "A7"}],
}
DECLARED = {
    "size": Field(name="size", type="choice", choices=("large", "small")),
    "count": Field(name="count", type="number"),
}
SHAPE = edits.shape_of([INVOICE], DECLARED)


def types(shape):
    return {".".join(path): column.type for path, column in shape.columns.items()}


def test_values_and_else_declarations_give_the_types():
    assert types(SHAPE) == {
        "paid": "yes_no",
        "due": "date",
        "tags": "list",
        "notes": "json",
        "size": "choice",
        "count": "number",
        "buyer.name": "text",
    }
    assert types(SHAPE.tables["lines",]) == {"price": "number", "code": "mixed"}


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("paid", "Yes", True),
        ("tags", "a\nb", ["a", "b"]),
        ("tags", "", []),
        ("notes", '["x"]', ["x"]),
        ("count", "3", 3),
        ("buyer.name", "7", "7"),
    ],
)
def test_an_entry_keeps_its_column_s_type(name, typed, value):
    record, path = edits.finished(INVOICE), tuple(name.split("."))
    assert edits.enter(record, path, SHAPE.columns[path], typed)
    assert (edits.value_at(record, path), edits.first_wrong(record)) == (value, None)
    assert not edits.enter(record, path, SHAPE.columns[path], edits.text_of(value))


def test_a_wrong_entry_is_kept_found_and_taken_back():
    record, column = edits.finished(INVOICE), SHAPE.tables["lines",].columns["code",]
    edits.enter(record["lines"][0], ("code",), column, "seven")
    record = edits.taken_up(edits.written_down(record))
    assert edits.first_wrong(record) == ["lines", 0, "code"]
    edits.enter(record["lines"][0], ("code",), column, "7")
    assert record == INVOICE


def test_a_row_that_was_added_and_left_empty_does_not_go_on():
    empty, filled = SHAPE.tables["lines",].new_row(), SHAPE.tables["lines",].new_row()
    edits.place(filled, ("maker", "name"), "Bo")
    assert edits.finished([empty, filled]) == [{"price": None, "code": None, "maker": {"name": "Bo"}}]
