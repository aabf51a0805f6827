"""Giving agents extensions, sharing them, and keeping their paths right."""

import json
import shutil
import sys

import pytest
from PySide6.QtCore import Qt

from studio import bundled
from studio.extensions.kind import ExtensionKind, ExtensionSettings, Tool
from studio.project.catalogue import setting
from studio.project.file import dumps
from studio.runtime import grants
from studio.runtime.kinds import EXTENSIONS
from tests.journeys.equipped import SHOP, equipped, shop_calls, using


@pytest.fixture
def docs(tmp_path):
    (folder := tmp_path / "docs").mkdir()
    (folder / "leave.txt").write_text("Everybody has 25 days of leave.")
    return folder


def test_drop_set_share_rename_and_remove_are_one_undo_step_each(launch, server, tmp_path, docs):
    me = launch(equipped(tmp_path, server))
    steps = [
        lambda: me.drag(me.extension("files"), me.at("Writer")),
        lambda: me.browse("Browse for Folder", docs),
        lambda: me.drag(me.chip("Writer", "files"), me.at("Spare")),
        lambda: me.click("It may write files there"),
        lambda: me.fill("Name", "Our Papers"),
        lambda: (me.click(me.chip("Writer", "our_papers")), me.press("Del")),
    ]
    versions = [dumps(me.window.document.project)]
    for step in steps:
        step()
        versions.append(dumps(me.window.document.project))
    assert me.extensions() == {
        "our_papers": {"kind": "files", "settings": {"folder": "docs", "writable": True}}
    }
    assert (me.chips("Writer"), me.chips("Spare")) == ([], ["Files · docs"])
    for version in reversed(versions[:-1]):
        me.press("Ctrl+Z")
        assert dumps(me.window.document.project) == version
    me.press(*["Ctrl+Shift+Z"] * 5)
    assert (me.find("Name").text(), me.chips("Writer")) == ("our_papers", ["Files · docs"])
    assert "A change here counts for all of them." in me.sees()


def test_a_new_one_is_the_agents_own_and_an_old_one_is_shared_from_the_menu(launch, server, tmp_path):
    me = launch(equipped(tmp_path, server, clock={"time_zone": "Europe/Paris"}, a2a={"max_requests": 2}))
    for kind in ("clock", "a2a"):
        me.drag(me.extension(kind), me.at("Spare"))
    me.click("Go to Spare")
    me.choose("Share an extension", "Paris (of Writer)")
    assert me.team()["nodes"]["b"]["extensions"] == ["clock_2", "a2a", "clock"]
    me.drag(me.chip("Spare", "a2a"), me.at("Writer"))
    assert "Writer has it already." in me.sees()
    me.click(me.at("Spare"))
    me.click("Open Messages (A2A)")
    assert me.find("Most questions an agent may ask").text() == "2"


def test_an_extension_keeps_its_model_and_says_when_its_team_is_gone(launch, server, tmp_path):
    data = json.loads(
        (path := equipped(tmp_path, server, knowledge={"model": "e"}, team_tool={})).read_text()
    )
    data["models"] |= {name: data["models"]["default"] | {"model": name} for name in ("e", "unused")}
    path.write_text(json.dumps(data))
    me = launch(path)
    me.choose("Models", "Remove unused models")
    assert list(me.window.document.project.models) == ["default", "e"]
    me.click(me.chip("Writer", "team_tool"))
    me.choose(me.find("Team", me.window.inspector), "A new team")
    me.click("Open")
    me.click("Delete this team")
    me.click(me.chip("Writer", "team_tool"))
    assert "It runs the team 'team', which does not exist." in me.sees()


def test_an_unfinished_one_is_marked_and_run_leads_to_its_page(launch, server, tmp_path):
    me = launch(equipped(tmp_path, server, calculator={}, files={}))
    assert me.card("Writer").faulty_chips == {"files"}
    me.ask()
    assert "It has no folder. Choose the one whose files the agent may use." in me.sees()
    me.click("Try it")
    assert me.sees() == "It is not ready yet\nIt has no folder. Choose the one whose files the agent may use."


def test_approval_shows_only_where_there_are_tools(launch, server, tmp_path):
    me = launch(equipped(tmp_path, server, memory={}))
    me.click(me.chip("Writer", "memory"))
    assert "Ask me before a tool runs" not in me.sees()
    me.click("Keep lasting notes")
    assert "Ask me before a tool runs" in me.sees()


def test_files_dropped_on_an_agent_are_indexed_and_need_no_trust(launch, server, tmp_path, docs, offline):
    (broken := tmp_path / "broken.pdf").write_bytes(b"%PDF-1.7 and no more")
    me = launch(path := equipped(tmp_path, server))
    me.drop([docs], me.at("answer"))
    assert (me.extensions(), "onto an agent" in me.sees()) == ({}, True)
    assert me.drop([docs], me.at("Writer")) == {Qt.DropAction.CopyAction}
    assert "It cannot be read whole. A folder cannot be attached to a question." in me.sees()
    me.click("Keep it to search")
    me.wait_for(lambda: "1 file, 1 passage. Searched by words only." in me.sees())
    me.drop([broken, docs], me.at("Writer"))
    me.click("Keep it to search")
    me.wait_for(lambda: "broken.pdf " in me.sees())
    assert me.extensions() == {
        "knowledge": {"kind": "knowledge", "settings": {"paths": ["docs", "broken.pdf"]}}
    }
    me.click("Remove broken.pdf")
    me.press("Ctrl+S")
    me = launch(path)
    me.ask("How many days of leave?")
    assert "Everybody has 25 days of leave." in me.outcome()


def test_somebody_elses_folder_is_not_read_until_it_is_allowed(launch, server, tmp_path, docs, home):
    (mine := tmp_path / "mine.txt").write_text("Mine.")
    me = launch(equipped(tmp_path, server, knowledge={"paths": ["docs"], "match": "words"}))
    me.drop([mine], me.at("Writer"))
    me.click("Keep it to search")
    me.click("Index now")
    assert (me.sees().count("•"), "read docs" in me.sees(), home.extensions.exists()) == (1, True, False)
    me.click("Allow and run")
    me.wait_for(lambda: "2 files, 2 passages." in me.sees())


def test_a_half_typed_folder_is_not_remembered_as_allowed(launch, server, tmp_path, docs, home):
    me = launch(path := equipped(tmp_path, server, files={}))
    me.click(me.chip("Writer", "files"))
    me.fill("Folder", "./docs")
    me.click("It may write files there")
    me.press("Ctrl+S")
    assert grants.granted(home, path) == {("write", "./docs", "")}


def test_a_key_that_is_entered_is_not_asked_about(launch, server, tmp_path):
    me = launch(equipped(tmp_path, server, mcp=SHOP | {"env": {"COLOUR": "red"}}))
    me.click(me.chip("Writer", "mcp"))
    me.click("Add variable")
    me.type("SHOP_API_KEY")
    me.click("Enter Variable 2, Or a key")
    me.type("hush")
    me.press("Return")
    me.wait_for(lambda: "kept in memory only" in me.sees())
    me.click("OK")
    me.click("Connect")
    assert (me.sees().count("•"), "run this program" in me.sees(), "COLOUR=red" in me.sees()) == (
        1,
        True,
        True,
    )


def test_save_as_and_undo_keep_the_paths_pointing_at_the_same_files(launch, server, tmp_path, docs):
    (first := tmp_path / "first").mkdir()
    (near := first / "near").mkdir()
    server.script = using(("list_files", {}))
    me = launch(equipped(first, server, files={}))
    me.click(me.chip("Writer", "files"))
    me.browse("Browse for Folder", docs)
    assert me.find("Folder").text() == str(docs)
    me.browse("Browse for Folder", near)
    assert me.find("Folder").text() == "near"
    me.press("Ctrl+Shift+S")
    me.enter_path(tmp_path / "second.json")
    saved = json.loads((tmp_path / "second.json").read_text())
    assert (saved["extensions"]["files"]["settings"], me.find("Folder").text()) == (
        {"folder": "first/near"},
        "first/near",
    )
    assert "Not saved" not in me.sees()
    me.press("Ctrl+Z")
    assert me.find("Folder").text() == "docs"
    me.ask()
    assert "leave.txt" in me.outcome()


def test_an_example_runs_where_it_is_shipped_and_where_it_is_saved(launch, server, tmp_path, monkeypatch):
    (shipped := tmp_path / "shipped").mkdir()
    (shipped / "docs").mkdir()
    (shipped / "docs" / "leave.txt").write_text("25 days")
    shutil.copy(SHOP["args"][0], shipped / "shop.py")
    equipped(shipped, server, files={"folder": "docs"}, mcp={"command": sys.executable, "args": ["shop.py"]})
    monkeypatch.setattr(bundled, "EXAMPLES", shipped)
    monkeypatch.setattr(grants, "EXAMPLES", shipped)
    server.script = using(("read_file", {"path": "leave.txt"}), ("key_length", {}))
    me = launch()
    me.click("team")
    me.ask()
    assert (me.outcome(), shop_calls(shipped)) == ("25 days | 0", [{}])
    me.press("Ctrl+S")
    (mine := tmp_path / "mine").mkdir()
    me.enter_path(mine / "copy.json")
    me = launch(mine / "copy.json")
    me.ask()
    me.wait_for(lambda: shop_calls(mine) == [{}])
    assert me.outcome() == "25 days | 0"


class _Greeting(ExtensionSettings):
    word: str = setting("Hello", "Greeting")


def test_a_kind_from_another_package_gets_a_chip_a_form_and_a_trial(launch, server, tmp_path, monkeypatch):
    tool = Tool(
        name="greet",
        description="",
        parameters={"type": "object", "properties": {"who": {"type": "string"}}},
        run=lambda desk, arguments: f"{desk.settings.word}, {arguments['who']}",
    )
    kind = ExtensionKind(
        name="greeter", title="Greeter", summary="", settings=_Greeting, tools=lambda _: [tool]
    )
    monkeypatch.setitem(EXTENSIONS, "greeter", kind)
    me = launch(equipped(tmp_path, server))
    me.drag(me.extension("greeter"), me.at("Writer"))
    assert me.card("Writer").face.chips == {"greeter": ("extension", "Greeter")}
    me.fill("Greeting", "Ahoy")
    me.click("Try it")
    me.wait_for(lambda: "Who (optional)" in me.sees())
    me.fill("Who", "Ada")
    me.click("Run the tool")
    me.wait_for(lambda: "Result" in me.sees())
    assert me.find("Result").toPlainText() == "Ahoy, Ada"
