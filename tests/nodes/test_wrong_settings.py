"""Settings and values that a step cannot work with are named, with what to do instead."""

import pytest

from tests.support.one_step import errors_in, failure, one_step, output
from tests.support.spreadsheets import workbook
from tests.support.teams import outcome

TABLE = {"file": "a.csv", "action": "add"}


@pytest.mark.parametrize(
    ("kind", "settings", "words"),
    [
        ("assemble", {"pieces": " "}, "does not know its pieces"),
        ("feeds", {"sources": [{"address": "no such thing"}]}, "has no valid address in row 1"),
        ("feeds", {"sources": [{"address": "https://a.example/{{ input }}"}]}, "Write the address out"),
        ("feeds", {"sources": [{"address": f"https://a.example/{at}"} for at in range(1000)]}, "addresses"),
        ("feeds", {"private_servers": ["intranet", "a b/c"]}, "private server no. 2"),
        ("mail", {"action": "read"}, "needs one mail account"),
        ("mail", {"action": "label", "label": " "}, "has no label to give"),
        ("mail", {"action": "send", "message": "", "to": ""}, "has nobody to send to"),
        ("only_new", {"items": " "}, "has no items to look at"),
        ("table", {"file": " "}, "has no file"),
        (
            "table",
            TABLE | {"action": "look_up", "where": [{"name": " "}]},
            "a condition that names no column",
        ),
        ("table", TABLE | {"rows": " "}, "has no rows to write"),
        ("table", TABLE | {"columns": [{"name": " "}]}, "a column without a name"),
        ("table", TABLE | {"columns": [{"name": "a"}, {"name": "a"}]}, "fills one column twice"),
    ],
)
def test_before_the_run(kind, settings, words):
    errors = errors_in(one_step(kind, **settings))
    assert any(words in error for error in errors), errors


@pytest.mark.parametrize(
    ("kind", "settings", "value", "words"),
    [
        ("assemble", {"pieces": "{{ input }}"}, "text", "needs the result of Split"),
        ("assemble", {"pieces": "{{ ['a'] }}"}, "text", "needs a list of results"),
        ("assemble", {"pieces": "{{ ['a'] }}", "into": "text"}, ["x", "y"], "got 2 results for 1 pieces"),
        ("table", TABLE, [{"error": {"message": "Broke."}}], "got a failed item instead of a row: Broke."),
        ("table", TABLE | {"expand": "lines"}, '{"lines": 1}', "a record without such a list"),
    ],
)
def test_in_the_run(runtime, tmp_path, kind, settings, value, words):
    settings = settings | ({"file": str(tmp_path / "a.csv")} if kind == "table" else {})
    data = one_step(kind, **settings)
    data["models"]["default"] = {
        "provider": "openai-compatible",
        "base_url": "http://127.0.0.1:9",
        "model": "m",
    }
    assert words in failure(outcome(runtime, data, value))[1]


def test_no_items_are_nothing_new(runtime):
    assert outcome(runtime, one_step("only_new"), [])["note"] == "Nothing is new: Step got no items."


def test_a_look_up_never_trusts_a_formula_without_a_result(runtime, tmp_path):
    with workbook(path := tmp_path / "a.xlsx", ["Item", "Code"], ["Tea"]) as (_, sheet):
        sheet.write_formula("B2", "=UPPER(A2)", None, "")

    def looked_up(name):
        where = [{"name": name, "value": "Tea"}]
        return outcome(runtime, one_step("table", file=str(path), action="look_up", where=where))

    assert failure(looked_up("Code"))[0] == "not_worked_out"
    summary = looked_up("Item")
    assert output(summary) == [{"Item": "Tea", "Code": None}]
    assert any("count as empty" in warning for warning in summary["warnings"])


def test_feeds_say_what_they_left_out_of_saved_files(runtime, tmp_path):
    items = "".join(f"<item><title>{at}</title><guid>{at}</guid></item>" for at in range(3))
    (tmp_path / "news.xml").write_text(f"<rss><channel>{items}</channel></rss>")
    (tmp_path / "none").mkdir()
    paths = [str(tmp_path / "news.xml"), str(tmp_path / "none")]
    summary = outcome(runtime, one_step("feeds", paths=paths, max_stories=2))
    told = " ".join(summary["warnings"])
    assert len(output(summary)) == 2
    assert ("found no saved feed or page in" in told, "took the newest 2 of the 3 stories" in told) == (
        True,
        True,
    )
