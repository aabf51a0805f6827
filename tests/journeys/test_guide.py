"""The walk that docs/guide.md describes. `scripts/pictures` takes its pictures from here."""

import json

from studio import bundled
from tests.support.drafting import SUPPORT_PLAN, Drafter
from tests.support.drawing import Counting, click_choice, in_turn
from tests.support.inspecting import add_check
from tests.support.model_server import Say
from tests.support.screens import SIZES, look
from tests.support.teams import project, system, written
from tests.support.tracing import Tracer

REPLY = "Dear Ms Okafor,\n\nWe are sorry that your kettle arrived broken. A new one leaves today."


def test_a_template_answers_after_two_clicks(launch, server, tmp_path, monkeypatch):
    me = launch()
    look(me, "guide-home")
    data = json.loads((bundled.EXAMPLES / "first-team.json").read_bytes())
    (shipped := tmp_path / "shipped").mkdir()
    written(shipped, data | {"models": project({}, server)["models"]})
    monkeypatch.setattr(bundled, "EXAMPLES", shipped)
    in_turn(server, Say(calls=[("calculator", {"expression": "17 * 32"})]), "17 × 32 is **544**.")

    me = launch()
    me = Counting(me.qtbot, me.window)
    me.click("First team")
    me.click("Run")
    assert (me.outcome(), me.actions) == ("17 × 32 is **544**.", 2)
    assert [message["content"] for message in server.requests[1]["messages"]][1::2] == [
        "What is 17 x 32?",
        "544",
    ]
    look(me, "guide-answer")


def test_a_team_is_built_run_rejected_mended_and_approved(launch, server, tmp_path):
    me = launch(written(tmp_path, project({}, server) | {"name": "Customer replies", "extensions": {}}))
    me.click("One agent")
    me.type("Writer")
    me.fill("Instructions", "Write a reply to the customer.")
    me.click(me.extension("calculator"))
    me.click(me.at("Writer"))
    me.press("N")
    look(me, "guide-adding")
    click_choice(me, "Approval")
    me.type("Manager")
    me.click(me.wire(0))
    add_check(me, "Condition", "What this edge carries", "is not empty")
    me.press("Ctrl+0")
    look(me, "guide-condition")

    in_turn(server, "Kettles break. Buy another.", REPLY)
    me.ask("My kettle arrived broken. What now? A. Okafor")
    me.dialog()
    look(me, "guide-approval")
    me.click("Reject")
    me.outcome()

    trace = Tracer(me)
    trace.click("Writer")
    assert "Write a reply to the customer." in trace.story("Kettles break")
    look(me, "guide-trace")
    me.open_tab("Settings")
    me.fill("Instructions", "Write a kind reply to the customer. We replace broken goods for free.")
    me.click("Run again from here")
    me.dialog()
    me.click("Approve")
    me.wait_for(lambda: me.answer() == REPLY and me.status() == "Completed")
    assert [system(body)[:12] for body in server.requests] == ["Write a repl", "Write a kind"]


def test_a_team_is_drafted_from_a_sentence(blank, server):
    me = Drafter(blank)
    me.window.resize(*SIZES["small"])
    in_turn(server, SUPPORT_PLAN)
    me.click("Draft with words…")
    me.click("Sort support emails")
    me.click("Draft")
    assert list(me.previewed())[:2] == ["What it does", "Still to connect"]
    me.open_tab("One message")
    look(me, "guide-drafting")


def test_the_assistant_shares_a_question_among_its_specialists(launch, server, tmp_path):
    data = json.loads((bundled.EXAMPLES / "assistant.json").read_bytes())
    me = launch(written(tmp_path, data | {"models": project({}, server)["models"]}))
    answer = (
        "**Solar suits a shop's roof better.** Five panels of 5 kg weigh 25 kg.\n\n"
        "| | Solar | Wind |\n|---|---|---|\n| Noise | none | some |\n| Upkeep | little | yearly |"
    )
    tasks = [
        {"member": "research", "task": "Compare solar and wind for a shop."},
        {"member": "calculator", "task": "5 * 5"},
    ]
    in_turn(
        server,
        {"delegations": tasks, "together": False, "reasoning": "It needs facts, and a sum."},
        "Solar is silent and needs little upkeep. Small turbines need a windy site.",
        Say(calls=[("calculator", {"expression": "5 * 5"})]),
        "25",
        answer,
        {"verdict": "approve", "feedback": ""},
    )
    me.ask("Solar or wind for a small shop? And what do 5 panels of 5 kg weigh?")
    assert me.outcome() == answer
    trace = Tracer(me)
    trace.click("Supervisor")
    assert "It needs facts, and a sum." in trace.story("a sum")
    look(me, "guide-window")
