import json
import shutil
import zipfile

import keyring
import pytest

from tests.journeys.equipped import equipped
from tests.support.keeping import bundle_lines, from_the_menu, tick
from tests.support.screens import look
from tests.support.teams import project, team, written

PASSWORD = "tr0ub4dor-and-3"


@pytest.fixture
def stored(monkeypatch):
    held = {}
    monkeypatch.setattr(keyring, "set_password", lambda _, name, key: held.update({name: key}))
    monkeypatch.setattr(keyring, "get_password", lambda _, name: held.get(name))
    monkeypatch.setattr(keyring, "delete_password", lambda _, name: held.pop(name, None))
    return held


def test_a_bundle_answers_from_its_documents_on_another_computer(launch, server, tmp_path, home, stored):
    (mine := tmp_path / "mine").mkdir()
    (docs := tmp_path / "handbook").mkdir()
    texts = {
        "leave.txt": "Everybody has 25 days of leave.",
        "pay.txt": "Ann's leave pay is 90.",
        ".env": "A=1",
    }
    for name, text in texts.items():
        (docs / name).write_text(text)
    path = equipped(mine, server, knowledge={"paths": [str(docs)], "match": "words"})
    data = json.loads(path.read_text())
    database = {"command": "/usr/bin/db-server", "args": [f"postgres://ann:{PASSWORD}@db.example.com/staff"]}
    data["extensions"]["staff"] = {"kind": "mcp", "settings": database}
    path.write_text(json.dumps(data))
    me = launch(path)
    from_the_menu(me, "Share", "Share as a bundle…")
    me.wait_for(lambda: "3 files" in me.sees())
    assert [[line.text(at) for at in range(3)] for line in bundle_lines(me).values()][1:] == [
        ["files/handbook", "2 files", "53 bytes"],
        ["leave.txt", "", "31 bytes"],
        ["pay.txt", "", "22 bytes"],
        ["Stays out: 1 file", "", ""],
        ["files/handbook/.env", "A file for keys", ""],
        ["Keys and passwords", "Tick one only if it is no secret", ""],
        ["Extension “staff” › args › password", "tr…, 15 characters", ""],
    ]
    tick(me, "pay.txt")
    me.wait_for(lambda: "2 files" in me.sees())
    look(me, "keeping-share")
    me.click("Move to the keyring")
    me.wait_for(lambda: "The keyring now holds 1 key." in me.sees())
    assert (list(stored.values()), PASSWORD in str(me.extensions())) == ([PASSWORD], False)
    me.click("Save the bundle…")
    me.enter_path(bundle := tmp_path / "staff.zip")
    me.wait_for(lambda: "The bundle is saved as" in me.sees())
    with zipfile.ZipFile(bundle) as archive:
        assert archive.namelist() == ["project.json", "files/handbook/", "files/handbook/leave.txt"]
        text = archive.read("project.json").decode()
    assert (PASSWORD in text, str(tmp_path) in text, "/usr/bin" in text) == (False, False, False)

    me.press("Ctrl+S")
    launch()
    assert PASSWORD not in "".join(one.read_text() for one in (path, *home.versions.rglob("*.json")))
    for folder in (mine, docs, home.folder):
        shutil.rmtree(folder)
    server.script = lambda body: json.dumps(body["messages"])
    me = launch(bundle)
    me.wait_for(lambda: f"staff.zip was unpacked into {tmp_path / 'staff'}." in me.sees())
    me.ask("Days of leave?")
    assert "read files/handbook" in me.sees()
    me.click("Allow and run")
    assert ("Everybody has 25 days of leave." in me.outcome(), "Ann" in me.answer()) == (True, False)

    bundle.write_bytes(bundle.read_bytes()[:100])
    me.press("Ctrl+O")
    me.enter_path(bundle)
    me.wait_for(lambda: "staff.zip is damaged, incomplete or no zip file." in me.sees())


@pytest.mark.parametrize("is_ticked", [False, True])
def test_cases_go_into_a_bundle_only_if_they_are_ticked(launch, tmp_path, is_ticked):
    data = project(team({}, "ask > answer")) | {"tests": {"Private": {"input": "My salary"}}}
    me = launch(written(tmp_path, data))
    from_the_menu(me, "Share", "Share as a bundle…")
    me.wait_for(lambda: "1 file" in me.sees())
    if is_ticked:
        tick(me, "1 test case")
    me.click("Save the bundle…")
    me.enter_path(bundle := tmp_path / "team.zip")
    me.wait_for(lambda: "The bundle is saved" in me.sees())
    with zipfile.ZipFile(bundle) as packed:
        assert (b"My salary" in packed.read("project.json")) == is_ticked
