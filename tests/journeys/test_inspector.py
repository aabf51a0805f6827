"""Conditions, prompts, problems and the pages of the inspector, used with mouse and keys."""

import json

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from studio.project.chips import Chip
from studio.project.file import dumps
from studio.runtime.kinds import EXTENSIONS, NODES
from studio.ui.document import Selection
from tests.support.inspecting import add_check, insert, offered, previews, says, take
from tests.support.screens import flaws, look
from tests.support.teams import agent, node, project, system, team, written

FIELDS = [
    {"name": "urgency", "type": "choice", "choices": ["high", "low"]},
    {"name": "amount", "type": "number"},
    {"name": "summary"},
]
TRIAGED = {"urgency": "high", "amount": 250, "summary": " The lamp is BROKEN "}


@pytest.fixture
def desk(launch, server, tmp_path):
    nodes = {
        "triage": agent("Sort it.", settings={"fields": FIELDS}, title="Triage"),
        "writer": agent("Reply.", title="Writer"),
    }
    server.script = lambda body: json.dumps(TRIAGED) if "Sort it." in system(body) else "Sorry."
    edges = ("ask > triage", ("triage > writer", {"when": "input.amount>5"}), "writer > answer")
    return launch(written(tmp_path, project(team(nodes, *edges), server)))


def when(me):
    return me.team()["edges"][1].get("when", "")


def test_a_condition_is_built_from_rows_and_tried_on_the_last_run(desk):
    me, history = desk, desk.window.document.history
    me.ask("my lamp")
    assert me.outcome() == "Sorry."
    me.click(me.wire(1))
    says(me, "Holds on the last run", "Amount: 250")
    me.choose("Condition, check 1, comparison", "is more than")
    me.click("Edit Condition as expression")
    me.click("Edit Condition as rows")
    assert (when(me), history.count()) == ("input.amount>5", 0)

    me.click("Add a check to Condition")
    assert list(offered(me).items())[:5] == [
        ("What this edge carries", "the fields urgency, amount, summary"),
        ("Triage's result", "the fields urgency, amount, summary"),
        ("Triage's urgency", "high"),
        ("Triage's amount", "250"),
        ("Triage's summary", "The lamp is BROKEN"),
    ]
    look(me, "inspector-field-picker")
    take(me, "Triage's urgency")
    assert (when(me), "Not in use until it has a value." in me.sees()) == ("input.amount>5", True)
    me.choose("Condition, check 2, value", "low")
    assert when(me) == "input.amount>5 and results.triage.urgency == 'low'"
    says(me, "Does not hold on the last run", "Amount: 250; Triage's urgency: high")
    add_check(me, "Condition", "Triage's summary", "ends with", "is broken", 3)
    me.choose("Condition, all or any", "Any of these holds")
    look(me, "inspector-condition")
    me.fill("Condition, check 1, value", "lots")
    assert "Enter a number, such as 12 or 3.5. Not in use until it has a value." in me.sees()
    me.click("Remove Condition, check 2")
    assert when(me) == "results.triage.summary | default('', true) | trim | lower is endingwith('is broken')"
    says(me, "Holds on the last run")

    me.click("Edit Condition as expression")
    me.fill("Condition", "input.amount * 2 > 600")
    says(me, "Does not hold on the last run")
    assert not me.find("Edit Condition as rows").isEnabled()
    look(me, "inspector-expression")
    me.press(*["Ctrl+Z"] * history.index())
    me.click("Edit Condition as rows")
    assert (when(me), me.find("Condition, check 1, value").text()) == ("input.amount>5", "5")


def instructions(me):
    return me.team()["nodes"]["writer"]["settings"]["instructions"]


def test_a_prompt_is_written_with_chips_and_previewed(desk, server):
    me = desk
    me.ask("my lamp")
    me.outcome()
    me.click(me.at("Writer"))
    me.fill("Instructions", "It is {{urg")
    me.wait_for(QApplication.activePopupWidget)
    look(me, "inspector-completion")
    me.press("Return")
    me.type(", about ")
    insert(me, "Instructions", "The team's question")
    me.type(". {{ input.amount + 1 }}!")
    written_so = "It is {{ results.triage.urgency }}, about {{ request }}. {{ input.amount + 1 }}!"
    editor = me.find("Instructions")
    assert (instructions(me), editor.document().toRawText()) == (
        written_so,
        "It is \ufffc, about \ufffc. \ufffc!",
    )
    previews(me, "Instructions", "It is high, about my lamp. 251!")
    look(me, "inspector-prompt")
    me.type("{{x")
    me.type("{{")
    me.press("Esc")
    assert instructions(me) == written_so + "{{x{{"
    me.press(*["Backspace"] * 5)
    me.press("Ctrl+A", "Ctrl+C", "End", "Backspace", "Backspace")
    assert QApplication.clipboard().text() == written_so
    assert instructions(me) == "It is {{ results.triage.urgency }}, about {{ request }}. "

    me.mouse(QTest.mouseDClick, editor.mapToGlobal(QPoint(70, 16)))
    me.press(*["Backspace"] * len("urgency"))
    me.type("amount")
    previews(me, "Instructions", "It is 250, about my lamp. ")

    me.click("Open Instructions in a larger editor")
    me.dialog()
    me.type("{% if input %}")
    previews(me, "Instructions", "It cannot be filled in. A {% is not closed, or an if or a for has no end.")
    me.press(*["Backspace"])
    sample = '{"a": {"b": [{"c": {}}]}, "mail": "Dear {{name}}, {% off {#1} {#}"}'
    QApplication.clipboard().setText(sample)
    me.press("Ctrl+V")
    previews(me, "Instructions", f"It is 250, about my lamp. {sample}")
    look(me, "inspector-larger-editor")
    me.click("Done")
    me.ask("my desk")
    me.wait_for(lambda: len(server.requests) == 4)
    assert system(server.requests[3]) == f"It is 250, about my desk. {sample}"


def test_a_long_prompt_is_shown_whole(launch, tmp_path):
    text = "Be kind to every customer, whatever they write about {{ input }}.\n\n" * 3
    me = launch(written(tmp_path, project(team({"writer": agent(text)}))))
    me.click(me.at("writer"))
    editor = me.find("Instructions")
    me.wait_for(lambda: editor.height() > 9 * editor.fontMetrics().lineSpacing(), 10)
    assert (editor.toPlainText(), me.window.document.history.count()) == (text, 0)


def test_problems_are_visited_and_fixed_from_the_list_and_the_page(launch, tmp_path):
    nodes = {
        "facts": agent(title="Facts", settings={"model": "defualt"}),
        "writer": agent("Use {{ results.fact }}.", title="Writer"),
    }
    me = launch(written(tmp_path, project(team(nodes, "ask > facts > writer"))))
    document = me.window.document
    before = dumps(document.project)
    me.press("F8")
    assert document.selection == Selection.node("facts")
    me.press("F8")
    assert document.selection == Selection.node("writer")
    assert "Writer: Instructions uses the result of 'fact', but there is no such node." in me.sees()
    look(me, "inspector-problems")
    me.click("Use Facts")
    assert instructions(me) == "Use {{ results.facts }}."

    problems = me.find("Problems")
    me.mouse(QTest.mouseDClick, problems.viewport().mapToGlobal(problems.fix_area(0).center()))
    assert (me.team()["nodes"]["facts"]["settings"]["model"], document.history.count()) == ("default", 2)
    me.click(problems.viewport().mapToGlobal(QPoint(60, 10)))
    me.press("Space")
    assert (document.problems, problems.item(0).text()) == ([], "No problems. The team is ready to run.")
    me.press(*["Ctrl+Z"] * 3)
    assert dumps(document.project) == before


def test_the_project_several_nodes_a_note_and_a_tool(launch, tmp_path):
    nodes = {"a": agent(title="First"), "b": agent(title="Second"), "sum": node("tool", extensions=["calc"])}
    data = project(team(nodes, "ask > a > b > sum > answer"))
    data["models"]["spare"] = {
        "provider": "openai-compatible",
        "base_url": "http://localhost:1/v1",
        "model": "spare",
    }
    data["sticky_notes"] = {"main": {"note": {"text": "Check", "at": [0, 200]}}}
    me = launch(written(tmp_path, data))
    document = me.window.document
    me.fill("Description", "Adds up.")
    me.fill("Sample question", "2 + 2")
    assert (document.project.description, document.project.sample_input) == ("Adds up.", "2 + 2")
    me.wait_for(lambda: "A run makes at most" in me.sees())
    look(me, "inspector-project")

    me.click(me.at("First"))
    insert(me, "Instructions", "What arrives here")
    previews(me, "Instructions", "2 + 2")
    me.click(me.at("Second"), Qt.KeyboardModifier.ShiftModifier)
    me.choose(me.find("Model", me.window.inspector), "spare")
    assert [me.team()["nodes"][one]["settings"]["model"] for one in "ab"] == ["spare", "spare"]
    look(me, "inspector-several")

    me.click(me.at("sum"))
    me.click("Add argument")
    me.click("Choose Argument 1, Name")
    take(me, "expression")
    assert me.team()["nodes"]["sum"]["settings"] == {"arguments": [{"name": "expression"}]}
    look(me, "inspector-tool")

    document.select(Selection.note("note"))
    me.fill(me.find("Text", me.window.inspector), "Ask Kim")
    me.choose("Colour", "Blue")
    note = document.project.sticky_notes["main"]["note"]
    assert (note.text, note.colour) == ("Ask Kim", "blue")
    look(me, "inspector-note")


def test_the_page_of_every_kind_is_whole(launch, tmp_path, offline):
    nodes = {name: {"kind": name} for name, kind in NODES.items() if kind.role == "task"}
    nodes["agent"] = agent(extensions=list(EXTENSIONS), settings={"fields": FIELDS[:2]})
    nodes["router"] = node("router", routes=[{"name": "bills", "when": "'bill' in input or input > 3"}])
    data = project(team(nodes)) | {"extensions": {name: {"kind": name} for name in EXTENSIONS}}
    me = launch(written(tmp_path, data | {"sample_input": "Hello"}))
    document = me.window.document
    places = [
        *map(Selection.node, document.team.nodes),
        *(Selection(chip=Chip("agent", one)) for one in EXTENSIONS),
    ]
    for place in places:
        document.select(place)
        me.settle()
        for fold in (one for one in me.buttons() if one.text() == "More settings"):
            fold.click()
        me.settle()
        assert (place, flaws(me.window)) == (place, [])
