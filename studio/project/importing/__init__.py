"""Turns a steps-and-agents workflow definition into a project."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from studio.project.format import Project


class Imported(NamedTuple):
    project: Project
    notes: list[str]
    """What was not carried over, or was assumed. The project has them on a sticky note too."""


def imported(paths: Sequence[Path]) -> Imported:
    from studio.project.importing.definition import definition_in
    from studio.project.importing.wiring import project_for

    notes: list[str] = []
    return Imported(project_for(definition_in(paths, notes), notes), notes)
