"""An example's cases go with it from one folder to the next."""

from scripts.example_cases.stage import outcomes_of
from studio import bundled
from studio.project.file import load


def test_an_example_is_saved_twice_and_its_cases_keep_their_files(launch, runtime, tmp_path):
    me = launch()
    me.window.files.open(bundled.EXAMPLES / "meeting-actions.json", as_copy=True)
    for name in ("first", "second"):
        (folder := tmp_path / name).mkdir()
        me.press("Ctrl+Shift+S")
        me.enter_path(file := folder / "mine.json")
    assert "What its test cases read was copied beside it: samples/meetings/monday.vtt." in me.sees()
    assert sorted(one.name for one in folder.rglob("*.*")) == ["mine.json", "monday.vtt"]
    saved = load(file)
    outcomes = outcomes_of(runtime, saved.tests, saved, file, recorded=True)
    assert [one.state for one in outcomes] == ["passed", "passed"]
