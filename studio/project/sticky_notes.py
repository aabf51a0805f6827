"""Edits of sticky notes, each a function from one project to the next."""

from collections.abc import Collection, Mapping
from typing import Any

from studio.project.edits import changed
from studio.project.format import Position, Project, StickyNote

COLOURS = ("yellow", "green", "blue", "pink")
_SMALLEST = (100, 50)


def colour_of(note: StickyNote) -> str:
    return note.colour if note.colour in COLOURS else COLOURS[0]


def size_of(note: StickyNote) -> Position:
    """Large enough to be seen and taken hold of, whatever the file says."""
    return max(note.size[0], _SMALLEST[0]), max(note.size[1], _SMALLEST[1])


def notes_of(project: Project, team: str) -> dict[str, StickyNote]:
    return project.sticky_notes.get(team, {})


def with_notes(project: Project, team: str, notes: Mapping[str, StickyNote]) -> Project:
    """Adds them, each in place of any that has its id."""
    return _only(project, team, {**notes_of(project, team), **notes})


def change_notes(project: Project, team: str, ids: Collection[str], **changes: Any) -> Project:
    notes = notes_of(project, team)
    return with_notes(project, team, {one: changed(notes[one], **changes) for one in ids})


def coloured(project: Project, team: str, ids: Collection[str], colour: str) -> Project:
    """The first colour is the default, which the file leaves out."""
    return change_notes(project, team, ids, colour="" if colour == COLOURS[0] else colour)


def move_notes(project: Project, team: str, places: Mapping[str, Position]) -> Project:
    notes = notes_of(project, team)
    return with_notes(project, team, {one: changed(notes[one], at=at) for one, at in places.items()})


def remove_notes(project: Project, team: str, ids: Collection[str]) -> Project:
    return _only(
        project, team, {one: note for one, note in notes_of(project, team).items() if one not in ids}
    )


def _only(project: Project, team: str, notes: dict[str, StickyNote]) -> Project:
    """A team without notes leaves no empty table in the file."""
    if notes == notes_of(project, team):
        return project
    tables = project.sticky_notes | {team: notes}
    return changed(project, sticky_notes={name: table for name, table in tables.items() if table})
