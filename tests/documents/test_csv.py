from datetime import UTC, date, datetime, time

import pytest

from studio.documents.reader import read_document, read_tables
from tests.documents.reading import placed, refusal, saved, table

PLAIN = "name,joined,pay,zip\nZoë Roy,2024-01-31,1234.5,01067\nBob,2023-11-05,-7,10001\n"
ROWS = [("Zoë Roy", date(2024, 1, 31), 1234.5, "01067"), ("Bob", date(2023, 11, 5), -7, "10001")]


@pytest.fixture
def csv(tmp_path):
    return lambda content: saved(tmp_path / "Staff.CSV", content)


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.encode("utf-16"),
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace("\n", "\r\n").encode("cp1252") + b"\x1a",
        PLAIN.replace(",", "\t"),
        PLAIN.replace(" ", "\xa0"),
        PLAIN.replace("Bob", "Bob\0"),
        "sep=;\n" + PLAIN.replace(",", ";").replace("1234.5", "1.234,50"),
        PLAIN.replace("1234.5", '"1,234.50"').replace("-7", "(7)"),
        PLAIN.replace("2024-01-31", "31/01/2024").replace("2023-11-05", "05/11/2023"),
        PLAIN.replace("2024-01-31", "1/31/24").replace("2023-11-05", "11/5/23"),
        PLAIN.replace("2024-01-31", "31.01.2024").replace("2023-11-05", "5 Nov 2023"),
        "Staff,,,\nExported:,2024-02-01,,\n" + PLAIN,
        PLAIN.replace("Bob", "name,joined,pay,zip\nBob"),
        f"```csv\n{PLAIN}```\n",
    ],
)
def test_a_table_as_people_save_it(csv, content):
    found = table(csv(content))
    assert (found.name, found.columns) == ("Staff", ("name", "joined", "pay", "zip"))
    assert (found.rows, found.warnings) == (ROWS, ())


@pytest.mark.parametrize(
    ("cells", "values", "warning"),
    [
        (["1.234", "2.500"], ["1.234", "2.500"], "stays text, because '1.234' could mean 1.234 or 1234."),
        (["1,234", "7"], ["1,234", "7"], "stays text, because '1,234' could mean 1234 or 1.234."),
        (["1.234", "2,5"], [1234, 2.5], None),
        (["1.234", "0.5"], [1.234, 0.5], None),
        (["01/02/2024"], ["01/02/2024"], "stays text, because '01/02/2024' could begin with the day or"),
        (["$5", "€6"], ["$5", "€6"], "stays text, because it has amounts in $ and in €."),
        (["$5", "$6.50"], [5, 6.5], "is in $, and is read as plain numbers."),
        (["7%", "12.5%"], [0.07, 0.125], "holds percentages"),
        (["4", "n/a", ""], [4, None, None], "has 'n/a' in place of a value."),
        (["NA", "DE"], ["NA", "DE"], None),
        (["4", "5", "about 6"], [4, 5, "about 6"], "has text among its values, such as 'about 6'."),
        (["+49 301 234 567"], ["+49 301 234 567"], None),
        (["4111111111111111", "7"], ["4111111111111111", "7"], None),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"], None),
        (["TRUE", "false"], [True, False], None),
        (["9:30", "1:05 pm"], [time(9, 30), time(13, 5)], None),
        (["2024-01-02 09:30", "2024-01-03"], [datetime(2024, 1, 2, 9, 30), datetime(2024, 1, 3)], None),
        (["2024-01-02T09:30Z"], [datetime(2024, 1, 2, 9, 30, tzinfo=UTC)], None),
    ],
)
def test_a_column_is_typed_as_a_whole(csv, cells, values, warning):
    found = table(csv("who;x\n" + "".join(f"a;{cell}\n" for cell in cells)))
    assert [(type(row[1]), row[1]) for row in found.rows] == [(type(value), value) for value in values]
    expected = [f"The column 'x' {warning}"] if warning else []
    assert [each[: len(expected[0])] if expected else each for each in found.warnings] == expected


def test_other_columns_settle_a_doubt(csv):
    found = table(csv("a;b;c;d\n1.234;2,5;01/02/2024;13/02/2024\n"))
    assert found.rows == [(1234, 2.5, date(2024, 2, 1), date(2024, 2, 13))]


@pytest.mark.parametrize(
    ("text", "columns", "rows", "warning"),
    [
        ("n,x\na,1\nb,2\nTotal,3", ("n", "x"), 2, "The total in line 4 is left out"),
        ("n,x\na,0.33\nb,0.33\nc,0.33\nTotal,1.00", ("n", "x"), 3, "The total in line 5 is left out"),
        ("n,x\na,1\nSubtotal,1\nb,2", ("n", "x"), 3, "There may be a total among the records, in line 3"),
        ("n,x\na,1\n\nSource: us", ("n", "x"), 1, "The note below the table, in line 4"),
        ("n,x,y\na,1,2\nb,3", ("n", "x", "y"), 2, "Cells are missing in line 3"),
        ("a,1\nb,2", ("column_1", "column_2"), 2, "There is no header: line 1"),
        ("n,x,y\n,-,$\na,1,2\nb,2,3", ("n", "x", "y $"), 2, "The columns' names are joined from lines 1, 2"),
        ("n,x\n,kg\na,1\nb,2", ("n", "x kg"), 2, "The columns' names are joined from lines 1, 2"),
        (",In,,Out\nn,a,b,a\nx,1,2,3", ("n", "In a", "In b", "Out a"), 1, "The columns' names are joined"),
        ("n,date\na,45322", ("n", "date"), 1, "The column 'date' has numbers such as 45322"),
    ],
)
def test_what_is_decided_about_the_layout_is_said(csv, text, columns, rows, warning):
    found = table(csv(text))
    assert (found.columns, len(found.rows)) == (columns, rows)
    assert [each[: len(warning)] for each in found.warnings] == [warning]


def test_years_name_columns(csv):
    assert table(csv("shop,2023,2024\na,1,2\n")).columns == ("shop", "2023", "2024")


def test_a_cell_over_two_lines_is_one_cell_of_one_block(csv):
    text = 'Orders\n\nwho,note\nAnn,"one\n\ntwo"\nBob,\n'
    assert read_document(csv(text)).text == text
    assert placed(csv(text)) == [
        ("Orders", "line 1"),
        ("who: Ann; note: one\n\ntwo", "line 4"),
        ("who: Bob", "line 7"),
    ]


def test_a_broken_table_is_still_a_text(csv):
    path = csv("a,b\n1,2\n3,4,5\n")
    why = "line 3 has 3 cells, but the header at line 1 has 2"
    assert refusal(path, read_tables) == ("file_unreadable", why)
    assert placed(path) == [("a,b\n1,2\n3,4,5", "line 1")]
    assert read_document(path).warnings[0].startswith(f"Staff.CSV: It is read as plain text, because {why}.")
