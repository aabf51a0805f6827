"""Finds the project of a past run: as its file has it now, and as it was."""

from pathlib import Path

from studio.errors import StudioError
from studio.project.edits import rehearsed
from studio.project.file import load
from studio.project.format import Fault, Project
from studio.runtime.bench.drill import prepared
from studio.runtime.home import Home
from studio.runtime.job import snapshot_of
from studio.runtime.trace import About


def is_what_ran(project: Project, about: About) -> bool:
    """Moved cards and sticky notes are no change, and nor is the time limit that a drill sets."""
    if "test" in about:
        try:
            project = prepared(project, [Fault.model_validate(one) for one in about["test"]["faults"]])
        except StudioError:
            return False
    forms = (project, rehearsed(project)) if about["rehearsal"] else (project,)
    return any(snapshot_of(form)[0] == about["snapshot"] for form in forms)


def as_it_is(about: About) -> Project | None:
    """None if it never had a file, or that is gone or unreadable."""
    try:
        return load(Path(about["file"])) if about["file"] else None
    except StudioError:
        return None


def as_it_was(home: Home, about: About, now: Project | None) -> Project:
    """A snapshot has no layout, so its cards stand where those of the project stand `now`."""
    try:
        then = load(home.snapshots / f"{about['snapshot']}.json")
    except StudioError:
        message = "The stored copy of its project is gone or damaged. Its answer and trace can still be read."
        raise StudioError("snapshot_missing", message) from None
    layout = {
        team: {node: place for node, place in places.items() if node in then.teams[team].nodes}
        for team, places in (now.layout if now else {}).items()
        if team in then.teams
    }
    return then.model_copy(update={"layout": layout})
