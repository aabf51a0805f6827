"""Copying, arranging, finding, nesting, renaming and exporting, by mouse and keys."""

import json

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from studio.project.file import dumps
from studio.ui.editing.crumbs import Crumbs
from tests.support.screens import look
from tests.support.teams import agent, node, project, team, template, written

SHIFT = Qt.KeyboardModifier.ShiftModifier
KEY = "sk-proj-" + "Zq7Lm2Xc9Vb4Nn8Ks1Dj5Fh3Gt6Yw0Re" * 2


def desk():
    nodes = {
        "triage": agent("Sort the request.", title="Triage", settings={"fields": [{"name": "urgency"}]}),
        "writer": template("Urgency {{ input.urgency }}") | {"title": "Writer"},
        "editor": template("{{ results.writer }}, for {{ request }}") | {"title": "Editor"},
    }
    return project(team(nodes, "ask > triage > writer > editor > answer")) | {"name": "Help desk"}


def select(me, *titles):
    for at, title in enumerate(titles):
        me.click(me.at(title), *[SHIFT] * bool(at))


def command(me, name):
    me.press("Ctrl+K")
    me.type(name)
    me.press("Return")


def name_it(me, name):
    me.dialog()
    me.type(name)
    me.press("Return")


def titles(me):
    return sorted(card.face.title for card in me.canvas.board.cards.values())


def crumbs(me):
    return [one.text() for one in me.buttons() if one.parent() is me.window.findChild(Crumbs) and one.text()]


def test_copying_within_a_project_and_into_another(launch, tmp_path, offline):
    source, target = tmp_path / "source", tmp_path / "target"
    for folder in (source / "docs", target):
        folder.mkdir(parents=True)
    data = desk()
    data["extensions"] = {"docs": {"kind": "knowledge", "settings": {"paths": ["docs"]}}}
    data["teams"]["main"]["nodes"]["triage"]["extensions"] = ["docs"]
    me = launch(written(source, data))
    document, clipboard = me.window.document, QApplication.clipboard()
    before = dumps(document.project)

    select(me, "Writer", "Editor")
    me.press("Ctrl+D")
    assert me.team()["nodes"]["editor_2"]["settings"]["text"] == "{{ results.writer_2 }}, for {{ request }}"
    assert not me.card("Writer").collidesWithItem(me.card("Writer 2"))
    me.press("Ctrl+Z")
    document.set_breakpoint("writer_2", True)
    me.press("Ctrl+X")
    assert titles(me) == ["Triage", "answer", "ask"]
    me.press("Ctrl+Z")
    me.mouse(QTest.mouseMove, me.spot(300, 20))
    me.press("Ctrl+V")
    assert (me.on_canvas(me.card("Writer 2").pos()) - me.spot(300, 20)).manhattanLength() <= 20
    assert ("main", "writer_2") not in document.breakpoints
    me.press("Ctrl+V")
    assert me.card("Writer 3").pos() != me.card("Writer 2").pos()
    me.press("Ctrl+Z", "Ctrl+Z")
    assert dumps(document.project) == before

    me.press("Ctrl+A", "Ctrl+C", "Ctrl+V")
    assert me.canvas.notice.text() == "Input and Output were left out, because a team has only one."
    assert me.extensions() == data["extensions"]
    copied = clipboard.text()

    me = launch(written(target, project({}) | {"extensions": {}}))
    document = me.window.document
    for text in ("A shopping list", '{"format": 1}'):
        clipboard.setText(text)
        me.press("Ctrl+V")
        assert me.canvas.notice.text().startswith("The clipboard holds no nodes.")
    clipboard.setText(copied[:-40])
    me.press("Ctrl+V")
    assert "damaged or incomplete" in me.sees()
    look(me, "editing-damaged")
    me.click("OK")
    clipboard.setText(copied)
    me.press("Ctrl+V")
    assert me.team() == json.loads(before)["teams"]["main"]
    assert me.extensions()["docs"]["settings"] == {"paths": [str((source / "docs").resolve())]}
    assert (document.allowed, document.history.count()) == (set(), 1)


@pytest.mark.parametrize(
    "holder",
    [agent(f"Sign in with\n{KEY}"), node("http", headers=[{"name": "X-Api-Key", "value": "plain-words"}])],
    ids=["prompt", "header"],
)
def test_a_typed_key_stays_off_the_clipboard(launch, tmp_path, holder):
    me = launch(written(tmp_path, project(team({"shop": holder | {"title": "Shop"}}))))
    QApplication.clipboard().setText("as it was")
    select(me, "Shop")
    me.press("Ctrl+X")
    assert "Shop seems to hold a key or password" in me.sees()
    assert (QApplication.clipboard().text(), titles(me)) == ("as it was", ["Shop", "answer", "ask"])


def test_arranging_finding_and_exporting(launch, tmp_path):
    data = desk() | {
        "sticky_notes": {"spare": {"note": {"text": "Ask legal\nabout refunds", "at": [900, 700]}}}
    }
    data["teams"]["spare"] = team({"sums": agent(title="Accountant", extensions=["calc"])})
    data["layout"] = {"main": {"ask": [0, 0], "triage": [250, 60], "writer": [470, -40]}}
    data["layout"]["main"] |= {"editor": [850, 120], "answer": [1100, 0]}
    me = launch(written(tmp_path, data))
    document = me.window.document

    def places():
        return [document.project.layout["main"][one] for one in ("triage", "writer", "editor")]

    select(me, "Triage", "Writer", "Editor")
    me.right_click(me.at("Writer"), "Align")
    look(me, "editing-menu")
    me.pick("Top")
    command(me, "distribute horizontally")
    assert places() == [(250, -40), (550, -40), (850, -40)]
    me.press("Esc", "Ctrl+L")
    assert places() == [(240, -40), (480, -40), (720, -40)]
    assert document.history.count() == 3

    for words, place in (
        ("calculator", ("spare", {"sums"}, set())),
        ("sort the", ("main", {"triage"}, set())),
        ("refunds", ("spare", set(), {"note"})),
    ):
        me.press("Ctrl+F")
        if words == "calculator":
            look(me, "editing-find")
        me.type(words)
        me.press("Return")
        assert (document.team_name, document.selection.nodes, document.selection.notes) == place
    assert (me.canvas.centre().toPoint() - QPoint(1000, 760)).manhattanLength() < 6

    me.click("Main team")
    command(me, "copy as mermaid")
    chart = QApplication.clipboard().text()
    assert '  t0n2("Triage<br>Agent")\n' in chart
    for name, text in (("desk.mmd", chart), ("desk.md", f"```mermaid\n{chart}```\n")):
        command(me, "export mermaid")
        me.enter_path(tmp_path / name)
        assert (tmp_path / name).read_text(encoding="utf-8") == text


def test_collapsing_stepping_in_and_out_and_unpacking(launch, tmp_path):
    me = launch(written(tmp_path, desk()))
    document, width = me.window.document, me.window.width()
    before = me.team()
    me.ask("Tea")
    answer = me.outcome()
    assert answer.endswith(", for Tea")

    select(me, "Triage", "Editor")
    me.press("Ctrl+G")
    assert "The work would leave the new team and come back into it. Select Writer too." in me.sees()
    look(me, "editing-refusal")
    me.click("Collapse the larger selection")
    look(me, "editing-collapse")
    name_it(me, "First line of customer support")
    assert titles(me) == ["First line of customer support", "answer", "ask"]
    me.press("Alt+Down")
    for name, chosen in (
        ("Drafting and polishing", ("Writer", "Editor")),
        ("Polishing the wording", ("Editor",)),
    ):
        select(me, *chosen)
        me.press("Ctrl+G")
        name_it(me, name)
        look(me, f"editing-collapsed-{len(chosen)}")
        me.press("Alt+Down")
    look(me, "editing-crumbs")
    assert me.window.width() == width
    strip = me.window.findChild(Crumbs)
    strip.setMaximumWidth(strip.minimumSizeHint().width())
    look(me, "editing-crumbs-narrow")
    assert crumbs(me)[:2] == ["Main", "…"]
    strip.setMaximumWidth(2000)
    me.window.resize(1900, 768)
    me.settle()
    assert crumbs(me) == [
        "Main team",
        "First line of customer supp…",
        "Drafting and polishing",
        "Polishing the wording",
    ]
    me.ask("Coffee")
    me.wait_for(lambda: me.answer() == answer.replace("Tea", "Coffee"))

    me.click("Main team")
    me.choose("All teams", "Polishing the wording")
    assert len(crumbs(me)) == 4
    for _ in range(3):
        me.press("Alt+Up", "Ctrl+Shift+G")
    assert (me.team(), list(document.project.teams), crumbs(me)) == (before, ["main"], [])


def test_renaming_by_key_and_a_field_letter_by_letter(launch, tmp_path):
    data = desk()
    data["teams"]["main"]["nodes"] |= {
        "more": node("team", team="inner", title="More"),
        "sums": agent(title="Sums", extensions=["calc"], settings={"model": "big"}),
    }
    data["teams"]["inner"] = team({}, "ask > answer")
    data["models"]["big"] = {"provider": "rehearsal"}
    me = launch(written(tmp_path, data))
    document = me.window.document

    def nodes():
        return me.team()["nodes"]

    select(me, "Writer")
    me.press("F2")
    name_it(me, "Poet")
    assert nodes()["editor"]["settings"]["text"] == "{{ results.poet }}, for {{ request }}"
    me.click(me.chip("Sums", "calc"))
    me.press("F2")
    name_it(me, "Abacus")
    command(me, "rename a model")
    name_it(me, "Clever")
    assert (nodes()["sums"]["extensions"], nodes()["sums"]["settings"]["model"]) == (["abacus"], "clever")

    select(me, "More")
    me.press("Alt+Down")
    document.set_breakpoint("answer", True)
    me.press("F2")
    name_it(me, "Main")
    assert "There is already a team of that name." in me.sees()
    look(me, "editing-rename")
    me.fill("Name", "Back office")
    me.press("Return")
    assert (crumbs(me)[1], nodes()["more"]["settings"]) == ("Back office", {"team": "back_office"})
    assert document.breakpoints == {("back_office", "answer")}
    command(me, "delete this team")
    assert me.canvas.notice.text() == "1 node ran that team. Choose another there, or undo."
    assert document.history.count() == 5

    select(me, "Triage")
    me.fill("Field 1, Name", "how soon")
    me.fill("Field 1, Name", "priority")
    assert nodes()["poet"]["settings"]["text"] == "Urgency {{ input.priority }}"
