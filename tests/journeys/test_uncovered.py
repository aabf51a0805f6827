"""The canvas marks what no test case has been through, and stays right through edits."""

from studio.project.cases import with_cases
from studio.ui.coverage.legend import Legend
from tests.support.bench import case, kept
from tests.support.bench_page import expect_results
from tests.support.screens import look
from tests.support.teams import agent, node, project, settled, start, team, template, written


def show(me):
    me.press("Ctrl+K")
    me.type("show uncovered")
    me.press("Return")


def legend(me):
    found = me.window.findChild(Legend)
    me.wait_for(lambda: "Running" not in found.accessibleDescription())
    return found.accessibleDescription()


def marked(me):
    board = me.canvas.board
    wires = [f"{wire.edge.source} > {wire.edge.to}" for wire in board.wires.values() if wire.is_uncovered]
    return sorted(wires), sorted(card.node for card in board.cards.values() if card.is_uncovered)


def test_uncovered_routes_are_marked(launch, server, tmp_path):
    nodes = {
        "writer": agent("Write", title="Writer"),
        "sorry": template("Sorry") | {"title": "Apology"},
        "desk": node("team", team="checks", title="Desk"),
    }
    inner = team(
        {"long": template("Long")}, "ask > answer", ("ask > long", {"when": "false"}), "long > answer"
    )
    main = team(nodes, "ask > writer > desk > answer", "writer.error > sorry > answer")
    main["nodes"]["ask"]["title"], main["nodes"]["answer"]["title"] = "Input", "Output"
    me = launch(written(tmp_path, data := project(main, server, checks=inner) | {"name": "Customer replies"}))
    document = me.window.document
    show(me)
    assert legend(me) == "There are no test cases yet. Run the team, and make that run a test case."
    look(me, "uncovered-no-cases")
    document.edit("add", with_cases(document.project, {"Bare": case()}))
    assert legend(me) == "Nothing is marked yet. No case has a recording. Run the cases on the Tests page."
    me.click("Hide uncovered routes")

    settled(run := start(me.window.runtime, data))
    document.edit("add", with_cases(document.project, {"Bare": kept(me.window.runtime, run)}))
    show(me)
    assert legend(me) == "The cases cover 4 of 8 routes. Look in Checks."
    assert marked(me) == (["sorry > answer", "writer > sorry"], ["sorry"])
    assert (len(server.requests), me.turns()) == (1, [])
    me.press("Ctrl+0")
    look(me, "guide-uncovered")
    me.press("F7")
    assert me.canvas.accessibleDescription() == "Edge from Writer › error to Apology. No test case takes it."
    me.press("F7", "F7", "F7")
    assert (document.team_name, marked(me)) == ("checks", (["ask > long", "long > answer"], ["long"]))
    me.press("F7", "F7", "F7")

    me.click(me.at("Writer"))
    me.fill("Name", "Author")
    assert marked(me) == (["author > sorry", "sorry > answer"], ["sorry"])
    me.fill("Instructions", "Rhyme")
    assert legend(me).endswith("The team or a case has been edited since the cases ran.")
    me.click("Replay the cases")
    # The changed request fails in a replay, which must not count as covering the error route.
    assert legend(me) == (
        "Nothing is marked yet. 1 replay stopped early, at a request that has changed, so what lies beyond "
        "is not counted. Run and record the cases again."
    )
    look(me, "uncovered-changed")
    me.press("Ctrl+Z")
    show(me)
    assert (marked(me), me.window.findChild(Legend).isVisible()) == (([], []), False)


def test_the_note_is_in_sight_when_it_is_first_shown_from_the_tests_page(launch, tmp_path):
    data = project(team({"a": template("A")}, "ask > a > answer"))
    me = launch(written(tmp_path, data | {"tests": {"One": {"input": "q"}}}))
    me.press("Ctrl+6", "Ctrl+R")
    expect_results(me, "Passed")
    me.click("Show uncovered routes")
    assert legend(me) == "The cases cover 2 of 2 routes."
    note = me.window.findChild(Legend)
    assert note.height() >= note.minimumSizeHint().height()
    assert note.visibleRegion().boundingRect() == note.rect()
