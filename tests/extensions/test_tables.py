"""Table analysis through the real runtime, on files that the tests write."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from PIL import Image

from studio.extensions.tables import chart, sources
from studio.extensions.tables.query import Found
from studio.extensions.tables.series import plot_of
from studio.project.wants import Want
from studio.runtime.intake import with_attachments
from studio.runtime.job import Job
from tests.support import samples
from tests.support.one_step import failure, one_step, output
from tests.support.teams import outcome, parsed, settled, start, studio_json, system, user, written
from tests.support.tool_use import calling, equipped, extension, results_in

SALES = """Date,Region,Units,Unit price
2024-01-15,North,3,19.99
2024-02-03,South,4,0.10
2024-05-20,North,10,0.20
2024-11-28,Émile,,2.675
"""
LISTED = 'The tables are: sales("Date", "Region", "Units", "Unit price").'
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


@pytest.fixture
def sales(tmp_path):
    (path := tmp_path / "Sales.csv").write_text(SALES, encoding="utf-8")
    return path


def tables(*paths, **settings):
    return extension("tables", paths=list(map(str, paths)), **settings)


def step(tool, attached, **arguments):
    rows = [{"name": name, "value": value} for name, value in arguments.items()]
    return one_step("tool", tool=tool, arguments=rows, extensions=["data"]) | {
        "extensions": {"data": attached}
    }


def queried(runtime, sql, *paths, given="", **settings):
    return outcome(runtime, step("query_tables", tables(*paths, **settings), sql=sql), given)


def error_of(summary):
    code, message = failure(summary)
    assert code == "tool_failed"
    return message.partition(': "')[2].removesuffix('" Check what it is given.')


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ('sum(Units * "Unit price")', 62.37),
        ("sum(CASE Units WHEN 3 THEN -0.3 WHEN 4 THEN 0.1 WHEN 10 THEN 0.2 END)", 0),
        ("1000.1 - 1000", 0.1),
        ("sum(Units) / count(*)", 4.25),
        ("CAST(7 / 2 AS INTEGER)", 3),
        ("'7/2 \"a\"' /* 1/2 */", '7/2 "a"'),
        ("avg(Units)", 5.66666666666667),
        ("median(Units)", 4),
        ("percentile(Units, 75)", 7),
        ("round(stddev(Units), 4)", 3.7859),
        ("round(stddev_pop(Units), 4)", 3.0912),
        ("stddev(0.1)", 0),
        ("round(2.675, 2)", 2.68),
        ("round(1250, -2)", 1300),
        ("sum(quarter(Date))", 8),
        ("sum(Date > '2024')", 4),
        ("sum(Units = '10')", 1),
        ("max(lower(Region))", "émile"),
        ("sum(9223372036854775807)", 3.68934881474191e19),
    ],
)
def test_figures_are_those_that_a_spreadsheet_gives(runtime, sales, expression, value):
    assert output(queried(runtime, f"SELECT {expression} AS x FROM sales LIMIT 1", sales)) == [{"x": value}]


@pytest.mark.parametrize("function", ["sum", "avg"])
def test_an_aggregate_of_no_rows_or_of_an_empty_window_is_empty(runtime, sales, function):
    assert output(queried(runtime, f"SELECT {function}(Units) x FROM sales WHERE 0", sales)) == [{"x": None}]
    sql = f"SELECT {function}(Units) OVER (ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING) x FROM sales LIMIT 1"
    assert output(queried(runtime, sql, sales)) == [{"x": None}]


def test_windows_fences_and_the_names_of_results(runtime, sales):
    sql = 'SELECT sum("Unit price") OVER (ROWS 1 PRECEDING) s, "Unit price"/2, 1 a, 2 a FROM sales;'
    records = output(queried(runtime, f"```sql\n{sql}\n```", sales))
    assert [record["s"] for record in records] == [19.99, 20.09, 0.3, 2.875]
    assert records[1] == {"s": 20.09, '"Unit price"/2': 0.05, "a": 1, "a_2": 2}
    sql = "WITH total(n) AS (SELECT 0.1) SELECT SUM(n), sum(n) FILTER (WHERE n) OVER (), total(n) FROM total"
    assert output(queried(runtime, sql, sales)) == [
        {"SUM(n)": 0.1, "sum(n) FILTER (WHERE n) OVER ()": 0.1, "total(n)": 0.1}
    ]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        (
            'SELECT sum("Unit prise") FROM sales',
            f'There is no column "Unit prise" there. Did you mean "Unit price"? {LISTED}',
        ),
        (
            'SELECT * FROM sales WHERE Region = "North"',
            f"There is no column \"North\" there. A text goes in 'single quotes'. {LISTED}",
        ),
        ("SELECT * FROM orders", f"There is no table 'orders'. {LISTED}"),
        ("SELECT sum('Unit price') FROM sales", "sum() was given the text 'Unit price', but needs numbers."),
        ("SELECT percentile(Units, 0.9) FROM sales", "percentile() takes 0, or 1 to 100, not 0.9."),
        ("SELECT year(Region) FROM sales", "year() was given 'North', but needs a date like 2024-01-31."),
        ("SELECT sum(Region) OVER () FROM sales", "sum() was given the text 'North'"),
        ("SELECT median(Units) OVER () FROM sales", "median() may not be used as a window function."),
        ("SELECT TOP 3 * FROM sales", 'The query failed: near "3": syntax error.'),
        ("SELECT 1; SELECT 2", "That is more than one statement."),
        ("-- nothing", "That is no query."),
        ("SELECT 1e999", "A result is too large to be a number."),
        ("SELECT zeroblob(900000000)", "The query makes a text or a result that is too large."),
        pytest.param("SELECT " + "1+" * 10_000, "The query is longer than 20,000 characters.", id="long"),
    ],
)
def test_an_error_says_how_to_mend_the_query(runtime, sales, sql, message):
    assert error_of(queried(runtime, sql, sales))[: len(message)] == message


def test_nothing_can_be_changed_or_opened(runtime, sales, tmp_path):
    other = tmp_path / "other.db"
    for sql in (
        *("DELETE FROM sales", "DROP TABLE sales", "UPDATE sales SET Units = 0", "CREATE TEMP TABLE t(x)"),
        *(f"ATTACH '{other}' AS o", f"VACUUM INTO '{other}'", f"SELECT load_extension('{other}')"),
        *("PRAGMA temp_store = MEMORY", "BEGIN", "WITH t AS (SELECT 1) INSERT INTO sales(Units) SELECT 1"),
    ):
        assert error_of(queried(runtime, sql, sales)) == "The tables can only be read. Write one SELECT.", sql
    assert not other.exists()
    assert output(queried(runtime, "SELECT sum(Units) n FROM sales", sales)) == [{"n": 17}]


def test_limits_of_time_and_rows_are_stated(runtime, sales, server):
    stopped = queried(runtime, f"{ENDLESS} SELECT count(*) FROM n", sales, timeout=0.05)
    assert error_of(stopped).startswith("The query was stopped after 0.05 s.")
    server.script = calling([("query_tables", {"sql": f"{ENDLESS} SELECT i FROM n"})])
    summary = outcome(runtime, equipped(server, data=tables(sales)))
    assert output(summary).endswith(
        "| 100 |\n\nThese are only the first 100 of more than 10,000 rows. Filter or group them."
    )
    assert "so only its first 10,000 rows were kept" in summary["warnings"][0]


def test_an_agent_is_briefed_and_needs_no_approval(runtime, sales, server):
    sql = "SELECT Region, sum(Units) / 2 AS half FROM sales WHERE Region = 'North'"
    server.script = calling([("query_tables", {"sql": sql})])
    data = equipped(server, data=tables(sales))
    assert output(outcome(runtime, data)) == (
        "| Region | half |\n| --- | --- |\n| North | 6.5 |\n\n"
        "(/ kept the fraction. To drop it, write CAST(a / b AS INTEGER).)"
    )
    assert system(server.requests[0]).split("\n")[4:] == [
        "Table sales (from Sales.csv), 4 rows:",
        "- \"Date\": date, from '2024-01-15' to '2024-11-28'",
        "- \"Region\": text, one of 'North', 'South', 'Émile'",
        '- "Units": number',
        '- "Unit price": number',
        "| Date | Region | Units | Unit price |",
        "| --- | --- | --- | --- |",
        "| 2024-01-15 | North | 3 | 19.99 |",
        "| 2024-02-03 | South | 4 | 0.1 |",
        "| 2024-05-20 | North | 10 | 0.2 |",
    ]
    assert Want("read", str(sales)) in Job.checked(parsed(data)).wants


def test_an_agent_whose_only_file_is_missing_fails_before_it_can_invent_figures(runtime, server, tmp_path):
    _, message = failure(outcome(runtime, equipped(server, data=tables(tmp_path / "gone.csv"))))
    assert (f"{tmp_path / 'gone.csv'} cannot be read" in message, server.requests) == (True, [])


def test_a_folder_gives_plain_names_and_names_what_it_leaves_out(runtime, tmp_path, sales):
    (folder := tmp_path / "data").mkdir()
    rows = [["Day", "n", "N"], [date(2024, 1, 2), 1, 2]]
    samples.excel(folder / "book.xlsx", rows, Order=rows)
    for name in ("2024 Q1.csv", "book_.csv", ".hidden.csv", "~$book.xlsx", "notes.txt"):
        (folder / name).write_text("a,b\nx,1\n")
    (folder / "broken.xlsx").write_bytes(b"PK\3\4 cut off")
    (folder / "link.csv").symlink_to(sales)
    summary = outcome(runtime, step("describe_table", tables(folder)), {})
    columns = [f"{record['table']}.{record['column']}" for record in output(summary)]
    assert " ".join(columns) == (
        "table_2024_q1.a table_2024_q1.b book.Day book.n book.N_2 "
        "table_order.Day table_order.n table_order.N_2 book_2.a book_2.b"
    )
    [warning] = summary["warnings"]
    assert "'link.csv' is a link" in warning
    assert f"{folder / 'broken.xlsx'} cannot be read" in warning


def test_sheets_of_the_same_name_are_told_apart_by_their_files(runtime, tmp_path):
    books = [
        samples.excel(tmp_path / f"{name}.xlsx", Data=[["a", "n"], ["x", n]])
        for name, n in (("jan", 1), ("feb", 2))
    ]
    assert output(queried(runtime, "SELECT j.n j, f.n f FROM jan_data j, feb_data f", *books)) == [
        {"j": 1, "f": 2}
    ]


def test_text_among_numbers_is_neither_summed_nor_ranked_nor_lost(runtime, tmp_path):
    path = samples.excel(
        tmp_path / "t.xlsx", [["who", "pay"], ["a", 5], ["b", 7], ["c", "pending"], ["d", 1]]
    )
    summary = queried(runtime, 'SELECT max(pay) m, sum(pay > 6) n, max("pay (text)") t FROM t', path)
    assert output(summary) == [{"m": 7, "n": 1, "t": "pending"}]
    assert "t.xlsx: The column 'pay' has text among its values" in summary["warnings"][0]


def test_each_version_of_a_file_is_read_once(runtime, sales, tmp_path, monkeypatch):
    (other := tmp_path / "other.csv").write_text("a,b\nx,1\n")
    read, real = [], sources.read_tables
    monkeypatch.setattr(sources, "read_tables", lambda path: read.append(path.name) or real(path))

    def total():
        return output(queried(runtime, "SELECT sum(Units) n FROM sales", sales, other))[0]["n"]

    assert (total(), total()) == (17, 17)
    sales.write_text(SALES.replace(",10,", ",100,"), encoding="utf-8")
    assert (total(), read) == (107, ["Sales.csv", "other.csv", "Sales.csv"])


def test_statistics(runtime, sales):
    _, region, units, _ = output(outcome(runtime, step("describe_table", tables(sales), table="Sales")))
    assert region["commonest"] == "North (2), South (1), Émile (1)"
    assert units == {"table": "sales", "column": "Units", "type": "number"} | {
        "filled": 3,
        "empty": 1,
        "distinct": 3,
        "min": 3,
        "max": 10,
        "sum": 17,
        "mean": 5.66666666666667,
        "median": 4,
        "stddev": 3.78593889720018,
    }


@pytest.mark.parametrize(
    "given",
    [
        SALES,
        f"How many units?\n\n{SALES}",
        "Units:\n\n| Region | Units |\n|---|---|\n| a | 10 |\n| b | 7 |",
        [{"Region": "a", "Units": 10}, {"Region": "b", "Units": 7}],
        {"question": "Why?", "file": {"name": "input.csv", "path": "elsewhere", "text": SALES}},
    ],
)
def test_a_table_that_arrives_can_be_queried(runtime, given):
    assert output(queried(runtime, "SELECT sum(Units) n FROM input", given=given)) == [{"n": 17}]


def test_neither_prose_nor_a_path_is_taken_for_a_table(runtime, sales):
    assert output(queried(runtime, "SELECT count(*) n FROM input", given=SALES)) == [{"n": 4}]
    for given in (
        "Dear Ann, hello\nWell, yes\nSo, no",
        str(sales),
        {"name": "s.csv", "path": str(sales), "text": ""},
    ):
        assert error_of(queried(runtime, "SELECT 1", given=given)).startswith("There is no table.")


def test_a_long_attachment_is_queried_whole_and_read_in_part(runtime, server, tmp_path, home):
    rows = [["item", "n"], *([f"item {n}", n] for n in range(1, 1001))]
    book = samples.excel(tmp_path / "book.xlsx", rows, Costs=[["item", "cost"], ["item 7", 2.5]])
    question, _ = with_attachments("What is the total?", [book], home.pictures)
    server.script = calling([("query_tables", {"sql": "SELECT sum(n), sum(cost) FROM book, costs"})])
    assert output(outcome(runtime, equipped(server, data=tables()), question)).endswith("| 500500 | 2500 |")
    read = user(server.requests[0])
    assert read.startswith("What is the total?\n\nAttached file: book.xlsx")
    assert "item 5,5\n[994 more rows. query_tables has them all.]\nitem 1000,1000\n" in read


def test_prose_around_a_long_table_reaches_the_model_whole(runtime, server):
    prose, rows = "Read this, please.\n\n" * 200, [f"| item {n} | {n} |\n" for n in range(100)]
    outcome(runtime, equipped(server, data=tables()), f"{prose}| a | b |\n|-|-|\n{''.join(rows)}\n{prose}")
    shown = f"{''.join(rows[:4])}[95 more rows. query_tables has them all.]\n{rows[-1]}"
    assert user(server.requests[0]) == f"{prose}| a | b |\n|-|-|\n{shown}\n{prose}"


def test_an_input_file_is_a_table_and_a_fork_with_other_rows_reuses_nothing(runtime, tmp_path, sales):
    data = step("query_tables", tables(), sql="SELECT sum(Units) n FROM input")
    first = studio_json("run", written(tmp_path, data), "--input-file", sales)
    parent = runtime.open(first["run_id"])
    fork = runtime.fork(parent, parent.job, input=SALES.replace(",10,", ",20,"))
    assert (first["output"], output(settled(fork))) == ([{"n": 17}], [{"n": 27}])


@pytest.mark.parametrize(
    ("kind", "sql", "colours"),
    [
        ("bar", "SELECT '$' || Region || '^{$', sum(Units), count(*) FROM sales GROUP BY 1", 2),
        ("line", 'SELECT Date, Region, "Unit price" FROM sales', 3),
        ("pie", "SELECT Region, count(*) FROM sales GROUP BY 1", 3),
    ],
)
def test_a_chart_is_listed_with_the_run(runtime, sales, server, kind, sql, colours):
    server.script = calling([("draw_chart", {"sql": sql, "kind": kind, "title": r"$5 to $\oops [x]"})])
    before = dict(os.environ)
    run = start(runtime, equipped(server, data=tables(sales)))
    output(settled(run))
    [file] = run.files()
    assert f"![$5 to $ oops x]({file.name})" in results_in(server.requests[-1])[0]
    picture = Image.open(file)
    seen = {"#{:02x}{:02x}{:02x}".format(*colour) for _, colour in picture.getcolors(10**6)}
    assert (picture.size, seen & set(chart._COLOURS)) == ((1600, 900), set(chart._COLOURS[:colours]))
    assert os.environ == before


def test_charts_drawn_at_once_are_the_same_as_alone(tmp_path):
    plots = [
        plot_of(Found(["x", "y"], [(1, 2), (3, None), (4, 5)], False), kind) for kind in ("scatter", "bar")
    ]

    def draw(plot):
        return chart.draw(plot, "Odd \U00030edd", tmp_path)

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(draw, plots)) == list(map(draw, plots))
    assert draw(plots[0])[1] == "\U00030edd", "a character that no font has is reported"


def test_matplotlib_keeps_its_cache_with_the_app(tmp_path, sales, home):
    data = step("draw_chart", tables(sales), sql="SELECT Date, Units FROM sales")
    (own := tmp_path / "own").mkdir()
    elsewhere = os.environ | dict.fromkeys(("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"), str(own))
    result = studio_json("run", written(tmp_path, data), "--input", "", "--trust", env=elsewhere)
    assert result["output"].startswith("![Units by Date](units-by-date-")
    [cache] = (home.extensions / "tables" / "matplotlib").glob("fontlist*.json")
    assert (list(own.rglob("matplotlib")), "ttflist" in json.loads(cache.read_text())) == ([], True)


@pytest.mark.parametrize(
    ("kind", "sql", "message"),
    [
        ("bar", "SELECT Region, Units FROM sales", "'North' occurs 2 times. GROUP BY the first column."),
        ("bar", "SELECT Units, Region FROM sales", "The column 'Region' holds text, such as 'North'."),
        ("bar", "SELECT Units FROM sales", "The query gives only one column."),
        ("bar", f"{ENDLESS} SELECT i, i FROM n LIMIT 41", "A bar chart shows at most 40 labels, not 41."),
        ("line", "SELECT Date, Units FROM sales WHERE 0", "The query gives no rows"),
        ("line", f"{ENDLESS} SELECT i, i FROM n", "The query gives more than 10,000 rows"),
        ("pie", "SELECT Date, -Units FROM sales", "A pie chart needs numbers above zero."),
        ("scatter", "SELECT Region, Units FROM sales", "A scatter chart needs numbers as x values"),
        ("scatter", "SELECT NULL, Units FROM sales", "The query gives no numbers to draw."),
    ],
)
def test_a_chart_that_would_mislead_is_refused(runtime, sales, kind, sql, message):
    summary = outcome(runtime, step("draw_chart", tables(sales), sql=sql, kind=kind))
    assert error_of(summary)[: len(message)] == message
