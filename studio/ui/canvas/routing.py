"""Leads the wires from card to card, round the cards in their way, and places their captions."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from PySide6.QtCore import QPointF

from studio.project.edits import Attachment
from studio.project.format import Team
from studio.project.layout import WIDTH
from studio.project.plan import port_of
from studio.runtime.kinds import CATALOGUE
from studio.ui.canvas.card import Card
from studio.ui.canvas.detours import Lane, lane_for
from studio.ui.canvas.tether import Tether
from studio.ui.canvas.wire import Wire

_MOST_TO_AVOID = 150
"""Among more cards than this, looking for detours would slow a drag."""


class _Link(NamedTuple):
    wire: Wire
    source: str
    port: str
    target: str
    twin: int
    """How many earlier edges have the same ends."""


class Routing:
    def __init__(
        self, cards: Mapping[str, Card], wires: Mapping[int, Wire], tethers: Mapping[Attachment, Tether]
    ) -> None:
        self._cards, self._wires, self._tethers = cards, wires, tethers
        self._links: list[_Link] = []
        self._links_of: dict[str, list[_Link]] = {}
        self._ends: dict[int, tuple[QPointF, QPointF]] = {}

    def learn(self, team: Team) -> None:
        """After the wires have changed."""
        self._links, self._links_of = [], defaultdict(list)
        twins: Counter[tuple[str, str, str]] = Counter()
        for at, wire in sorted(self._wires.items()):
            edge = team.edges[at]
            ends = (edge.source, port_of(edge, team, CATALOGUE), edge.to)
            self._links.append(link := _Link(wire, *ends, twins[ends]))
            twins[ends] += 1
            for node in {edge.source, edge.to}:
                self._links_of[node].append(link)

    def wires_of(self, nodes: Collection[str]) -> set[Wire]:
        return {link.wire for node in nodes for link in self._links_of.get(node, ())}

    def hang(self, nodes: Collection[str]) -> None:
        """Only the wires of their attachments."""
        for (owner, port, node), tether in self._tethers.items():
            if owner in nodes or node in nodes:
                above, below = self._cards[owner], self._cards[node]
                tether.route(above.pos() + above.hook(port), below.pos() + below.eyelet())

    def follow(self, nodes: Collection[str]) -> None:
        """After these have moved, changed or gone."""
        self.hang(nodes)
        for link in {link for node in nodes for link in self._links_of.get(node, ())}:
            source, target = self._cards[link.source], self._cards[link.target]
            ends = (source.pos() + source.outlet(link.port), target.pos() + target.inlet())
            self._ends[link.wire.at] = ends
            link.wire.route(*ends, None, link.twin)
            if len(self._cards) > _MOST_TO_AVOID and _leads_back(*ends):
                lane = lane_for(*ends, link.target, [source.clearance(), target.clearance()], ())
                link.wire.route(*ends, lane.y, link.twin)
        if nodes and len(self._cards) <= _MOST_TO_AVOID:
            self._make_detours()
            self.place_captions()

    def _make_detours(self) -> None:
        """Any card that moves may come into any wire's way, or leave it."""
        areas = {node: card.clearance() for node, card in self._cards.items()}
        obstacles = [*areas.values(), *(tether.path.boundingRect() for tether in self._tethers.values())]
        lanes: list[Lane] = []
        leaving: Counter[str] = Counter()
        spans = {at: abs(end.x() - start.x()) for at, (start, end) in self._ends.items()}
        # The shortest first, so that they get the nearest lanes.
        for wire, source, _, target, twin in sorted(self._links, key=lambda link: spans[link.wire.at]):
            start, end = self._ends[wire.at]
            if not _leads_back(start, end):
                if wire.lane is not None:
                    wire.route(start, end, None, twin)
                others = (area for node, area in areas.items() if node not in (source, target))
                if spans[wire.at] < WIDTH or not any(map(wire.crosses, others)):
                    continue
            lanes.append(lane_for(start, end, target, obstacles, lanes[-_MOST_TO_AVOID:]))
            wire.route(start, end, lanes[-1].y, twin, leaving[source])
            leaving[source] += 1

    def place_captions(self) -> None:
        if len(self._cards) > _MOST_TO_AVOID:
            return
        wires = [link.wire for link in self._links]
        taken = [card.clearance().adjusted(-8, 10, 8, -10) for card in self._cards.values()]
        taken += [tether.rect() for tether in self._tethers.values()]
        for wire in [wire for wire in wires if not wire.caption_area.isEmpty()][:_MOST_TO_AVOID]:
            wire.place_caption(taken, wires)
            taken.append(wire.caption_area.adjusted(-2, -2, 2, 2))


def _leads_back(start: QPointF, end: QPointF) -> bool:
    return end.x() < start.x() + 10
