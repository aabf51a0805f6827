import shutil
from pathlib import Path

from studio.runtime.drafts import left_behind
from studio.runtime.history import list_runs
from studio.runtime.retention import Retention
from studio.runtime.versions import Versions
from tests.support.teams import decided


def test_a_draft_a_version_and_a_pinned_run_of_format_1_still_open(runtime, home, tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "format-1" / "window", home.folder)
    [(_, draft)] = left_behind(home)
    assert (draft.project.sample_input, draft.project.sticky_notes["main"]["note"].text) == ("Tea", "Hello")
    versions = Versions(home, tmp_path / "moved.json")
    versions.follow(draft.project)
    assert [(one.name, versions.read(one).teams) for one in versions.all()] == [
        ("First", draft.project.teams)
    ]
    assert Retention.of(home) == Retention(newest=500)

    [listed] = list_runs(home)
    run = runtime.open(listed.run_id)
    run.proceed()
    assert decided(run, {"approved": True})["output"].startswith("Pinned / [Rehearsal]")
