"""Tables of cases whose headings need settling, or cannot be settled."""

import pytest

from studio.errors import StudioError
from studio.runtime.bench.sheet import cases_in
from tests.support.teams import agent, node, parsed, project, team

TOTAL = {"fields": [{"name": "total", "type": "number"}]}
PLAIN = project(team({"reader": agent(settings=TOTAL)}, "ask > reader > answer"))
CHECKED = project(team({"check": node("approval")}, "ask > check.approved > answer"))
UNFINISHED = project(team({"customer": node("ask", answer="form")}, "ask > customer.answered > answer"))


@pytest.fixture
def read(tmp_path):
    def cases(text, data=PLAIN, **terms):
        (table := tmp_path / "cases.csv").write_text(text, encoding="utf-8")
        imported = cases_in(table, parsed(data), tmp_path / "team.json", **terms)
        return [one.model_dump(mode="json", exclude_defaults=True) for one in imported.cases.values()]

    return cases


@pytest.mark.parametrize("heading", ["Total", "Answer total"])
def test_a_field_of_the_last_node_is_checked_on_the_answer(read, heading):
    assert read(f"Input,{heading}\nq,3\n") == [
        {"input": "q", "checks": [{"kind": "number", "field": "total", "value": 3}]}
    ]


def test_a_node_with_a_field_that_it_lacks_is_no_check(read):
    assert read("Input,Reader colour\nq,red\n") == [{"input": "q"}]


def test_approve_counts_only_in_a_team_that_asks_for_approval(read):
    assert read("Input,Approve\nq,no\n") == [{"input": "q"}]
    assert read("Input,Approve\nq,no\n", CHECKED) == [
        {"input": "q", "answers": [{"node": "check", "approved": False}]}
    ]


def test_the_column_called_input_wins_over_its_rivals(read):
    assert read("Question,Input\nother,q\n") == [{"input": "q"}]


def test_an_empty_tolerance_needs_no_number(read):
    assert read("Input,Tolerance\nq,\n") == [{"input": "q"}]


@pytest.mark.parametrize(
    ("text", "data", "why"),
    [
        ("1,2\n3,4\n", PLAIN, "has no headings. Add a first row"),
        ("Input,Goes through reader\nq,maybe\n", PLAIN, "is neither yes nor no"),
        ("Input,Customer\nq,Hello\n", UNFINISHED, "Its node is unfinished"),
    ],
)
def test_what_cannot_be_read_is_refused(read, text, data, why):
    with pytest.raises(StudioError, match=why):
        read(text, data)


def test_a_misspelt_team_and_a_folder_are_refused(read, tmp_path):
    with pytest.raises(StudioError, match=r"has no team 'mian'\. Did you mean 'main'"):
        read("Input\nq\n", team="mian")
    with pytest.raises(StudioError, match="is a folder"):
        cases_in(tmp_path, parsed(PLAIN), None)
