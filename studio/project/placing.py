"""Finds room for one more card, and moves as few of the others as it can."""

from collections.abc import Container, Iterable, Mapping
from itertools import count

from studio.project import edits
from studio.project.catalogue import Catalogue
from studio.project.format import Position, Project
from studio.project.joining import End
from studio.project.layout import CAPTION, COLUMN, DROP, SIBLING, WIDTH, heights_of, on_grid
from studio.project.sticky_notes import notes_of, with_notes

_APART = 30
_FARTHEST = 10**7


def within_reach(x: float, y: float) -> tuple[int, int]:
    """A file takes no place beyond this."""
    return round(max(-_FARTHEST, min(_FARTHEST, x))), round(max(-_FARTHEST, min(_FARTHEST, y)))


class Room:
    """The places of a team's cards, among which `node` is to get one."""

    def __init__(self, project: Project, team: str, node: str, catalogue: Catalogue) -> None:
        self._project, self._name, self._team, self._node = project, team, project.teams[team], node
        self._heights = heights_of(self._team, catalogue)
        self._places = {one: at for one, at in project.layout[team].items() if one in self._team.nodes}

    def beside(self, end: End) -> Project:
        x, y = self._places[end.node]
        if end.side in ("outlet", "inlet"):
            return self._settle((x + (COLUMN if end.side == "outlet" else -COLUMN), y), along=1)
        owner, top = self._team.nodes[end.node], y + on_grid(self._heights[end.node] + DROP)
        old = [one for one in dict.fromkeys(owner.members) if one != self._node and one in self._places]
        if end.side == "members":
            # Members that stand as they were put stay centred below their owner.
            row = _row([*old, self._node], x, top)
            is_untouched = all(self._places[one] == at for one, at in _row(old, x, top).items())
            is_flat = not any(self._team.nodes[one].attached for one in old)
            if is_untouched and is_flat and not any(self._is_taken(one, at, row) for one, at in row.items()):
                return self._put(row)
        return self._settle(self._places[old[-1]] if old else (x, top), along=0)

    def between(self, source: str, target: str, wanted: Position | None, *, captioned: bool) -> Project:
        """The target's column, and all to the right of it, make way."""
        (left, source_y), (right, target_y) = self._places[source], self._places[target]
        if right <= left:
            below = max(source_y + self._heights[source], target_y + self._heights[target]) + DROP
            return self._settle(wanted or ((left + right) // 2, on_grid(below)), along=1)
        x, y = wanted or (left, target_y)
        x = max(left + COLUMN + CAPTION * captioned, min(x, right - COLUMN))
        y = next((level for level in (target_y, source_y) if abs(level - y) < 2 * _APART), y)
        if (by := x + COLUMN - right) > 0:
            self._make_way(right, by)
        return self._settle((x, y), along=1)

    def _make_way(self, border: float, by: float) -> None:
        """What is attached goes with its owner."""
        attached = {one for node in self._team.nodes.values() for one in node.attached} | {self._node}
        heads = [one for one, (x, _) in self._places.items() if x >= border and one not in attached]
        moved = set(self._with_attached(heads))
        strays = [one for one, (x, _) in self._places.items() if (one in moved) != (x >= border)]
        for one in moved:
            self._places[one] = within_reach(self._places[one][0] + by, self._places[one][1])
        # Those that hang across the border may now meet a card from the other side.
        for one in strays:
            own_side = moved if one in moved else self._places.keys() - moved
            if self._is_taken(one, self._places[one], {*own_side, self._node}):
                self._places[one] = self._free(one, self._places[one], along=1)
        notes = {
            one: edits.changed(note, at=within_reach(note.at[0] + by, note.at[1]))
            for one, note in notes_of(self._project, self._name).items()
            if note.at[0] >= border - _APART
        }
        self._project = with_notes(self._project, self._name, notes)

    def _with_attached(self, heads: Iterable[str]) -> list[str]:
        seen = set(found := list(heads))
        for one in found:
            fresh = (set(self._team.nodes[one].attached) & self._places.keys()) - seen
            seen |= fresh
            found += fresh
        return found

    def _covers(self, node: str, at: Position, other: str) -> bool:
        x, y = self._places[other]
        return (
            abs(x - at[0]) < WIDTH + _APART
            and y < at[1] + self._heights[node] + _APART
            and at[1] < y + self._heights[other] + _APART
        )

    def _is_taken(self, node: str, at: Position, besides: Container[str]) -> bool:
        return any(self._covers(node, at, other) for other in self._places if other not in besides)

    def _free(self, node: str, wanted: Position, along: int) -> Position:
        """The first free place from there on, along the x (0) or y (1) axis."""
        x, y = wanted
        for other in sorted(
            self._places.keys() - {node, self._node}, key=lambda one: self._places[one][along]
        ):
            if not self._covers(node, (x, y), other):
                continue
            if along:
                y = on_grid(self._places[other][1] + self._heights[other] + _APART)
            else:
                x = self._places[other][0] + COLUMN
        return x, y

    def _settle(self, wanted: Position, along: int) -> Project:
        return self._put({self._node: self._free(self._node, wanted, along)})

    def _put(self, places: Mapping[str, Position]) -> Project:
        places = {one: within_reach(*at) for one, at in places.items()}
        return edits.move(self._project, self._name, self._places | places)


def _row(members: list[str], x: float, y: float) -> dict[str, Position]:
    left = x - (len(members) - 1) * SIBLING // 2
    return {one: (at, y) for one, at in zip(members, count(left, SIBLING), strict=False)}
