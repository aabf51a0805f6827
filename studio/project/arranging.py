"""Aligns, spaces and lays out cards and sticky notes."""

from collections.abc import Collection, Mapping
from itertools import accumulate
from typing import NamedTuple

from studio.project import edits
from studio.project.catalogue import Catalogue
from studio.project.flow import with_attached
from studio.project.format import FORMAT, Position, Project, Team
from studio.project.layout import WIDTH, heights_of, laid_out, on_grid
from studio.project.placing import within_reach
from studio.project.sticky_notes import notes_of, with_notes

ACROSS, DOWN = 0, 1
_GAP = 30


class Box(NamedTuple):
    id: str
    is_note: bool
    at: Position
    size: Position

    def end(self, axis: int) -> float:
        return self.at[axis] + self.size[axis]

    def moved(self, axis: int, to: float) -> "Box":
        return self._replace(at=within_reach(*((to, self.at[1]), (self.at[0], to))[axis]))

    def covers(self, other: "Box") -> bool:
        return all(self.at[at] < other.end(at) and other.at[at] < self.end(at) for at in (ACROSS, DOWN))


def shifted(place: Position, dx: float, dy: float) -> Position:
    return within_reach(place[0] + dx, place[1] + dy)


def boxes_of(project: Project, team: str, heights: Mapping[str, float], notes: Collection[str]) -> list[Box]:
    """Of the nodes whose heights are given, and of some notes."""
    places = project.layout.get(team, {})
    return [
        *(Box(node, False, places[node], (WIDTH, height)) for node, height in heights.items()),
        *(
            Box(one, True, note.at, note.size)
            for one, note in notes_of(project, team).items()
            if one in notes
        ),
    ]


def put(project: Project, team: str, boxes: Collection[Box]) -> Project:
    notes = notes_of(project, team)
    project = with_notes(
        project, team, {box.id: edits.changed(notes[box.id], at=box.at) for box in boxes if box.is_note}
    )
    places = {box.id: box.at for box in boxes if not box.is_note}
    return edits.move(project, team, places) if places else project


def aligned(boxes: Collection[Box], axis: int, share: float) -> list[Box]:
    """`share` is 0 for the left or top edge, 0.5 for the middle and 1 for the right or bottom edge."""
    start, end = min(box.at[axis] for box in boxes), max(box.end(axis) for box in boxes)
    return [box.moved(axis, start + share * (end - start - box.size[axis])) for box in boxes]


def distributed(boxes: Collection[Box], axis: int) -> list[Box]:
    """With equal gaps. The outer two stay, unless the others would not fit between them."""
    ordered = sorted(boxes, key=lambda box: (box.at[axis], box.at[1 - axis]))
    start = ordered[0].at[axis]
    free = max(box.end(axis) for box in boxes) - start - sum(box.size[axis] for box in boxes)
    gap = free / (len(boxes) - 1) if free > 0 else _GAP
    places = accumulate((box.size[axis] + gap for box in ordered), initial=start)
    return [box.moved(axis, to) for box, to in zip(ordered, places, strict=False)]


def tidied(project: Project, name: str, nodes: Collection[str], catalogue: Catalogue) -> Project:
    """Lays out some nodes afresh, with what is attached to them, from the corner where they began."""
    team, places = project.teams[name], project.layout[name]
    chosen = with_attached(team, nodes)
    part = Team(
        nodes={node_id: node for node_id, node in team.nodes.items() if node_id in chosen},
        edges=tuple(edge for edge in team.edges if edge.source in chosen and edge.to in chosen),
    )
    fresh = laid_out(Project(format=FORMAT, teams={name: part}), catalogue).layout[name]
    dx, dy = (
        min(places[node][axis] for node in chosen) - min(at[axis] for at in fresh.values())
        for axis in (ACROSS, DOWN)
    )
    tidy = edits.move(project, name, {node: shifted(at, dx, dy) for node, at in fresh.items()})
    return _with_notes_clear(project, tidy, name, heights_of(part, catalogue))


def _with_notes_clear(before: Project, after: Project, team: str, heights: Mapping[str, int]) -> Project:
    """A note that a card now covers goes above them all. One that lay behind a card is a backdrop."""
    old, new = (boxes_of(one, team, heights, ()) for one in (before, after))
    notes = boxes_of(after, team, {}, notes_of(after, team))
    covered = [note for note in notes if any(map(note.covers, new)) and not any(map(note.covers, old))]
    top = min(y for _, y in (*after.layout[team].values(), *(one.at for one in notes if one not in covered)))
    x, moved = min(box.at[ACROSS] for box in new), []
    for note in sorted(covered, key=lambda one: one.at):
        x = max(x, note.at[ACROSS])
        moved.append(note.moved(ACROSS, x).moved(DOWN, top - note.size[DOWN] - _GAP))
        x += note.size[ACROSS] + _GAP
    return put(after, team, moved)


def with_room(project: Project, team: str, border: float, by: float) -> Project:
    """All that begins to the right of the border moves sideways."""
    everything = boxes_of(project, team, dict.fromkeys(project.layout[team], 0), notes_of(project, team))
    beyond = [box for box in everything if box.at[ACROSS] > border]
    return put(project, team, [box.moved(ACROSS, box.at[ACROSS] + by) for box in beyond])


def drop_to_free(boxes: Collection[Box], others: Collection[Box]) -> int:
    """How far down some boxes must go together to cover none of the others."""
    left, top = (min(box.at[axis] for box in boxes) for axis in (ACROSS, DOWN))
    right, bottom = (max(box.end(axis) for box in boxes) for axis in (ACROSS, DOWN))
    whole = Box("", False, (left, top), (right - left, bottom - top + _GAP))
    for other in sorted(others, key=lambda one: one.at[DOWN]):
        if whole.covers(other):
            whole = whole.moved(DOWN, top + on_grid(other.end(DOWN) + _GAP - top))
    return round(whole.at[DOWN] - top)
