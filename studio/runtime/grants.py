"""What the user has allowed a project."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

from studio.bundled import EXAMPLES
from studio.errors import StudioError
from studio.project.file import load
from studio.project.wants import Want
from studio.runtime.home import Home
from studio.runtime.job import Job


def is_shipped(project_file: Path) -> bool:
    return project_file.resolve().parent == EXAMPLES.resolve()


def granted(home: Home, project_file: Path) -> set[Want]:
    """A shipped example is allowed what it wants."""
    allowed = _remembered(home, project_file)
    if is_shipped(project_file):
        with contextlib.suppress(StudioError):
            project = load(project_file)
            allowed.update(want for team in project.teams for want in Job.checked(project, team).wants)
    return allowed


def _remembered(home: Home, project_file: Path) -> set[Want]:
    stored = home.read_table("grants").get(str(project_file.resolve()), [])
    return {Want(*want) for want in stored if isinstance(want, list) and len(want) == len(Want._fields)}


def remember(home: Home, project_file: Path, wants: Iterable[Want]) -> None:
    known = _remembered(home, project_file)
    if new := set(wants) - known:
        home.update_table("grants", {str(project_file.resolve()): sorted(known | new)})
