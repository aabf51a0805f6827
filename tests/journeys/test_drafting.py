"""From a description to a team, with the real builder and a scripted model."""

from studio.project.file import dumps
from studio.runtime.grants import wanted_by
from studio.runtime.triggers.register import ids_on
from studio.ui.drafting.description import EXAMPLES
from tests.support.drafting import SUPPORT_PLAN, Drafter, lines
from tests.support.drawing import in_turn
from tests.support.screens import look


def test_a_description_is_previewed_accepted_connected_rehearsed_and_undone(blank, server):
    me = Drafter(blank)
    document = me.window.document
    before = dumps(document.project)
    look(me, "drafting-invitation")
    in_turn(server, SUPPORT_PLAN)
    me.click("Draft with words…")
    look(me, "drafting-describe")
    me.click(EXAMPLES[0])
    me.click("Draft")
    shown = me.previewed()
    assert [body["messages"][-1]["content"].count(EXAMPLES[0]) for body in server.requests] == [1]
    assert shown["What it does"][0] == "1. Read your unread mail."
    assert [line.split(" “")[0] for line in shown["Still to connect"]] == [
        "Connect your mail account, which",
        "Add the documents that",
    ]
    assert dumps(document.project) == before
    look(me, "drafting-preview")
    me.open_tab("One message")
    assert "Sort" in [card.face.title for card in me.find("The drafted team").board.cards.values()]
    look(me, "drafting-inside")

    me.click("Accept")
    gaps = me.find("Problems")
    assert (document.history.count(), document.allowed, me.focus()) == (1, set(), "Problems")
    assert ["is still to be connected" in line for line in lines(gaps)] == [True, True]
    look(me, "drafting-accepted")
    me.press("Down", "Return")
    assert (document.team_name, document.selection.chip.name) == ("one_message", "documents")
    me.click(gaps.viewport().mapToGlobal(gaps.visualItemRect(gaps.item(0)).center()))
    assert (document.team_name, document.selection.chip.name) == ("main", "mailbox")

    me.click("Rehearse")
    me.outcome()
    assert (me.status(), len(server.requests)) == ("Completed", 1)

    me.fill("Your address", "me@example.com")
    me.open_tab("Problems (2)")
    me.wait_for(lambda: not any("Mail account is still to be" in line for line in lines(gaps)))
    assert ("mailbox" in {want.kind for want in wanted_by(document.project)}, document.allowed) == (
        True,
        set(),
    )
    me.click("Undo change")
    me.click("Undo accept the draft")
    assert dumps(document.project) == before


def test_a_drafted_trigger_is_off_and_pointed_out_until_it_is_switched_on(blank, home):
    me = Drafter(blank)
    me.press("Ctrl+Shift+D")
    me.type("Every Monday at 9, write a poem")
    me.choose("Model that drafts", "Rehearsal")
    me.click("Draft")
    [gap] = me.previewed()["Still to connect"]
    me.press("Return")
    assert (gap in me.sees(), ids_on(home)) == (True, [])
    me.press("Ctrl+S")
    me.click("Show")
    assert me.window.page == "Triggers"
    me.wait_for(lambda: me.offers("Switch on…"))
    look(me, "drafting-trigger")
    me.click("Switch on…")
    me.dialog()
    me.click("Switch on")
    me.wait_for(lambda: me.front() is me.window and gap not in me.sees())
    assert len(ids_on(home)) == 1
