"""What drafting gives: a project, and all that a person should know before accepting it."""

from typing import NamedTuple

from studio.project.format import Project


class Gap(NamedTuple):
    """One thing that is still to be connected."""

    text: str
    team: str
    node: str
    """Empty if it concerns no one node."""
    extension: str
    """Empty unless it is an extension that has to be connected."""


class Draft(NamedTuple):
    project: Project
    """Laid out, with the team `main` and the model `default`."""
    steps: list[str]
    """What it does, in plain words and in order."""
    gaps: list[Gap]
    notes: list[str]
    """What was asked for but could not be drafted, and how the draft was made."""
