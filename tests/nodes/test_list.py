import pytest

from tests.support.one_step import errors_in, failure, one_step, output
from tests.support.teams import outcome

ORDERS = [
    {"id": "a", "total": 100, "paid": True, "due": "2024-03-01", "who": {"name": "Ann"}, "tags": ["rush"]},
    {"id": "b", "total": "9.50", "paid": False, "due": "2024-01-15T23:00:00Z", "who": {"name": "bob"}},
    {"id": "c", "total": None, "paid": False, "due": "", "who": {"name": "Émile"}, "tags": ["brush"]},
    {"id": "d", "total": "1,200.00", "paid": True, "due": "2 Feb 2024", "who": {"name": "Zoe"}, "tags": []},
]


def ids(runtime, **settings):
    return "".join(item["id"] for item in output(outcome(runtime, one_step("list", **settings), ORDERS)))


def where(field, comparison, value=""):
    return {"field": field, "comparison": comparison, "value": value}


def in_order(runtime, cells, **settings):
    return outcome(runtime, one_step("list", sort=[{"field": "item"}], **settings), cells)


@pytest.mark.parametrize(
    ("row", "kept"),
    [
        (where("total", "is", "9.5"), "b"),
        (where("total", "is_not", 100), "bcd"),
        (where("total", "greater", "99"), "ad"),
        (where("total", "at_least", "1,200"), "d"),
        (where("total", "less", "100"), "b"),
        (where("total", "at_most", "{{ input[0].total }}"), "ab"),
        (where("TOTAL", "empty"), "c"),
        (where("tags", "not_empty"), "ac"),
        (where("paid", "is", "yes"), "ad"),
        (where("who.name", "is", "BOB"), "b"),
        (where("who.name", "contains", "o"), "bd"),
        (where("who.name", "starts_with", "é"), "c"),
        (where("who.name", "ends_with", "E"), "cd"),
        (where("who.name", "one_of", "zoe, ann"), "ad"),
        (where("who.name", "greater", "c"), "cd"),
        (where("tags", "contains", "rush"), "a"),
        (where("tags", "not_contains", "rush"), "bcd"),
        (where("due", "less", "1 March 2024"), "bd"),
        (where("due", "is", "2024-01-15"), "b"),
    ],
)
def test_comparisons(runtime, row, kept):
    assert ids(runtime, filters=[row]) == kept


def test_all_or_any(runtime):
    filters = [where("paid", "is", "true"), where("total", "less", "500")]
    assert [ids(runtime, filters=filters, match=match) for match in ("all", "any")] == ["a", "abd"]
    assert ids(runtime, match="any") == "abcd"


@pytest.mark.parametrize(
    ("sort", "order"),
    [
        ([("total", "up")], "badc"),
        ([("total", "down")], "dabc"),
        ([("due", "down")], "adbc"),
        ([("who.name", "up")], "abcd"),
        ([("paid", "down")], "adbc"),
        ([("paid", "up"), ("id", "down")], "cbda"),
    ],
)
def test_sorting_is_stable_and_puts_what_is_missing_last(runtime, sort, order):
    assert ids(runtime, sort=[{"field": field, "order": way} for field, way in sort]) == order


@pytest.mark.parametrize(
    "cells",
    [
        ["(12)", "5-", "−1", ".5", "\uff17", "1e2", "1,234", "1,234.5", "n/a"],
        ["0,5", "12,25", "999", "1.234", "1\u00a0234,5", "2.000.000"],
        ["$9", "$10.50", "$1,000"],
        ["9 kg", "10 kg"],
        ["02/01/2024", "01/02/2024", "31/12/2024"],
        ["01/02/2024 9:00 AM", "01/02/2024 1:00 PM", "02/01/2024", "12/31/2024"],
        ["31.12.99", "Jan 5, 2024", "2024/01/06", "2024-01-07T01:00+02:00", "2024-01-07T00:00Z"],
        ["apple", "Éclair", "room 9", "Room 10", ""],
    ],
)
def test_values_sort_by_what_they_mean(runtime, cells):
    assert output(in_order(runtime, cells[::-1])) == cells


def test_what_could_mean_two_things_is_refused_until_it_is_settled(runtime):
    assert failure(in_order(runtime, ["1,234", "5"])) == (
        "ambiguous_number",
        "Step cannot tell whether '1,234' means 1234 or 1.234. Choose its decimal mark (decimal_mark).",
    )
    assert output(in_order(runtime, ["1,234", "5"], decimal_mark="point")) == ["5", "1,234"]
    dates = ["01/02/2024", "02/01/2024"]
    assert failure(in_order(runtime, dates))[0] == "ambiguous_date"
    assert output(in_order(runtime, dates, date_order="day_first")) == dates[::-1]
    assert failure(in_order(runtime, ["$5", "€4"]))[0] == "cannot_compare"


def test_a_code_with_a_leading_zero_is_no_number(runtime):
    data = one_step("list", filters=[where("item", "is", "7")])
    assert output(outcome(runtime, data, ["007", "7.0", 7])) == ["7.0", 7]


def test_a_table_is_filtered_sorted_limited_and_narrowed(runtime):
    data = one_step(
        "list",
        read_as="table",
        filters=[where("stock", "greater", "0")],
        sort=[{"field": "price", "order": "down"}],
        limit=2,
        keep=["Name"],
    )
    table = "Name;Price;Stock\nTea;3,50;1\nSaffron;120;0\nOil;12;4\nSalt;0,99;9\n"
    assert output(outcome(runtime, data, table)) == [{"Name": "Oil"}, {"Name": "Tea"}]


@pytest.mark.parametrize(
    "settings", [{"filters": [where("totl", "empty")]}, {"sort": [{"field": "totl"}]}, {"keep": ["totl"]}]
)
def test_a_field_that_no_record_has_is_an_error_unless_there_are_none(runtime, settings):
    assert failure(outcome(runtime, one_step("list", **settings), ORDERS)) == (
        "unknown_field",
        "Step found no field 'totl' in any item. Did you mean 'total'?",
    )
    assert output(outcome(runtime, one_step("list", **settings), [])) == []


def test_numbers_are_not_compared_with_a_word(runtime):
    assert failure(outcome(runtime, one_step("list", filters=[where("total", "less", "ten")]), ORDERS)) == (
        "cannot_compare",
        "Step cannot compare 'ten' with the field 'total', which holds values such as '100'. "
        "Compare numbers with a number, and dates with a date.",
    )


def test_too_many_items_are_refused(runtime):
    assert (
        failure(outcome(runtime, one_step("list", read_as="lines"), "x\n" * 100_001))[0] == "too_many_items"
    )


def test_unfinished_rows_are_found_before_the_run():
    assert errors_in(one_step("list", filters=[{}, {"field": "a"}], sort=[{}], keep=[""])) == [
        "Step names no field in filter no. 1. Enter one, or remove the filter.",
        "Step has no value in filter no. 2. Enter one, or compare with 'is empty'.",
        "Step has a row under 'Sort by' that names no field. Enter one, or remove the row.",
        "Step has an empty row under 'Fields to keep'. Enter a field, or remove the row.",
    ]
