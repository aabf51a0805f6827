"""An agent asks before it uses a tool."""

import pytest

from tests.journeys.equipped import SHOP, equipped, shop_calls, using
from tests.support.screens import look

ORDER = {
    "item": "tea\u202e\u200b«U+0041»\r\n" + "line\n" * 300 + "the end",
    "count": "2",
    "gift": None,
    "tags": ["a", "b"],
    "to": {"city": "Oslo", "floor": 1.0},
    "un\u2066named": [{"deep": [1, {}]}],
}


@pytest.fixture
def asked(launch, server, tmp_path):
    server.script = using(("order", ORDER))
    me = launch(equipped(tmp_path, server, mcp=SHOP))
    me.ask()
    me.click("Allow and run")
    me.wait_for(lambda: "Writer asks\nMay it use order?" in me.sees())
    return me


def test_nothing_is_hidden_and_what_is_not_touched_goes_as_it_came(asked, tmp_path):
    assert asked.find("Item").toPlainText() == (
        "tea«U+202E»«U+200B»«U+00AB»U+0041»«U+000D»\n" + "line\n" * 300 + "the end"
    )
    assert ("302 lines" in asked.sees(), "characters here that would not show" in asked.sees()) == (
        True,
        True,
    )
    assert asked.find("Un«U+2066»named › 1 › deep › 1").text() == "1"
    asked.fill("To › city", "Bergen")
    asked.click("Decide later")
    asked.click("Review")
    asked.click("Arguments that it left out")
    asked.choose("Speed", "slow")
    asked.click("Item")
    asked.press("Ctrl+End")
    asked.type("!")
    asked.click("Approve")
    asked.outcome()
    edits = {"item": f"{ORDER['item']}!", "to": {"city": "Bergen", "floor": 1.0}, "speed": "slow"}
    assert shop_calls(tmp_path) == [ORDER | edits]


def test_two_requests_come_in_turn_and_a_reason_reaches_the_agent(launch, server, tmp_path):
    (folder := tmp_path / "out").mkdir()
    server.script = using(*(("write_file", {"path": name, "text": "x"}) for name in ("a.txt", "b.txt")))
    me = launch(equipped(tmp_path, server, files={"folder": "out", "writable": True}))
    me.ask()
    me.click("Allow and run")
    me.wait_for(lambda: "Files · out" in me.sees())
    assert (me.find("Path").toPlainText(), "would not show" in me.sees()) == ("a.txt", False)
    look(me, "approvals-tool")
    me.fill("Reason, if you reject", "Not that one")
    me.click("Reject")
    me.wait_for(lambda: "May it use write_file?" in me.sees())
    assert me.find("Path").toPlainText() == "b.txt"
    me.click("Approve")
    assert "Their reason: Not that one | " in me.outcome()
    assert [path.name for path in folder.iterdir()] == ["b.txt"]
