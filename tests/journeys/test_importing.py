import json

from tests.support.keeping import from_the_file_menu
from tests.support.screens import look
from tests.support.teams import two_views, written


def test_a_workflow_opens_unsaved_and_untrusted_with_its_notes(launch, tmp_path):
    steps = [
        {"name": "check", "description": "Check the stock.", "agent": "store"},
        {"name": "ship", "description": "Ship it.", "agent": "store", "<b>colour</b>": "red"},
    ]
    (tmp_path / "steps.json").write_text(json.dumps(steps))
    (tmp_path / "agents.yaml").write_text("- {name: store, endpoint: 'https://store.example.com/agent'}")
    me = launch(mine := written(tmp_path, two_views()))
    me.click(me.at("pro"))
    me.press("Del")

    from_the_file_menu(me, "Import a workflow…")
    me.enter_path(tmp_path / "steps.json")
    me.wait_for(lambda: "No list of agents was found" in me.sees())
    me.press("Return")
    assert me.window.document.path == mine

    from_the_file_menu(me, "Import a workflow…")
    me.enter_path('"steps.json" "agents.yaml"')
    me.wait_for(lambda: "Save your changes?" in me.sees())
    me.click("Do not save")
    assert "<b>colour</b>" in me.sees()
    look(me, "import-notes")
    me.press("Return")
    assert {"check", "ship"} < me.team()["nodes"].keys()
    assert (me.window.document.path, me.window.isWindowModified()) == (None, True)
    look(me, "import-done")
    me.ask("Order 17")
    assert ("Trust this project?" in me.sees(), "store.example.com" in me.sees()) == (True, True)
    me.click("Do not run")
