import json
import shutil

from studio import bundled
from studio.files import write_atomically
from studio.project.file import dumps, load
from studio.runtime.versions import Versions
from tests.journeys.equipped import equipped
from tests.support.keeping import click_entry, entries, from_the_file_menu, instruct
from tests.support.screens import look
from tests.support.teams import two_views, written


def test_a_version_is_named_compared_and_restored_after_its_file_was_renamed(launch, tmp_path):
    me = launch(path := written(tmp_path, two_views()))
    first = dumps(me.window.document.project)
    from_the_file_menu(me, "Name this version…")
    me.type("Both sides")
    look(me, "keeping-name")
    me.press("Return")
    me.wait_for(lambda: "kept as “Both sides”" in me.sees())
    instruct(me, "pro", "For it, warmly")
    me.click(me.at("con"))
    me.press("Delete")
    me.drag("Agent", me.spot(520, 40))
    me.press("Ctrl+S")
    second = dumps(me.window.document.project)

    me = launch(path.rename(tmp_path / "renamed.json"))
    me.press("Ctrl+Shift+H")
    me.wait_for(lambda: "5 changes" in me.sees())
    latest, named = (entry.split("\n") for entry in entries(me, "Versions"))
    assert (latest[1:], named[:-1]) == (["The latest"], ["Both sides"])
    assert entries(me, "Changes") == [
        "Changed · pro: Instructions",
        "Added · Agent “Agent”",
        "Removed · Agent “con”",
        "Removed · Edge from ask to con",
        "Removed · Edge from con to both",
    ]
    assert me.find("Before and after").toPlainText() == "Before\nFor\nAfter\nFor it, warmly"
    look(me, "keeping-versions")
    canvas = me.find("Both states on the canvas")
    removed = canvas.board.cards["con"].sceneBoundingRect().center()
    me.click(canvas.viewport().mapToGlobal(canvas.mapFromScene(removed)))
    assert me.find("Before and after").toPlainText() == "Removed\nAgent “con”\nInstructions: Against"
    click_entry(me, "Versions", 0)
    me.wait_for(lambda: "No differences" in me.sees())
    click_entry(me, "Versions", 1)
    me.click("Restore this version")
    me.wait_for(lambda: "The version “Both sides” is restored." in me.sees())
    assert (dumps(me.window.document.project), dumps(load(tmp_path / "renamed.json"))) == (first, second)
    me.press("Ctrl+Z")
    assert (dumps(me.window.document.project), me.window.isWindowModified()) == (second, False)


def test_a_change_on_disk_is_loaded_or_offered(launch, tmp_path, home):
    path = shutil.copy(bundled.EXAMPLES / "research-team.json", tmp_path / "team.json")
    me, data = launch(path), json.loads(path.read_text())
    document, name = me.window.document, data["name"]

    def replace(**changes):
        write_atomically(path, json.dumps(data | changes).encode())

    path.write_text(json.dumps(data)[:200])
    me.wait_for(lambda: "cannot be read now" in me.sees())
    assert (document.name, me.window.isWindowModified()) == (name, True)
    replace(name="Second")
    me.wait_for(lambda: "has been reloaded" in me.sees())
    assert (document.name, me.window.isWindowModified(), "cannot be read" in me.sees()) == (
        "Second",
        False,
        False,
    )
    me.click("Undo the reload")
    assert (document.name, me.window.isWindowModified()) == (name, True)

    nodes = data["teams"]["main"]["nodes"]
    boss = next(node for node in nodes.values() if node.get("members"))
    del nodes[boss["members"].pop()]
    boss["settings"]["instructions"] = "Be quick. " + boss["settings"]["instructions"].replace("the", "a", 1)
    data["teams"]["checking"] = two_views()["teams"]["main"]
    replace(name="Third")
    me.wait_for(lambda: "you have unsaved edits here" in me.sees())
    look(me, "keeping-conflict")
    me.click("Compare…")
    me.wait_for(lambda: " changes" in me.sees())
    assert {"Added · Team “checking”", "Changed · Project: Project name"} < set(entries(me, "Changes"))
    look(me, "keeping-compare")
    me.click("Keep my edits")
    me.press("Ctrl+S")
    assert (load(path).name, me.front()) == (name, me.window)
    me.window.files.scribe.finish()
    versions = Versions(home, path)
    assert [versions.read(one).name for one in versions.all()] == [name, "Third"]

    path.unlink()
    me.wait_for(lambda: "team.json was deleted or moved." in me.sees())
    me.click("Save it again")
    assert (load(path).name, "deleted" in me.sees()) == (name, False)


def test_what_comes_from_disk_has_no_trust_from_what_was_typed_on_the_way(launch, server, tmp_path):
    me = launch(equipped(tmp_path, server, files={}))
    me.click(me.chip("Writer", "files"))
    me.fill("Folder", "docs/public")
    me.press("Ctrl+S")
    code = 'def count(text: str):\n    """Counts the words."""\n    return len(text.split())  # \u202e'
    shop = {"command": "npx", "args": ["-y", "shop-server"], "env": [{"name": "TOKEN", "key": "shop"}]}
    wanted = {"function": {"code": code}, "mcp": shop, "web_request": {"address": "https://example.com/v1"}}
    equipped(tmp_path, server, files={"folder": "docs"}, **wanted)
    me.wait_for(lambda: "has been reloaded" in me.sees())
    me.ask()
    assert me.sees().splitlines()[:-1] == [
        *("Trust this project?", "It wants to:", "Programs"),
        "•  run this program, which can do whatever you can on this computer: npx -y shop-server",
        "Code",
        "•  run Python code that can do whatever you can on this computer, in 'function':",
        *code.replace("\u202e", "«U+202E»").splitlines(),
        *("Folders and files", "•  read docs"),
        *("Hosts", "•  send what it works on to https://example.com"),
        *("Keys", "•  use your stored key 'shop' at npx -y shop-server"),
    ]
    look(me, "keeping-trust")
    me.press("Return")
    assert (me.front(), server.requests) == (me.window, [])
