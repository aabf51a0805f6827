import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.errors import StepError
from studio.nodes.items import items_of

PEOPLE = [{"name": "Ann", "age": "31", "city": "Oslo"}, {"name": "Bob", "age": "7", "city": "Rome"}]
PLAIN = "name,age,city\nAnn,31,Oslo\nBob,7,Rome\n"


def refusal(value, read_as):
    with pytest.raises(StepError) as raised:
        items_of(value, read_as)
    assert raised.value.code == "not_a_list"
    return raised.value.message


@pytest.mark.parametrize("read_as", ["list", "lines", "table"])
def test_a_list_is_taken_as_it_is(read_as):
    assert items_of(["a,b", " "], read_as) == ["a,b", " "]


@pytest.mark.parametrize(
    "value",
    [
        " [1, 2]",
        "```json\n[1, 2]\n```",
        {"count": 2, "found": [1, 2]},
        '{"found": [1, 2]}',
        {"name": "a.json", "path": "/a.json", "text": "\ufeff[1, 2]"},
    ],
)
def test_a_list_is_found_in_text_a_record_or_a_file(value):
    assert items_of(value, "list") == [1, 2]


@pytest.mark.parametrize(
    ("value", "got"),
    [
        ("a\nb", "text"),
        ("", "empty text"),
        ("[1,\n2", "text that is not valid JSON at line 2, column 2"),
        ("[NaN]", "text that is not valid JSON"),
        pytest.param("[" * 100_000, "text that is not valid JSON", id="deep"),
        (None, "nothing"),
        (7, "the single value 7"),
        ({"a": 1}, "a record with no list in it"),
        ({"a": [], "b": []}, "a record with several lists (a, b)"),
    ],
)
def test_what_is_no_list_is_named(value, got):
    assert refusal(value, "list").partition(". ")[0] == f"needs a list, but got {got}"


def test_lines():
    assert items_of("\ufeffone\r\n\r\n  two \rthree\n \n", "lines") == ["one", "two", "three"]


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.replace(",", ";"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", ", "),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", ",\n"),
        PLAIN.replace("\n", "\n\n"),
        PLAIN.replace("Bob", ",,\nBob"),
        "\ufeffsep=;\r\n" + PLAIN.replace(",", ";"),
        "People\n" + PLAIN,
        "People,,\n,,\n" + PLAIN,
        "People\nExported:,2024-01-05\n\n" + PLAIN,
        "People, by age\n" + PLAIN.replace(",", ";"),
        f"```csv\n{PLAIN}```",
    ],
)
def test_a_table_as_people_save_it(text):
    assert items_of(text, "table") == PEOPLE


@pytest.mark.parametrize(
    ("text", "records"),
    [
        ('a,b\n"one\r\ntwo","say ""hi"", ok"\n', [{"a": "one\ntwo", "b": 'say "hi", ok'}]),
        ("item;price\ntea;1,50\n", [{"item": "tea", "price": "1,50"}]),
        ("name,tags\nA,x;y\nB,z;w\n", [{"name": "A", "tags": "x;y"}, {"name": "B", "tags": "z;w"}]),
        ("a,a,,a_2\n1,2,3,4\n", [{"a": "1", "a_3": "2", "column_3": "3", "a_2": "4"}]),
        (",name\n0,Ann\n", [{"column_1": "0", "name": "Ann"}]),
        ("name,\nAnn,3\n", [{"name": "Ann", "column_2": "3"}]),
        ("question\nWhy, and how?\nWhen?\n", [{"question": "Why, and how?"}, {"question": "When?"}]),
        ("# From the shop\nquestion\nWhen?\n", [{"question": "When?"}]),
        ("a,b\n", []),
        pytest.param(f"a,b\n{'x' * 200_000},1", [{"a": "x" * 200_000, "b": "1"}], id="long cell"),
    ],
)
def test_awkward_tables(text, records):
    assert items_of(text, "table") == records


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("a,b\n1,2\n3,4,5\n", "line 3 has 3 cells, but the header at line 1 has 2"),
        ("a,b\n1,2,3\n4,5,6\n", "line 2 has 3 cells, but the header at line 1 has 2"),
        ('a,b\n"1\n1",2\n3\n', "line 4 has 1 cell, but the header at line 1 has 2"),
        ('a,b\n1,"2\n3,4\n', "a quotation mark in the row at line 2 is not closed at the end of its cell"),
        ("a;b,c\n1;2,3\n", "both semicolons and commas could separate its columns"),
        (
            "name\nSmith, Ann\nDoe, Bob\n",
            "line 1 could be a title, or the header of a single column whose cells hold commas",
        ),
        ("Who,,What,\nname,city,age,size\nAnn,Oslo,31,2\n", "lines 1 and 2 both look like headers"),
        (" \n", "it is empty"),
        ("PK\0\0", "it is not plain text"),
        pytest.param("a," * 2001, "it has more than 2,000 columns", id="wide"),
    ],
)
def test_a_doubtful_table_is_refused(text, why):
    assert refusal(text, "table").partition(". ")[0] == f"could not read the table, because {why}"


cells = st.text('ab1,;\t"\n ', max_size=6).map(str.strip)


@given(st.lists(st.tuples(cells, cells, cells).filter(any), max_size=6), st.sampled_from(",;\t"))
def test_whatever_a_csv_writer_saves_is_read_back(rows, separator):
    saved = io.StringIO()
    csv.writer(saved, delimiter=separator).writerows([("x", "y", "z"), *rows])
    assert items_of(saved.getvalue(), "table") == [dict(zip("xyz", row, strict=True)) for row in rows]


@pytest.mark.parametrize(
    ("last", "names"),
    [("Total;1.001,75", ["a", "b"]), ("Total;7", ["a", "b", "Total"]), ("c;1.001,75", ["a", "b", "c"])],
)
def test_a_total_is_no_record_if_it_adds_up(last, names):
    assert [row["name"] for row in items_of(f"name;sum\na;1.000,50\nb;1,25\n{last}", "table")] == names
