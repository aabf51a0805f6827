"""Try it, and the parts that MCP servers, Skills and Memory add to their pages."""

import json

import pytest
from PySide6.QtWidgets import QProgressBar

from tests.journeys.equipped import SHOP, equipped, shop_calls, using
from tests.support.screens import look


def trying(me, kind, *, trust=False):
    me.click(me.chip("Writer", kind))
    me.click("Try it")
    if trust:
        me.click("Allow and run")
    me.wait_for(lambda: "Run the tool" in [one.text() for one in me.buttons()])


def result(me):
    me.wait_for(lambda: "Result" in me.sees().split("\n"))
    return me.find("Result").toPlainText()


@pytest.fixture
def shop(launch, server, tmp_path):
    me = launch(equipped(tmp_path, server, mcp=SHOP))
    trying(me, "mcp", trust=True)
    return me


def test_a_tools_answer_and_its_error_are_shown(launch, server, tmp_path):
    me = launch(equipped(tmp_path, server, calculator={"approval": "always"}))
    trying(me, "calculator")
    me.click("Run the tool")
    assert "This is needed. Fill it in." in me.sees()
    me.fill("Expression", "1 / 0")
    me.click("Run the tool")
    me.wait_for(lambda: "zero" in me.sees())
    me.fill("Expression", "17 * 32")
    me.click("Run the tool")
    assert result(me) == "544"
    me.click("Close")
    assert (me.answer(), me.states(), server.requests, "Not saved" in me.sees()) == ("", {}, [], False)
    me.click("Runs")
    assert me.front().actions()[0].text() == "No runs yet"
    me.press("Esc")


def test_a_file_that_a_trial_makes_can_be_opened(launch, server, tmp_path, desktop):
    me = launch(equipped(tmp_path, server, report={}))
    trying(me, "report")
    me.fill("Markdown", "# Plan")
    me.choose("Format", "markdown")
    me.click("Run the tool")
    assert result(me) == "Wrote Plan.md."
    me.choose("Plan.md", "Open")
    assert [path.read_text().strip() for path in desktop] == ["# Plan"]


def test_plain_types_are_entered_without_json(shop, tmp_path):
    shop.fill("Item", "tea")
    shop.fill("Count", "2.5")
    shop.click("Run the tool")
    assert "Enter a whole number." in shop.sees()
    shop.fill("Count", "1 200")
    shop.choose("Speed", "fast")
    shop.choose("Gift", "No")
    shop.paste("Tags", "green\n\nloose leaf\n")
    shop.fill("To › city", "Oslo")
    shop.click("Run the tool")
    assert result(shop) == "Ordered."
    look(shop, "approvals-trial")
    more = {"speed": "fast", "gift": False, "tags": ["green", "loose leaf"], "to": {"city": "Oslo"}}
    assert shop_calls(tmp_path) == [{"item": "tea", "count": 1200} | more]


def test_a_servers_questions_are_put_and_a_tool_can_be_stopped(shop):
    shop.choose("Tool", "sign_up")
    shop.click("Run the tool")
    shop.wait_for(lambda: "Who are you?" in shop.sees())
    shop.fill("Name", "Ada")
    shop.click("Send")
    shop.wait_for(lambda: "Really?" in shop.sees())
    assert [one.text() for one in shop.buttons()] == ["Decide later", "No", "Yes"]
    look(shop, "approvals-confirmation")
    shop.click("Yes")
    assert result(shop) == "Ada: accept"

    shop.choose("Tool", "hang")
    shop.click("Run the tool")
    shop.wait_for(lambda: "hang: 1 of 3" in shop.sees())
    assert shop.front().findChild(QProgressBar).value() == 333
    shop.click("Stop")
    shop.wait_for(lambda: "Stopped." in shop.sees())


def test_a_server_that_cannot_start_is_named(launch, server, tmp_path):
    me = launch(equipped(tmp_path, server, mcp={"command": "./no-such-server"}))
    me.click(me.chip("Writer", "mcp"))
    me.click("Try it")
    me.click("Allow and run")
    me.wait_for(lambda: "Try again" in [one.text() for one in me.buttons()])
    assert me.sees().count("no-such-server") > 1


def test_pasted_servers_lose_their_keys_and_have_their_tools_ticked(launch, server, tmp_path):
    key = "sk-shop-4f9a8b7c6d5e4f3a2b1c"
    servers = {"Shop": SHOP | {"env": {"SHOP_API_KEY": key}}, "Web": {"url": "https://mcp.example.com/mcp"}}
    me = launch(equipped(tmp_path, server))
    me.drag(me.extension("mcp"), me.at("Writer"))
    me.click("Paste servers…")
    me.type("hello")
    me.click("Add them")
    me.wait_for(lambda: "There is no MCP server in this text." in me.sees())
    me.paste("Settings", json.dumps({"mcpServers": servers}))
    me.click("Add them")
    me.wait_for(lambda: "kept in memory only" in me.sees())
    me.click("OK")
    assert list(me.extensions()) == ["shop", "web"]
    me.click(me.chip("Writer", "web"))
    me.click("Delete")
    me.click(me.chip("Writer", "shop"))
    me.click("Connect")
    me.click("Allow and run")
    me.wait_for(lambda: "Connected to Shop 1: 4 tools." in me.sees())
    for name in ("order", "sign_up", "hang", "key_length"):
        me.click(f"Use {name}")
    assert "One tool must stay" in me.sees()
    me.click("OK")
    assert (me.extensions()["shop"]["settings"]["tools"], me.find("Use key_length").isChecked()) == (
        ["key_length"],
        True,
    )
    server.script = using(("key_length", {}))
    me.ask()
    assert me.outcome() == str(len(key))
    assert [tool["function"]["name"] for tool in server.requests[0]["tools"]] == ["key_length"]
    me.press("Ctrl+S")
    assert not any(key.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    me.click(me.chip("Writer", "shop"))
    me.press(*["Ctrl+Z"] * 3)
    assert ("tools" in me.extensions()["shop"]["settings"], me.find("Use hang").isChecked()) == (False, True)


def test_signing_out_of_a_server_says_so(launch, server, tmp_path):
    me = launch(equipped(tmp_path, server, mcp={"url": f"http://{server.address}/mcp"}))
    me.click(me.chip("Writer", "mcp"))
    me.click("Sign out")
    me.wait_for(lambda: "You were not signed in." in me.sees())


def test_the_skills_in_a_folder_are_listed_with_the_broken_ones(launch, server, tmp_path):
    for name, text in {
        "haiku": "---\nname: haiku\ndescription: Writes a haiku.\n---\nGo.",
        "bad": "",
    }.items():
        (tmp_path / "skills" / name).mkdir(parents=True)
        (tmp_path / "skills" / name / "SKILL.md").write_text(text)
    me = launch(equipped(tmp_path, server, skills={}))
    me.click(me.chip("Writer", "skills"))
    me.browse("Add a folder…", tmp_path / "skills")
    me.wait_for(lambda: "haiku\nWrites a haiku." in me.sees())
    assert str(tmp_path / "skills" / "bad") in me.sees()


def test_notes_appear_as_they_are_kept_and_can_be_deleted(launch, server, tmp_path):
    server.script = using(
        *(("save_note", {"text": text}) for text in ("Likes <b>tea</b>", "Has a cat", "Tall"))
    )
    me = launch(equipped(tmp_path, server, memory={"notes": True, "approval": "never"}))
    me.click(me.chip("Writer", "memory"))
    me.ask()
    me.click("Allow and run")
    me.outcome()
    me.wait_for(lambda: "Reading…" not in me.sees())
    assert "Likes <b>tea</b>" in me.sees()
    me.click("Delete the note: Has a cat")
    me.wait_for(lambda: "Has a cat" not in me.sees())
    me.click("Delete all notes…")
    assert "This deletes 2 notes" in me.sees()
    me.click("Delete them")
    me.wait_for(lambda: "None yet." in me.sees())
