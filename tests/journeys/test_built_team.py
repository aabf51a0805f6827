"""A team that was built in Python, opened, changed and run in the window."""

import importlib
import sys

import studio
from tests.support.model_server import Say
from tests.support.screens import look
from tests.support.teams import in_turn

CODE = '''
def look_up_order(number: int) -> str:
    """Tells where an order is."""
    return f"Order {number} is on its way."

def handbook(query): return [{"text": "Delivery takes two days.", "source": "Handbook"}]
def triage(request): return "support"
def count_words(text): return len(text.split())
def sign_off(text): return f"{text} Regards"
def shout(text): return text.upper()
'''


def test_a_built_team_opens_with_titles_and_forms_and_runs_once_trusted(
    launch, server, tmp_path, monkeypatch
):
    (tmp_path / "help_desk.py").write_text(CODE)
    monkeypatch.syspath_prepend(tmp_path)
    code = importlib.import_module("help_desk")
    support = studio.Agent("support", "Answer kindly.").use(
        code.look_up_order, studio.Retriever(code.handbook, cite=False)
    )
    lead = studio.Supervisor("front_desk", [support, code.count_words], rule=code.triage)
    team = studio.Pipeline(
        lead, code.sign_off, name="help_desk", model=f"openai-compatible:demo@{server.url}"
    )
    team.save(tmp_path / "desk.json")
    del sys.modules["help_desk"]

    me = launch(tmp_path / "desk.json")
    assert {card.face.title: card.face.subtitle for card in me.canvas.board.cards.values()} == {
        "Input": "Start",
        "Front desk": "Rule: triage",
        "Support": "demo",
        "Count words": "count_words",
        "Sign off": "sign_off",
        "Output": "End",
    }
    assert me.chips("Support") == ["Imported Python · look_up_order", "Imported Python · handbook"]
    me.click(me.chip("Support", "look_up_order"))
    assert me.find("Function or class").text() == "help_desk:look_up_order"
    look(me, "built-tool")
    me.click(me.at("Front desk"))
    look(me, "built-rule")
    me.click(me.at("Sign off"))
    me.fill("Function or class", "help_desk:shout")
    look(me, "built-function")

    server.script = in_turn(Say(calls=[("look_up_order", {"number": 7})]), "Soon.")
    me.ask("Where is 7?")
    me.dialog()
    assert "the Python code help_desk:shout" in me.sees()
    look(me, "built-trust")
    me.click("Allow and run")
    assert me.outcome() == "SOON."
    assert server.requests[1]["messages"][-1]["content"] == "Order 7 is on its way."
    assert "help_desk" not in sys.modules
    look(me, "built-run")

    me.click(me.chip("Support", "look_up_order"))
    me.click("Try it")
    me.wait_for(lambda: "Run the tool" in [one.text() for one in me.buttons()])
    me.fill("Number", "12")
    me.click("Run the tool")
    me.wait_for(lambda: "Result" in me.sees().split("\n"))
    assert me.find("Result").toPlainText() == "Order 12 is on its way."
