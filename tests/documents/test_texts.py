from datetime import date

from studio.documents.reader import read_document, read_tables
from tests.documents.reading import placed, refusal, saved, table


def test_plain_text_is_placed_by_line(tmp_path):
    path = saved(tmp_path / "a.log", "# Grüße\r\nzwei\r\n \r\ndrei".encode("utf-16"))
    assert read_document(path).text == "# Grüße\nzwei\n \ndrei"
    assert placed(path) == [("# Grüße\nzwei", "line 1"), ("drei", "line 4")]


def test_markdown_is_placed_by_section(tmp_path):
    text = "---\nby: Ann\n---\nIntro\n# C#\n```\n# code\n\nmore\n```\n"
    text += "Pay\n===\nSee:\n| a | b |\n|--|:-:|\n| x\\|y | 1 |\n"
    path = saved(tmp_path / "a.md", text)
    assert read_document(path).text == text
    assert placed(path) == [
        ("by: Ann", "line 1"),
        ("Intro", "line 4"),
        ("C#", "section C#"),
        ("```\n# code\n\nmore\n```", "section C#"),
        ("Pay", "section Pay"),
        ("See:", "section Pay"),
        ("a: x|y; b: 1", "section Pay"),
    ]
    assert table(path).rows == [("x|y", 1)]


def test_json_is_divided_into_its_records(tmp_path):
    text = '{"year": 2024, "staff": [{"name": "Zo\\u00eb", "job": {"from": "2024-01-31"}}, '
    text += '{"name": "Bob", "n": 2}]}'
    path = saved(tmp_path / "a.json", text)
    assert read_document(path).text == text
    assert placed(path) == [
        ("year: 2024", ""),
        ("staff: name: Zoë; job.from: 2024-01-31", "staff, item 1"),
        ("staff: name: Bob; n: 2", "staff, item 2"),
    ]
    found = table(path)
    assert (found.name, found.columns) == ("staff", ("name", "job.from", "n"))
    assert found.rows == [("Zoë", date(2024, 1, 31), None), ("Bob", None, 2)]


def test_json_lines(tmp_path):
    path = saved(tmp_path / "a.json", '{"a": 1}\n\n{"a": 2}\n')
    assert (placed(path), table(path).rows) == ([("a: 1", "line 1"), ("a: 2", "line 3")], [(1,), (2,)])
    saved(path, '{"a": 1}\n{"a": }\n')
    assert refusal(path, read_tables) == ("file_damaged", "it is not valid JSON at line 2, column 7")
    assert placed(path) == [('{"a": 1}\n{"a": }', "line 1")]
