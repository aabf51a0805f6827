"""Cases from a spreadsheet."""

import datetime

import openpyxl
import pytest

from studio.errors import StudioError
from studio.project.cases import MAX_CASES, with_cases
from studio.runtime.bench.making import SAME_IN_SUBSTANCE
from studio.runtime.bench.sheet import cases_in
from tests.support.teams import agent, node, parsed, project, team, template

SORTED = [
    {"name": "urgency", "type": "choice", "choices": ["high", "low"]},
    {"name": "total", "type": "number"},
    {"name": "due", "type": "date"},
    {"name": "is_spam", "type": "yes_no"},
]
FORM = [{"name": "solved", "type": "yes_no", "required": True}, {"name": "remark"}]
LONG = "We are sorry that your parcel has not come yet."


def support(*input_fields):
    nodes = {
        "triage": agent(title="Sort mail", settings={"fields": SORTED}),
        "writer": agent(title="Writer", extensions=["calc"]),
        "check": node("approval", title="Manager"),
        "customer": node("ask", answer="form", fields=FORM, title="Customer"),
        "text": template("{{ results.writer }}"),
    }
    data = project(team(nodes, "ask > triage > writer > check.approved > customer.answered > text > answer"))
    data["teams"]["main"]["nodes"]["ask"] = node("input", fields=list(input_fields))
    return data


@pytest.fixture
def read(tmp_path):
    def cases(text, data=None, file=tmp_path / "team.json"):
        (table := tmp_path / "cases.csv").write_text(text, encoding="utf-8")
        return cases_in(table, parsed(data or support()), file)

    return cases


def written(imported):
    return {
        name: case.model_dump(mode="json", exclude_defaults=True) for name, case in imported.cases.items()
    }


def check(kind, value=None, **more):
    return {"kind": kind, **({} if value is None else {"value": value}), **more}


COLUMNS = [
    ("Expected Answer", "Paris", [check("equals", "Paris")]),
    ("answer", LONG, [check("judged", SAME_IN_SUBSTANCE, like=LONG)]),
    ("label", "spam", [check("equals", "spam")]),
    ("EXACTLY", LONG, [check("equals", LONG)]),
    ("must_contain", '"a, b\nc"', [check("contains", "a, b"), check("contains", "c")]),
    ("Answer should contain", "a", [check("contains", "a")]),
    ("contains;Contains;contains 3", "a;-;c", [check("contains", "a"), check("contains", "c")]),
    ("Doesn’t contain", "a", [check("lacks", "a")]),
    ("Writer must not mention", "a", [check("lacks", "a", node="writer")]),
    ("regex", r"\d+", [check("pattern", r"\d+")]),
    ("Expected number", "1.250,50", [check("number", 1250.5)]),
    ("number", "12 +/- 0,5", [check("number", 12, tolerance=0.5)]),
    ("expected;±", "200;5%", [check("number", 200, tolerance=10)]),
    ("number;tolerance", "15%;1%", [check("number", 15, tolerance=1)]),
    (
        "Total tolerance;number;Total",
        "1;2;3",
        [check("number", 2), check("number", 3, node="triage", field="total", tolerance=1)],
    ),
    ("expected;fails;tolerance;number", "4;no;1;9", [check("equals", "4"), check("number", 9, tolerance=1)]),
    ("Urgency", "HIGH", [check("field", "high", node="triage", field="urgency")]),
    ("Sort mail: due", "31.01.2030", [check("field", "2030-01-31", node="triage", field="due")]),
    ("expected isSpam", "No", [check("field", False, node="triage", field="is_spam")]),
    ("Expected lines.1.price", "4", [check("field", "4", field="lines.1.price")]),
    ("Route", "sort mail > writer", [check("through", node="triage"), check("through", node="writer")]),
    ("Doesn't go through", "check", [check("not_through", node="check")]),
    ("Goes through Writer", "no", [check("not_through", node="writer")]),
    ("Writer", "x", [check("through", node="writer")]),
    ("Writer", "Hello", [check("equals", "Hello", node="writer")]),
    ("Tools", '"calc, search"', [check("tool", "calc"), check("tool", "search")]),
    ("Writer uses calc", "no", [check("no_tool", "calc", node="writer")]),
    ("Max. cost ($);maxTime", "$0.05;2min", [check("cost", 0.05), check("time", 120)]),
    ("Max time (ms)", "1500", [check("time", 1.5)]),
    ("Rubric;Good answer", "Polite;Sorry.", [check("judged", "Polite", like="Sorry.")]),
    ("Fails", "yes", [check("fails")]),
    ("Fails;max cost", "no;n/a", []),
]


@pytest.mark.parametrize(("headings", "cells", "checks"), COLUMNS, ids=[one[0] for one in COLUMNS])
def test_a_heading_as_people_write_it_gives_its_check(read, headings, cells, checks):
    [case] = written(read(f"Question;{headings}\nWhere is it?;{cells}\n")).values()
    assert (case["input"], case.get("checks", [])) == ("Where is it?", checks)


def test_the_notes_say_how_each_column_was_read_and_the_names_are_free(read):
    data = support() | {"tests": {"Late": {}}}
    rows = "1,Late,Where?,soon,Polite,Ann\n2,Late,When?,,n/a,\n3,,,x,,\n4,,Why?,,,\n"
    imported = read(f"ID,Name,Input,Contains,Rubric,Owner\n{rows}", data)
    assert list(imported.cases) == ["Late (2)", "Late (3)", "Why?"]
    assert imported.notes == [
        "'Name': the case's name.",
        "'Input': the input.",
        "'Contains': the answer contains this.",
        "'Rubric': the answer meets the rubric given here (model-judged).",
        "Left out, as neither an input nor a check: 'ID' and 'Owner'.",
        "Taken for empty: 'n/a' in line 3 of 'Rubric'.",
        "Left out, for lack of an input: line 4.",
        "2 cases have no check, so they pass whenever the run completes.",
    ]


def test_a_row_answers_for_the_people_who_are_asked(read):
    [case] = written(
        read("input,Manager,Solved,Customer remark,Solved\nq,reject,no,Still off,yes\n")
    ).values()
    assert case["answers"] == [
        {"node": "check", "approved": False},
        {"node": "customer", "value": {"solved": False, "remark": "Still off"}},
        {"node": "customer", "value": {"solved": True, "remark": None}},
    ]


def test_below_a_lone_heading_commas_belong_to_the_input(read):
    assert [one.input for one in read("Question\nWell, why?\nSo, how, then?\n").cases.values()] == [
        "Well, why?",
        "So, how, then?",
    ]


def test_a_team_without_a_model_is_held_to_a_long_answer_exactly(read):
    data = project(team({"t": template("{{ input }}")}, "ask > t > answer"))
    assert written(read(f"Ticket,Expected\nq,{LONG}\n", data)) == {
        "q": {"input": "q", "checks": [check("equals", LONG)]}
    }


def test_fields_are_typed_and_files_are_paths_beneath_the_project(read, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.txt").write_text("a")
    data = support({"name": "scan", "type": "file", "required": True}, {"name": "total", "type": "number"})
    [case] = written(read('Scan,Total,Expected total\nin\\a.txt,"1,250.50",7\n', data)).values()
    assert case == {
        "input": {"scan": "in/a.txt", "total": 1250.5},
        "checks": [check("number", 7, node="triage", field="total")],
    }
    (tmp_path / "project").mkdir()
    for cell, file, message in [
        ("in/a.txt", tmp_path / "project/team.json", "A case reads only what lies in the project's folder."),
        ("in/a.txt", None, "Save the project first."),
        ("in/b.txt", tmp_path / "team.json", "There is no file in/b.txt beside the table or the project."),
        ("in", tmp_path / "team.json", "in is no file."),
    ]:
        with pytest.raises(StudioError, match=f"Line 2 of cases.csv, column 'scan': .*{message}"):
            read(f"scan\n{cell}\n", data, file)
    with pytest.raises(StudioError, match="has no column for 'scan', which the team needs"):
        read("total,contains\n1,a\n", data)


def test_a_workbook_is_read_from_the_sheet_and_row_that_have_an_input(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["How to fill this in", "Ask Ann"])
    book.active.append(["One row", "is one case"])
    sheet = book.create_sheet("Cases")
    for row in (
        ["Our cases"],
        [],
        ["Input", "Due", "Number", "Tolerance"],
        ["q", datetime.date(2030, 1, 2), 1234, 0.1],
    ):
        sheet.append(row)
    sheet["C4"].number_format, sheet["D4"].number_format = "#,##0", "0%"
    book.save(path := tmp_path / "cases.xlsx")
    imported = cases_in(path, parsed(support()), None)
    assert imported.notes[0] == "The sheet 'Cases' was read."
    assert written(imported)["q"]["checks"] == [
        check("field", "2030-01-02", node="triage", field="due"),
        check("number", 1234, tolerance=123.4),
    ]


REFUSED = [
    ("Question,Prompt\na,b\n", "'Question' and 'Prompt' could each be the input. Call one 'input'"),
    ("Foo,Bar\na,b\n", "has no column for the team's input. Call that column 'input'. Its columns are"),
    ("input,contains\n", "has no row with an input"),
    ('input,number\nq,"1,234"\n', "Line 2 of cases.csv, column 'number': “1,234” could mean two things."),
    ("input,total\nq,#DIV/0!\n", "column 'total': Its formula gives #DIV/0!."),
    ("input,due\nq,01/02/2030\n", "It could mean two days."),
    ("input,due\nq,47514\n", "Enter a date, such as"),
    ("input,urgency\nq,medium\n", "Enter one of: high, low."),
    ("input,route\nq,Writter\n", "The team has no node “Writter”. Did you mean 'Writer'?"),
    ("input,max cost\nq,5 €\n", "Write it in US dollars"),
    ("input,pattern\nq,(\n", "column 'pattern': The pattern “(” cannot be used"),
    ("input,tool\nq,yes\n", "“yes” is no tool."),
    ("input,contains,tolerance\nq,a,1\n", "the column 'tolerance' is the tolerance of no number"),
    (
        "input\n" + "q\n" * (MAX_CASES + 1),
        "has more new rows than the 2,000 cases that the project has room for.",
    ),
]


@pytest.mark.parametrize(("table", "message"), REFUSED, ids=[one[1][:30] for one in REFUSED])
def test_what_is_ambiguous_or_wrong_is_refused_with_its_place(read, table, message):
    with pytest.raises(StudioError) as raised:
        read(table)
    assert message in raised.value.message


def test_a_name_that_two_nodes_share_is_refused(read):
    data = support()
    data["teams"]["main"]["nodes"]["writer"] = agent(title="Manager", settings={"fields": SORTED})
    with pytest.raises(StudioError, match="'Sort mail' and 'Manager' each give a field 'urgency'"):
        read("input,urgency\nq,high\n", data)
    with pytest.raises(StudioError, match="'Manager' could be the nodes 'writer' and 'check'"):
        read("input,via\nq,Manager\n", data)


def test_rows_that_are_cases_already_take_no_room(tmp_path, monkeypatch):
    monkeypatch.setattr("studio.runtime.bench.sheet.MAX_CASES", 3)
    (table := tmp_path / "cases.csv").write_text("input\na\nb\n")
    project = with_cases(parsed(support()), cases_in(table, parsed(support()), None).cases)
    table.write_text("input\na\nb\nc\n")
    cases, notes = cases_in(table, project, None)
    assert (list(cases), notes[-1]) == (["c"], "Left out, as the project has the same case: 2 rows.")
