import pytest

from studio.documents.reader import read_document, read_download
from studio.errors import StudioError
from tests.documents.reading import saved, table, texts
from tests.support.samples import pdf

ADDRESS = "https://a.example/docs/page"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<title>T</title><p>a\n <b>b</b>c<br>d &amp; e<p>f", "# T\n\na bc\nd & e\n\nf"),
        (
            "<p>a<script>x</script><style>y</style>b<span hidden>z</span><i style='display: none'>z</i>c",
            "abc",
        ),
        ("<ol start=3><li><p>a<ul><li>b</ul><li>c</ol>", "3. a\n\n  - b\n\n4. c"),
        (
            "<a href='x.html'><h2>Head</h2></a><a href='x.html'>go</a> <a href='#top'>up</a>",
            "## Head\n\n[go](x.html) up",
        ),
        ("<pre>if a:\n  b</pre>", "```\nif a:\n  b\n```"),
        ("<p>10<sup>2</sup> <del>9</del>", "10^2 ~~9~~"),
        ("<html><body>a</body></html><p>b", "a\n\nb"),
        ("<table><tr><td><h1>A</h1><td>b<tr><td>c<td>d</table>", "# A\n\nb\n\nc\n\nd"),
        pytest.param("<div>" * 1500 + "deep", "deep", id="deep"),
    ],
)
def test_a_page_reads_as_a_browser_shows_it(tmp_path, html, text):
    assert read_document(saved(tmp_path / "a.html", html)).text == text


def test_a_table_with_spans_saved_as_xls(tmp_path):
    rows = "<tr><th colspan=3>Sales<tr><th>Shop<th>Item<th>Sum<tr><td rowspan=2>N<td>a<td>1,5<tr><td>b<td>2"
    path = saved(tmp_path / "a.xls", f"<table>{rows}</table>")
    assert texts(path) == ["Sales", "Shop: N; Item: a; Sum: 1,5", "Shop: N; Item: b; Sum: 2"]
    assert (table(path).columns, table(path).rows) == (
        ("Shop", "Item", "Sum"),
        [("N", "a", 1.5), ("N", "b", 2)],
    )


@pytest.mark.parametrize(
    ("data", "content_type", "text"),
    [
        ("<meta charset=windows-1251><p>Привет".encode("cp1251"), "text/html", "Привет"),
        ("<meta charset=windows-1251><p>Привет".encode(), "text/html", "Привет"),
        ("<meta charset=utf-8><p>日本語".encode("shift_jis"), 'text/html; charset="Shift_JIS"', "日本語"),
        ("<p>5 €".encode("cp1252"), "text/html; charset=iso-8859-1", "5 €"),
        (("<p>" + "é" * 200).encode()[:-1], "text/html; charset=utf-8", "é" * 199 + "\ufffd"),
        (b"<!doctype html><p>a", "", "a"),
        (b"<html>a", "text/plain; charset=nonsense", "<html>a"),
        (b'{"a": 1}', "application/json", '{"a": 1}'),
    ],
)
def test_a_download_is_decoded_as_it_is_declared(data, content_type, text):
    assert read_download(data, ADDRESS, content_type).text == text


def test_a_download_gives_the_main_content_with_whole_addresses():
    page = (
        b"<nav>Menu</nav><div>Ad</div><main><h1>News</h1><a href='../b'>More</a></main><footer>Legal</footer>"
    )
    assert read_download(page, ADDRESS, "text/html").text == "# News\n\n[More](https://a.example/b)"


def test_a_download_is_known_by_its_content(tmp_path):
    assert read_download(pdf(tmp_path / "a", "Hello").read_bytes(), ADDRESS, "text/html").text == "Hello"


def test_a_page_that_needs_its_scripts_is_named_without_its_keys():
    with pytest.raises(StudioError) as raised:
        read_download(
            b"<title>App</title><script>a()</script>", "https://me:pw@a.example/x?key=1", "text/html"
        )
    assert raised.value.message == (
        "https://a.example/x cannot be read, because it shows text only once its scripts have run. "
        "Open it in a browser and print it to a PDF."
    )
