"""The window's side of drafting. The test stands in for the model and the builder."""

import subprocess
import sys
from concurrent.futures import Future
from types import SimpleNamespace

import pytest

from studio.errors import StudioError
from studio.project.edits import changed
from studio.project.file import dumps
from studio.project.format import Model
from studio.project.layout import laid_out
from studio.project.wants import Want
from studio.runtime.drafting import asking
from studio.runtime.drafting.draft import Draft, Gap
from studio.runtime.kinds import CATALOGUE
from studio.runtime.trace import Gave
from studio.runtime.triggers.register import ids_on
from studio.ui.document import Selection
from studio.ui.drafting.description import EXAMPLES
from tests.journeys.conftest import blank, launch  # noqa: F401
from tests.support.bench_page import expect_results
from tests.support.drafting import Drafter
from tests.support.screens import look
from tests.support.teams import agent, parsed, project, team, two_views, written

# ruff: noqa: F811

MARKUP = "<img src='x'><b>Write</b> & send"


@pytest.fixture
def asked(monkeypatch):
    """What each drafting was asked, with the future that the test settles."""
    calls = []

    def draft(runtime, description, model, progress):
        calls.append(SimpleNamespace(words=description, model=model, progress=progress, future=Future()))
        return calls[-1].future

    monkeypatch.setattr(asking, "draft", draft)
    return calls


def drafted(model, *, gaps=(), notes=(), **more):
    nodes = {
        "pro": agent(title=MARKUP, extensions=["calc"]),
        "each": {"kind": "team", "settings": {"team": "one"}},
    }
    data = project(team(nodes, "ask > pro > each > answer"), one=team({}, "ask > answer"))
    data |= {"name": "Drafted", "models": {"default": model.model_dump(exclude_defaults=True)}} | more
    return Draft(laid_out(parsed(data), CATALOGUE), [MARKUP, "Hand it on."], list(gaps), list(notes))


def draft(me, asked, **more):
    count = len(asked)
    me.press("Ctrl+Shift+D")
    me.fill("What the team should do", "Do it")
    me.press("Return")
    asked[count].future.set_result(drafted(asked[count].model, **more))
    return me.previewed()


def test_by_keyboard_a_draft_is_stopped_fails_comes_and_is_discarded(blank, asked):
    me = Drafter(blank)
    me.press("Ctrl+K")
    me.type("draft with")
    me.press("Return", "Return")
    assert (asked, me.offers("Draft"), me.focus()) == ([], False, "What the team should do")
    first_size = me.front().size()
    me.type("Mine")
    me.press("Tab", "Space")
    words = me.find("What the team should do")
    assert (words.toPlainText(), words.hasFocus()) == (EXAMPLES[0], True)
    me.press("Ctrl+Z", "End", "Shift+Return")
    me.type("too")
    me.press("Return", "Return")
    assert [(one.words, one.model.model) for one in asked] == [("Mine\ntoo", "demo")]

    asked[0].progress("Reading step 1 of 4")
    me.wait_for(lambda: "Reading step 1 of 4…" in me.sees())
    assert me.find("Progress").value() == 250
    look(me, "drafting-busy")
    me.press("Escape")
    assert (asked[0].future.cancelled(), me.offers("Draft"), me.offers("Stop")) == (True, True, False)

    me.press("Return")
    asked[1].future.set_exception(StudioError("down", f"{MARKUP} is down. Start it."))
    me.wait_for(lambda: f"{MARKUP} is down. Start it." in me.sees())
    look(me, "drafting-failed")
    me.press("Return")
    asked[2].future.set_result(drafted(asked[2].model, notes=["Back\u202ewards " + "very " * 400]))
    shown = me.previewed()
    assert shown.pop("Notes")[0].startswith("Back«U+202E»wards very")
    assert shown == {
        "What it does": [f"1. {MARKUP}", "2. Hand it on."],
        "Still to connect": ["Nothing. It can run as it is."],
    }
    assert "is down" not in me.sees()
    look(me, "drafting-odd")
    stops = []
    while (stop := me.focus()) not in stops:
        stops.append(stop)
        me.press("Tab")
    assert stops == [
        *("What it does", "Still to connect", "Notes", "Discard", "Accept", "What the team should do"),
        *("Model that drafts", "Connections…", "Draft again", "The drafted team", "Team on show"),
        *("Zoom out", "Zoom in", "Show the whole team"),
    ]

    me.click("Draft again")
    assert not me.offers("Accept")
    look(me, "drafting-again")
    me.click("Stop")
    assert me.previewed()["What it does"] == shown["What it does"]
    me.click("Draft again")
    me.front().close()
    assert (asked[4].future.cancelled(), me.window.document.history.count()) == (True, 0)
    me.click("Draft with words…")
    assert (words.toPlainText(), me.lists(), me.front().size()) == ("Mine\ntoo", [], first_size)
    me.press("Return")
    asked[5].future.set_result(drafted(asked[5].model))
    me.previewed()
    me.click("Discard")
    assert (me.front(), me.window.document.history.count()) == (me.window, 0)


def test_the_team_that_was_there_is_kept_with_its_marks_and_one_undo_brings_it_back(
    launch, asked, server, tmp_path
):
    me = Drafter(launch(written(tmp_path, two_views(server))))
    document, pin = me.window.document, Gave(port="out", value="Pinned")
    document.pins.set("main", "pro", pin)
    gaps = [Gap("Check the sums.", "main", "pro", "calc"), Gap("Look inside.", "one", "ask", "")]
    draft(me, asked, gaps=gaps)
    assert "yours is kept as “Earlier team”. The draft will run on “demo”." in me.sees()
    look(me, "drafting-over-a-team")

    me.looks_away = True
    me.click(me.at("con"))
    me.fill("Instructions", "Edited meanwhile")
    me.looks_away, before, mine = False, dumps(document.project), me.team()
    me.click("Accept")
    assert (me.team("earlier_team"), list(me.team()["nodes"])) == (mine, ["ask", "pro_2", "each", "answer"])
    assert document.pins.all() == {("earlier_team", "pro"): pin}
    look(me, "drafting-reminders")
    first, second = [one for one in me.buttons() if one.text() == "Show"]
    me.click(second)
    assert (document.team_name, document.selection) == ("one", Selection.node("ask"))
    me.click(first)
    assert (document.team_name, document.selection.chip) == ("main", ("pro_2", "calc_2"))

    me.press("Ctrl+Z")
    assert (dumps(document.project), document.pins.all()) == (before, {("main", "pro"): pin})
    assert "Check the sums." not in me.sees()
    me.press("Ctrl+Shift+Z")
    assert "Check the sums." in me.sees()
    me.press("Ctrl+Z")
    draft(me, asked)
    me.click("Accept")
    assert "Check the sums." not in me.sees()
    draft(me, asked, gaps=gaps)
    me.click("Accept")
    assert [name for name in document.project.teams if "earlier" in name] == [
        "earlier_team_2",
        "earlier_team",
    ]
    me.window.files.show_blank()
    assert "Check the sums." not in me.sees()


def test_from_home_it_starts_a_new_project_once_the_open_one_is_dealt_with(launch, asked, server, tmp_path):
    me = Drafter(launch(written(tmp_path, two_views(server))))
    me.click(me.at("con"))
    me.press("Del", "Ctrl+1")
    draft(me, asked, sample_input="Try this")
    assert me.find("Start a new project").isChecked()
    me.click("Accept")
    me.click("Cancel")
    me.click("Accept")
    me.click("Do not save")
    document = me.window.document
    assert (me.window.page, document.name, document.path) == ("Canvas", "Drafted", None)
    assert (list(document.project.teams), document.project.models) == (
        ["main", "one"],
        {"default": asked[0].model},
    )
    assert me.window.chat.question.toPlainText() == "Try this"


def test_accepting_allows_nothing_not_even_a_folder_that_was_typed_on_the_way(blank, asked, home, tmp_path):
    me = Drafter(blank)
    document = me.window.document
    document.note_choice((), [Want("read", str(tmp_path))], of_path=True)
    extensions = {"calc": {"kind": "knowledge", "settings": {"paths": [str(tmp_path)], "match": "words"}}}
    draft(me, asked, extensions=extensions, triggers={"daily": {"kind": "schedule"}})
    me.click("Accept")
    me.press("Ctrl+S")
    assert (document.allowed, list(document.project.triggers), ids_on(home)) == (set(), ["daily"], [])
    me.ask()
    assert (me.dialog().windowTitle(), f"read {tmp_path}" in me.sees()) == ("Trust this project?", True)
    me.press("Escape")


def test_no_model_is_asked_before_it_is_allowed_or_fetched(launch, asked, tmp_path):
    remote = {"provider": "openai-compatible", "base_url": "https://models.invalid/v1", "model": "far"}
    models = {"default": {"provider": "rehearsal"}, "far": remote, "half": {"provider": "ollama"}}
    me = Drafter(launch(written(tmp_path, project({}) | {"models": models})))
    me.click("Draft with words…")
    me.click(EXAMPLES[1])
    me.click("Draft")
    assert "send what it works on to https://models.invalid" in me.sees()
    me.press("Escape")
    me.choose("Model that drafts", "half")
    me.click("Draft")
    assert "This model does not say which of the server's models to use." in me.sees()
    me.choose("Model that drafts", "Built-in model")
    me.click("Draft")
    assert me.dialog().windowTitle() == "The built-in model"
    me.press("Escape")
    assert asked == []
    document, near = me.window.document, Model(provider="ollama", model="near")
    document.edit("add a model", changed(document.project, models=document.project.models | {"near": near}))
    assert me.find("Model that drafts").currentText() == "near"
    me.choose("Model that drafts", "far")
    me.click("Draft")
    me.click("Allow and run")
    assert [one.model for one in asked] == [Model(**remote)]


def test_the_window_starts_without_it():
    code = "import sys, studio.ui.window; print([one for one in sys.modules if 'drafting.' in one])"
    assert (
        subprocess.check_output([sys.executable, "-c", code], text=True) == "['studio.ui.drafting.install']\n"
    )


def test_a_draft_gets_neither_the_coverage_nor_the_form_entries_of_the_earlier_team(
    launch, asked, server, tmp_path
):
    data = two_views(server) | {"tests": {"One": {"input": "q"}}, "sample_input": {"topic": "Tea"}}
    me = Drafter(launch(written(tmp_path, data)))
    me.press("Ctrl+6", "Ctrl+R")
    expect_results(me, "Passed")
    me.click("Show uncovered routes")
    draft(me, asked)
    me.click("Accept")
    me.wait_for(lambda: "Nothing is marked yet." in me.sees())
    assert me.window.document.project.sample_input == ""
