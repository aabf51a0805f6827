"""Records and lists, for reading and for spreadsheets."""

import io

import openpyxl
import pytest

from studio.writing.answer import as_file
from studio.writing.html import as_html
from studio.writing.records import as_markdown, as_plain


@pytest.mark.parametrize(
    ("value", "markdown", "plain"),
    [
        (
            {"due_date": None, "paid": False},
            "**Due date:** (none)\n**Paid:** No",
            "Due date: (none)\nPaid: No",
        ),
        ([0, 1e-7, "a*b"], "- 0\n- 0.0000001\n- a\\*b", "- 0\n- 0.0000001\n- a*b"),
        ('{"a": "*b*"}', '```\n{"a": "*b*"}\n```', '{"a": "*b*"}'),
        ("{a} *b*", "{a} *b*", "{a} *b*"),
        ([], "(none)", "(none)"),
        (
            {"body": "# Hi\nthere", "n": 1},
            "**N:** 1\n\n## Body\n\n# Hi\nthere",
            "N: 1\n\nBody\n\n# Hi\nthere",
        ),
        (["a\nb", "c"], "## Item 1\n\na\nb\n\n## Item 2\n\nc", "Item 1\n\na\nb\n\nItem 2\n\nc"),
        (
            [{"n": -1, "tags": ["a|b", "c"]}, {"tags": {"x": [1, 2]}}],
            "| N | Tags |\n| --: | --- |\n| \\-1 | a\\|b<br>c |\n|  | X: 1; 2 |",
            "N\tTags\n-1\ta|b; c\n\tX: 1; 2",
        ),
    ],
)
def test_a_value_is_written_out(value, markdown, plain):
    assert (as_markdown(value), as_plain(value)) == (markdown, plain)


def test_a_short_value_is_never_markup():
    assert as_html(as_markdown(["# 1", "1. [a](b)", "> _c_ &amp;"])) == (
        "<ul>\n<li># 1</li>\n<li>1. [a](b)</li>\n<li>&gt; _c_ &amp;amp;</li>\n</ul>\n"
    )


def sheets(answer, sources=()):
    data, flaws = as_file(answer, ".xlsx", sources, lambda _: None)
    assert flaws == []
    return {sheet.title: sheet for sheet in openpyxl.load_workbook(io.BytesIO(data))}


def test_lists_of_records_become_sheets_and_text_stays_text():
    rows = [{"code": "007", "note": "=1+1", "sum": -1.25}, {"code": "12", "note": "a|b\\", "sum": 3}]
    found = sheets({"orders": rows, "people": [{"name": "@Ada"}]})
    assert {name: list(sheet.values) for name, sheet in found.items()} == {
        "Orders": [("Code", "Note", "Sum"), ("007", "=1+1", -1.25), ("12", "a|b\\", 3)],
        "People": [("Name",), ("@Ada",)],
    }
    assert found["Orders"]["B2"].data_type == "s"


def test_one_record_is_one_row_and_sources_follow_the_answer():
    assert list(sheets({"item": "Mug", "price": 4})["Table"].values) == [("Item", "Price"), ("Mug", 4)]
    assert list(sheets('[{"item": "Mug"}]')["Table"].values) == [("Item",), ("Mug",)]
    prose = [row[0] for row in sheets("So [1].", ["[1] book.pdf"])["Report"].values]
    assert prose == ["So [1].", "Sources", "• [1] book.pdf"]
