"""Markdown as HTML that is safe to show."""

import pytest

from studio.writing.html import as_html


@pytest.mark.parametrize(
    ("markdown", "inner"),
    [
        ("one\ntwo **bold**", "one<br>\ntwo <strong>bold</strong>"),
        ("<img src=x> & <br>", "&lt;img src=x&gt; &amp; &lt;br&gt;"),
        ('[a](https://example.org/x "elsewhere")', '<a href="https://example.org/x">a</a>'),
        ("[a](mailto:ada@example.org)", '<a href="mailto:ada@example.org">a</a>'),
        ("[a](file:///notes.txt) [b](#top)", "a (file:///notes.txt) b"),
        ("[a](javascript:go()) [b](//example.org)", "a (javascript:go()) b (//example.org)"),
        ("![Sales](chart.png) ![](data:image/png;base64,AA)", "[Picture: Sales] [Picture]"),
        ("![a](http://example.org/a.png)", '<a href="http://example.org/a.png">[Picture: a]</a>'),
        ("[![a](http://example.org/a)](http://example.org)", '<a href="http://example.org">[Picture: a]</a>'),
        ("(http://example.org/a_(b)).", '(<a href="http://example.org/a_(b)">http://example.org/a_(b)</a>).'),
        ("`http://example.org`", "<code>http://example.org</code>"),
        ("[1]: handbook.pdf", "[1]: handbook.pdf"),
    ],
)
def test_a_paragraph(markdown, inner):
    assert as_html(markdown) == f"<p>{inner}</p>\n"


def test_a_table_breaks_lines_and_keeps_cells_beyond_its_header():
    html = as_html("| a | b |\n|---|--:|\n| x<br>y | 1 | 2 |")
    assert '<td>x<br>\ny</td>\n<td style="text-align:right">1 | 2</td>' in html


def test_what_is_nested_too_deeply_is_kept_as_it_was_written():
    assert as_html(">" * 100 + " <deep>") == f"<pre><code>{'&gt;' * 100} &lt;deep&gt;</code></pre>\n"
