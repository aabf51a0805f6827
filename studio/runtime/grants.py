"""What the user has allowed a project."""

from collections.abc import Iterable
from pathlib import Path

from studio.project.wants import Want
from studio.runtime.home import Home


def granted(home: Home, project_file: Path) -> set[Want]:
    stored = home.read_table("grants").get(str(project_file.resolve()), [])
    return {Want(*want) for want in stored if isinstance(want, list) and len(want) == len(Want._fields)}


def remember(home: Home, project_file: Path, wants: Iterable[Want]) -> None:
    known = granted(home, project_file)
    if new := set(wants) - known:
        home.update_table("grants", {str(project_file.resolve()): sorted(known | new)})
