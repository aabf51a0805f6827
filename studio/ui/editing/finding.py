"""Finds a node or a sticky note in any team, and goes there."""

from functools import partial

from PySide6.QtCore import QPointF

from studio.project.format import Position
from studio.project.in_words import team_title
from studio.project.layout import HEADER, WIDTH
from studio.project.search import Findable, findables
from studio.project.sticky_notes import notes_of
from studio.runtime.kinds import CATALOGUE
from studio.ui.canvas.view import Canvas
from studio.ui.document import Document, Selection
from studio.ui.picker import Choice, Picker
from studio.ui.widgets import shortened

_READABLE_ZOOM = 0.8


def offer_search(document: Document, canvas: Canvas) -> None:
    has_several = len(document.project.teams) > 1
    choices = [
        Choice(
            one.title,
            partial(_go_to, document, canvas, one),
            one.kind or "sticky_note",
            one.about,
            shortened(team_title(one.team), 22) * has_several,
            f"{one.words} {one.team}",
        )
        for one in findables(document.project, document.team_name, CATALOGUE)
    ]
    Picker(canvas, "Find a node or a note by its name, kind, text or extension", choices)


def _go_to(document: Document, canvas: Canvas, found: Findable) -> None:
    project = document.project
    size: Position
    if found.kind:
        selection, at, size = (
            Selection.node(found.id),
            project.layout[found.team][found.id],
            (WIDTH, 2 * HEADER),
        )
    else:
        note = notes_of(project, found.team)[found.id]
        selection, at, size = Selection.note(found.id), note.at, note.size
    document.select(selection, found.team)
    canvas.look_at(QPointF(at[0] + size[0] / 2, at[1] + size[1] / 2), max(canvas.zoom, _READABLE_ZOOM))
    canvas.setFocus()
